import numpy as np
import pytest
import torch

from cwcf.agents.lookahead.gaussian_classifier import classes_are_gaussian
from cwcf.agents.lookahead.synthetic_rows import PooledRowSampler, RowSampler
from cwcf.data.rows import Rows


def test_bells_are_told_from_a_ring_and_from_xor():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(300, 4)), random.integers(2, size=300)
    assert classes_are_gaussian(x + 0.7 * y[:, None], y)
    assert not classes_are_gaussian(x, (np.hypot(x[:, 0], x[:, 1]) > 1.2).astype(int))
    assert not classes_are_gaussian(x, (x[:, 0] * x[:, 1] > 0).astype(int))


def test_pooled_rows_keep_each_class_mean_and_the_correlation():
    random = np.random.default_rng(0)
    y = random.integers(2, size=400)
    x = random.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 400) + np.outer(y, [2, 0])
    torch.manual_seed(0)
    z, _, labels = PooledRowSampler(Rows(x, y), np.zeros(2, int), torch.ones(2))(20_000, 1.0)
    for label in (0, 1):
        made, real = z[labels == label].numpy(), x[y == label]
        assert made.mean(0) == pytest.approx(real.mean(0), abs=0.05)
        assert np.corrcoef(made.T)[0, 1] == pytest.approx(0.8, abs=0.06)


def test_categories_are_swapped_only_between_like_rows():
    level = np.arange(300) % 3
    x = np.column_stack([level, level, level]).astype(float)
    torch.manual_seed(0)
    z, _, _ = RowSampler(Rows(x, np.zeros(300, int)), np.full(3, 3), torch.ones(3))(1000, 1.0)
    assert (z == z[:, :1]).all()
    assert set(z[:, 0].tolist()) == {0, 1, 2}
