"""A mean budget that lies between two plans."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import cwcf
from benchmarks.sweep.routes import by_the_manual
from cwcf.export.document import document


def screening(rows, seed):
    """Three in ten are ill. The scan is always right, and age tells nothing."""
    random = np.random.default_rng(seed)
    ill = random.random(rows) < 0.3
    X = pd.DataFrame({"age": random.integers(20, 80, rows), "scan": 1 * ill})
    return X, np.where(ill, "ill", "well")


X, Y = screening(800, 0)
NEW, NEW_Y = screening(5000, 1)


@cache
def fitted(method, age=1, **more):
    prices = {"age": age, "scan": 20}
    return cwcf.CostAwareClassifier(prices, mean_budget=18, method=method, effort=0.1, **more).fit(
        X, Y
    )


@pytest.mark.parametrize("method", ["protocol", "cascade"])
@pytest.mark.parametrize("aim", [18, 9])
def test_it_errs_as_little_as_a_mix_of_scanning_and_guessing(method, aim, tmp_path):
    """After paying for age, (aim - 1) / 20 of the cases can be scanned. The rest are guessed."""
    estimator = fitted(method) if aim == 18 else fitted(method).with_terms(mean_budget=aim)
    out = estimator.acquire(NEW)
    assert out.spent.mean() == pytest.approx(aim, abs=1)
    assert np.mean(out.label != NEW_Y) == pytest.approx(0.3 * (1 - (aim - 1) / 20), abs=0.025)
    assert (out.label == NEW_Y)[out.bought[:, 1]].all()
    estimator.save(tmp_path / "m.cwcf")
    loaded = cwcf.Model.load(tmp_path / "m.cwcf")
    assert loaded.method == method and (loaded.acquire(NEW).spent == out.spent).all()
    assert "If age is" in loaded.describe()


@pytest.mark.parametrize("method", ["protocol", "cascade"])
def test_the_guessed_cases_state_the_risk_of_their_own_kind(method):
    """The young are ill one time in ten and the old four. Only the old are scanned."""
    random = np.random.default_rng(3)
    old = random.random(1500) < 0.5
    ill = random.random(1500) < np.where(old, 0.4, 0.1)
    X = pd.DataFrame({"born": pd.to_datetime(np.where(old, "1950", "2000")), "scan": 1 * ill})
    estimator = cwcf.CostAwareClassifier({"born": 6, "scan": 20}, method=method, effort=0.1)
    out = estimator.set_params(mean_budget=16.6).fit(X, ill).acquire(X)
    assert (out.bought[:, 1] == old).all()
    assert out.proba[~old, 1] == pytest.approx(ill[~old].mean(), abs=0.02)
    case = estimator.new_case(bought={"born": "2000-01-01"})
    assert case.label is not None and "born" in str(case.reason())


def test_a_case_that_lacks_the_cheap_test_gets_the_dearer_plan():
    for method in ("protocol", "cascade"):
        with pytest.warns(cwcf.CwcfWarning, match="age"):
            assert (fitted(method).predict(NEW.assign(age=None)) == NEW_Y).all()


def test_a_minor_test_that_fails_does_not_end_the_dearer_plan():
    """The scan is right but for those on a drug. Without that question it is still worth having."""
    drug = np.random.default_rng(4).random(800) < 0.1
    past = X.assign(drug=1 * drug, scan=X["scan"] ^ drug)
    prices = {"age": 1, "drug": 1, "scan": 20}
    estimator = cwcf.CostAwareClassifier(prices, mean_budget=18, method="cascade", effort=0.1)
    with pytest.warns(cwcf.CwcfWarning, match="drug"):
        out = estimator.fit(past, Y).acquire(past.assign(drug=None))
    assert out.bought[:, 1].mean() > 0.7


def test_the_mix_is_one_protocol_within_the_cap_on_leaves():
    model = fitted("protocol", max_leaves=4).model_
    out, exported = model.acquire(NEW[:50]), document(model)
    assert model.acting_policy.leaves <= 4 and len(set(out.spent)) == 2
    walks = [by_the_manual(exported, row) for row in NEW[:50].to_dict("records")]
    assert [(walk[0], walk[2]) for walk in walks] == list(zip(out.label, out.spent, strict=True))


def test_with_no_cheap_test_it_takes_the_nearer_plan_and_says_what_that_spends():
    with pytest.warns(cwcf.CwcfWarning, match="mean budget of 18 is 20"):
        estimator = fitted("protocol", age=50)
    assert (estimator.predict(NEW) == NEW_Y).all()
    with pytest.warns(cwcf.CwcfWarning, match="mean budget of 5 is 0"):
        estimator.with_terms(mean_budget=5)


def test_a_model_that_never_answers_a_class_says_so():
    estimator = cwcf.CostAwareClassifier(20, error_cost=10, method="protocol", effort=0.05)
    with pytest.warns(cwcf.CwcfWarning, match="buys nothing and never answers 'ill'.*min-recall"):
        estimator.fit(X[:200], Y[:200])
