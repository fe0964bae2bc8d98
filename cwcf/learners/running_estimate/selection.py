"""Which tests to get, and in what order: stepwise selection for ridge regression, with prices."""

from functools import cache
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.panels import whole_panel
from cwcf.core.rules import waits_for
from cwcf.core.terms import Terms
from cwcf.learners.ridge import Products

MOST_TESTS = 100  # in one model, which bounds the time of the search
# Forward selection is run twice, with these multiples of the mean price added to every price. With
# the first it takes the best value for money, and with the second the most informative tests.
PADDINGS = (0.05, 1e6)
Tests = frozenset[int]  # places among the usable features


class Errors(NamedTuple):
    """Mean squared errors on new rows, estimated by generalised cross-validation."""

    now: float
    with_one_more: Array  # (features,)


class Regressions:
    """The error of the regression on any set of features. It knows nothing of prices."""

    def __init__(self, products: Products, owners: Array) -> None:
        """Prepares to fit ridge regressions on any subset of features, from the cross `products`.

        A feature may give several of the D input columns. `owners` (D,) is each column's feature,
        numbered without gaps.
        """
        self.products, self.owners, self.widths = products, owners, np.bincount(owners)
        ridge = products.ridge(np.arange(len(owners))).ridge / products.rows
        self.among = products.among + ridge * np.eye(len(owners))
        self._errors: dict[Tests, Errors] = {}

    def errors(self, tests: Tests) -> Errors:
        if tests not in self._errors:
            self._errors[tests] = self._found(np.isin(self.owners, list(tests)))
        return self._errors[tests]

    def _found(self, used: Array) -> Errors:
        """Returns the mean squared error with the inputs `used`, and with each other feature added.

        The gains come from partial covariances, given the inputs in use.
        """
        among, with_target, rows = self.among, self.products.with_target, self.products.rows
        solved = np.linalg.solve(among[used][:, used], among[used])  # (used, D)
        left = with_target - with_target[used] @ solved
        error = self.products.variance - with_target[used] @ np.linalg.solve(
            among[used][:, used], with_target[used]
        )
        spreads = (among.diagonal() - np.vecdot(among[used].T, solved.T)).clip(1e-12)
        gains = np.bincount(self.owners, left**2 / spreads)
        for feature in np.flatnonzero(self.widths > 1):
            if not used[own := self.owners == feature].any():
                block = among[own][:, own] - among[own][:, used] @ solved[:, own]
                gains[feature] = left[own] @ np.linalg.solve(block, left[own])
        freedom = (1 - (1 + used.sum() + np.r_[0, self.widths]) / rows).clip(1e-6)
        errors = (error - np.r_[0, gains]).clip(0) / freedom**2
        return Errors(float(errors[0]), errors[1:])


class Selection:
    """Looks for the set of tests with the least price plus cost of error."""

    def __init__(self, features: Array, terms: Terms) -> None:
        """Prepares a search among the usable `features`, given as the table's indices.

        It holds only prices and limits, so one selection serves the regressions of all folds.
        """
        self.features, self.terms = features, terms
        self.alone = features[:, None] == np.arange(len(terms.prices))
        self.usual = float(terms.quote(np.zeros(len(terms.prices), bool)).mean()) or 1.0
        self.prices = cache(self._prices)

    def panel(self, tests: Tests) -> Array:
        """Returns the (F,) mask of `tests` with their prerequisites and any mandatory tests."""
        return whole_panel(self.alone[list(tests)].any(0), self.terms)

    def _prices(self, tests: Tests) -> tuple[float, Array]:
        """Returns the price of `tests`, and their price with each other feature added.

        The second is infinite for a feature that is among them already, or that the limits forbid.
        """
        terms, now = self.terms, self.panel(tests)
        panels = np.vstack([now, whole_panel(self.alone | now, terms)])
        bills, waits = terms.bill(panels), waits_for(panels, terms)
        prices = bills + terms.wait_cost * waits
        barred = ~terms.affords(bills) | (waits > terms.max_waits)
        barred[1 + np.array(list(tests), int)] = True
        return float(prices[0]), np.where(barred | (len(tests) >= MOST_TESTS), np.inf, prices)[1:]

    def best(self, regressions: Regressions, factor: float = 1) -> list[int]:
        """Returns the tests with the least total cost, if errors cost `factor` times as much.

        They are ordered by their fall in error per unit of price, the greatest first.
        """
        starts = {self._best_on_path(regressions, padding, factor) for padding in PADDINGS}
        found = [self._improved(regressions, tests, factor) for tests in sorted(starts, key=sorted)]
        chosen, order = min(found, key=lambda own: self.cost(regressions, own, factor)), list[int]()
        while left := sorted(chosen - set(order)):
            bargains = self._bargains(regressions, frozenset(order), PADDINGS[0])
            order.append(left[bargains[left].argmax()])
        return order

    def cost(self, regressions: Regressions, tests: Tests, factor: float = 1) -> float:
        """Returns the mean cost per case if every case gets `tests`.

        That is their price and the cost of waiting, plus `factor` times the cost of the
        regression's squared error.
        """
        return self.prices(tests)[0] + factor * self.terms.mistake * regressions.errors(tests).now

    def _bargains(self, regressions: Regressions, tests: Tests, padding: float) -> Array:
        """Returns (features,) the fall in error per unit of price from adding each to `tests`.

        `padding` times the usual price is added to every price, so that a nearly free test does not
        always win.
        """
        (error, errors), (price, prices) = regressions.errors(tests), self.prices(tests)
        ratios = (error - errors) / (prices - price + padding * self.usual)
        return np.where(np.isfinite(prices), ratios, -np.inf)

    def _best_on_path(self, regressions: Regressions, padding: float, factor: float) -> Tests:
        """Adds tests by forward selection, and returns the set with the least `cost` on the way.

        It goes past steps that do not pay, as a shared fee may be worth paying only for two tests.
        `padding` times the usual price is added to every price when the next test is chosen, and
        `factor` multiplies the cost of errors.
        """
        best = tests = Tests()
        while (bargains := self._bargains(regressions, tests, padding)).max(initial=0) > 0:
            tests = tests | {int(bargains.argmax())}
            best = min(best, tests, key=lambda own: self.cost(regressions, own, factor))
            if self.prices(tests)[0] > self.cost(regressions, best, factor):
                break
        return best

    def _improved(self, regressions: Regressions, tests: Tests, factor: float) -> Tests:
        """Adds, drops or swaps one test for as long as that lowers the cost.

        `factor` multiplies the cost of errors.
        """
        while True:
            best, least = tests, self.cost(regressions, tests, factor) * (1 - 1e-9)
            for fewer in [tests, *(tests - {test} for test in sorted(tests))]:
                if (cost := self.cost(regressions, fewer, factor)) < least:
                    best, least = fewer, cost
                errors = regressions.errors(fewer).with_one_more
                costs = self.prices(fewer)[1] + factor * self.terms.mistake * errors
                if costs.min(initial=np.inf) < least:
                    best, least = fewer | {int(costs.argmin())}, float(costs.min())
            if self.cost(regressions, best, factor) >= self.cost(regressions, tests, factor):
                return tests
            tests = best
