import numpy as np
import pytest
from scipy import stats as scipy_stats

from cwcf.errors import InputError
from cwcf.research import statistics, stats


def test_equal_scores_give_a_point():
    estimate = stats.bca([1.0] * 10)
    assert (estimate.low, estimate.high) == (1.0, 1.0)


def test_one_seed_has_no_interval():
    assert stats.bca([3.0]) == stats.Estimate(3.0, None, None, (3.0,))


def test_a_nan_names_its_run():
    with pytest.raises(InputError, match="dqn seed 1"):
        stats.bca([1, np.nan], ["dqn seed 0", "dqn seed 1"])


@pytest.mark.parametrize("count", [400, 1_000_000])
def test_the_interval_of_normal_values_is_the_textbook_one(count):
    values = np.random.default_rng(0).normal(size=count)
    estimate, half = stats.bca(values), 1.96 * scipy_stats.sem(values)
    assert estimate.low == pytest.approx(values.mean() - half, abs=0.1 * half)
    assert estimate.high == pytest.approx(values.mean() + half, abs=0.1 * half)


def test_the_interval_follows_skew():
    estimate = stats.bca([0, 0, 0, 0, 1, 1, 1, 2, 3, 20])
    assert estimate.high - estimate.mean > 2 * (estimate.mean - estimate.low)


def test_holm_by_hand():
    assert statistics.holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])


def test_hull_drops_dents_and_dearer_points_that_are_no_better():
    spent, accuracy = np.array([[1, 2, 3, 4, 1], [0.5, 0.55, 0.9, 0.9, 0.4]])
    assert statistics.upper_hull(spent, accuracy).tolist() == [True, False, True, False, False]


def test_area_by_hand():
    # A triangle of 2 x 0.4 / 2 and a rectangle of 8 x 0.4, out of 10 x 0.5.
    assert statistics.area(np.array([2.0]), np.array([0.9]), 0.5, 10) == pytest.approx(3.6 / 5)
