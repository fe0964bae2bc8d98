"""min_recall: its test against SciPy's, its validity where the truth is known, and its rules."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import special, stats
from sklearn.base import clone

import cwcf
from cwcf.core.evaluator import replay
from cwcf.core.planner import SamePolicy
from cwcf.core.policy import Answer
from cwcf.core.rows import Rows
from cwcf.core.sweep import Sweep
from cwcf.core.terms import Terms
from cwcf.fit.constraints import HeldBack, _tested, meet
from cwcf.fit.holding_back import hold_back
from cwcf.runtime.mean_budget import MeanBudget, sample_of, solved
from cwcf.runtime.promise import Promise
from toys import CLINIC_PRICES, clinic

X, Y = clinic(600)
NEW_X, NEW_Y = clinic(5000, seed=1)
QUICK = {"prices": CLINIC_PRICES, "error_cost": 20, "method": "protocol", "effort": 0.1}


@dataclass
class Bayes:
    """The exact posterior of a feature that is N(0, 1) in class 0 and N(gap, 1) in class 1."""

    gap: float
    prior: float

    def choose(self, state, terms):
        return state.for_sale(terms)

    def classify(self, state, terms):
        ill = special.expit(self.gap * (state.values - self.gap / 2) + special.logit(self.prior))
        return Answer(terms.answer(proba := np.hstack([1 - ill, ill])), proba)

    def draw(self, rows, seed):
        random = np.random.default_rng(seed)
        y = (random.random(rows) < self.prior).astype(int)
        return Rows(random.normal(size=(rows, 1)) + self.gap * y[:, None], y)

    def true_recalls(self, terms):
        odds = terms.error_costs[0, 1] / terms.error_costs[1, 0]
        cut = (np.log(odds) - special.logit(self.prior)) / self.gap + self.gap / 2
        return stats.norm.cdf(cut), stats.norm.sf(cut - self.gap)

    def keeping(self, promises, rows, seed):
        train, held = hold_back(self.draw(rows, seed), promises, [0, 1], seed)
        sweep = Sweep(SamePolicy(self), Terms.plain([0], 1, 2), train.x)
        return meet(promises, None, sweep, HeldBack(held, train, [0, 1], np.ones(1, bool)))[0].terms


@pytest.mark.parametrize(("recall", "confidence"), [(0.9, 0.9), (0.95, 0.99), (0.5, 0.75)])
def test_the_test_is_the_exact_binomial_one(recall, confidence):
    for rows in (1, 2, 21, 22, 90, 5000):
        misses = np.arange(min(rows, 2600) + 1)
        expected = stats.binom.cdf(misses, rows, 1 - recall) <= 1 - confidence
        found = [Promise([0], recall, confidence, rows, each).passed for each in misses]
        assert found == expected.tolist()
    fewest = Promise([0], recall, confidence).fewest_rows
    assert Promise([0], recall, confidence, fewest).passed
    assert not Promise([0], recall, confidence, fewest - 1).passed


def test_it_holds_as_often_as_stated_and_is_not_needlessly_careful():
    truth, promise = Bayes(gap=2, prior=0.2), Promise([1], 0.9, 0.9)
    assert truth.true_recalls(Terms.plain([0], 1, 2))[1] < 0.65
    recalls = [truth.true_recalls(truth.keeping([promise], 600, seed))[1] for seed in range(200)]
    assert np.mean(np.array(recalls) >= 0.9) >= 0.9 and np.median(recalls) < 0.98


def test_sensitivity_and_specificity_are_promised_together():
    truth, promises = Bayes(gap=3, prior=0.2), [Promise([0], 0.7, 0.9), Promise([1], 0.97, 0.9)]
    specificity, sensitivity = truth.true_recalls(truth.keeping(promises, 5000, 0))
    assert specificity >= 0.7 and sensitivity >= 0.97


def test_promises_that_cannot_both_hold_are_refused():
    with pytest.raises(cwcf.InputError, match="cannot be promised"):
        Bayes(gap=1, prior=0.5).keeping([Promise([0], 0.9, 0.9), Promise([1], 0.9, 0.9)], 600, 0)


def test_a_refusal_suggests_only_what_could_help():
    terms, missed = Terms.plain([1], 10, 2), Promise([1], 0.9, 0.9, rows=50, misses=9)
    referring = terms.with_error_costs(np.array([[0, 10, 3], [10, 0, 3]]))

    def suggested(promise, terms):
        return {own for own in ("refer", "waits", "budget") if own in promise.failure("ab", terms)}

    assert suggested(missed, terms) == {"refer", "budget"}
    assert suggested(missed, replace(referring, max_waits=1)) == {"waits", "budget"}
    assert suggested(replace(missed, rows=9, misses=0), terms) == set()


def test_a_promise_kept_by_one_answer_for_all_is_said_to_be():
    with pytest.warns(cwcf.CwcfWarning, match="same answer"):
        Bayes(gap=0.01, prior=0.3).keeping([Promise([1], 0.9, 0.9)], 600, 0)


def test_held_back_rows_are_not_fitted_to_and_the_class_shares_stay():
    rows = Rows(np.arange(400.0)[:, None], np.repeat([0, 1, 2], [200, 120, 80]))
    train, held = hold_back(rows, [Promise([1, 2], 0.9, 0.9), Promise([2], 0.9, 0.9)], [0, 1, 2], 0)
    assert sorted([*train.x[:, 0], *held.x[:, 0]]) == list(range(400))
    assert np.bincount(held.y).tolist() == [0, 60, 40]
    np.testing.assert_allclose(train.prior(3), [0.5, 0.3, 0.2])


def test_only_another_class_outside_the_set_is_a_miss():
    missed = Promise([1, 2], 0.9, 0.9).is_miss((3, 4))[[0, 1, 1, 1, 2], [1, 0, 2, 3, 2]]
    assert missed.tolist() == [False, True, False, False, False]


@pytest.fixture(scope="module")
def promised():
    return cwcf.CostAwareClassifier(**QUICK, min_recall={"ill": 0.95}).fit(X, Y)


def recall(model):
    return np.mean(model.acquire(NEW_X).label[NEW_Y == "ill"] != "well")


def test_a_fitted_model_keeps_it_until_its_terms_change(promised):
    assert recall(promised) >= 0.95 and promised.error_cost_ == 20
    assert promised.with_terms(error_cost=20).model_ is promised.model_
    with pytest.warns(cwcf.CwcfWarning, match="no longer holds"):
        other = promised.with_terms(error_cost=21)
    assert recall(other) < 0.9 and other.min_recall is None and not other.model_.promises
    with pytest.warns(cwcf.CwcfWarning, match="no column known"):
        promised.acquire(NEW_X[:5], known=["scan"])


@pytest.mark.parametrize("frozen", [False, True])
def test_it_survives_saving(promised, tmp_path, frozen):
    promised.save(tmp_path / "model.cwcf", frozen)
    loaded = cwcf.load(tmp_path / "model.cwcf")
    assert loaded.model_.promises == promised.model_.promises
    assert (clone(loaded).min_recall, loaded.confidence) == ({"ill": 0.95}, 0.9)
    assert np.array_equal(loaded.predict(NEW_X), promised.predict(NEW_X))


def test_it_is_kept_within_a_budget_and_by_referring():
    costs = {"ill": {"well": 20, "refer": 9}, "well": {"ill": 40, "refer": 9}}
    arguments = QUICK | {"error_cost": costs, "budget": 3, "min_recall": {"ill": 0.9}}
    model = cwcf.CostAwareClassifier(**arguments).fit(X, Y)
    out = model.acquire(NEW_X)
    assert recall(model) >= 0.9 > np.mean(out.label[NEW_Y == "ill"] == "ill")
    assert out.spent.max() <= 3


class TwoTests:
    """Takes a free test, and then a better one if the risk exceeds its price."""

    def choose(self, state, terms):
        worth = terms.loss.risk(self.classify(state, terms).proba) > terms.prices[1]
        return state.for_sale(terms) & np.c_[np.ones(len(state), bool), worth & state.known[:, 0]]

    def classify(self, state, terms):
        gaps = np.array([1, 3])
        ill = special.expit(np.nansum(gaps * (state.values - gaps / 2), 1) + special.logit(0.2))
        return Answer(terms.answer(proba := np.c_[1 - ill, ill]), proba)


@pytest.mark.parametrize("amount", [0.3, 0.6])
def test_it_is_kept_at_a_mean_budget(amount):
    random = np.random.default_rng(0)
    y = (random.random(24_000) < 0.2).astype(int)
    rows = Rows(random.normal(size=(len(y), 2)) + np.outer(y, [1, 3]), y)
    promises, new, terms = [Promise([1], 0.95, 0.9)], rows[4000:], Terms.plain([0, 1], 5, 2)
    train, held = hold_back(rows[:4000], promises, [0, 1], 0)
    sweep = Sweep(SamePolicy(TwoTests()), terms, sample_of(train, 0))
    held = HeldBack(held, train, [0, 1], np.ones(2, bool))
    unpromised = solved(sweep, amount)
    assert replay(unpromised.policy, unpromised.terms, new.x).label[new.y == 1].mean() < 0.9
    kept, _ = meet(promises, MeanBudget(amount), sweep, held)
    outcome = replay(kept.policy, kept.terms, new.x)
    assert outcome.label[new.y == 1].mean() >= 0.95 and outcome.label[new.y == 0].mean() < 0.7
    assert outcome.spent.mean() == pytest.approx(amount, abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"min_recall": {"ill": 0.99}}, rf"at least 460 such rows.*there are {sum(Y == 'ill')}\."),
        ({"min_recall": {"il": 0.9}}, "Did you mean 'ill'"),
        ({"min_recall": {"ill": 95}}, "between 0 and 1"),
        ({"min_recall": {"ill": 1}}, "recall of 1"),
        ({"min_recall": 0.9}, "Name the class"),
        ({"min_recall": {("ill", "well"): 0.9}}, "promises nothing"),
        ({"min_recall": {"ill": 0.9}, "confidence": 90}, "confidence is 90"),
        ({"min_recall": {"ill": 0.9}, "method": "dqn"}, "cannot keep"),
    ],
)
def test_what_cannot_work_is_refused_before_any_training(arguments, message, monkeypatch):
    monkeypatch.delattr("cwcf.learners.methods.Method.learn")
    with pytest.raises(cwcf.InputError, match=message):
        cwcf.CostAwareClassifier(**arguments).fit(X, Y)


@pytest.mark.parametrize(
    ("weight", "group", "rows", "misses"),
    [
        (None, None, 100, 10),
        (None, np.arange(100) // 5, 20, 2),
        (np.repeat([3.0, 1], [10, 90]), None, 48, 12),  # a quarter of the weight is missed
    ],
)
def test_it_counts_groups_and_weights(weight, group, rows, misses):
    held = Rows(np.repeat([[-9.0], [9]], [10, 90], 0), np.ones(100, int), weight, group)
    terms = Terms.plain([0], 1, 2)
    outcome = replay(Bayes(gap=2, prior=0.5), terms, held.x)
    tested = _tested(Promise([1], 0.9, 0.9), held, outcome, np.ones(1, bool), terms)
    assert (tested.rows, tested.misses) == (rows, misses)
