"""Tests that nobody ordered, logs and audits, against figures that are known beforehand."""

import json

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.cli import main

pytestmark = [
    pytest.mark.brief("teacher"),
    pytest.mark.usefixtures("shared_teachers"),
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning"),
]
PRICES = {"hint": 1, "age": 0.5, "test": 20}


def cases(rows, seed):
    """The hint clears half of all rows, and the test settles the rest, for 11 a row."""
    random = np.random.default_rng(seed)
    hint, test = np.arange(rows) % 2, random.integers(2, size=rows)
    X = pd.DataFrame({"hint": hint, "age": random.uniform(20, 80, rows), "test": 1.0 * test})
    return X, np.where(hint & test, "ill", "well")


def ordered_for(X, chance):
    return X.assign(test=X["test"].where(np.random.default_rng(9).random(len(X)) < chance))


def quick(prices=PRICES, **terms):
    return cwcf.CostAwareClassifier(prices, 300, method="protocol", effort=0.03, **terms)


X, Y = cases(1200, 0)
BY_AGE = ordered_for(X, np.where(X["age"] > 50, 0.8, 0.2))


@pytest.fixture(scope="module")
def model():
    return quick().fit(BY_AGE, Y).model_


def test_the_fit_and_its_figures_are_for_use(model):
    new_X, new_y = cases(400, 1)
    assert cwcf.cost_scorer(cwcf.CostAwareClassifier._around(model), new_X, new_y) == -11
    found = cwcf.cross_validate(model, BY_AGE, Y, folds=2, rivals=False).to_dict()
    assert (found["spent"], found["total_cost"]) == pytest.approx((11, 11), abs=0.3)
    had = BY_AGE[X["hint"] == 1].groupby(X["age"] > 50)["test"].agg(["size", "count"])
    squares = 600 + (had["size"] ** 2 / had["count"]).sum()
    assert found["effective_rows"] == pytest.approx(1200**2 / squares, 0.1)
    assert "nobody ordered" in " ".join(found["notes"])


@pytest.mark.parametrize(
    "terms",
    [
        {"blanks": "unavailable"},
        {"blanks": {"test": "unavailable"}},
        {
            "prices": {
                "feature": list(PRICES),
                "price": list(PRICES.values()),
                "blanks": [None, None, "unavailable"],
            }
        },
    ],
)
def test_blanks_that_are_unavailable_cost_nothing(terms, tmp_path):
    quick(**terms).fit(BY_AGE, Y).save(tmp_path / "m")
    found = cwcf.evaluate(cwcf.load(tmp_path / "m"), BY_AGE, Y, rivals=False).to_dict()
    assert found["spent"] == pytest.approx(cwcf.load(tmp_path / "m").acquire(BY_AGE).spent.mean())
    assert found["spent"] < 7
    assert found["effective_rows"] == 1200


def test_a_blank_whose_prerequisite_fails_is_neither():
    prices = {
        "feature": list(PRICES),
        "price": list(PRICES.values()),
        "requires": [None, None, "hint=1"],
    }
    past = X.assign(test=X["test"].where(X["hint"] == 1))
    found = cwcf.cross_validate(quick(prices).fit(past, Y), past, Y, folds=2).to_dict()
    assert (found["total_cost"], found["effective_rows"]) == (11, 1200)
    assert found["rivals"]["buying everything"]["spent"] == 11.5


def test_a_mean_budget_counts_the_tests_that_will_be_bought():
    fitted = quick(mean_budget=6).set_params(error_cost=None).fit(BY_AGE, Y)
    assert fitted.acquire(X).spent.mean() <= 6.6  # on the records alone, spending 11 looks like 6


def test_a_kind_of_case_that_never_had_the_test_leaves_no_figure(model, tmp_path):
    evidence = cwcf.evaluate(model, ordered_for(X, X["age"] > 40), Y, rivals=False)
    found = json.loads(json.dumps(evidence.to_dict(), allow_nan=False))
    assert found["total_cost"] is found["accuracy"] is found["intervals"]["spent"] is None
    assert "cannot support a figure for this model" in str(evidence).replace("\n", " ")
    evidence.save_page(tmp_path / "page.html")
    assert "cannot support" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("audit", [0, 0.1])
def test_logs_support_a_rival_only_with_audits(model, audit):
    out = model.acquire(X, audit=audit, random_state=0)
    assert out.audited.mean() == pytest.approx(audit, abs=0.02) and out.bought[out.audited].all()
    assert np.array_equal(out.label, Y)
    found = cwcf.evaluate(model, X.where(out.bought), Y, training=(BY_AGE, Y)).to_dict()
    assert found["total_cost"] == 11
    everything = found["rivals"]["buying everything"]
    if audit:
        assert everything["spent"] == pytest.approx(21.5)
        assert everything["verdict"] == "the model costs less"
        assert quick().fit(X.where(out.bought), Y).score(X, Y) == 1
    else:
        assert everything["spent"] is None and everything["verdict"] == "the records cannot tell"


def test_predict_draws_audits_by_id(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("m")
    drawn = []
    for order in (slice(None), slice(None, None, -1)):
        X.assign(name=X.index)[order].to_csv("new.csv", index=False)
        assert (
            main(["predict", "m", "new.csv", "--id", "name", "--audit", "10%", "-o", "out.csv"])
            == 0
        )
        audited = pd.read_csv("out.csv").query("audited == 1")
        assert (audited["spent"] == 21.5).all()
        drawn.append(set(audited["name"]))
    assert drawn[0] == drawn[1] and 90 < len(drawn[0]) < 150


def test_a_lost_test_and_moved_classes_are_warned_of():
    promised = quick(min_recall={"ill": 0.9}).fit(X, Y)
    assert not promised.acquire(X).warnings
    lost = X.assign(test=np.nan)
    assert "'test' is unavailable in 100%" in " ".join(promised.acquire(lost).warnings)
    notes = cwcf.evaluate(promised, lost, Y, rivals=False, blanks="unavailable").to_dict()["notes"]
    assert "The promise does not cover these rows" in notes[0]
    commoner = np.r_[np.arange(600), np.flatnonzero(Y == "ill")[-150:]]  # from 25% to 40%
    found = cwcf.evaluate(promised, X.iloc[commoner], Y[commoner], rivals=False).to_dict()
    assert "shares have moved" in " ".join(found["warnings"])
    assert "shares have moved" in found["notes"][0] and "does not change" in found["notes"][1]
