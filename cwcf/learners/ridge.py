"""Ridge regression from sums of products, so that any set of inputs can be fitted at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array

RIDGES = np.geomspace(1e-3, 1e3, 25)  # penalties to try, in rows, for inputs of about unit variance


class RidgeFit(NamedTuple):
    intercept: float
    slopes: Array
    ridge: float
    error: float  # the mean squared error on new rows, by generalised cross-validation


@dataclass(frozen=True)
class Products:
    """The weighted means and covariances of some inputs (n, D) and a target."""

    rows: float  # how many rows of equal weight would tell as much
    means: Array  # (D,)
    centre: float
    among: Array  # (D, D)
    with_target: Array  # (D,)
    variance: float

    @staticmethod
    def of(inputs: Array, target: Array, weights: Array) -> "Products":
        shares = weights / weights.sum()
        means, centre = shares @ inputs, float(shares @ target)
        inputs, target = inputs - means, target - centre
        weighted = inputs.T * shares
        return Products(
            1 / float(shares @ shares),
            means,
            centre,
            weighted @ inputs,
            weighted @ target,
            float(shares @ target**2),
        )

    def ridge(self, used: Array) -> RidgeFit:
        """Fits the inputs `used`, choosing the penalty by generalised cross-validation."""
        values, vectors = np.linalg.eigh(self.among[np.ix_(used, used)])
        values, along = values.clip(0), vectors.T @ self.with_target[used]
        shrunk = 1 / (values + RIDGES[:, None] / self.rows)  # (ridges, inputs)
        left = self.variance - (along**2 * shrunk * (2 - values * shrunk)).sum(1)
        freedom = (1 - (1 + shrunk @ values) / self.rows).clip(1e-9)
        errors = left.clip(1e-12 * self.variance) / freedom**2
        best = int(errors.argmin())
        slopes = vectors @ (along * shrunk[best])
        intercept = self.centre - float(self.means[used] @ slopes)
        return RidgeFit(intercept, slopes, float(RIDGES[best]), float(errors[best]))
