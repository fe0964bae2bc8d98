"""Each loss against hand calculations, and the rules that every loss must keep."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss

from cwcf.core.brier import Brier
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.intervals import Intervals
from cwcf.core.loss import Stake
from cwcf.core.squared_error import SquaredError
from cwcf.runtime.max_error import MaxError

TEN = np.full((1, 1), 10.0)
MATRIX = ErrorMatrix(np.array([[0.0, 10, 30, 4], [50, 1, 20, 4], [90, 40, 0, 4]]))
SQUARED = SquaredError(TEN, low=-5, high=20)
LOSSES = [MATRIX, Brier(TEN, count=3), SQUARED]


def truths(loss, random, rows=50):
    return random.normal(5, 9, rows) if loss.OF_A_NUMBER else random.integers(3, size=rows)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_risk_of_some_rows_is_that_of_their_best_common_answer(loss):
    random = np.random.default_rng(0)
    truth, weights = truths(loss, random), random.random(50)
    mass = weights @ loss.mass_of(truth)

    def cost(proba):
        return weights @ loss.realised(truth, np.tile(proba, (50, 1)))

    least = cost(mass / mass.sum())
    assert loss.risk(mass) == pytest.approx(least - mass @ loss.unavoidable)
    assert all(cost(other) >= least - 1e-9 for other in random.dirichlet(np.ones(3), 100))
    assert loss.risk(loss.mass_of(truth)) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("loss", LOSSES)
def test_each_row_counts_at_its_own_stake(loss):
    random = np.random.default_rng(1)
    staked = replace(loss, stake=Stake(0, 2.0, np.ones_like(loss.amounts)))
    truth, proba, stakes = truths(loss, random), random.dirichlet(np.ones(3), 50), random.random(50)
    expected = loss.realised(truth, proba) * stakes / 2
    assert staked.realised(truth, proba, stakes=stakes) == pytest.approx(expected)
    assert staked.at(6).risk(proba) == pytest.approx(3 * loss.risk(proba))


def test_the_brier_loss_is_scikit_learns_for_two_classes():
    random = np.random.default_rng(2)
    truth, chance = random.integers(2, size=40), random.random(40)
    costs = Brier(TEN).realised(truth, np.column_stack([1 - chance, chance]))
    assert costs.mean() == pytest.approx(10 * brier_score_loss(truth, chance))


def test_masses_hold_a_numbers_mean_and_variance_even_beyond_the_scale():
    values = np.array([-40.0, 0, 3, 100])
    mass = SQUARED.mass_of(values).sum(0)
    assert SQUARED.moments(mass) == pytest.approx((values.mean(), values.var()))
    assert SQUARED.realised(values, SQUARED.of_normal(np.full(4, 2.0))) == pytest.approx(
        10 * (values - 2) ** 2
    )


def test_intervals_cover_both_kinds_of_row_though_their_spreads_are_misstated():
    random = np.random.default_rng(3)
    stated = np.tile([1.0, 5.0], 8000)
    errors = np.where(stated == 1, 3 * random.exponential(size=16_000), random.normal(size=16_000))
    intervals = Intervals.normal(0.9).fitted(errors[:8000], stated[:8000], np.ones(8000))
    low, high = intervals.around(np.zeros(8000), stated[8000:])
    covered = (low <= errors[8000:]) & (errors[8000:] <= high)
    # An interval always holds its estimate, so the one-sided errors are missed on one side only.
    assert covered[::2].mean() == pytest.approx(0.95, abs=0.015)
    assert covered[1::2].mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("degrees", [6, 1000])
def test_the_bound_on_an_error_holds_as_often_as_its_confidence_says(degrees):
    random, true = np.random.default_rng(4), (degrees / (degrees - 2)) ** 0.5
    samples = random.standard_t(degrees, (600, 200)) ** 2
    promise, ones, groups = MaxError(1, 0.9), np.ones(200), np.arange(200)
    bounds = np.array([promise._counted(own, ones, groups, 1).bound for own in samples])
    assert 0.9 <= (bounds >= true).mean() < 0.99


def test_a_heavy_group_that_was_not_held_back_widens_the_bound_on_the_error():
    promise, ones, groups = MaxError(1.1, 0.9), np.ones(200), np.arange(200)
    assert promise._counted(ones, ones, groups, heaviest=1).passed
    assert not promise._counted(ones, ones, groups, heaviest=50).passed
