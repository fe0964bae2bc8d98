"""A cascade gives a batch what it gives each row alone, and scores no row twice."""

import numpy as np
import pytest

from cwcf.core.remembering import recalled, remembering
from cwcf.learners.cascade.boosted_trees import LEAF, NUMBER, BoostedTrees

LEVELS = 5  # of feature 0, the only category


def random_trees(random, count, classes):
    feature, child = [LEAF] * count, [0] * count
    for _ in range(8 * count):
        node = random.choice(np.flatnonzero(np.array(feature) == LEAF)[1:])  # one tree stays a leaf
        feature[node], child[node] = random.integers(4), len(feature)
        feature, child = [*feature, LEAF, LEAF], [*child, 0, 0]
    feature = np.array(feature)
    return BoostedTrees(
        roots=np.arange(count),
        scored=random.integers(classes, size=count),
        feature=feature,
        child=np.array(child),
        number=random.normal(size=len(feature)).round(1) / np.where(feature == LEAF, 5, 1),
        low_share=random.uniform(0.01, 0.99, len(feature)).astype(np.float32),
        level_set=np.where(feature == 0, random.integers(6, size=len(feature)), NUMBER),
        low_levels=random.random((6, LEVELS)) < 0.5,
        start=random.normal(size=classes),
    )


@pytest.mark.parametrize(("count", "classes", "missing"), [(30, 3, 0), (30, 3, 0.6), (300, 2, 0.2)])
def test_a_batch_gets_the_probabilities_of_its_single_rows(count, classes, missing):
    random = np.random.default_rng(count)
    trees, x = random_trees(random, count, classes), random.normal(size=(150, 5)).round(1)
    x[:, 0] = random.integers(LEVELS, size=len(x))  # and the rounding puts values on thresholds
    x[random.random(x.shape) < missing] = np.nan
    alone = np.vstack([trees.predict_proba(row[None]) for row in x[:50]])
    np.testing.assert_allclose(trees.predict_proba(x)[:50], alone, atol=1e-12)
    assert alone.std(0).min() > 0.01


def test_a_row_is_computed_once_and_then_forgotten():
    owner, keys, computed = object(), np.array([[1, np.nan], [2, 0], [1, np.nan]]), []

    def doubled():
        return recalled(owner, keys, lambda at: computed.extend(at) or 2 * keys[at, :1]).tolist()

    with remembering():
        assert doubled() == doubled() == [[2], [4], [2]] and len(computed) == 2
    assert doubled() == [[2], [4], [2]] and len(computed) == 5
