"""Boosted trees on many rows at once.

Following each row down each tree costs NumPy several scattered reads for every step. Here every
split is applied to every row instead. That is more arithmetic, but all of it runs along contiguous
rows, which makes it several times faster for a batch. The results are the same, up to rounding.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from cwcf.core.arrays import Array

# A block of trees on a block of rows should stay in the processor's cache.
BLOCK_NODES = 2048
COMPLETE_ROWS, INCOMPLETE_ROWS = 256, 64


@dataclass(frozen=True, eq=False)
class Block:
    """Some trees that add to one class. Its nodes are numbered by depth, with the roots first.

    The children of one depth's splits come next: all the low ones, and then all the high ones.
    """

    label: int
    trees: int
    nodes: Array  # (N,): their places in the whole model
    splits: Array  # (S,): the nodes that split, by depth
    depths: list[tuple[slice, slice, slice]]  # its splits; its low and its high children
    test: Array  # (S,): which of the model's distinct tests each split makes
    feature: Array  # (S,)
    low_share: Array  # (S, 1)
    value: Array  # (N,): of a leaf; 0 for a split

    @cached_property
    def _leaves(self) -> tuple[Array, Array, Array]:
        """Three arrays by which `scores` looks up leaf values.

        They are each leaf's number within its tree (N, 1), the offset at which each tree's values
        start, and the values. The numbers nearly always fit one byte, which halves the memory that
        `scores` runs over.
        """
        tree = np.arange(len(self.nodes))
        for splits, low, high in self.depths:
            tree[low] = tree[high] = tree[self.splits[splits]]
        leaves = np.setdiff1d(np.arange(len(tree)), self.splits)
        leaves = leaves[np.argsort(tree[leaves], stable=True)]
        starts, numbers = tree[leaves].searchsorted(np.arange(self.trees)), np.zeros_like(tree)
        numbers[leaves] = np.arange(len(leaves)) - starts[tree[leaves]]
        numbers = numbers.astype(np.min_scalar_type(numbers.max()))
        return numbers[:, None], starts[:, None], self.value[leaves]

    def scores(self, goes_low: Array) -> Array:
        """Returns (n,) the summed leaf values for complete rows.

        `goes_low` (tests, n) says which way each row goes at each distinct comparison. Working from
        the bottom up, each split takes the leaf that one of its children has found.
        """
        numbers, starts, values = self._leaves
        leaf = np.empty((len(numbers), goes_low.shape[1]), numbers.dtype)
        leaf[:] = numbers
        for splits, low, high in reversed(self.depths):
            chosen = leaf[low] - leaf[high]  # it may wrap around, which the sum undoes
            chosen *= goes_low.take(self.test[splits], 0).view(np.uint8)
            chosen += leaf[high]
            leaf[self.splits[splits]] = chosen
        return values.take(starts + leaf[: self.trees]).sum(0)

    def weights(self, goes_low: Array, missing: Array) -> Array:
        """Returns (N, n) the share of each row that reaches each node.

        `goes_low` (tests, n) is 1 where a row goes low at a comparison, and `missing` (F, n) is 1
        where it lacks a feature. Such a row goes both ways, in the proportions of the training
        rows.
        """
        shares = missing.take(self.feature, 0)
        shares *= self.low_share
        shares += goes_low.take(self.test, 0)
        weights = np.empty((len(self.nodes), goes_low.shape[1]))
        weights[: self.trees] = 1
        for splits, low, high in self.depths:
            arriving = weights.take(self.splits[splits], 0)
            np.multiply(arriving, shares[splits], out=weights[low])
            np.subtract(arriving, weights[low], out=weights[high])
        return weights


class Trees(Protocol):
    """The arrays of a `BoostedTrees`, which describes them."""

    @property
    def roots(self) -> Array: ...
    @property
    def scored(self) -> Array: ...
    @property
    def feature(self) -> Array: ...
    @property
    def child(self) -> Array: ...
    @property
    def number(self) -> Array: ...
    @property
    def low_share(self) -> Array: ...
    @property
    def level_set(self) -> Array: ...
    @property
    def low_levels(self) -> Array: ...
    @property
    def start(self) -> Array: ...


@dataclass(frozen=True, eq=False)
class ManyRows:
    model: Trees

    def scores(self, x: Array) -> Array:
        """Returns (n, C) the scores of rows that have every feature which the trees read."""
        scores = np.zeros((len(self.model.start), len(x)))
        for start in range(0, len(x), COMPLETE_ROWS):
            rows = slice(start, start + COMPLETE_ROWS)
            goes_low = self._goes_low(x[rows])
            for block in self._blocks:
                scores[block.label, rows] += block.scores(goes_low)
        return scores.T

    def scores_by_quantile(self, x: Array, feature: int, quantiles: Array) -> Array:
        """Returns (n, Q, C) the scores if the missing `feature` lay at each of its `quantiles`.

        Any other missing value goes both ways, weighted by the shares of the training rows.
        """
        changes = np.zeros((len(self.model.start), len(quantiles), len(x)))
        by_block = self._changes(feature, quantiles)
        for rows in np.array_split(np.arange(len(x)), max(1, round(len(x) / INCOMPLETE_ROWS))):
            goes_low = self._goes_low(x[rows]).astype(float)
            missing = np.isnan(np.ascontiguousarray(x[rows].T)).astype(float)
            own, columns = np.zeros((*changes.shape[:2], len(rows))), np.arange(len(rows))
            for block, (at_first, leaves, places, amounts) in zip(
                self._blocks, by_block, strict=True
            ):
                weights, total = block.weights(goes_low, missing), own[block.label]
                total[0] += at_first @ weights
                if len(leaves):
                    cells = (places[:, None] * len(rows) + columns).ravel()
                    parts = (weights.take(leaves, 0) * amounts[:, None]).ravel()
                    total += np.bincount(cells, parts, total.size).reshape(total.shape)
            changes[:, :, rows] = own
        for later in range(1, len(quantiles)):  # many times faster than cumsum along this axis
            changes[:, later] += changes[:, later - 1]
        return changes.T

    @cached_property
    def _found_changes(self) -> dict[int, list[tuple[Array, Array, Array, Array]]]:
        return {}

    def _changes(self, feature: int, quantiles: Array) -> list[tuple[Array, Array, Array, Array]]:
        """Returns how each block's score changes along the `quantiles` of a missing `feature`.

        For each block there are four arrays, per unit of leaf weight. The first is each node's part
        (N,) in the score at the first quantile. The others list the changes: the leaves that begin
        or cease to count later on, the quantiles at which they do, and the amounts.
        """
        if feature not in self._found_changes:
            self._found_changes[feature] = [
                _changes_in(block, feature, quantiles) for block in self._blocks
            ]
        return self._found_changes[feature]

    @cached_property
    def _tests(self) -> tuple[Array, Array]:
        """The distinct comparisons that the splits make, so that each is evaluated only once.

        Here a test is such a comparison, of one feature with a threshold or a set of levels. The
        result is one split node for each, sorted by feature, and (N,) the index of each split's
        test.
        """
        model = self.model
        splits = np.flatnonzero(model.feature >= 0)
        keys = np.rec.fromarrays(
            [own[splits] for own in (model.feature, model.level_set, model.number)]
        )
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        test = np.zeros(len(model.feature), np.intp)
        test[splits] = which
        return splits[first], test

    @cached_property
    def _runs_of_tests(self) -> list[tuple[int, bool, slice]]:
        """The `_tests` grouped by feature, as (feature, whether it is categorical, slice)."""
        model, splits = self.model, self._tests[0]
        kinds = 2 * model.feature[splits] + (model.level_set[splits] >= 0)
        found, starts, counts = np.unique(kinds, return_index=True, return_counts=True)
        return [
            (kind // 2, bool(kind % 2), slice(start, start + count))
            for kind, start, count in zip(found.tolist(), starts, counts, strict=True)
        ]

    def _goes_low(self, x: Array) -> Array:
        """Returns (tests, n) whether each row goes low at each test. A missing value does not."""
        model, splits = self.model, self._tests[0]
        goes_low, columns = np.empty((len(splits), len(x)), bool), np.ascontiguousarray(x.T)
        for feature, is_coded, own in self._runs_of_tests:
            if is_coded:
                there = ~np.isnan(columns[feature])
                levels = np.where(there, columns[feature], 0).astype(np.intp)
                goes_low[own] = model.low_levels[model.level_set[splits[own]]][:, levels] & there
            else:
                np.less_equal(columns[feature], model.number[splits[own], None], out=goes_low[own])
        return goes_low

    @cached_property
    def _blocks(self) -> list[Block]:
        model = self.model
        trees = max(1, BLOCK_NODES * len(model.roots) // len(model.feature))
        return [
            self._block(label, roots)
            for label in np.unique(model.scored).tolist()
            for own in [model.roots[model.scored == label]]
            for roots in np.array_split(own, -(-len(own) // trees))
        ]

    def _block(self, label: int, roots: Array) -> Block:
        model, levels, depths = self.model, [roots], []
        splits_before, nodes_before = 0, len(roots)
        while count := len(splits := levels[-1][model.feature[levels[-1]] >= 0]):
            levels.append(np.r_[model.child[splits], model.child[splits] + 1])
            starts = splits_before, nodes_before, nodes_before + count
            own, low, high = (slice(start, start + count) for start in starts)
            depths.append((own, low, high))
            splits_before, nodes_before = own.stop, high.stop
        nodes = np.concatenate(levels)
        is_split = model.feature[nodes] >= 0
        return Block(
            label,
            len(roots),
            nodes,
            np.flatnonzero(is_split),
            depths,
            self._tests[1][nodes[is_split]],
            model.feature[nodes[is_split]].astype(np.intp),
            model.low_share[nodes[is_split], None].astype(float),
            np.where(is_split, 0.0, model.number[nodes]),
        )


def _changes_in(block: Block, feature: int, quantiles: Array) -> tuple[Array, Array, Array, Array]:
    # Each split on the feature divides the range of quantiles that gets there between its branches.
    first, last = np.zeros(len(block.nodes)), np.ones(len(block.nodes))
    for splits, low, high in block.depths:
        start, end = first[block.splits[splits]], last[block.splits[splits]]
        middle = start + block.low_share[splits, 0] * (end - start)
        divides = block.feature[splits] == feature
        first[low], last[low] = start, np.where(divides, middle, end)
        first[high], last[high] = np.where(divides, middle, start), end
    begin, cease = quantiles.searchsorted([first, last])
    # A leaf's weight includes the width of its range, within which it counts in full.
    amounts = np.divide(block.value, last - first, out=0 * first, where=begin < cease)
    rising = np.flatnonzero((begin > 0) & (amounts != 0))
    falling = np.flatnonzero((cease < len(quantiles)) & (amounts != 0))
    return (
        amounts * (begin == 0),
        np.r_[rising, falling],
        np.r_[begin[rising], cease[falling]],
        np.r_[amounts[rising], -amounts[falling]],
    )
