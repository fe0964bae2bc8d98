"""The order of the tests: forward selection for a logistic regression, by gain for the price."""

from collections.abc import Callable

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.learners.running_score.bands import BandedRows, Tables
from cwcf.learners.running_score.chances import scales_and_offsets, softmax
from cwcf.learners.running_score.descent import minimised

# The rows that the selection uses, for speed: this many, or this many for each class if that is
# more.
ROWS, ROWS_A_CLASS = 3000, 100
CURVES = 3  # of a number's polynomials, the ones that the selection looks at
EVALUATIONS = 6  # of the loss, after each new test
# For speed, selection stops once a smaller share of cases has a risk above the next price.
FEWEST_IN_DOUBT = 0.005
# Given the tests so far, what each feature (F,) would add to the bill; infinite if not allowed.
Quotes = Callable[[list[int]], Array]


class ForwardSelection:
    def __init__(self, rows: BandedRows) -> None:
        self.rows, population = rows, rows.population
        count = min(len(rows), max(ROWS, ROWS_A_CLASS * len(rows.start)))
        self.targets = np.ascontiguousarray(rows.targets[:, :count])
        self.weights, self.shares = self.targets.sum(0), rows.weights[:count]
        order = population.search_order
        self.features = order[population.learnable[order]]
        self.widths = {
            feature: own.basis.shape[1] if own.ends is None else min(CURVES, own.basis.shape[1])
            for feature in self.features.tolist()
            for own in [rows[feature]]
        }
        blocks = [
            rows[feature].basis[:, :width].T.take(rows[feature].band[:count], 1)
            for feature, width in self.widths.items()
        ]
        self.inputs = np.vstack([np.ones((1, count), np.float32), *blocks])  # (D, n)
        self.squares = np.square(self.inputs)
        self.owners = np.repeat([-1, *self.widths], [1, *self.widths.values()])
        ridges = [rows.ridge(feature)[:width] for feature, width in self.widths.items()]
        self.ridge = count * np.concatenate([[1e-6], *ridges]).astype(np.float32)

    def tables(self, quotes: Quotes, padding: float, most: int) -> Tables:
        """Selects up to `most` tests, and returns a first guess at each one's log odds by band.

        The keys of the result are the tests, in their order. `quotes` gives the price of adding
        each test to an order, and `padding` is added to every price. The larger it is, the more an
        informative test is preferred to a cheap one.
        """
        order, used = list[int](), np.zeros(1, int)
        fit = self.rows.start[None]  # (inputs used, C)
        while len(order) < most:
            proba, prices = softmax(fit.T @ self.inputs[used]), quotes(order)
            gains = self._gains(used, proba, len(prices))
            open_ = self.features[np.isfinite(prices[self.features])]
            if not len(open_ := open_[~np.isin(open_, order)]):
                break
            feature = int(open_[(gains[open_] / (prices[open_] + padding)).argmax()])
            risk = (self.rows.terms.regrets.T @ (mass := proba / self.rows.tilt[:, None])).min(0)
            in_doubt = self.shares @ (risk > prices[feature] * mass.sum(0)) / len(risk)
            if order and in_doubt < FEWEST_IN_DOUBT:
                break
            tests = [
                own for own in _with_prerequisites(feature, self.rows.terms) if own not in order
            ]
            new = np.flatnonzero(np.isin(self.owners, tests))
            order, used = [*order, *tests], np.r_[used, new]
            fit = self._fitted(used, np.pad(fit, [(0, len(new)), (0, 0)]))
        tables = {
            feature: self.rows[feature].basis[:, : self.widths.get(feature, 0)]
            @ fit[self.owners[used] == feature].astype(np.float32)
            for feature in order
        }
        return self._centred(tables) if tables else tables

    def _centred(self, tables: Tables) -> Tables:
        """Adds a constant to each test's points, to calibrate the totals after that test.

        Classes with equal totals are then about equally likely at every step.
        """
        rows, count = self.rows, len(self.weights)
        points = [table.T.take(rows[feature].band[:count], 1) for feature, table in tables.items()]
        totals = np.cumsum(points, 0) + rows.start[:, None]
        scales, offsets = scales_and_offsets(totals, self.targets, np.ones((len(tables), count)))
        shifts = np.diff(offsets / scales[:, None], axis=0, prepend=np.float32(0))
        for table, shift in zip(tables.values(), shifts, strict=True):
            table[:-1] += shift
        return tables

    def _curvature(self, proba: Array) -> Array:
        """Returns (n,) the second derivative of each row's log loss, times the row's weight.

        `proba` is (C, n). The result is one number for a row, averaged over the classes.
        """
        return self.weights * (1 - np.square(proba).sum(0)) / (len(proba) - 1)

    def _gains(self, used: Array, proba: Array, features: int) -> Array:
        """Returns (F,) how much adding each feature would lower the log loss, by the score test.

        `proba` are the present model's predictions. The part of a feature that the inputs `used`
        already explain does not count.
        """
        curvature = self._curvature(proba)
        shared = self.inputs @ (self.inputs[used] * curvature).T
        explained = np.vecdot(shared, np.linalg.solve(self._ridged(shared[used], used), shared.T).T)
        left = (self.squares @ curvature - explained).clip(0) + self.ridge
        slopes = self.inputs @ (self.targets - self.weights * proba).T
        slopes -= shared @ np.linalg.solve(self._ridged(shared[used], used), slopes[used])
        return np.bincount(self.owners[1:], (np.square(slopes).sum(1) / left)[1:], features)

    def _ridged(self, products: Array, used: Array) -> Array:
        return products + np.diag(self.ridge[used] + 1e-5 * products.diagonal())

    def _fitted(self, used: Array, fit: Array) -> Array:
        """Returns better coefficients than `fit` for the inputs `used`, by a few L-BFGS steps."""
        inputs, ridge = self.inputs[used], self.ridge[used, None]
        products = (inputs * self._curvature(softmax(fit.T @ inputs))) @ inputs.T
        inverse = np.linalg.inv(self._ridged(products, used))

        def loss(fit: Array) -> tuple[float, Array]:
            logits = fit.T @ inputs
            logits -= logits.max(0)
            sums = (odds := np.exp(logits)).sum(0)
            value = self.weights @ np.log(sums) - np.vdot(self.targets, logits)
            slope = inputs @ (odds * (self.weights / sums) - self.targets).T
            return float(value + np.vdot(ridge * fit, fit) / 2), slope + ridge * fit

        return minimised(loss, fit, inverse.__matmul__, EVALUATIONS)


def _with_prerequisites(feature: int, terms: Terms) -> list[int]:
    """Returns `feature` after all its prerequisites, in an order in which they can be got."""
    needs = (needed for own, needed, _ in terms.requires if own == feature)
    chains = (test for needed in needs for test in _with_prerequisites(needed, terms))
    return [*dict.fromkeys(chains), feature]
