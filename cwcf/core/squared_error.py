"""The loss for a target that is a number: the answer is the mean, and the risk the variance."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.intervals import Intervals
from cwcf.core.loss import Loss
from cwcf.core.moments import MASSES, as_mass, mean_and_variance, sum_of_squares
from cwcf.core.rows import Rows

COVERAGE = 0.9
DIGITS = 3  # shown after the leading digit of the width of the score's range
EXACT = 1e-14  # a variance below this, on the scale from 0 to 1, is a rounding error


@dataclass(frozen=True, eq=False)
class SquaredError(Loss):
    """The amount times the squared error. A label is the estimate itself, in the target's units."""

    STORED_AS: ClassVar[str] = "squared_error"
    OF_A_NUMBER: ClassVar[bool] = True
    ERROR: ClassVar[str] = "error"
    CALIBRATES: ClassVar[str] = "the reach of the intervals"

    low: float = 0.0  # round ends that enclose the training values. Masses are on this scale
    high: float = 1.0
    intervals: Intervals = field(default_factory=lambda: Intervals.normal(COVERAGE))
    spread: float = 0.25  # the training values' standard deviation, rounded
    # Two thresholds that divide the target into low, middle and high. Those bands stratify splits,
    # and stand in for classes in drift warnings.
    cuts: Array = field(default_factory=lambda: np.array([0.3, 0.7]))

    @property
    def classes(self) -> int:
        return MASSES

    @property
    def width(self) -> float:
        return self.high - self.low

    def on_scale(self, values: Array) -> Array:
        """`values` in the target's units, moved to the scale from 0 to 1."""
        return (values - self.low) / self.width

    def rounded(self, number: float, more_digits: int = 0) -> float:
        """Rounds a number for showing, to about a thousandth of the score's whole range."""
        decimals = DIGITS + more_digits - math.floor(math.log10(self.width) + 1e-9)
        nearest = math.floor(number * 10.0**decimals + 0.5) / 10.0**decimals
        return float(f"{nearest:.15g}")  # a score with a large offset needs all of its digits

    def of_normal(self, mean: Array, variance: Array | float = 0) -> Array:
        """Encodes a mean and a variance in the target's units as three numbers that sum to 1.

        Learners handle the result (..., 3) as they do class probabilities. `moments` decodes it.
        """
        return as_mass(self.on_scale(mean), variance / self.width**2)

    def moments(self, mass: Array) -> tuple[Array, Array]:
        """Decodes `mass` (..., 3), as from `of_normal`, to a mean and a variance (...,)."""
        mean, variance = mean_and_variance(mass)
        return self.low + self.width * mean, self.width**2 * variance * (variance > EXACT)

    def mass_of(self, truth: Array) -> Array:
        assert truth.dtype.kind == "f", "the truth about a number is `rows.truth`, not `rows.y`"
        return self.of_normal(truth)

    def prior(self, rows: Rows) -> Array:
        return rows.weights @ self.mass(rows) / len(rows)

    def decide(self, proba: Array, stakes: Array | None = None) -> Array:
        return self.moments(proba)[0]

    def costs(self, proba: Array, label: Array, stakes: Array | None = None) -> Array:
        at = self.on_scale(label)
        squares = np.stack([at**2, at * (at - 1), (1 - at) ** 2], -1)
        return self.amount_at(stakes) * self.width**2 * squares

    def realised(
        self, truth: Array, proba: Array, label: Array | None = None, stakes: Array | None = None
    ) -> Array:
        # Taken directly. Through masses, a small error on a wide scale would be lost in rounding.
        label = self.decide(proba, stakes) if label is None else label
        return self.amount_at(stakes)[..., 0] * np.square(label - truth)

    def risk(self, mass: Array) -> Array:
        return self.mistake * self.width**2 * sum_of_squares(np.asarray(mass, float))

    @cached_property
    def misses(self) -> Array:
        return np.full(MASSES, self.mistake * self.width**2)

    @cached_property
    def dearest(self) -> float:
        return float(self.amounts.max()) * self.spread**2

    def costing(self, mistake: float) -> Array:
        """Returns the `amounts` at which an error of half a standard deviation costs `mistake`.

        The standard deviation is that of the target in training.
        """
        return super().costing(mistake / (self.spread / 2) ** 2)

    def quality(self, truth: Array, label: Array, weights: Array | None) -> dict[str, float]:
        return {"error": float(np.average(np.square(label - truth), weights=weights)) ** 0.5}

    def error_at(self, cost: float) -> float | None:
        """Returns the root mean squared error, unless the cost of an error differs by row."""
        return None if self.stake else (cost / self.mistake) ** 0.5

    def risk_in_words(self, risk: float) -> str:
        # In the score's own units, since under `max_error` the error cost is not the user's.
        error = float(f"{max(0, risk / self.mistake) ** 0.5:.3g}")
        return f"the estimate's expected error is at most {error:g}"

    def tilt(self, mean: Array, proba: Array) -> Array:
        """Returns factors of 1. Any others would move the estimates, which are the answers."""
        return np.ones(MASSES)

    def impurity(self, counts: Array) -> Array:
        return sum_of_squares(np.moveaxis(counts, 0, -1))

    def deviance(self, mass: Array, proba: Array) -> float:
        return float(self.incurred(mass, proba).sum())

    def interval(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        """Returns the low and high ends (...,) of the prediction interval.

        Each is clipped to the training range, unless the estimate itself lies beyond that end.
        """
        low, high = self.intervals.around(mean, variance**0.5)
        return (
            np.where(mean < self.low, low, low.clip(self.low)),
            np.where(mean > self.high, high, high.clip(max=self.high)),
        )

    def calibrated(self, mass: Array, proba: Array) -> "SquaredError":
        (truth, _), (mean, variance) = self.moments(mass), self.moments(proba)
        intervals = self.intervals.fitted(truth - mean, variance**0.5, mass.sum(1))
        return replace(self, intervals=intervals)
