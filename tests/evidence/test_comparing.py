"""Comparing a model with what is done today, row by row."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import cwcf
from blind_spot import COSTS, asking, cases, fitted
from cwcf.cli import main
from cwcf.evidence.opening import opening

pytestmark = [pytest.mark.brief("teacher"), pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")]
X, Y = cases()


def another(prices, costs=COSTS, table=X, labels=Y):
    estimator = cwcf.CostAwareClassifier(prices, costs, method="protocol", effort=0.02)
    return estimator.fit(table[list(prices)], labels).model_


@pytest.fixture(scope="module")
def found():
    return cwcf.evaluate(asking("pain"), X, Y, asking("scan"), rivals=False, by="sex").to_dict()


def test_the_differences_add_up_to_the_whole(found):
    rival = found["rivals"]["the other model"]
    missed, cheaper = rival["differences"]
    assert (missed["model_answers"], missed["rival_answers"], missed["rows"]) == ("well", "ill", 20)
    assert (cheaper["only_model_buys"], cheaper["only_rival_buys"]) == (["pain"], ["scan"])
    assert missed["difference"] == pytest.approx((400 - 19) / 16)
    assert missed["difference"] + cheaper["difference"] == pytest.approx(rival["difference"])
    assert found["by"]["sex"]["m"]["rivals"]["the other model"]["difference"] == -19


def test_the_evidence_opens_with_the_decision(found):
    spending, mistakes, *_ = opening(found, asking("pain")).values()
    for part in ("spends 20.00 a case", "would spend 1.00", "saves 19.00 a case", "95% of"):
        assert part in spending.text
    for part in ("80 cases of ill", "finds 60", "the other model finds 80", "well for 20"):
        assert part in mistakes.points[0]


def test_another_model_is_billed_at_this_ones_prices_whatever_its_columns():
    table = X.assign(biopsy=X["scan"])
    others = [asking("scan", another({"age": 0, "scan": 3})), another({"biopsy": 7}, table=table)]
    found = cwcf.evaluate(asking("pain"), table, Y, others, rivals=False).to_dict()
    assert [(own["spent"], own["accuracy"]) for own in found["rivals"].values()] == [
        (20, 1),
        (7, 1),
    ]
    assert "this model's prices" in found["notes"][0] and "no feature biopsy" in found["notes"][1]


def test_cross_validation_pairs_the_rows_and_warns_of_flattery():
    found = cwcf.cross_validate(fitted(), X, Y, asking("pain"), folds=2, rivals=False).to_dict()
    assert found["rivals"]["the other model"]["total_cost"] == 1 + 400 / 16
    assert any("flatter" in note for note in found["notes"])


GUIDELINE = {"if": "scan > 0.5", "then": "ill", "else": "well", "unavailable": "ill"}


def test_a_guideline_is_followed_to_the_letter_even_beyond_the_models_budget():
    model = asking("pain")
    model = replace(model, goal=model.goal.changed(model.schema, model.classes, budget=5))
    found = cwcf.evaluate(model, X, Y, GUIDELINE, rivals=False).to_dict()
    assert (found["rivals"]["your protocol"]["total_cost"], found["today"]) == (20, "your protocol")
    # It has no threshold to move, so its decision curve is that of its answers.
    assert found["decision_curve"]["net_benefit"]["your protocol"][-1] == pytest.approx(0.25 - 0.05)
    with pytest.raises(cwcf.InputError, match="Did you mean 'scan'"):
        cwcf.evaluate(model, X, Y, GUIDELINE | {"if": "scna > 1"})


@pytest.mark.slow
@pytest.mark.parametrize("judge", [cwcf.evaluate, partial(cwcf.cross_validate, folds=2)])
def test_an_open_branch_of_a_guideline_is_grown_without_the_judged_rows(judge, tmp_path):
    (path := tmp_path / "ours.yaml").write_text("if: pain = 1\nthen: ill\nelse: learn\n")
    found = judge(fitted(), X, Y, path, rivals=False).to_dict()
    grown = found["rivals"]["ours.yaml"]  # it scans those with no pain, and so beats pain alone
    assert grown["spent"] == pytest.approx(1 + 20 * 13 / 16) and grown["accuracy"] > 15 / 16
    assert any("cross-validated" in note or "Each fold" in note for note in found["notes"])


def test_what_cannot_be_compared_is_refused():
    refer = {true: row | {"refer": 50} for true, row in COSTS.items()}
    for other, message in [
        (another({"scan": 1}, 100, labels=Y == "ill"), "same classes"),
        (another({"scan": 1}, refer), "no error cost for 'refer'"),
        (another({"x": 1}, table=X.assign(x=X["scan"])), "the other model.*no column 'x'"),
        (cwcf.CostAwareClassifier(), "after its fit"),
        ("absent.cwcf", "absent.cwcf"),
    ]:
        with pytest.raises(cwcf.InputError, match=message):
            cwcf.evaluate(asking("pain"), X, Y, other, rivals=False)


@pytest.mark.slow
def test_the_flag_may_be_repeated_and_its_first_is_todays_practice(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X.assign(outcome=Y).to_csv("new.csv", index=False)
    for feature in ("pain", "scan"):
        asking(feature).save(f"{feature}.cwcf")
    command = "evaluate pain.cwcf new.csv --target outcome --no-rivals --compare scan.cwcf"
    assert main(f"{command} --compare pain.cwcf --json --report page.html".split()) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["today"] == "scan.cwcf" and found["rivals"]["pain.cwcf"]["differences"] == []
    assert "parts ways with scan.cwcf" in (tmp_path / "page.html").read_text("utf-8")
    assert main(f"{command} --report scan.cwcf".split()) == 2


def test_the_evidence_for_a_score_opens_with_the_decision_too():
    table = pd.DataFrame({"a": np.arange(200) % 2, "b": np.arange(200) % 4 // 2})
    cheap, dear = (
        cwcf.CostAwareRegressor({"a": 1, "b": 9}, 1000, method="protocol", effort=0.03, budget=cap)
        for cap in (1, 10)
    )
    score = 5.0 * table["a"] + table["b"]
    evidence = cwcf.evaluate(
        cheap.fit(table, score), table, score, dear.fit(table, score), None, False
    )
    text = " ".join(str(evidence).split())
    assert text.startswith("Spending. Today, the other model spends 10.00 a case on tests.")
    assert "would spend 1.00, which saves 9.00 a case" in text


def test_an_interval_reaches_the_gain_from_more_rows_but_a_difference_does_not():
    evidence = cwcf.cross_validate(fitted(), X, Y, asking("pain"), folds=2, rivals=False)
    assert len(evidence.corrections["total_cost"]) == 2
    plain, gaining = (
        replace(evidence, offsets={}, corrections={"total_cost": np.array(gains)}).to_dict()
        for gains in ([0, 0], [-1, -3])
    )
    low, high = plain["intervals"]["total_cost"]
    assert gaining["intervals"]["total_cost"] == pytest.approx([low - 2, high])
    assert gaining["rivals"] == plain["rivals"] and gaining["total_cost"] == plain["total_cost"]
