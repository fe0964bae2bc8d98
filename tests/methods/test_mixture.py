"""The mixture's policy on hand-made densities, and its fit on tasks whose optimum is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import ttest_ind

from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.mixture.classifier import MixtureClassifier
from cwcf.learners.mixture.density import Density
from cwcf.learners.mixture.fitting import _modelled_features, fit
from cwcf.learners.mixture.policy import MixturePolicy
from cwcf.learners.networks.rank_scaler import RankScaler
from cwcf.learners.teacher.column_order import with_features_in
from cwcf.learners.training.task import Run
from toys import task_of


def policy_of(means, labels=(0, 1), covariance=None):
    """Equally likely normal components with unit variances, whose values need no scaling."""
    means = np.array(means, float)
    (count, features), none = means.shape, np.zeros(len(means.T), int)
    covariances = np.tile(np.eye(features) if covariance is None else covariance, (count, 1, 1))
    shares, tables = np.full(count, 1 / count), np.zeros((count, 0))
    density = Density(np.array(labels), shares, means, covariances, none, tables, tails=1e9)
    knots = np.tile([-99.0, 99], (features, 1))
    scaler, bias = RankScaler(knots, knots, none), np.zeros(max(labels) + 1)
    classifier = MixtureClassifier(np.arange(features), scaler, density, np.ones(2), bias, [])
    return MixturePolicy(classifier, none == 0, rate=0.7)


def rounds(policy, terms, values):
    return replay(policy, terms, np.array([values], float)).step[0].tolist()


def test_probabilities_are_bayes_rule_on_whatever_could_be_had():
    policy, x = policy_of([[0, 0], [2, 1]]), np.array([[1.5, 0], [np.nan, 0], [np.nan, np.nan]])
    outcome = replay(policy, Terms.plain([0, 0], 200, 2), x)
    assert np.allclose(outcome.proba[:, 1], expit([1 - 0.5, -0.5, 0]))


def test_it_buys_the_best_bargain_and_not_a_copy_of_it():
    twins = [[1, 0.999, 0], [0.999, 1, 0], [0, 0, 1]]
    policy, terms = (
        policy_of([[0, 0, 0], [2, 2, 1]], covariance=twins),
        Terms.plain([2, 3, 2], 200, 2),
    )
    assert rounds(policy, terms, [1, 1, 0]) == [0, -1, 1]
    assert rounds(policy, terms, [np.nan, 1, 0]) == [-1, 1, 2]
    assert rounds(policy, terms, [5, 5, 0]) == [0, -1, -1]


def test_it_finds_an_xor_of_clusters():
    policy = policy_of([[0, -4, -4], [0, 4, 4], [0, -4, 4], [0, 4, -4]], labels=(0, 0, 1, 1))
    assert rounds(policy, Terms.plain([1, 3, 3], 200, 2), [0, 4, 4]) == [-1, 0, 1]


def test_a_class_with_many_components_does_not_hide_the_doubt():
    """Twelve components of the likelier class could take all eight places in the contest."""
    policy = policy_of([[0]] * 12 + [[3]] * 10, labels=[0] * 12 + [1] * 10)
    assert rounds(policy, Terms.plain([1], 200, 2), [3]) == [0]


def test_it_pays_nothing_to_tell_classes_with_one_answer_apart():
    policy = policy_of([[-6, 0], [6, 0], [0, 8]], labels=(0, 1, 2))
    costs = np.array([[0, 0, 200], [0, 0, 200], [200, 200, 0.0]])
    assert rounds(policy, Terms.plain([3, 3], 1, 3).with_error_costs(costs), [6, 0]) == [-1, 0]


def test_a_fee_that_no_test_repays_alone_is_paid_for_several():
    policy, terms = policy_of([[0] * 6, [1] * 6]), Terms.plain([1] * 6, 200, 2)
    shared = replace(terms, members=np.ones((6, 1)), fees=np.array([40.0]))
    apart = replace(terms, members=np.eye(6), fees=np.full(6, 40.0))
    assert rounds(policy, shared, [0.5] * 6) == [0, 1, 2, 3, 4, 5]
    assert rounds(policy, apart, [0.5] * 6) == [-1] * 6


def test_with_one_wait_it_orders_together_what_tells_and_not_a_copy():
    covariance = np.eye(4)
    covariance[0, 1] = covariance[1, 0] = 0.999
    policy = policy_of([[0, 0, 0, 0], [2, 2, 1.5, 0]], covariance=covariance)
    terms = replace(Terms.plain([2, 3, 2, 1], 200, 2), delayed=(0, 1, 2, 3), max_waits=1)
    assert rounds(policy, terms, [1, 1, 1, 1]) == [0, -1, 0, -1]


def test_a_useless_prerequisite_is_bought_only_if_its_test_repays_both():
    policy = policy_of([[0, 0], [0, 6]])
    for price, expected in [(10, [0, 1]), (150, [-1, -1])]:
        terms = replace(Terms.plain([price, 5], 200, 2), requires=((1, 0, None),))
        assert rounds(policy, terms, [0, 6]) == expected


def test_under_random_terms_it_buys_legally_and_alike_alone_and_in_a_batch():
    random = np.random.default_rng(0)
    for _ in range(30):
        classes, features = 3, 6
        terms = replace(
            Terms.plain(random.choice([0, 1, 5], features), 200, classes),
            members=np.eye(3)[random.integers(3, size=features), :2],
            fees=random.choice([3.0, 30], 2),
            budget=random.choice([8, 40, np.inf]),
            delayed=tuple(np.flatnonzero(random.random(features) < 0.5).tolist()),
            wait_cost=random.choice([0, 10]),
            max_waits=random.choice([1, np.inf]),
            requires=((3, 0, 1.0), (4, 3, None), (5, 1, None))[: random.integers(4)],
            mandatory=(2,) * random.integers(2),
        )
        policy = policy_of(random.normal(size=(2 * classes, features)), [*range(classes)] * 2)
        x = random.integers(2, size=(12, features)).astype(float)
        x[random.random(x.shape) < 0.15] = np.nan
        batch = replay(policy, terms, x)  # the ledger raises at an illegal purchase
        for row in range(3):
            assert np.array_equal(replay(policy, terms, x[[row]]).step[0], batch.step[row])


@cache
def fitted(order=(0, 1, 2, 3)):
    """A weak number, a category that is right nine times in ten, and noise of both kinds."""

    def make(random, rows):
        y = random.integers(2, size=rows)
        kind = 2 * (y ^ (random.random(rows) < 0.1)) + random.integers(2, size=rows)
        noise = [random.normal(size=rows), random.integers(30, size=rows)]
        return np.column_stack([1.5 * y + random.normal(size=rows), kind, *noise]), y

    task, test = task_of(make, Terms.plain([30, 5, 1, 1], 200, 2), 800)
    task = replace(task, categories=np.array([0, 4, 0, 30]))
    task = with_features_in(np.array(order), task)
    return fit(task, AutoSettings(effort=0.3), Run()), task.terms, test


def test_a_fit_buys_the_category_that_tells_and_states_its_true_odds():
    planner, terms, test = fitted()
    outcome = replay(planner.plan(terms), terms, test.x)
    assert outcome.total_costs(test.y, terms).mean() == pytest.approx(5 + 20, abs=2.5)
    assert outcome.proba.max(1).mean() == pytest.approx(0.9, abs=0.03)
    assert planner.unseen_estimate(terms).total_cost == pytest.approx(25, abs=6)


def test_new_prices_move_it_to_the_other_test_or_stop_it():
    planner, terms, test = fitted()
    for prices, bought in [([3, 90, 9, 9], [0]), ([150] * 4, [])]:
        other = replace(terms, prices=np.array(prices, float))
        outcome = replay(planner.plan(other), other, test.x)
        assert np.flatnonzero(outcome.bought.any(0)).tolist() == bought


def test_the_order_of_the_columns_changes_nothing():
    (planner, terms, test), (other, other_terms, _) = fitted(), fitted((3, 2, 1, 0))
    first = replay(planner.plan(terms), terms, test.x)
    second = replay(other.plan(other_terms), other_terms, test.x[:, ::-1])
    assert np.array_equal(first.step, second.step[:, ::-1])
    assert np.allclose(first.proba, second.proba)


def test_a_frozen_copy_keeps_the_category_that_it_falls_back_on():
    planner, terms, test = fitted()
    terms = replace(terms, prices=np.array([0.1, 40, 9, 9]))
    policy, sure = planner.plan(terms), test.x[abs(test.x[:, 0] - 0.75) > 2]
    assert not replay(policy, terms, sure).bought[:, 1].any()
    frozen = policy.frozen(terms, sure, np.zeros(4))
    assert frozen.asks_for[[1, 3]].tolist() == [True, False]
    assert rounds(frozen, terms, [np.nan, 0, 0, 0])[1] >= 0


@pytest.mark.slow
def test_without_one_half_of_an_xor_it_buys_the_dear_test_that_settles_the_case():
    """The scan alone is right in 98.8% of cases, so the optimum is 15 + 1.2 and the wasted half."""

    def make(random, rows):
        y, side = random.integers(2, size=(2, rows))
        other = side ^ y ^ (random.random(rows) < 0.01)
        pair = (2 * np.column_stack([side, other]) - 1) * random.uniform(0.5, 20, (rows, 2))
        return np.column_stack([pair, random.normal(size=(rows, 3)) + np.outer(y, [4.5, 0, 0])]), y

    task, test = task_of(make, Terms.plain([1, 1, 15, 2, 2], 100, 2), 1000)
    policy = fit(task, AutoSettings(), Run()).plan(task.terms)
    for lost in (0, 1):
        outcome = replay(policy, task.terms, np.where(np.arange(5) == lost, np.nan, test.x))
        assert outcome.total_costs(test.y, task.terms).mean() < 22
        assert outcome.proba.max(1).mean() < (outcome.label == test.y).mean() + 0.03


def test_of_a_wide_table_it_does_not_model_the_luckiest_noise():
    """Those features would look useful in every fold. The mean squared statistic of noise is 1."""

    def make(random, rows):
        x, y = random.normal(size=(rows, 600)), np.arange(rows) % 2
        x[:, 7] += 2 * y
        return x, y

    task, _ = task_of(make, Terms.plain([1] * 600, 200, 2), 100)
    kept, (x, y) = _modelled_features(task), (task.train.x, task.train.y)
    noise = kept[kept != 7]
    assert len(noise) == 99
    assert np.square(ttest_ind(x[y == 0][:, noise], x[y == 1][:, noise]).statistic).mean() < 1.6


def test_having_had_a_useless_test_is_not_taken_for_evidence():
    """Three useless tests were ordered for 90% of one class and 15% of the other."""

    def make(random, rows):
        x, y = random.normal(size=(rows, 4)), random.integers(2, size=rows)
        x[:, 0] += 1.5 * y
        return x, y

    task, test = task_of(make, Terms.plain([0.5] * 4, 100, 2), 600)
    lacking = np.random.default_rng(0).random(len(task.train)) > np.where(task.train.y, 0.9, 0.15)
    train = task.train.hiding(lacking[:, None] & (np.arange(4) > 0))
    task = replace(task, train=train, valid=train[:0], unmeasured=True)
    policy = fit(task, AutoSettings(effort=0.3), Run()).plan(task.terms)
    outcome = replay(policy, task.terms, test.x)
    assert outcome.proba[:, 1].mean() == pytest.approx(0.5, abs=0.04)
    assert outcome.total_costs(test.y, task.terms).mean() == pytest.approx(0.5 + 22.7, abs=2.5)


def test_an_opening_replaces_the_best_bargain_only_at_the_start_and_if_it_is_worth_its_price():
    policy = replace(policy_of([[0, 0], [2, 1.5]]), opening=1)
    assert rounds(policy, Terms.plain([1, 1], 200, 2), [1, 0.75]) == [1, 0]
    assert rounds(policy, Terms.plain([1, 150], 200, 2), [1, 0.75]) == [0, -1]


def test_it_does_not_open_with_a_rough_test_that_an_exact_pair_makes_needless():
    def rough_or_exact(random, rows):
        x = random.normal(size=(rows, 3))
        x[:, 0] = x[:, 1] + x[:, 2] + 1.3 * x[:, 0]
        return x, 1 * (x[:, 1] + x[:, 2] > 0)

    task, test = task_of(rough_or_exact, Terms.plain([5, 5, 5], 200, 2), rows=3000)
    task = replace(task, valid=test[:2000])
    policy = fit(task, AutoSettings(effort=0.3), Run()).plan(task.terms)
    assert policy.bargains(task.terms).argmax() == 0 and policy.opening in (1, 2)
