"""Drawn values keep what the records show, and add nothing that they do not."""

import numpy as np
import pytest
from scipy import stats

from cwcf.core.rows import Rows
from cwcf.learners.missing.filled_copies import with_filled_copies
from cwcf.learners.missing.filling import expected, filled
from cwcf.learners.missing.row_model import fit_row_model
from cwcf.learners.mixture.completion import completion
from cwcf.learners.mixture.density import Density


def fill(x, y, holes, categories=None):
    rows = Rows(x, y).hiding(holes)
    categories = np.zeros(x.shape[1], int) if categories is None else np.array(categories)
    whole = filled(rows.x, rows, categories, np.random.default_rng(0))
    assert np.array_equal(whole[~holes], x[~holes]) and not np.isnan(whole).any()
    return whole


def related(random, rows=2000, features=8):
    """Features that share a factor, and all shift with the class."""
    y = random.integers(2, size=rows)
    factor = y[:, None] - 0.5 + 0.7 * random.normal(size=(rows, 1))
    return factor + 0.5 * random.normal(size=(rows, features)), y


def test_conditioning_on_few_values_or_many_is_that_of_the_textbook():
    random = np.random.default_rng(0)
    roots, means = random.normal(size=(2, 6, 9)), random.normal(size=(2, 6))
    none = np.zeros(6, int)
    density = Density(none[:2], np.full(2, 0.5), means, roots @ roots.mT, none, np.zeros((2, 0)))
    z = np.where(random.random((30, 6)) < np.linspace(0, 1, 30)[:, None], np.nan, 1.0)
    found, doubt = completion(density, 0, z), np.zeros((6, 6))
    for row, there in enumerate(~np.isnan(z)):
        likelihoods = []
        for mean, own in zip(means, density.covariances, strict=True):
            block = own[np.ix_(there, there)]
            slopes = np.linalg.solve(block, own[there])
            normal = stats.multivariate_normal(mean[there], block) if there.any() else None
            likelihoods.append(normal.pdf(z[row, there]) if normal else 1)
        assert np.allclose(found.expected[1, row], mean + (1 - mean[there]) @ slopes)
        assert np.allclose(found.membership[row], likelihoods / np.sum(likelihoods))
        doubt += own - own[:, there] @ slopes
    assert np.allclose(found.doubt(1, np.ones(30)), doubt)


def test_with_most_values_gone_the_correlations_and_the_classes_stay():
    x, y = related(random := np.random.default_rng(0))
    whole = fill(x, y, random.random(x.shape) < 0.7)
    errors = np.corrcoef(np.column_stack([whole, y]).T) - np.corrcoef(np.column_stack([x, y]).T)
    assert abs(errors).mean() < 0.04


def test_untested_rows_stay_unlike_the_tested_ones():
    x, y = related(random := np.random.default_rng(1))
    holes = np.zeros(x.shape, bool)
    holes[:, 1] = random.random(len(x)) > np.where(x[:, 0] > 0, 0.8, 0.15)
    assert x[~holes[:, 1], 1].mean() > x[:, 1].mean() + 0.3
    assert fill(x, y, holes)[:, 1].mean() == pytest.approx(x[:, 1].mean(), abs=0.08)


@pytest.mark.parametrize("levels", [0, 4])
def test_a_chance_difference_among_few_values_is_not_repeated(levels):
    """Were it repeated in every hole, the statistic would be ten times what chance gives."""
    random = np.random.default_rng(2)
    y, shape = random.integers(2, size=600), (600, 12)
    x = 1.0 * random.integers(levels, size=shape) if levels else random.normal(size=shape)
    whole = fill(x, y, random.random(shape) < 0.9, [levels] * 12)
    assert np.square(stats.ttest_ind(whole[y == 0], whole[y == 1]).statistic).mean() < 2.5


def test_a_spike_and_a_threshold_are_kept():
    random = np.random.default_rng(3)
    marker = random.normal(size=2000)
    amount = random.exponential(size=2000) * (random.random(2000) < 0.2)
    x, y = np.column_stack([marker, amount / amount.std()]), 1 * (marker > 1)
    whole = fill(x, y, random.random(x.shape) < 0.6)
    assert np.array_equal(whole[:, 0] > 1, y)
    assert np.mean(whole[:, 1] == 0) == pytest.approx(0.8, abs=0.04)


