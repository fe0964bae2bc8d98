"""A batch's reasons, against tables whose true causes are known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.cli import main
from cwcf.core.policy import Answer
from toys import clinic

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.errors.CwcfWarning")
ARREARS = ["late30", "late60", "late90"]
WORDS = {"feature": ["util", *ARREARS, "noise"], "unit": ["%", "", "", "", ""]}
WORDS["price"] = [0.01] * 4 + [1]  # nearly free noise may be bought for a chance pattern
WORDS["label"] = ["Credit in use", "", "", "Times 90 days late", ""]


def applicants(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({name: 1.0 * (random.random(rows) < 0.15) for name in ARREARS})
    X = X.assign(util=random.integers(100, size=rows), noise=random.normal(size=rows).round(2))
    odds = np.exp(-3.5 + 3 * X[ARREARS].sum(axis=1) + 0.02 * X["util"])
    return X, np.where(random.random(rows) < odds / (1 + odds), "refuse", "lend")


@cache
def lender():
    estimator = cwcf.CostAwareClassifier(pd.DataFrame(WORDS), 100, method="panel", effort=0.1)
    return estimator.fit(*applicants(1500, 0)).model_.frozen_copy()


class BuysAll:
    def __init__(self, log_odds):
        self.log_odds = log_odds

    def choose(self, state, terms):
        return state.for_sale(terms)

    def classify(self, state, terms):
        refuse = 1 / (1 + np.exp(-self.log_odds(np.nan_to_num(state.values))))
        proba = np.column_stack([1 - refuse, refuse])
        return Answer(terms.answer(proba), proba)


def test_the_weights_of_a_logistic_model_are_its_terms_less_their_means():
    slopes, X = np.array([2, -1, 0, 0.03, 0.5]), applicants(1500, 0)[0]
    out = replace(lender(), policy=BuysAll(lambda x: x @ slopes - 2)).acquire(X[:200], reasons=5)
    truth = (X[:200] - X.mean()) * slopes * np.where(out.label == "refuse", 1, -1)[:, None]
    np.testing.assert_allclose(out.reason_weights, truth, atol=0.06)
    assert not any("90 days" in reason for reasons in out.reasons for reason in reasons)


def test_causes_that_would_each_be_enough_share_the_credit():
    any_arrears = BuysAll(lambda x: 6 * x[:, :3].max(1) - 3)
    row = dict.fromkeys(ARREARS, 1) | {"util": 90, "noise": 0}
    out = replace(lender(), policy=any_arrears).acquire([row], reasons=5)
    assert sorted(out.reasons[0]) == ["Times 90 days late is 1", "late30 is 1", "late60 is 1"]
    # They share the gap to the usual applicant, of whom 0.85 ** 3 have no arrears.
    np.testing.assert_allclose(out.reason_weights[0, :3], 6 * 0.85**3 / 3, rtol=0.35)


def test_a_fitted_model_names_the_arrears_and_nothing_that_spoke_against_its_answer():
    rows = [dict.fromkeys(ARREARS, late) | {"util": 95, "noise": 0} for late in (1, 0)]
    out = lender().acquire(rows, reasons=4)
    assert out.label.tolist() == ["refuse", "lend"]
    assert out.reasons[0][3] == "Credit in use is 95 %"
    assert sorted(out.reasons[1]) == ["Times 90 days late is 0", "late30 is 0", "late60 is 0"]
    assert out.to_frame()["reasons"].tolist() == out.reasons


def test_a_written_rule_is_the_reason_even_if_the_training_rows_speak_against_it():
    late = {"if": "late90 = 1", "then": "refuse", "else": "lend"}
    rules = {"if": "util < 20", "then": "refuse", "else": late}
    estimator = cwcf.CostAwareClassifier(1, 100, protocol=rules, effort=0.1)
    model, X = estimator.fit(*applicants(600, 0)).model_, applicants(3, 1)[0]
    out = model.acquire(X.assign(util=[5, 50, 50], late90=[0, 1, 0]), reasons=2)
    assert out.reasons[:2] == [["util is 5"], ["late90 is 1"]]
    assert sorted(out.reasons[2]) == ["late90 is 0", "util is 50"]
    # The first row's one value takes the chance of a refusal from the usual one to certainty.
    np.testing.assert_allclose(out.reason_weights[0].sum(), 0.8 * 0.85, atol=0.08)


def test_a_category_that_the_model_does_not_list_is_named_as_the_row_has_it():
    X = pd.DataFrame({"job": ["cook", "pilot"] * 100 + ["astronaut"]})
    rules = {"if": "job in [cook, pilot]", "then": "lend", "else": "refuse"}
    estimator = cwcf.CostAwareClassifier(1, 100, protocol=rules, effort=0.1)
    model = estimator.fit(X, np.where(X["job"] == "cook", "lend", "refuse")).model_
    assert "astronaut" not in model.schema.levels[0]
    assert model.acquire([{"job": "diver"}], reasons=1).reasons == [["job is diver"]]
    lazy = model.acquire_lazily([0], lambda name, rows: ["diver"], reasons=1)
    assert lazy.reasons == [["job is diver"]]


def test_every_candidate_gives_only_bought_values_whatever_the_batch(each_model):
    X = clinic(40, seed=5)[0]
    out = each_model.acquire(X, reasons=2)
    assert not out.reason_weights[~out.bought].any()
    assert np.mean([bool(reasons) for reasons in out.reasons]) > 0.9
    assert each_model.acquire(X[7:9], reasons=2).reasons == out.reasons[7:9]
    lazy = each_model.acquire_lazily(X.index, lambda name, at: X.loc[at, name], reasons=2)
    assert lazy.reasons == out.reasons


@pytest.mark.parametrize("count", [-1, 1.5, "3", True])
def test_a_count_that_is_none_is_refused_before_anything_is_bought(count):
    with pytest.raises(cwcf.InputError, match="reasons is"):
        lender().acquire_lazily([1], lambda name, rows: 1 / 0, reasons=count)


def test_predict_writes_a_column_for_each_reason(tmp_path):
    X, model, table = applicants(20, 1)[0], tmp_path / "m.cwcf", tmp_path / "new.csv"
    lender().save(model)
    X.to_csv(table, index=False)
    main(["predict", str(model), str(table), "--reasons", "3", "-o", str(tmp_path / "out.csv")])
    written = pd.read_csv(tmp_path / "out.csv")[["reason_1", "reason_2", "reason_3"]]
    assert [row.dropna().tolist() for _, row in written.iterrows()] == lender().acquire(
        X, reasons=3
    ).reasons
