"""Gradient-boosted trees as flat arrays, run in NumPy."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.networks.fitted import softmax

LEAF, NUMBER = -1, -1
BLOCK = 200_000  # pairs of a row and a tree at a time


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """The nodes of all trees in one list. A node's low child is at `child`, its high one next."""

    STORED_AS: ClassVar[str] = "boosted_trees"

    roots: Array  # (T,)
    scored: Array  # (T,): the class that each tree adds its value to
    feature: Array  # (N,): or LEAF
    child: Array  # (N,)
    number: Array  # (N,): the threshold, up to which a value goes low; of a leaf, its value
    low_share: Array  # (N,): of the training rows at the node, those that went low
    level_set: Array  # (N,): a row of `low_levels`, or NUMBER
    low_levels: Array  # (sets, most levels) bool
    start: Array  # (C,): the log odds before any tree

    def __post_init__(self) -> None:
        splits = np.flatnonzero(self.feature != LEAF)
        if (self.child[splits] <= splits).any():  # a damaged file must not loop
            raise ValueError("a tree's branch leads backwards")

    def predict_proba(self, x: Array) -> Array:
        blocks = np.array_split(x, 1 + len(x) * len(self.roots) // BLOCK)
        return softmax(self.start + np.vstack([self._scores(block) for block in blocks]))

    def _scores(self, x: Array) -> Array:
        """(n, C). A missing value goes both ways, in the shares of the training rows."""
        classes, cells = len(self.start), np.ascontiguousarray(x).ravel()
        rows, nodes = np.arange(len(x)).repeat(len(self.roots)), np.tile(self.roots, len(x))
        slots, weights = rows * classes + np.tile(self.scored, len(x)), np.ones(len(rows))
        scores, offsets = np.zeros(len(x) * classes), rows * x.shape[1]
        while len(nodes):
            features = self.feature.take(nodes)
            if (done := features == LEAF).any():
                values = weights[done] * self.number.take(nodes[done])
                scores += np.bincount(slots[done], values, len(scores))
                going = np.flatnonzero(~done)
                nodes, slots, weights, offsets, features = (
                    part.take(going) for part in (nodes, slots, weights, offsets, features)
                )
            values = cells.take(offsets + features)
            missing, high = np.isnan(values), values > self.number.take(nodes)
            if len(self.low_levels):
                coded = np.flatnonzero((self.level_set.take(nodes) != NUMBER) & ~missing)
                high[coded] = ~self.low_levels[
                    self.level_set[nodes[coded]], values[coded].astype(int)
                ]
            both, following = np.flatnonzero(missing), self.child.take(nodes) + high
            if len(both):
                others = weights[both] * (1 - self.low_share[nodes[both]])
                weights[both] -= others
                following, weights = np.r_[following, following[both] + 1], np.r_[weights, others]
                slots, offsets = np.r_[slots, slots[both]], np.r_[offsets, offsets[both]]
            nodes = following
        return scores.reshape(-1, classes)

    def thresholds(self, feature: int) -> Array:
        return self.number[(self.feature == feature) & (self.level_set == NUMBER)]
