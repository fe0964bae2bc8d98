"""The evidence for a model, against figures that are known beforehand."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cwcf
from cwcf.core.rows import Rows
from cwcf.evidence import folds
from cwcf.evidence.paths import commonest_paths
from cwcf.evidence.sensitivity import sensitivity

pytestmark = pytest.mark.brief("teacher")

PRICES = pd.DataFrame(
    {
        "feature": ["hint", "noise", "test"],
        "price": [1, 5, 20],
        "delayed": ["no", "yes", "yes"],
    }
)
COSTS = {"ill": {"well": 300, "refer": 250}, "well": {"ill": 300, "refer": 250}}


def cases(rows, seed):
    """The hint clears half of all rows. The test settles the rest, of which half are ill."""
    random = np.random.default_rng(seed)
    hint, ill = np.arange(rows) % 2, np.arange(rows) % 4 == 3
    test = np.where(hint, ill, random.integers(2, size=rows))
    X = pd.DataFrame({"hint": hint, "noise": random.normal(size=rows), "test": test})
    return X, np.where(ill, "ill", "well")


PAST, NEW = cases(200, 0), cases(400, 1)


@pytest.fixture(scope="module")
def model():
    estimator = cwcf.CostAwareClassifier(PRICES, COSTS, wait_cost=4, method="protocol", effort=0.1)
    return estimator.fit(*PAST).model_


@pytest.fixture(scope="module")
def evidence(model):
    return cwcf.evaluate(model, *NEW, compare=["noise"], training=PAST)


def test_every_total_cost_is_the_known_one(evidence):
    expected = {
        "this model": 1 + (20 + 4) / 2,
        "best fixed panel": 1 + 20 + 4,
        "buying everything": 1 + 5 + 20 + 4,
        "buying nothing": 300 / 4,
    }
    table = evidence.comparison
    assert table["total_cost"][list(expected)].to_dict() == expected
    assert table["waits"].tolist() == [0.5, 1, 1, 1, 0]
    assert table["total_cost"]["your panel"] == pytest.approx(5 + 4 + 75, abs=3)
    assert evidence.confusion.to_numpy().tolist() == [[100, 0, 0], [0, 300, 0]]


def test_differences_are_paired_by_row(evidence):
    found = json.loads(json.dumps(evidence.to_dict(), allow_nan=False))
    panel, half_width = found["rivals"]["best fixed panel"], 1.96 * 12 / 400**0.5
    assert (panel["difference"], panel["verdict"]) == (-12, "the model costs less")
    assert panel["difference_interval"] == pytest.approx([-12 - half_width, -12 + half_width], 0.01)
    assert panel["bought"] == ["hint", "test"]
    assert found["classes"]["ill"]["recall_interval"] == pytest.approx(
        [100 / (100 + 1.96**2), 1], 1e-4
    )
    assert found["intervals"]["waits"] == pytest.approx(
        stats.t.interval(0.95, 399, 0.5, 0.5 / 399**0.5)
    )


def test_paths_and_wrong_error_costs(model, evidence):
    paths = commonest_paths(model, evidence.outcomes["this model"], evidence.rows.y)
    assert [(each["rounds"], each["answer"], each["rows"]) for each in paths] == [
        ([["hint"]], "well", 200),
        ([["hint"], ["test"]], "ill", 100),
        ([["hint"], ["test"]], "well", 100),
    ]
    cheap = model.with_terms(error_cost=30)  # too little to pay for the test, until it is tripled
    judged = cwcf.evaluate(cheap, *NEW, rivals=False)
    stated, third, triple, *_ = sensitivity(cheap, judged.rows, judged.outcomes, remake=True)
    assert [each["total_costs"]["this model"] for each in (stated, third, triple)] == [
        7.5,
        2.5,
        22.5,
    ]
    assert (triple["remade"]["total_cost"], triple["remade"]["changed"]) == (13, 0.25)


def test_cross_validation_judges_every_row_by_a_fit_that_never_saw_it(model, monkeypatch):
    seen, refitted = [], folds.refitted
    monkeypatch.setattr(
        folds, "refitted", lambda *both: seen.append(both[1].x[:, 1]) or refitted(*both)
    )
    found = cwcf.cross_validate(model, *PAST, folds=3, rivals=False).to_dict()
    assert (found["rows"], found["total_cost"], found["rivals"]) == (200, 13, {})
    assert np.unique(np.concatenate(seen), return_counts=True)[1].tolist() == [2] * 200


@pytest.mark.parametrize(
    ("rows", "rare", "needed"), [(300, 100, 5), (6000, 3000, 2), (6000, 60, 5), (10**5, 60, 1)]
)
def test_a_large_table_needs_fewer_folds(rows, rare, needed):
    rows = Rows(np.zeros((rows, 1)), (np.arange(rows) < rare).astype(int))
    assert len(folds.enough_of(folds.split(rows, 5, 0), rows)) == needed


def test_rivals_with_few_rows_get_no_verdict(model):
    found = cwcf.evaluate(model, *cases(40, 2)).to_dict()
    assert found["rivals"]["buying everything"]["verdict"] == "it had too few rows"
    assert found["rivals"]["best fixed panel"]["verdict"] == "the model costs less"
    assert "learning from 32" in found["notes"][0] and "learned from 200" in found["notes"][1]


def test_one_row_has_no_rivals_and_no_interval(model, tmp_path):
    evidence = cwcf.evaluate(model, *cases(1, 2))
    assert "no rivals" in str(evidence) and evidence.to_dict()["intervals"]["spent"] is None
    evidence.save_page(tmp_path / "page.html")


@pytest.mark.parametrize("frozen", [False, True])
def test_the_page_leaves_out_what_a_frozen_model_cannot_do(model, tmp_path, frozen):
    model.save(tmp_path / "model.cwcf", frozen)
    cwcf.evaluate(cwcf.load(tmp_path / "model.cwcf"), *NEW).save_page(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    for part in ("best fixed panel", "hint → test", "answered refer", "all ÷ 3", "Answer ill"):
        assert part in page
    assert ('id="tradeoff"' in page) == ("remade for them" in page) == (not frozen)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"compare": ["tset"]}, "Did you mean 'test'"),
        ({"compare": ["test"], "rivals": False}, "is a rival"),
        ({"training": PAST[0]}, "a pair"),
        ({"model": cwcf.CostAwareClassifier()}, "after its fit"),
    ],
)
def test_bad_arguments(model, arguments, message):
    with pytest.raises(cwcf.InputError, match=message):
        cwcf.evaluate(**{"model": model, "X": NEW[0], "y": NEW[1]} | arguments)


def test_a_rival_does_not_misread_a_test_that_its_prerequisite_bars():
    row = np.arange(240)
    X = pd.DataFrame({"sex": row % 2, "pregnant": np.where(row % 8 == 0, "yes", "no")})
    y = np.where(X["pregnant"] == "yes", "b", "a")
    prices = pd.DataFrame({"feature": list(X), "price": 1, "requires": [None, "sex=0"]})
    model = cwcf.CostAwareClassifier(prices, 100, method="protocol", effort=0.1).fit(X, y)
    everything = cwcf.evaluate(model, X, y, training=(X, y)).comparison.loc["buying everything"]
    assert (everything["accuracy"], everything["spent"]) == (1, 1.5)


def test_cross_validated_recalls_reach_the_model_where_its_refits_differ(model, monkeypatch):
    blind = model.with_terms(error_cost=30)  # too little to pay for the test, so it finds no ill
    monkeypatch.setattr(folds, "refitted", lambda *_: (blind.policy, blind.acting_terms))
    ill = cwcf.cross_validate(model, *PAST, folds=3, rivals=False).to_dict()["classes"]["ill"]
    assert ill["recall"] == 0 and ill["recall_interval"][1] == 1
