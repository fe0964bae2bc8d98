"""Regression trees whose splits pay for new features. No library's trees take such a charge."""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.research.trees.flat import LEAF, Trees

BINS, LEAST_ROWS = 32, 3


class Binned:
    """Training values as bins of about equal counts. NaN has a bin of its own, past the others."""

    def __init__(self, x: Array) -> None:
        self.edges = np.zeros((x.shape[1], BINS - 1))
        self.cells = np.empty(x.shape, np.int32)  # feature * (BINS + 1) + bin
        for feature, column in enumerate(x.T):
            there = ~np.isnan(column)
            if there.any():
                self.edges[feature] = np.quantile(column[there], np.arange(1, BINS) / BINS)
            bins = np.where(there, self.edges[feature].searchsorted(column), BINS)
            self.cells[:, feature] = feature * (BINS + 1) + bins

    def histogram(self, rows: Array, residuals: Array) -> Array:
        """Returns (2, F, BINS): how many of `rows` fall in each bin, and their residuals' sum."""
        cells, features = self.cells[rows].ravel(), len(self.edges)
        size = features * (BINS + 1)
        sums = np.bincount(cells, np.repeat(residuals[rows], features), size)
        return np.stack([np.bincount(cells, minlength=size), sums]).reshape(2, features, -1)[
            ..., :BINS
        ]


@dataclass
class _Leaf:
    node: int
    rows: Array
    histogram: Array

    def __post_init__(self) -> None:
        (left, left_sum), (count, total) = (
            self.histogram.cumsum(2)[..., :-1],
            self.histogram.sum(2)[..., None],
        )
        right = count - left
        gains = (
            left_sum**2 / (left + 1)
            + (total - left_sum) ** 2 / (right + 1)
            - total**2 / (count + 1)
        )
        gains[np.minimum(left, right) < LEAST_ROWS] = -np.inf
        self.bins, self.gains = gains.argmax(1), gains.max(1)  # (F,) each


def grow(
    binned: Binned,
    rows: Array,
    residuals: Array,
    leaves: int,
    used: Array,
    terms: Terms,
    charge: float,
) -> Trees:
    """Grows a regression tree on the residuals, best split first, with up to `leaves` leaves.

    A split's gain is its reduction of squared error. If its feature is not yet in the mask `used`
    (F,), `charge` times its price is subtracted, and the feature is added to `used` in place.
    """
    feature, threshold, children, members = [LEAF], [0.0], [(0, 0)], [rows]
    open_ = [_Leaf(0, rows, binned.histogram(rows, residuals))]
    for _ in range(leaves - 1):
        net = np.array([leaf.gains for leaf in open_]) - charge * terms.quote(used) * ~used
        which, column = np.unravel_index(net.argmax(), net.shape)
        if net[which, column] <= 0:
            break
        leaf, used[column] = open_.pop(which), True
        bins = binned.cells[leaf.rows, column] % (BINS + 1)
        sides = [
            leaf.rows[bins <= leaf.bins[column]],
            leaf.rows[(bins > leaf.bins[column]) & (bins < BINS)],
        ]
        feature[leaf.node], threshold[leaf.node] = (
            int(column),
            binned.edges[column, leaf.bins[column]],
        )
        children[leaf.node] = (len(feature), len(feature) + 1)
        # Count only the smaller side and get the larger by subtraction, unless rows with a missing
        # value stayed in the parent.
        small = int(len(sides[1]) < len(sides[0]))
        histograms = [binned.histogram(sides[small], residuals)] * 2
        whole = len(sides[0]) + len(sides[1]) == len(leaf.rows)
        histograms[1 - small] = (
            leaf.histogram - histograms[small]
            if whole
            else binned.histogram(sides[1 - small], residuals)
        )
        for side, histogram in zip(sides, histograms, strict=True):
            open_.append(_Leaf(len(feature), side, histogram))
            feature.append(LEAF)
            threshold.append(0.0)
            children.append((0, 0))
            members.append(side)
    value = [[residuals[rows].sum() / (len(rows) + 1)] for rows in members]
    return Trees(np.zeros(1, int), *map(np.array, (feature, threshold, children, value)))
