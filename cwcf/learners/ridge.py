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

    rows: float  # the effective sample size, allowing for weights and repeated people
    means: Array  # (D,)
    centre: float
    among: Array  # (D, D)
    with_target: Array  # (D,)
    variance: float

    @staticmethod
    def of(
        inputs: Array, target: Array, weights: Array, persons: Array | None = None
    ) -> "Products":
        """Sums the products. `persons` (n,) says whose each row is, if people have several."""
        shares = weights / weights.sum()
        means, centre = shares @ inputs, float(shares @ target)
        inputs, target = inputs - means, target - centre
        weighted = inputs.T * shares
        return Products(
            1 / float(shares @ shares) / _design_effect(weighted * target, persons),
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


def _design_effect(products: Array, persons: Array | None) -> float:
    """Returns by what factor the sums of `products` (D, n) vary more than if rows were independent.

    `persons` (n,) says whose each row is. If each person's rows are copies, the factor is the
    number of rows per person. If they are independent, it is about 1.
    """
    if persons is None or len(np.unique(persons)) == len(persons):
        return 1.0
    products = products - products.mean(1, keepdims=True)
    by_person = sum(np.square(np.bincount(persons, own)).sum() for own in products)
    return max(1.0, float(by_person / (np.square(products).sum() or 1)))
