"""Models the variance of a regression's errors from the estimate, and one optional covariate."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array

KNOT_ROWS, MOST_KNOTS = 150, 8  # a variance from so many rows has a standard error of about 12%
SMOOTHNESS = 2  # the smoothing penalty between neighbouring knots, in rows
LEAST = 1e-7  # on a scale from 0 to 1: the least variance that float32 masses can hold
# A cap on the steps of Fisher scoring, which stops earlier once it has converged.
STEPS = 50


@dataclass(frozen=True, eq=False)
class VarianceCurve:
    """A regression's error variance, as a function of its estimate and one optional covariate.

    The log variance is piecewise linear in the estimate, since counts, prices and probabilities all
    scatter more where they are large. To that is added `slope` times the covariate `sign`, a number
    that is higher for a row with a larger likely error (and not a plus or minus). Variances are on
    the target's scale from 0 to 1.
    """

    STORED_AS: ClassVar[str] = "variance_curve"

    knots: Array  # rising estimates
    logs: Array  # the log variance at each
    slope: float = 0.0

    def __call__(self, estimate: Array, sign: Array | float = 0) -> Array:
        logs = np.interp(estimate, self.knots, self.logs) + self.slope * sign
        return np.exp(np.minimum(logs, 0)) + LEAST

    @staticmethod
    def flat(variance: float) -> "VarianceCurve":
        return VarianceCurve(np.zeros(1), np.log([variance + 1e-300]))

    @staticmethod
    def fit(
        estimate: Array, squares: Array, weights: Array, sign: Array | None = None
    ) -> "VarianceCurve":
        """Fits a gamma regression to the squared errors (n,) of held-out rows."""
        count = int(np.clip(len(estimate) // KNOT_ROWS, 1, MOST_KNOTS))
        quantiles = np.quantile(estimate, (np.arange(count) + 0.25) / (count - 0.5))
        knots = np.unique([float(f"{own:.3g}") for own in quantiles])
        unit = np.eye(len(knots))
        sign = np.zeros(len(estimate)) if sign is None else sign
        design = np.column_stack([*(np.interp(estimate, knots, own) for own in unit), sign])
        steps = np.diff(np.eye(len(knots), len(knots) + 1), axis=0)
        penalty = SMOOTHNESS * steps.T @ steps
        penalty[-1, -1] = 1
        weights, squares = weights / weights.mean(), squares + LEAST
        information = design.T @ (design * weights[:, None]) + penalty
        found = np.r_[np.full(len(knots), np.log(np.average(squares, weights=weights))), 0]
        for _ in range(STEPS):  # Fisher scoring
            gradient = (weights * (squares * np.exp(-design @ found) - 1)) @ design
            step = np.linalg.solve(information, gradient - penalty @ found)
            found += step / max(1, abs(step).max())
            if abs(step).max() < 1e-3:
                break
        return VarianceCurve(knots, found[:-1], float(found[-1]))
