"""The rows that protocols and panels are searched on, with their values in bins."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.rounding import round_between

FINE, COARSE = 256, 32  # bins: a threshold is sought among the coarse ones, and set among the fine
LEAST_HOLE_RATE = 0.005  # any test may be unavailable now and then, though it never was before


@dataclass(frozen=True, eq=False)
class Population:
    STORED_AS: ClassVar[str] = "population"

    bins: Array  # (M, F) uint8, in a random order
    mass: Array  # (M, C): each row's share of all cases, by class; the whole sums to 1
    edges: (
        Array  # (F, FINE - 1): round numbers; a number is in the first bin whose edge it is within
    )
    level_bins: Array  # (F, most levels): each level's bin; rare levels share the last
    categories: Array  # (F,): the number of levels; 0 for a number
    learnable: Array  # (F,)
    hole_rates: Array  # (F,): how often each feature is expected to be unavailable
    real_rows: int  # how many the teacher learned from

    @staticmethod
    def of(
        x: Array, mass: Array, categories: Array, learnable: Array, holes: Array, real_rows: int
    ) -> "Population":
        """From complete rows `x` (M, F) in the user's units."""
        bins, edges = np.zeros(x.shape, np.uint8), np.full((x.shape[1], FINE - 1), np.inf)
        level_bins = np.zeros((x.shape[1], max(1, categories.max())), np.uint8)
        for feature, column in enumerate(x.T):
            if levels := categories[feature]:
                counts = np.bincount(column.astype(int), minlength=levels)
                ranks = np.argsort(-counts, stable=True).argsort()
                level_bins[feature, :levels] = ranks.clip(max=COARSE - 1)
                bins[:, feature] = level_bins[feature, column.astype(int)]
            else:
                own = _edges(column[:10_000])
                edges[feature, : len(own)], bins[:, feature] = own, own.searchsorted(column)
        rates = holes.clip(LEAST_HOLE_RATE, 0.9)
        parts = edges, level_bins, categories, learnable & (np.ptp(bins, 0) > 0), rates
        return Population(bins, mass.astype(np.float32), *parts, real_rows)

    def __len__(self) -> int:
        return len(self.bins)

    @cached_property
    def prior(self) -> Array:
        totals = self.mass.sum(0, dtype=float)
        return totals / totals.sum()

    @cached_property
    def coarse_of(self) -> Array:
        """(F, FINE): the coarse bin of each fine one."""
        return self.merged_bins(COARSE)

    def merged_bins(self, count: int) -> Array:
        """(F, FINE): fine bins joined into at most `count` of about equal size, numbered from 0."""
        table = np.zeros((len(self.edges), FINE), np.uint8)
        for feature, column in enumerate(self.bins[:5000].T):
            sizes = np.bincount(column, minlength=FINE)
            if self.categories[feature] or column.max() < count:
                table[feature] = np.arange(FINE).clip(max=count - 1)
            else:
                slots = ((sizes.cumsum() - sizes / 2) * count / len(column)).astype(int)
                table[feature] = np.unique(slots.clip(max=count - 1), return_inverse=True)[1]
        return table

    def bin_of(self, feature: int, value: float) -> int:
        if self.categories[feature]:
            return int(self.level_bins[feature, int(value)])
        return int(self.edges[feature].searchsorted(value))


def _edges(column: Array) -> Array:
    """Up to FINE - 1 round thresholds, each in a gap between two values that occur."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) < 2:
        return np.zeros(0)
    low, high = values[:-1], values[1:]
    if len(values) > FINE:  # each stretch of gaps gets its roundest number
        slots = (counts.cumsum()[:-1] * (FINE - 1) / len(column)).astype(int)
        starts = np.flatnonzero(np.diff(slots, prepend=-1))
        low, high = low[starts], np.append(low[starts[1:]], values[-1])
    # In a wide gap, such as between two clusters, keep clear of both sides.
    gaps = high - low
    margin = np.where(gaps > 4 * np.median(gaps), gaps / 4, 0)
    return round_between(low + margin, high - margin)