def test_long_tails_do_not_hide_how_two_features_go_together():
    x, y = related(random := np.random.default_rng(7), features=2)
    x, holes = np.exp(3 * x), random.random(x.shape) < [0, 0.7]
    whole = fill(x / x.std(0), y, holes)
    assert stats.spearmanr(whole).statistic == pytest.approx(stats.spearmanr(x).statistic, abs=0.04)


def test_a_wide_table_is_modelled_in_blocks_of_related_features():
    random = np.random.default_rng(4)
    x = np.tile(random.normal(size=(400, 40)), 2) + 0.2 * random.normal(size=(400, 80))
    holes = (random.random(x.shape) < 0.2) & (np.arange(80) < 40)
    whole = fill(x, random.integers(2, size=400), holes)
    assert np.corrcoef(whole[holes], x[holes])[0, 1] > 0.8


def test_without_a_class_a_hole_gets_its_conditional_mean():
    x = related(np.random.default_rng(5), features=2)[0]
    guess = expected(np.array([[1.0, np.nan]]), x)
    assert guess[0] == pytest.approx([1, np.polyval(np.polyfit(*x.T, 1), 1)], abs=0.1)


def test_a_network_gets_filled_copies_unless_the_holes_tell_the_class():
    x, y = related(random := np.random.default_rng(6), 600, 4)
    luck, numbers = random.random(x.shape), np.zeros(4, int)
    for reason, gets_copies in [(x[:, :1] > 0, True), (y[:, None], False)]:
        rows = Rows(x, y).hiding((luck < 0.3 + 0.3 * reason) & (np.arange(4) > 0))
        assert (len(with_filled_copies(rows, numbers, 0)) > len(rows)) == gets_copies


def test_a_baseline_that_is_alike_in_all_classes_keeps_its_meaning():
    """Only the rise from the first reading to the second shows the class clearly."""
    random = np.random.default_rng(0)
    y, before = random.integers(2, size=1000), random.normal(size=1000)
    x = np.column_stack([before, before + y + 0.25 * random.normal(size=1000)])
    holes = random.random(x.shape) < [0, 0.6]
    rise = np.diff(fill(x, y, holes))[:, 0]
    by_class = [rise[holes[:, 1] & (y == label)].mean() for label in (0, 1)]
    assert by_class == pytest.approx([0, 1], abs=0.1)


def test_a_rare_class_does_not_repeat_its_few_values_in_all_its_holes():
    random = np.random.default_rng(0)
    y = (np.arange(2000) < 60).astype(int)
    x = random.normal(size=(2000, 2)) + 1.5 * y[:, None]
    holes = np.column_stack([np.zeros(2000, bool), np.arange(2000) % 6 > 0])
    drawn = fill(x, y, holes)[holes[:, 1] & (y == 1), 1]
    assert len(np.unique(drawn)) > 25  # of 50, from 10 donors
    assert np.isin(drawn, x[~holes[:, 1], 1]).all()


def test_a_column_of_mostly_zeros_keeps_each_classs_share_of_them():
    random = np.random.default_rng(0)
    y = random.integers(2, size=3000)
    x = random.exponential(size=(3000, 1)) * (random.random(3000) < 0.02 + 0.38 * y)[:, None]
    holes = random.random(x.shape) < 0.7
    whole = fill(x, y, holes)
    shares = [np.mean(whole[holes & (y == label)[:, None]] > 0) for label in (0, 1)]
    assert shares == pytest.approx([0.02, 0.4], rel=0.1, abs=0.015)


def test_a_small_class_gets_no_more_components_than_its_values_can_bear():
    x = related(random := np.random.default_rng(0))[0]
    rows = Rows(x, 1 * (np.arange(2000) < 100)).hiding(random.random(x.shape) < 0.7)
    density = fit_row_model(rows, np.zeros(8, int), np.ones(8, bool))
    assert np.bincount(density.labels).tolist() == [8, 1]
