"""Multiple imputation by chained equations, with predictive mean matching as in statsmodels.

Unlike statsmodels', it is fitted on training rows and then fills any rows.
"""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.training.scaling import Scaler, z_scaler

IMPUTATIONS, SWEEPS, NEAREST, DONORS = 5, 8, 5, 2000
RIDGE = 1e-3  # for each training row; keeps collinear or too many columns solvable


@dataclass(frozen=True)
class Imputer:
    """A fitted MICE imputer: for each of M imputations, a regression of each column on the rest.

    A missing value is filled with the real value of a donor, a training row with a similar
    prediction.
    """

    offset: Array  # (F,)
    scale: Array  # (F,)
    slopes: Array  # (M, F, F): for each imputation and column, on all the other columns
    donor_scores: Array  # (M, F, DONORS): the regression's value on training rows, rising
    donor_values: Array  # (M, F, DONORS): what those rows really held

    @staticmethod
    def fit(x: Array, seed: int) -> "Imputer":
        random, scaler, features = np.random.default_rng(seed), z_scaler(x), x.shape[1]
        shape = IMPUTATIONS, features, min(DONORS, len(x))
        slopes = np.zeros((IMPUTATIONS, features, features))
        imputer = Imputer(scaler.offset, scaler.scale, slopes, np.zeros(shape), np.zeros(shape))
        holes = np.isnan(x)
        for chain in range(IMPUTATIONS):
            z = np.asfortranarray(np.nan_to_num(scaler(x)), float)
            for _ in range(SWEEPS if holes.any() else 1):
                products = z.T @ z
                for column in np.flatnonzero(
                    ~holes.all(0)
                ).tolist():  # complete columns get a model too
                    imputer._regress(chain, column, z, holes[:, column], products, random)
                    imputer._fill(chain, column, z, np.flatnonzero(holes[:, column]), random)
                    products[column] = products[:, column] = z[:, column] @ z
        return imputer

    def _regress(
        self,
        chain: int,
        column: int,
        z: Array,
        holes: Array,
        products: Array,
        random: np.random.Generator,
    ) -> None:
        """Draws one chain's slopes for predicting `column` from the others, and picks its donors.

        The slopes come from their posterior, given the rows outside the mask `holes`. `z` holds the
        current filled values, and `products` their matrix of cross products. Donors are rows whose
        real values will fill the gaps.
        """
        hidden, rows = z[holes], np.flatnonzero(~holes)
        mean = (z.sum(0) - hidden.sum(0)) / len(rows)
        products = products - hidden.T @ hidden - len(rows) * np.outer(mean, mean)
        others = np.arange(z.shape[1]) != column
        precision = products[np.ix_(others, others)] + (RIDGE * len(rows) + 1) * np.eye(
            others.sum()
        )
        shock = np.linalg.cholesky(precision) @ random.normal(size=others.sum())
        slopes, wobble = np.linalg.solve(
            precision, np.column_stack([products[others, column], shock])
        ).T
        variance = max(0, products[column, column] - slopes @ products[others, column]) / len(rows)
        self.slopes[chain, column, others] = slopes + variance**0.5 * wobble
        donors = np.resize(random.permutation(rows), self.donor_scores.shape[2])
        scores = z[donors] @ self.slopes[chain, column]
        order = scores.argsort()
        self.donor_scores[chain, column] = scores[order]
        self.donor_values[chain, column] = z[donors[order], column]

    def _fill(
        self, chain: int, column: int, z: Array, rows: Array, random: np.random.Generator
    ) -> None:
        """Fills `column` of `z` for these `rows` in place, by predictive mean matching.

        Each gets the real value of a random donor row whose predicted value is close to its own.
        """
        scores = self.donor_scores[chain, column]
        place = scores.searchsorted((z @ self.slopes[chain, column])[rows])
        place = place.clip(NEAREST, len(scores) - NEAREST) + random.integers(
            -NEAREST, NEAREST, len(rows)
        )
        z[rows, column] = self.donor_values[chain, column, place.clip(0, len(scores) - 1)]

    def impute(self, x: Array, seed: int) -> Array:
        """Returns (M, n, F) copies of `x`, one for each imputation, with every NaN filled."""
        random, holes = np.random.default_rng(seed), np.isnan(x)
        start = np.nan_to_num(Scaler(self.offset, self.scale, -8, 8)(x))
        rows_of = {
            column: np.flatnonzero(holes[:, column])
            for column in np.flatnonzero(holes.any(0)).tolist()
        }
        copies = np.empty((IMPUTATIONS, *x.shape), x.dtype)
        for chain in range(IMPUTATIONS):
            z = np.array(start, float, order="F")
            for _ in range(SWEEPS):
                for column, rows in rows_of.items():
                    self._fill(chain, column, z, rows, random)
            copies[chain] = np.where(holes, z * self.scale + self.offset, x)
        return copies
