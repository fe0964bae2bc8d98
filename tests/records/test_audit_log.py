"""Rivals on a model's own log, against the same rivals on the complete rows."""

import numpy as np
import pandas as pd
import pytest

import cwcf
from cwcf.core.evaluator import replay
from cwcf.core.panels import FixedSet
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.evidence.intervals import Design
from cwcf.evidence.result import Evidence
from cwcf.evidence.rivals import EVERYTHING, OWN
from cwcf.evidence.sensitivity import sensitivity
from cwcf.fit.records.audit_log import Weigher
from cwcf.fit.records.blanks import completed
from cwcf.fit.records.censoring import Log, weighting_of_orders

pytestmark = pytest.mark.filterwarnings("ignore::cwcf.CwcfWarning")
PRICES = {"a": 1, "b": 3, "c": 6}


def cases(rows, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    return pd.DataFrame(x, columns=list(PRICES)), 1 * (x.sum(1) > random.normal(0, 0.5, rows))


X, Y = cases(4000, 101)


@pytest.fixture(scope="module")
def model():
    estimator = cwcf.CostAwareClassifier(PRICES, 60, method="protocol", effort=0.03)
    return estimator.fit(*cases(600, 100)).model_


@pytest.fixture(scope="module")
def logged(model):
    out = model.acquire(X, audit=0.1, random_state=0)
    return X.where(out.bought), out.audited


def everything(model, x):
    rival = FixedSet(np.ones(3, bool), lambda x: np.eye(2)[1 * (np.nansum(x, 1) > 0)])
    return replay(rival, model.terms, x)


def test_a_row_has_the_chance_1_or_that_of_an_audit(model, logged):
    log, audited = logged
    rows, sure = Rows(log.to_numpy(), Y), model.acquire(X).bought.all(1)
    outcomes = {OWN: model.replay(rows.x), EVERYTHING: everything(model, rows.x)}
    weights = Evidence(model, rows, outcomes, Design(rows.groups), "", []).weights[EVERYTHING]
    assert 0.1 < sure.mean() < 0.9
    assert weights[sure] == pytest.approx(1) and not weights[~sure & ~audited].any()
    assert np.median(weights[~sure & audited]) == pytest.approx(10, rel=0.2)
    stated = sensitivity(model, rows, outcomes, remake=False)[0]["total_costs"][EVERYTHING]
    wrong = (X.sum(axis=1) > 0) != Y
    assert stated == pytest.approx(10 + 60 * np.average(wrong, weights=weights))
    assert stated == pytest.approx(10 + 60 * wrong.mean(), abs=1)


def test_a_log_is_told_from_other_records(model, logged):
    def is_log(table):
        return Weigher.of(model, Rows(table.to_numpy(), Y)).log is not None

    lost = np.random.default_rng(0).random(X.shape)
    assert is_log(logged[0]) and is_log(logged[0].mask(lost < 0.03))
    assert not is_log(X) and not is_log(X.mask(lost < 0.3))
    assert not is_log(X.assign(c=X["c"].where(X["a"] > 0)))


def test_paths_that_no_rule_could_learn_leave_no_bias():
    random = np.random.default_rng(100)
    x, hard = random.normal(size=(5000, 4)), random.random(5000) < 0.2
    ordered = np.column_stack([np.ones(5000, bool), hard, hard, hard])
    audited = (np.arange(5000) % 10 == 0) & ~hard
    rows = Rows(np.where(ordered | audited[:, None], x, np.nan), np.arange(5000) // 10 % 2)
    at_once, log = np.zeros(x.shape, int), Log(ordered, audited)
    found = weighting_of_orders(rows, at_once, np.ones(4, bool), log)
    assert np.average(hard, weights=found.weights) == pytest.approx(hard.mean())


def test_audits_that_are_not_random_are_weighted_by_their_chance():
    random = np.random.default_rng(100)
    x = random.normal(size=(4000, 2))
    ordered = np.tile([True, False], (4000, 1))
    audited = random.random(4000) < np.where(x[:, 0] > 0, 0.8, 0.2)
    rows = Rows(np.where(ordered | audited[:, None], x, np.nan), np.zeros(4000, int))
    at_once, log = np.zeros(x.shape, int), Log(ordered, audited)
    found = weighting_of_orders(rows, at_once, np.ones(2, bool), log)
    assert np.average(x[:, 0] > 0, weights=found.weights) == pytest.approx(0.5, abs=0.03)


@pytest.mark.slow
@pytest.mark.brief("trees")
def test_the_curve_and_a_panel_on_a_log(model, logged):
    for found, true in zip(model.tradeoff(logged[0], Y), model.tradeoff(X, Y), strict=True):
        assert found["spent"] == pytest.approx(true["spent"], abs=0.3)
        assert found["accuracy"] == pytest.approx(true["accuracy"], abs=0.03)
    found, true = (
        cwcf.evaluate(model, table, Y, ["a", "c"], cases(600, 100)).to_dict()["rivals"]
        for table in (logged[0], X)
    )
    for name, figures in found.items():
        low, high = figures["intervals"]["accuracy"]
        assert low < true[name]["accuracy"] < high


def test_a_few_audited_values_are_not_copied_into_a_signal():
    """The second column tells nothing, and 30 rows of each class have it."""
    gaps, y = [], np.arange(600) % 2
    for seed in range(100, 110):
        noise = np.where(np.arange(600) < 60, np.random.default_rng(seed).random(600), np.nan)
        rows = Rows(np.column_stack([y, noise]), y)
        x = completed(rows, np.ones(2, bool), Terms.plain([1, 1], 1, 2), np.zeros(2, int)).x
        gaps.append(len(np.setxor1d(x[y == 0, 1], x[y == 1, 1])))
    assert np.median(gaps) < 10  # values that only one class has: all 60, were donors always near
