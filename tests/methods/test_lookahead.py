"""Tasks of known optimum that a myopic or price-blind agent fails."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from cwcf.core.evaluator import replay
from cwcf.core.terms import Terms
from cwcf.learners.lookahead import fitting as lookahead
from cwcf.learners.lookahead.settings import LookaheadSettings
from cwcf.learners.lookahead.training import Learner
from cwcf.learners.training.task import Run
from toys import signs, task_of

pytestmark = pytest.mark.slow


def cost(policy, terms, test):
    return replay(policy, terms, test.x).total_costs(test.y, terms).mean()


def solve(make, terms, effort=0.6, **settings):
    """The policy for `terms`, which reads any other terms as it acts, and the test rows."""
    task, test = task_of(make, terms)
    return lookahead.fit(task, LookaheadSettings(effort, **settings), Run()).plan(terms), test


def xor(random, rows):
    x, bits = signs(random, rows, 10)
    return x, bits[:, 3] ^ bits[:, 7]


def test_xor_of_two_among_ten():
    terms = Terms.plain(np.full(10, 3), 200, 2)
    policy, test = solve(xor, terms)
    assert cost(policy, terms, test) < 6 + 0.5
    # No single feature tells more than sampling noise, so an exact myopic agent would never start.
    alone = ((test.x > 0) == test.y[:, None]).mean(0)
    assert np.abs(alone - 0.5).max() < 0.035


def test_a_frozen_copy_keeps_the_category_that_it_falls_back_on():
    def make(random, rows):
        y = random.integers(2, size=rows)
        return np.column_stack([y + 0.05 * random.normal(size=rows), 2 * y]), y

    task, test = task_of(make, terms := Terms.plain([1, 6], 200, 2), 400)
    task = replace(task, categories=np.array([0, 3]))
    policy = lookahead.fit(task, LookaheadSettings(0.25), Run()).plan(terms)
    assert not replay(policy, terms, test.x).bought[:, 1].any()
    frozen = policy.frozen(terms, test.x, np.full(2, 400))
    assert cost(frozen, terms, test.hiding(np.array([True, False]))) < 25  # blind costs 100


def test_without_looking_ahead_it_does_not_find_the_xor(monkeypatch):
    """Its last weights count here: early ones over-rate everything, and so stumble on the pair."""
    later_is_better = itertools.count(0, -100)
    monkeypatch.setattr(Learner, "validate", lambda self: next(later_is_better))
    terms = Terms.plain(np.full(10, 15), 200, 2)
    ahead, test = solve(xor, terms, effort=0.3)
    myopic, _ = solve(xor, terms, effort=0.3, onward=False)
    assert cost(ahead, terms, test) < 30 + 2
    assert cost(myopic, terms, test) > 90  # answering blind costs 100


def test_a_cheap_feature_tells_which_dear_one_matters():
    def make(random, rows):
        x, bits = signs(random, rows, 3)
        return x, np.where(bits[:, 0], bits[:, 1], bits[:, 2])

    terms = Terms.plain([1, 20, 20], 200, 2)
    policy, test = solve(make, terms)
    assert cost(policy, terms, test) < 21 + 2


def test_a_fee_that_pays_off_only_with_two_of_its_group():
    def make(random, rows):
        x, bits = signs(random, rows, 4)
        return x, bits[:, 0] ^ bits[:, 1]

    members = np.array([[1.0], [1], [0], [0]])
    terms = replace(Terms.plain([2, 2, 10, 10], 200, 2), members=members, fees=np.array([60.0]))
    policy, test = solve(make, terms)
    assert cost(policy, terms, test) < 64 + 2  # a fee paid twice would be dearer than guessing
    assert not replay(policy, replace(terms, fees=np.array([150.0])), test.x).spent.any()


def test_error_costs_make_a_rare_class_worth_testing_for():
    def make(random, rows):
        y = (random.random(rows) < 0.03).astype(int)
        return random.normal(size=(rows, 3)) + np.outer(y, [0, 8, 0]), y

    plain = Terms.plain([10, 10, 10], 100, 2)
    terms = replace(plain, loss=np.array([[0.0, 100], [2000, 0]]))
    policy, test = solve(make, terms)
    assert cost(policy, terms, test) < 10 + 3  # against 60 for never testing
    assert replay(policy, plain, test.x).spent.mean() < 0.5  # at 3 for never testing


@pytest.fixture(scope="module")
def twins():
    """Feature 0 is always right; feature 1 is right nine times in ten."""

    def make(random, rows):
        x, bits = signs(random, rows, 3)
        x[:, 1] = np.abs(x[:, 1]) * np.sign(x[:, 0]) * np.where(random.random(rows) < 0.9, 1, -1)
        return x, bits[:, 0]

    terms = Terms.plain([10, 6, 6], 200, 2)
    return *solve(make, terms), terms


def test_when_the_best_is_too_dear_or_unavailable_it_takes_the_next(twins):
    policy, test, terms = twins
    assert cost(policy, terms, test) == pytest.approx(10, abs=1)
    assert cost(policy, replace(terms, budget=8), test) == pytest.approx(6 + 20, abs=2)
    assert cost(policy, terms, test.hiding(np.array([True, False, False]))) < 6 + 20 + 7
    assert cost(policy, replace(terms, prices=np.array([50, 3, 6])), test) == pytest.approx(
        23, abs=2
    )


@pytest.mark.parametrize("unit", [1e-4, 1e8])
def test_only_ratios_matter(twins, unit):
    policy, test, terms = twins
    scaled = replace(terms, prices=terms.prices * unit, loss=terms.loss.scaled(unit))
    assert np.array_equal(replay(policy, terms, test.x).step, replay(policy, scaled, test.x).step)


def test_probabilities_are_calibrated_where_it_stops(twins):
    policy, test, terms = twins
    outcome = replay(policy, replace(terms, budget=8), test.x)
    assert outcome.proba.max(1).mean() == pytest.approx(0.9, abs=0.04)


def test_dozens_of_cheap_useless_flags_are_left_alone():
    def make(random, rows):
        x, bits = signs(random, rows, 2)
        flags = random.random((rows, 38)) < 0.03
        return np.hstack([x, flags]), bits[:, 0] ^ (random.random(rows) < 0.15)

    terms = Terms.plain(np.full(40, 0.4), 200, 2)
    policy, test = solve(make, terms, effort=0.2)
    assert replay(policy, terms, test.x).bought.sum(1).mean() <= 2  # the optimum buys one
