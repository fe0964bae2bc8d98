"""Prediction intervals by split conformal prediction, on residuals divided by their spread.

The spread is the standard deviation that the model predicts for a row. A row stops buying tests
early when its spread is small. So the quantiles are taken separately in a few ranges of the spread
(Mondrian conformal prediction), and the intervals cover those rows as often as the others.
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
SAME_SPREAD = 1e-4  # spreads within this relative difference differ only by rounding
BEYOND = 2  # a spread this many times the largest held-out ones is outside their experience
GRID = 0.005  # an interval's ends are rounded to this many standard deviations


@dataclass(frozen=True, eq=False)
class Intervals:
    """Prediction intervals, as multiples of the predicted standard deviation around an estimate."""

    STORED_AS: ClassVar[str] = "intervals"

    coverage: float
    edges: Array  # (bands - 1,): ascending upper ends of the bands of standard deviation
    reach: Array  # (bands, 2): the two ends, in standard deviations from the estimate

    @staticmethod
    def normal(coverage: float) -> "Intervals":
        """Returns the intervals of normally distributed errors, for use before calibration."""
        reach = NormalDist().inv_cdf((1 + coverage) / 2)
        return Intervals(coverage, np.zeros(0), np.array([[-reach, reach]]))

    @property
    def name(self) -> str:
        return f"{100 * self.coverage:.10g}% interval"

    def fitted(self, errors: Array, spreads: Array, weights: Array) -> "Intervals":
        """Returns intervals that are calibrated on n held-out rows, or `self` if those are too few.

        `errors` are the truths less the estimates, and `spreads` the predicted standard deviations.
        Rows with a spread of 0 are left out: they were answered by a model that the user supplied,
        and need no interval.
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
        # No row vouches for a far larger spread, as when a strong test is unavailable. There the
        # intervals reach at least as far as those of normal errors.
        beyond = float(f"{BEYOND * max([np.sort(spreads)[-FEW_ROWS], *edges]):.1g}")
        widest = np.maximum(abs(reach[-1]), Intervals.normal(self.coverage).reach[0, 1]) * [-1, 1]
        return Intervals(self.coverage, np.r_[edges, beyond], np.array([*reach, widest]))

    def _as_if_normal(self, scaled: Array, weights: Array) -> "Intervals":
        """Returns intervals that assume normal errors, for too few rows to take quantiles.

        `scaled` (n,) are held-out errors, each divided by its predicted standard deviation. The
        interval's half-width is their root mean square, weighted by the rows' `weights`, times a
        quantile of Student's t. The predicted deviations cannot be used as they are, since on few
        rows they are far too small.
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
        """Returns the intervals' two ends. `spread` is the predicted standard deviation."""
        reach = self.reach[self.edges.searchsorted(spread)]
        return estimate + reach[..., 0] * spread, estimate + reach[..., 1] * spread


def _edges(ordered: Array) -> Array:
    """Returns round thresholds that cut sorted standard deviations into bands of similar size."""
    count = min(MOST_BANDS, len(ordered) // BAND_ROWS)
    # Rows that stop at the same step may share one spread, up to rounding. We never cut within such
    # a run.
    gaps = 1 + np.flatnonzero(np.diff(ordered) > SAME_SPREAD * ordered[1:])
    cuts = [0]
    for aim in np.arange(1, count) * len(ordered) / max(count, 1):
        allowed = gaps[np.minimum(gaps - cuts[-1], len(ordered) - gaps) >= BAND_ROWS / 2]
        if len(allowed):
            cut = int(allowed[abs(allowed - aim).argmin()])
            below, above = ordered[cuts[-1] : cut], ordered[cut : cut + BAND_ROWS]
            cuts += [cut] * bool(np.median(above) > LEAST_RATIO * np.median(below))
    low, high = ordered[np.array(cuts[1:], int) - 1], ordered[cuts[1:]]
    return round_between(low + (high - low) / 4, high - (high - low) / 4)
