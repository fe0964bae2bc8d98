"""Chooses the bins into which each feature is cut before policies are searched for.

Every bin of a numeric feature holds at least five real people, so that no threshold singles one
out.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.categories import safe_to_name, told_apart
from cwcf.core.people import are_enough, spaced_by_people
from cwcf.core.rounding import round_between
from cwcf.core.rows import Rows

if TYPE_CHECKING:
    from cwcf.learners.teacher.plain_tree import PlainTree

EVEN_BINS = 256  # the most bins of equal size for a number; the plain tree's thresholds add more
COMMON_LEVELS = 31  # this many common levels get their own bin, as do others that clearly matter
SHARP_GAP = 0.1  # of a number's range: an edge in a gap this wide is kept exactly
# Quantiles are taken on this many rows, which gives dozens to each of the even bins.
SAMPLE_ROWS = 10_000
WIDE_GAP = 4  # times the median gap between values; a threshold in such a gap keeps clear of both


@dataclass(frozen=True)
class Binning:
    """The bins into which every feature is cut.

    `edges` (F, width) are each number's thresholds, padded with infinity. `sharp` marks those at
    which a decision tree found the classes to change. `level_bins` (F, levels) gives each
    category's bin.
    """

    edges: Array
    sharp: Array
    level_bins: Array

    @staticmethod
    def of(x: Array, real: Rows, tree: "PlainTree") -> "Binning":
        """Chooses bins for the complete rows `x` (M, F), with an edge at each threshold of `tree`.

        An edge is dropped if it would leave a bin with fewer than five of the `real` people.
        """
        categories, edges = tree.categories, dict[int, tuple[Array, Array]]()
        level_bins = np.zeros((len(categories), max(1, categories.max())), np.uint16)
        real = replace(real, group=None if real.group is None else real.persons)
        persons = real.groups
        for feature, levels in enumerate(categories):
            if levels:
                level_bins[feature, :levels] = _level_bins(real, persons, feature, levels)
                continue
            own, sharp = _with_gaps(_edges(x[:SAMPLE_ROWS, feature]), tree.gaps(feature))
            there = ~np.isnan(column := real.x[:, feature])
            favoured = sharp | _between_clusters(own, column[there])
            kept = spaced_by_people(own, column[there], persons[there], favoured)
            edges[feature] = own[kept], np.flatnonzero(sharp[kept])
        width = max(EVEN_BINS - 1, int(level_bins.max()), *(len(own) for own, _ in edges.values()))
        shape = len(categories), width
        binning = Binning(np.full(shape, np.inf), np.zeros(shape, bool), level_bins)
        for feature, (own, sharp) in edges.items():
            binning.edges[feature, : len(own)], binning.sharp[feature, sharp] = own, True
        return binning

    def bins(self, x: Array, categories: Array) -> Array:
        """Returns (n, F) the bin numbers of complete rows in the user's units."""
        bins = np.zeros(x.shape, np.uint16)
        for feature, column in enumerate(x.T):
            if categories[feature]:
                bins[:, feature] = self.level_bins[feature, column.astype(int)]
            else:
                bins[:, feature] = self.edges[feature].searchsorted(column)
        return bins


def _level_bins(real: Rows, persons: Array, feature: int, levels: int) -> Array:
    """Returns (levels,) the bin of each level of a categorical feature, commonest first.

    A level gets its own bin if it is common or clearly predicts the class, and if naming it
    identifies nobody. All the others share the last bin. If that would hold fewer than five people,
    they join the first bin instead.
    """
    column = real.once_a_group(feature)
    own = told_apart(column, real.y, levels, COMMON_LEVELS)
    own = own[safe_to_name(column, real.y, levels)[own]]
    rest = ~np.isnan(column) & ~np.isin(column, own)
    bins = np.full(levels, len(own) if are_enough(persons[rest]) or not rest.any() else 0)
    bins[own] = np.arange(len(own))
    return bins


def _between_clusters(edges: Array, values: Array) -> Array:
    """Marks the `edges` that lie in a wide gap among `values`."""
    if not len(values):
        return np.zeros(len(edges), bool)
    gaps = np.r_[0, np.diff(ordered := np.sort(values)), 0]
    return gaps[ordered.searchsorted(edges, "right")] > SHARP_GAP * np.ptp(ordered)


def _with_gaps(edges: Array, gaps: Array) -> tuple[Array, Array]:
    """Returns `edges` with one added inside each of `gaps` that has none, and a mask of those.

    `gaps` (m, 2) are pairs of neighbouring values between which the plain tree splits. The mask
    marks one edge in each gap, whether old or new.
    """
    low, high = gaps.T
    empty, margin = edges.searchsorted(low) == edges.searchsorted(high), high / 4 - low / 4
    edges = np.union1d(edges, round_between(low + margin, high - margin)[empty])
    return edges, np.isin(np.arange(len(edges)), edges.searchsorted(low))


def _edges(column: Array) -> Array:
    """Returns up to EVEN_BINS - 1 round thresholds, each between two values that occur."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) < 2:
        return np.zeros(0)
    low, high = values[:-1], values[1:]
    if len(values) > EVEN_BINS:  # pick the roundest threshold in each run of equally many rows
        slots = (counts.cumsum()[:-1] * (EVEN_BINS - 1) / len(column)).astype(int)
        starts = np.flatnonzero(np.diff(slots, prepend=-1))
        low, high = low[starts], np.append(low[starts[1:]], values[-1])
    # In a wide gap, such as between two clusters, keep clear of both sides.
    gaps = high - low
    margin = np.where(gaps > WIDE_GAP * np.median(gaps), gaps / 4, 0)
    return round_between(low + margin, high - margin)
