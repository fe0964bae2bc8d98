"""The one place where purchases become spending."""

import numpy as np

from cwcf.arrays import Array
from cwcf.problem.policy import State
from cwcf.problem.terms import BUDGET_SLACK, Terms


class IllegalPurchase(RuntimeError):
    """A policy asked for what it has, what it cannot have, or what it cannot pay for."""


class Ledger:
    def __init__(self, terms: Terms, known: Array) -> None:
        """Open one case for each row of `known` (n, F): free values, NaN elsewhere."""
        self.terms = terms
        rows = len(known)
        nothing = np.zeros(known.shape, bool)
        self.state = State(
            known.copy(), nothing, nothing.copy(), np.zeros(rows), np.zeros(rows, int)
        )
        self.step = np.full(known.shape, -1, np.int16)  # when each feature was bought

    def approve(self, state: State, choice: Array) -> Array:
        """What must be asked for to honour `choice`: itself and the rest of its panels."""
        if (choice & ~state.for_sale(self.terms)).any():
            raise IllegalPurchase("a feature was known, unavailable or beyond the budget")
        # A panel's other features cost nothing more, and a single feature was checked above.
        if np.isfinite(self.terms.budget):
            total = state.spent + self._charge(state.bought, choice)
            if (total > self.terms.budget * BUDGET_SLACK).any():
                raise IllegalPurchase("the features together were beyond the budget")
        return choice | (self.terms.with_panels(choice) & ~state.known & ~state.unavailable)

    def record(self, rows: Array, asked: Array, values: Array) -> None:
        """Book what came back for `asked` (len(rows), F). NaN is unavailable, and costs nothing."""
        state = self.state
        arrived = asked & ~np.isnan(values)
        state.spent[rows] += self._charge(state.bought[rows], arrived)
        at, feature = np.nonzero(asked)
        row, came = rows[at], arrived[at, feature]
        state.values[row, feature] = values[at, feature]
        state.unavailable[row, feature] = ~came
        first = came & ~state.bought[row, feature]
        self.step[row[first], feature[first]] = state.steps[row[first]]
        state.bought[row, feature] = came
        state.steps[rows] += 1

    def _charge(self, before: Array, new: Array) -> Array:
        members = self.terms.members
        charge = new @ self.terms.prices
        if members.size:
            charge = charge + ((new @ members > 0) & (before @ members == 0)) @ self.terms.fees
        return charge
