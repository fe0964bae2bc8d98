"""The ledger: the one place that checks purchases, and records spending and waits."""

from typing import Any

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.policy import Policy, State
from cwcf.core.terms import Terms


class IllegalPurchase(RuntimeError):
    """A policy asked for something that `rules.py` does not allow."""


def applicable(values: Array, terms: Terms) -> Array:
    """Returns a copy of `values` (n, F), with NaN for those whose prerequisite has a wrong value.

    Such a value can be in hand if it was known beforehand, or if it was bought before its
    prerequisite was corrected.
    """
    if (barred := rules.ruled_out(values, terms)).any():
        barred = rules.with_dependants(barred, terms)
    return np.where(barred, np.nan, values)


class Ledger:
    """The state of a batch of cases. It enforces the terms on whatever a policy asks for."""

    def __init__(self, terms: Terms, known: Array) -> None:
        """Open one case for each row of `known` (n, F): free values, NaN elsewhere."""
        self.terms = terms
        nothing, none = np.zeros(known.shape, bool), np.zeros(len(known), int)
        self.state = State(
            applicable(known, terms),
            nothing,
            nothing.copy(),
            np.zeros(len(known)),
            none,
            none.copy(),
        )
        self.step = np.full(known.shape, -1, np.int16)  # the round of each purchase, or -1

    def next_round(self, state: State, policy: Policy) -> Array:
        """Returns the (n, F) mask of what each case is to order now.

        A case that orders nothing is ready for its answer. Mandatory tests come before the policy's
        own choice, and so do tests that a fee already paid has made free. Delayed mandatory tests
        go out with the policy's first delayed ones, so that they cost no wait of their own.
        """
        terms = self.terms
        if not terms.mandatory and not terms.bundles.size:
            return self.approve(state, policy.choose(state, terms))
        open_, owed = state.for_sale(terms) & ~state.known, state.owed(terms)
        choice = (owed | terms.with_bundles(state.bought)) & open_ & ~terms.is_delayed
        if len(free_to_choose := np.flatnonzero(~choice.any(1))):
            own = policy.choose(state[free_to_choose], terms)
            last_call: Any = (own & terms.is_delayed).any(1) | ~own.any(1)
            choice[free_to_choose] = own | ((owed & open_)[free_to_choose] & last_call[:, None])
        return self.approve(state, choice)

    def approve(self, state: State, choice: Array) -> Array:
        """Raises `IllegalPurchase` unless the tests marked in `choice` (n, F) may be bought.

        Returns `choice` with the tests that come free with it, because one fee buys their whole
        group.
        """
        terms = self.terms
        # With `repeats`, a feature adds to the bill even if it is ordered already.
        together = None if terms.repeats else choice
        legal = state.for_sale(terms, together)
        if (choice & ~legal).any():
            raise IllegalPurchase(
                "a feature was known, unavailable, beyond the budget or the cap on waits, or"
                " lacked a prerequisite"
            )
        if not terms.bundles.size:
            return choice
        waiting = (choice & terms.is_delayed).any(1, keepdims=True)
        rest = terms.with_bundles(choice) & legal & ~state.known & (waiting | ~terms.is_delayed)
        return choice | rest

    def record(self, rows: Array, asked: Array, values: Array, waited: bool = False) -> None:
        """Records the results of one round for the cases with the indices `rows`, and bills them.

        `asked` (len(rows), F) marks the tests, and `values` holds their results, with NaN for
        unavailable. What is unavailable costs nothing, unless the terms say that it is billed all
        the same. Delayed results cost one wait together, unless they belong to a round already
        `waited` for.
        """
        state = self.state
        arrived = asked & ~np.isnan(values)
        before = self.terms.paid(state.bought[rows], state.unavailable[rows])
        state.spent[rows] += self._charge(before, self.terms.paid(arrived, asked))
        if self.terms.delayed and not waited:
            state.waits[rows] += (arrived & self.terms.is_delayed).any(1)
        at, feature = np.nonzero(asked)
        row, came = rows[at], arrived[at, feature]
        state.values[row, feature] = values[at, feature]
        state.unavailable[row, feature] = ~came
        first = came & ~state.bought[row, feature]
        self.step[row[first], feature[first]] = state.steps[row[first]]
        state.bought[row, feature] = came
        state.steps[rows] += 1
        if self.terms.requires:
            state.values[rows] = applicable(state.values[rows], self.terms)

    def _charge(self, before: Array, new: Array) -> Array:
        """Returns what the `new` features add to a bill for those `before`, with any new fees."""
        members = self.terms.members
        charge = new @ self.terms.prices
        if members.size:
            charge = charge + ((new @ members > 0) & (before @ members == 0)) @ self.terms.fees
        return charge
