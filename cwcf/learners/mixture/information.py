"""Estimates in closed form how much information about the class each test would give.

A test distinguishes two components in so far as their distributions of its result do not overlap.
The overlap is the squared Bhattacharyya coefficient: 1 if they are equal, and 0 if disjoint. The
overlaps of several tests multiply, which gives the information of tests that are ordered together.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.loss import Loss
from cwcf.learners.mixture.density import Conditioned, Density
from cwcf.learners.networks.fitted import softmax

CONTENDERS = 8  # components that are compared for a row; the time grows with their square
# If all those components call for the same answer, this many give way to others that do not.
RIVALS = 3
# The chances are raised to this power. Only a test that may change the answer saves anything, so
# the leading classes deserve more weight than the entropy gives them.
SHARPNESS = 1.5
# Mutual information is blind to a test that only narrows down a row's cluster, as the first of an
# XOR pair does. So the Gini impurity between components of different classes is added to the
# entropy, with this weight. It is the criterion EC2 of Golovin, Krause and Ray (2010).
IMPURITY = 0.9


@dataclass(frozen=True)
class Contest:
    """For each of n rows, the M mixture components that matter most, and how they overlap.

    It measures how much uncertainty about the answer would remain after a set of tests that are
    ordered together. That set, the order, starts empty, and `with_ordered` adds to it.
    """

    density: Density
    z: Array  # (n, F): the scaled values in hand
    given: Conditioned
    components: Array  # (n, M)
    weights: Array  # (n, M): their chances, weighted by the cost of missing their classes
    rivalry: Array  # (n, P), for their pairs: from 0 if both call for the same answer, to 1
    overlap_so_far: Array  # (n, P): of the tests that have been added to the order

    @staticmethod
    def of(density: Density, z: Array, given: Conditioned, proba: Array, loss: Loss) -> "Contest":
        """Picks each row's M components, by their probability and the cost of missing their class.

        `given` is the density conditioned on the scaled values `z`, and `proba` (n, C) are the
        calibrated class probabilities.
        """
        labels, rows = density.labels, np.arange(len(z))[:, None]
        within = softmax(SHARPNESS * given.log_weights) + 1e-300
        within /= (within @ density.classes)[:, labels]
        urgency = (proba * loss.misses / loss.mistake + 1e-12) ** SHARPNESS
        # The root lets a runner-up class in, even where the leader has many likely components.
        ranked = np.argsort(-within * np.sqrt(urgency)[:, labels], stable=True)
        components = _with_a_rival(ranked, labels, loss)
        within, labels = within[rows, components], labels[components]
        kin = labels[:, :, None] == labels[:, None]
        weights = urgency[rows, labels] * within / np.vecdot(kin, within[:, None])
        weights = weights / weights.sum(1, keepdims=True) + 1e-20
        first, second = _pairs(labels.shape[1])
        rivalry = _rivalry(loss)[labels[:, first], labels[:, second]]
        return Contest(density, z, given, components, weights, rivalry, np.ones(rivalry.shape))

    def doubt(self) -> Array:
        """Returns (n,) the uncertainty that is expected to remain after the order's results."""
        return self._doubts[:, -1]

    def information(self) -> Array:
        """Returns (n, F) how much each further test is expected to lower the uncertainty."""
        return np.maximum(self._doubts[:, -1:] - self._doubts[:, :-1], 0)

    def with_ordered(self, features: Array) -> "Contest":
        """Returns a copy in which each row also orders its test in `features` (n,); -1 adds none.

        The result is assumed to be its expected value. Conditioning on that makes a second test
        with the same information worth nothing.
        """
        rows, z, overlap = np.flatnonzero(features >= 0), self.z.copy(), self.overlap_so_far.copy()
        features = features[rows]
        expected = np.vecdot(self.weights[rows], self._moments[0][rows, :, features])
        z[rows, features] = np.where(self.density.levels[features] > 0, np.nan, expected)
        overlap[rows] *= self._overlaps[rows, :, features]
        return replace(self, z=z, given=self.density.given(z), overlap_so_far=overlap)

    @cached_property
    def _doubts(self) -> Array:
        """(n, F + 1): the uncertainty that would be left after each test, and last after none.

        It rests on Kolchinsky and Tracey's (2017) estimate of a mixture's entropy. For each
        component, it takes the weight of the others that could still be confused with it. It then
        compares the part of that weight which calls for another answer with the part which calls
        for the same.
        """
        weights, count = self.weights.astype(np.float32), self.weights.shape[1]
        (first, second), pairs = _pairs(count), np.arange(self.rivalry.shape[1])
        kinds = np.stack([self.rivalry, 1 - self.rivalry]) * self.overlap_so_far
        partners = np.zeros((2, len(weights), count, len(pairs)), np.float32)
        partners[:, :, first, pairs] = kinds * weights[:, second]
        partners[:, :, second, pairs] = kinds * weights[:, first]
        rivals, allies = partners @ self._overlaps  # each (n, M, F + 1)
        doubts = np.log1p(rivals / (allies + weights[:, :, None])) + IMPURITY * rivals
        return (weights[:, None] @ doubts)[:, 0].astype(float)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        return self.density.moments(self.given, self.components)

    @cached_property
    def _overlaps(self) -> Array:
        """(n, P, F + 1): each pair's overlap on each test. The last column, for no test, is 1."""
        means, variances = self._moments
        variances, (first, second) = np.maximum(variances, 1e-6), _pairs(means.shape[1])
        spreads, both = np.sqrt(variances), variances.take(first, 1) + variances.take(second, 1)
        apart = np.square(means.take(first, 1) - means.take(second, 1)) / both
        overlaps = np.ones((*both.shape[:2], both.shape[2] + 1), np.float32)
        overlaps[:, :, :-1] = np.exp(np.maximum(-0.5 * apart, -30)) * (
            2 * spreads.take(first, 1) * spreads.take(second, 1) / both
        )
        if (tabled := np.flatnonzero(self.density.levels)).size:
            pairs = self.components[:, first], self.components[:, second]
            overlaps[:, :, tabled] = self.density.table_overlaps[pairs]
        return overlaps


