from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import norm

from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.lookahead.synthetic_rows import RowSampler
from cwcf.learners.teacher.blending import matching_share
from cwcf.learners.teacher.members import TrainingSet, bell_curves
from cwcf.learners.teacher.search_data import search_data
from cwcf.learners.teacher.source import source_for
from cwcf.learners.training.task import Task


def task_of(x, y, categories):
    terms = Terms.plain(np.ones(x.shape[1]), 100, y.max() + 1)
    return Task(Rows(x, y), Rows(x[:0], y[:0]), terms, np.array(categories))


def test_the_population_keeps_each_class_share_and_mean_and_the_correlation():
    random = np.random.default_rng(0)
    y = (random.random(1000) < 0.2).astype(int)
    x = random.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 1000) + np.outer(y, [2, 0])
    rows = source_for(task_of(x, y, [0, 0]), 0, random).complete(20_000, random)
    assert rows.mass.sum(0) == pytest.approx([1 - y.mean(), y.mean()])
    for label, weights in enumerate(rows.mass.T):
        mean, spread = np.average(rows.x, 0, weights), np.cov(rows.x.T, aweights=weights)
        assert mean == pytest.approx(x[y == label].mean(0), abs=0.1)
        assert spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1]) == pytest.approx(0.8, abs=0.08)


def test_the_teachers_probabilities_are_near_the_true_ones():
    random = np.random.default_rng(1)
    x, level = random.normal(size=(2000, 2)), random.integers(3, size=2000)

    def truth(x):
        return 1 / (1 + np.exp(3 - 1.5 * x[:, 0] - 2 * (x[:, 2] == 1)))

    x = np.column_stack([x, level])
    y = (random.random(2000) < truth(x)).astype(int)
    rows = source_for(task_of(x, y, [0, 0, 3]), 0, random).complete(5000, random)
    shares = rows.mass.sum(1)
    assert shares @ abs(rows.mass[:, 1] / shares - truth(rows.x)) < 0.03


def test_the_order_of_the_rows_does_not_change_the_population():
    random = np.random.default_rng(2)
    x, order = random.normal(size=(80, 3)), random.permutation(80)
    y = (x[:, 0] > 0).astype(int)
    first, second = (
        search_data(task_of(x[at], y[at], [0] * 3), 0.01) for at in (slice(None), order)
    )
    assert np.array_equal(first.holdout.x, second.holdout.x)
    assert np.array_equal(first.holdout.mass, second.holdout.mass)


def test_categories_are_swapped_only_between_like_rows():
    level = np.arange(300) % 3
    x = np.column_stack([level, level, level]).astype(float)
    torch.manual_seed(0)
    z, _, _ = RowSampler(
        Rows(x, np.zeros(300, int)), np.full(3, 3), np.ones((300, 1)), torch.ones(3)
    )(1000, 1.0)
    assert (z == z[:, :1]).all()
    assert set(z[:, 0].tolist()) == {0, 1, 2}


def test_bell_curves_tell_classes_apart_by_their_correlation_alone():
    """With correlations of 0.9 and -0.9, the best rule is right for 1/2 + asin(0.9) / pi."""
    random, y = np.random.default_rng(0), np.arange(4100) % 2
    x = random.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], len(y)).astype(np.float32)
    x[:, 1] *= 1 - 2 * y
    score = bell_curves(TrainingSet(x[:100], y[:100], np.ones(100), 3, 0), np.ones(2))
    answers = score(x[100:]).argmax(1)
    assert np.mean(answers == y[100:]) == pytest.approx(0.5 + np.arcsin(0.9) / np.pi, abs=0.02)
    assert 2 not in answers  # that class has no rows


def test_the_sampler_keeps_the_size_of_a_small_subgroup_that_a_flag_marks():
    random = np.random.default_rng(3)
    y, flag = np.repeat([0, 0, 1, 1], [150, 10, 30, 10]), np.repeat([0, 1, 0, 1], [150, 10, 30, 10])
    x = np.column_stack([flag, random.normal(size=200) + 20 * y])
    drawn = source_for(task_of(x, y, [0, 0]), 0, random).complete(20_000, random)
    shares = drawn.x[:, 0] @ drawn.mass / drawn.mass.sum(0)
    assert shares == pytest.approx([10 / 160, 10 / 40], abs=0.004)


def test_a_small_tables_population_has_about_as_many_rows_near_the_border_as_new_rows_do():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 20)) + 0.7 * random.normal(size=(300, 1))
    source = source_for(task_of(x, 1 * (x.sum(1) > 0), [0] * 20), 0, random)
    unblended = replace(source, sampler=replace(source.sampler, blend=None))
    blended, plain = (
        (abs(own.complete(10_000, random).x.sum(1)) < 5).mean() for own in (source, unblended)
    )
    truth = 2 * norm.cdf(5 / (20 + 0.7**2 * 20**2) ** 0.5) - 1
    assert plain < 0.9 * truth and blended == pytest.approx(truth, rel=0.1)


@pytest.mark.parametrize(
    ("entropy", "leak", "share"), [(0.1, 0, 0), (0.45, 0, 0.1), (0.7, 0, 0.5), (0.7, 1, 0.2)]
)
def test_blending_stops_at_the_real_rows_entropy_or_where_it_shifts_a_class(entropy, leak, share):
    def labels_at(share):  # entropies of 0.20, 0.33, 0.50, 0.65 and 0.69 without a leak
        return np.array([[share, 1 - share], [1 - share - leak * share, share + leak * share]])

    assert matching_share(labels_at, entropy) == share
