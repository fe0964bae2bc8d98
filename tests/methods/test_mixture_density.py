"""The mixture's density against SciPy and against the distribution that made the rows."""

import numpy as np
import pytest
from scipy.stats import multivariate_t

from cwcf.core.rows import Rows
from cwcf.learners.mixture.completion import drawn
from cwcf.learners.mixture.density import TAILS
from cwcf.learners.mixture.em import Smoothing, fit_density

COVARIANCE = np.array([[1, 0.8, 0], [0.8, 1, -0.3], [0, -0.3, 1]])
CHANCES = np.array([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]])
CATEGORIES, UNSMOOTHED = np.array([0, 0, 0, 3]), Smoothing(0, 1e-6)


def known_rows(count, seed=0):
    """Three numbers whose means are the class, and a category."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=count)
    numbers = y[:, None] + random.multivariate_normal(np.zeros(3), COVARIANCE, count)
    codes = (CHANCES.cumsum(1)[y] < random.random((count, 1))).sum(1)
    return Rows(np.column_stack([numbers, codes]), y)


def test_conditioning_agrees_with_the_textbook_for_any_values_in_hand():
    density = fit_density(known_rows(300), CATEGORIES, 2, components=2)
    z = np.array([[0.3, np.nan, -1, 2], [np.nan, 2, np.nan, np.nan], [1, 1, np.nan, 0]])
    given = density.given(z)
    means, variances = density.moments(given, np.tile(np.arange(4), (3, 1)))
    for row, values in enumerate(z):
        known, expected = np.flatnonzero(~np.isnan(values[:3])), np.log(density.shares)
        for own, (mean, whole) in enumerate(zip(density.means, density.covariances, strict=True)):
            block = whole[np.ix_(known, known)]
            expected[own] += multivariate_t(mean[known], block, df=TAILS).logpdf(values[known])
            if not np.isnan(values[3]):
                expected[own] += np.log(density.tables[3][own, int(values[3])])
            slopes = np.linalg.solve(block, whole[known])
            assert np.allclose(means[row, own], mean + (values - mean)[known] @ slopes, atol=1e-5)
            left = whole - whole[:, known] @ slopes
            assert np.allclose(variances[row, own], left.diagonal(), atol=1e-5)
        assert np.ptp(given.log_weights[row] - expected) < 1e-9


def test_em_recovers_the_truth_when_one_value_decides_whether_another_is_missing():
    rows = known_rows(6000)
    holes = np.random.default_rng(1).random(rows.x.shape) < [0, 0, 0.5, 0.5]
    holes[:, 1] = rows.x[:, 0] > 1
    density = fit_density(rows.hiding(holes), CATEGORIES, 2, 1, 40, UNSMOOTHED)
    assert np.allclose(density.means[:, :3], [[0], [1]], atol=0.08)
    assert np.allclose(density.covariances[:, :3, :3], COVARIANCE, atol=0.1)
    assert np.allclose(density.tables[3], CHANCES, atol=0.04)

    filled = drawn(density, rows.hiding(holes).x, rows.y, np.random.default_rng(2))
    assert np.array_equal(filled[~holes], rows.x[~holes])
    assert np.allclose(np.cov(filled[rows.y == 1, :3].T), COVARIANCE, atol=0.1)
    assert (filled[rows.y == 1, 3] == 2).mean() == pytest.approx(0.7, abs=0.04)


def test_no_component_rests_on_fewer_than_five_people():
    """Three people with twenty visits each lie far out: within a class, and as a class."""
    crowd, far = known_rows(200), np.tile([9.0, 9, 9, 0], (60, 1))
    x, people = np.vstack([crowd.x, far]), np.r_[np.arange(200), 200 + np.arange(60) // 20]
    for label in (1, 2):
        rows = Rows(x, np.r_[crowd.y, np.full(60, label)], group=people)
        density = fit_density(rows, CATEGORIES, 3, components=4)
        assert density.means.max() < 6 and set(density.labels) == {0, 1, 2}


def test_a_feature_that_one_class_never_had_goes_with_the_others_as_in_all_rows():
    """Left unrelated to them in that class alone, it would seem to tell the class."""
    rows = known_rows(2000)
    rows = rows.hiding((rows.y == 1)[:, None] & (np.arange(4) == 1))
    first, second = fit_density(rows, CATEGORIES, 2, 1, 4, UNSMOOTHED).covariances[:, :3, :3]
    assert np.allclose(first, COVARIANCE, atol=0.12) and np.allclose(second, COVARIANCE, atol=0.15)


def test_if_no_class_has_five_people_all_are_alike():
    rows = Rows(known_rows(8).x, np.arange(8) % 2)
    first, second = fit_density(rows, CATEGORIES, 2).means
    assert np.allclose(first, second)