def _with_a_rival(ranked: Array, labels: Array, loss: Loss) -> Array:
    """Returns the first M of each row's `ranked` mixture components, making sure of a rival.

    `ranked` (n, K) holds component indices, and so does the result (n, M).

    A rival is a component whose class calls for another answer than the first one's. `labels` (K,)
    are the components' classes. A class with many components could otherwise take every place,
    though it is far from certain. There would then seem to be no uncertainty, and nothing to buy.
    """
    components = ranked[:, :CONTENDERS].copy()
    if ranked.shape[1] > CONTENDERS:
        is_rival = _rivalry(loss)[labels[ranked[:, :1]], labels[ranked]] > 0
        rows, kept = np.flatnonzero(~is_rival[:, :CONTENDERS].any(1)), CONTENDERS - RIVALS
        rivals_first = np.argsort(~is_rival[rows, kept:], stable=True)[:, :RIVALS]
        components[rows, kept:] = ranked[rows[:, None], kept + rivals_first]
    return components


@lru_cache
def _pairs(count: int) -> tuple[Array, ...]:
    return np.triu_indices(count, 1)


@lru_cache(maxsize=16)
def _rivalry(loss: Loss) -> Array:
    """Returns (C, C) how much it matters to distinguish two classes, from 0 to 1.

    It is the cost of mistaking one for the other, as a share of its worst mistake, averaged both
    ways.
    """
    certain = np.eye(loss.classes)
    regrets = loss.incurred(certain[:, None], certain[None]) - loss.unavoidable[:, None]
    shares = (regrets / loss.misses.clip(1e-300)[:, None]).clip(0, 1)
    return (shares + shares.T) / 2
