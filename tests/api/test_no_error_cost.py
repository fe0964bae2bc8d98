"""With no error cost there is no total cost, and a default is labelled as cwcf's."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

import cwcf
from cwcf.cli import main

pytestmark = [pytest.mark.brief("teacher"), pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")]
PRICES = {"hint": 1, "test": 20}
NUMBER = np.arange(400)
# The hint clears half of all rows, and the test settles the rest, for 11 a row.
X = pd.DataFrame({"hint": NUMBER % 2, "test": NUMBER // 2 % 2})
Y = np.where(X["hint"] & X["test"], "ill", "well")


def fitted(**terms):
    if "min_agreement" in terms:
        terms["final_model"] = DecisionTreeClassifier().fit(X, Y)
    method = "auto" if "final_model" in terms else "protocol"
    return cwcf.CostAwareClassifier(PRICES, method=method, effort=0.03, **terms).fit(X, Y)


@pytest.mark.parametrize("terms", [{"budget": 40}, {"mean_budget": 11}, {"min_agreement": 0.9}])
def test_no_total_is_shown(terms):
    estimator = fitted(**terms)
    evidence = cwcf.evaluate(estimator, X, Y, training=(X, Y))
    found = json.loads(json.dumps(evidence.to_dict(), allow_nan=False))
    assert estimator.error_cost_ is found["error_cost_source"] is None and found["supported"]
    for own in (found, *found["rivals"].values()):
        assert own["total_cost"] is own["intervals"]["total_cost"] is own.get("difference") is None
    nothing = found["rivals"]["buying nothing"]
    assert nothing["spent_difference"] == pytest.approx(found["spent"])
    assert nothing["accuracy_difference"] == pytest.approx(0.25)
    assert nothing["verdict"] == "spends more; fewer mistakes"
    assert evidence.comparison["total_cost"].isna().all()
    assert estimator.candidates_["total_cost"].isna().all()
    for text in (str(evidence), repr(evidence), evidence._repr_html_()):
        assert "total cost" not in text.replace("_", " ").lower()


@pytest.mark.slow
def test_no_page_or_curve_shows_a_total(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X.assign(outcome=Y).to_csv("rows.csv", index=False)
    fitted(budget=40).save("m", frozen=False)
    given = "m rows.csv --target outcome --report"
    assert main(f"evaluate {given} model.html".split()) == 0
    assert main(f"tradeoff {given} curve.html".split()) == 0
    pages = [(tmp_path / name).read_text("utf-8") for name in ("model.html", "curve.html")]
    for text in (capsys.readouterr().out, *pages):
        assert "total cost" not in text.lower() and "2,100" not in text  # 100 times the prices
    assert "--budget 21" in pages[1] and "--error-cost" not in pages[1]


def test_the_scorer_counts_mistakes_where_there_is_no_total():
    blind, able = fitted(budget=0.5), fitted(budget=21)
    with pytest.warns(cwcf.CwcfWarning, match="share of mistakes"):
        assert [cwcf.cost_scorer(own, X, Y) for own in (blind, able)] == [-0.25, 0]
    assert cwcf.cost_scorer.at(100)(blind, X, Y) == -25


def test_the_default_is_labelled_under_new_terms_too():
    estimator = fitted()
    repriced = estimator.with_terms(prices={"hint": 2, "test": 30})
    for own in (estimator, repriced):
        found = cwcf.evaluate(own, X, Y, rivals=False).to_dict()
        assert own.error_cost_ == pytest.approx(700) and found["error_cost_source"] == "default"
        assert "cwcf's default" in found["notes"][-1]
    assert clone(repriced).error_cost == pytest.approx(700) and clone(estimator).error_cost is None
