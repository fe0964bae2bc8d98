"""Prediction intervals by split conformal prediction, on residuals scaled by the stated spread.

A row that stops early is one whose stated spread is small. So the quantiles are taken separately in
a few bands of that spread (Mondrian conformal prediction), and cover those rows as often as others.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS, round_between

# With this many rows, a band's coverage has a standard error of under 2 points.
BAND_ROWS, MOST_BANDS = 300, 6
LEAST_RATIO = 1.2  # bands whose spreads differ by a smaller ratio may differ only by chance
GRID = 0.005  # standard deviations, to which the reach of an interval is rounded


@dataclass(frozen=True, eq=False)
class Intervals:
    """Prediction intervals, as multiples of the predicted standard deviation around an estimate."""

    STORED_AS: ClassVar[str] = "intervals"

    coverage: float
    edges: Array  # (bands - 1,): ascending upper ends of the bands of standard deviation
    reach: Array  # (bands, 2): to the low end and to the high end

    @staticmethod
    def normal(coverage: float) -> "Intervals":
        """Returns the intervals of normally distributed errors, for use before calibration."""
        reach = NormalDist().inv_cdf((1 + coverage) / 2)
        return Intervals(coverage, np.zeros(0), np.array([[-reach, reach]]))

    @property
    def name(self) -> str:
        return f"{100 * self.coverage:.10g}% interval"

    def fitted(self, errors: Array, spreads: Array, weights: Array) -> "Intervals":
        """Calibrates the intervals on n held-out rows.

        An error is the truth less the estimate.

        A row whose stated spread is 0 got a user's own model's value, and needs no interval.
        """
        errors, weights, spreads = (part[spreads > 0] for part in (errors, weights, spreads))
        if len(errors) < FEW_ROWS:
            return self
        if len(errors) * (1 - self.coverage) < 2:  # too few to put one in each tail
            return self._as_if_normal(errors / spreads, weights)
        edges = _edges(np.sort(spreads))
        bands, scaled = edges.searchsorted(spreads), errors / spreads
        reach = [
            self._reach(scaled[bands == band], weights[bands == band])
            for band in range(len(edges) + 1)
        ]
        return Intervals(self.coverage, edges, np.array(reach))

    def _as_if_normal(self, scaled: Array, weights: Array) -> "Intervals":
        """Returns the intervals of normal errors that are as large as the `scaled` ones.

        The stated spreads alone would not do: on few rows they are far too small.
        """
        normal = NormalDist().inv_cdf((1 + self.coverage) / 2)
        student = normal + (normal**3 + normal) / (4 * len(scaled))  # Student's t, to first order
        size = float(np.average(scaled**2, weights=weights)) ** 0.5
        reach = np.ceil(student * size / GRID) * GRID
        return Intervals(self.coverage, np.zeros(0), np.array([[-reach, reach]]))

    def _reach(self, scaled: Array, weights: Array) -> Array:
        """Returns the multiples of the standard deviation at which an interval begins and ends.

        `scaled` (n,) are held-out errors, each divided by its predicted standard deviation. The
        result is their weighted lower and upper quantiles for this coverage, with the conformal
        correction: on average, k / (n + 1) of new values lie below the k-th of n values.
        """
        order = np.argsort(scaled)
        weights = weights[order] / weights.mean()
        levels = (weights.cumsum() - weights / 2 + 0.5) / (len(order) + 1)
        tail = (1 - self.coverage) / 2
        low, high = np.interp([tail, 1 - tail], levels, scaled[order])
        # Rounded outwards, so that no row's own error is kept and ties at an end are covered.
        return np.ceil(np.array([-low, high]) / GRID + 1e-6).clip(0) * [-GRID, GRID]

    def around(self, estimate: Array, spread: Array) -> tuple[Array, Array]:
        """Returns the low and the high ends of the intervals around these estimates."""
        reach = self.reach[self.edges.searchsorted(spread)]
        return estimate + reach[..., 0] * spread, estimate + reach[..., 1] * spread


def _edges(ordered: Array) -> Array:
    """Returns round edges that cut the sorted spreads into bands of about equal size."""
    count = min(MOST_BANDS, len(ordered) // BAND_ROWS)
    # Rows that stop at the same step may share one spread, up to rounding. We never cut within such
    # a run.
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
