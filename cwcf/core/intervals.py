"""Prediction intervals by split conformal prediction, on residuals scaled by the stated spread.

A row that stops early is one whose stated spread is small. So the quantiles are taken separately in
a few bands of that spread (Mondrian conformal prediction), and cover those rows as often as others.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import round_between

# With this many rows, a band's coverage has a standard error of under 2 points.
BAND_ROWS, MOST_BANDS = 300, 6
LEAST_RATIO = 1.2  # of the spreads in neighbouring bands. Less may be chance between folds
GRID = 0.005  # standard deviations, to which the reach of an interval is rounded


@dataclass(frozen=True, eq=False)
class Intervals:
    """An interval reaches from the estimate so many stated standard deviations down and up."""

    STORED_AS: ClassVar[str] = "intervals"

    coverage: float
    edges: Array  # (bands - 1,): rising standard deviations. One that is at an edge is below it
    reach: Array  # (bands, 2): to the low end and to the high end

    @staticmethod
    def normal(coverage: float) -> "Intervals":
        """Those of normal errors, for as long as no rows have been seen."""
        reach = NormalDist().inv_cdf((1 + coverage) / 2)
        return Intervals(coverage, np.zeros(0), np.array([[-reach, reach]]))

    def fitted(self, errors: Array, spreads: Array, weights: Array) -> "Intervals":
        """From rows (n,) that the model has not seen. An error is the truth less the estimate.

        A row whose stated spread is 0 got a user's own model's value, and needs no interval.
        """
        errors, weights, spreads = (part[spreads > 0] for part in (errors, weights, spreads))
        if len(errors) * (1 - self.coverage) < 2:  # too few to put one in each tail
            return self
        edges = _edges(np.sort(spreads))
        bands, scaled = edges.searchsorted(spreads), errors / spreads
        reach = [
            self._reach(scaled[bands == band], weights[bands == band])
            for band in range(len(edges) + 1)
        ]
        return Intervals(self.coverage, edges, np.array(reach))

    def _reach(self, scaled: Array, weights: Array) -> Array:
        """The k-th of n values has k / (n + 1) of all new values below it, on average."""
        order = np.argsort(scaled)
        weights = weights[order] / weights.mean()
        levels = (weights.cumsum() - weights / 2 + 0.5) / (len(order) + 1)
        tail = (1 - self.coverage) / 2
        low, high = np.interp([tail, 1 - tail], levels, scaled[order])
        # Rounded outwards, so that no row's own error is kept and ties at an end are covered.
        return np.ceil(np.array([-low, high]) / GRID + 1e-6).clip(0) * [-GRID, GRID]

    def around(self, estimate: Array, spread: Array) -> tuple[Array, Array]:
        reach = self.reach[self.edges.searchsorted(spread)]
        return estimate + reach[..., 0] * spread, estimate + reach[..., 1] * spread


def _edges(ordered: Array) -> Array:
    """Round edges that cut rising spreads into bands of about equal size, and none much smaller."""
    count = min(MOST_BANDS, len(ordered) // BAND_ROWS)
    # A step's rows may share one spread, but for rounding. Cuts go only between such runs.
    gaps = 1 + np.flatnonzero(np.diff(ordered) > 1e-4 * ordered[1:])
    cuts = [0]
    for aim in np.arange(1, count) * len(ordered) / max(count, 1):
        allowed = gaps[np.minimum(gaps - cuts[-1], len(ordered) - gaps) >= BAND_ROWS / 2]
        if len(allowed):
            cut = int(allowed[abs(allowed - aim).argmin()])
            below, above = ordered[cuts[-1] : cut], ordered[cut : cut + BAND_ROWS]
            cuts += [cut] * bool(np.median(above) > LEAST_RATIO * np.median(below))
    low, high = ordered[np.array(cuts[1:], int) - 1], ordered[cuts[1:]]
    return round_between(low + (high - low) / 4, high - (high - low) / 4)
