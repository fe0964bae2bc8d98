"""What a point in a plan has bought, and what it can buy next, before any case is seen."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.directions import gated
from cwcf.core.terms import Terms


@dataclass(frozen=True, eq=False)
class Purchases:
    """The purchases made so far along one path of a search, and the prices of the next ones.

    Mandatory features count as paid from the start, so they cost a plan nothing.
    """

    terms: Terms
    paid: Array  # (F,)
    in_hand: Array  # (F,)
    closed: Array  # (F,): the features that cannot be had
    waits: int = 0

    @staticmethod
    def empty(terms: Terms, learnable: Array) -> "Purchases":
        """Returns the start of a search: nothing in hand, and the mandatory tests paid for.

        A feature cannot be bought unless it is `learnable` (F,) or a prerequisite, nor if it would
        let a monotonic constraint be broken.
        """
        owed = rules.owed_at_first(terms)
        needed = np.isin(np.arange(len(learnable)), [need[1] for need in terms.requires])
        return Purchases(terms, owed, np.zeros_like(owed), (~learnable & ~needed) | gated(terms))

    @cached_property
    def spent(self) -> float:
        return float(self.terms.bill(self.paid))

    @cached_property
    def wait_cost(self) -> float:
        """The cost of the next wait. The first is free if a mandatory test causes it anyway."""
        owed = (self.paid & self.terms.is_delayed).any() and not self.waits
        return 0.0 if owed else self.terms.wait_cost

    @cached_property
    def quotes(self) -> Array:
        """(F,): what getting each feature would add, with its prerequisites and its wait.

        Infinite if it cannot be had.
        """
        terms = self.terms
        quotes = np.where(self.paid, 0, terms.quote(self.paid))
        barred, waiting = self.closed.copy(), terms.is_delayed & ~self.in_hand
        if terms.delayed and self.waits >= terms.max_waits:
            barred |= waiting
        for feature in {need[0] for need in terms.requires}:
            chain = (
                rules.with_prerequisites(np.arange(len(quotes)) == feature, terms) & ~self.in_hand
            )
            quotes[feature] = terms.bill(self.paid | chain) - self.spent
            barred[feature] |= (barred & chain).any()
        if terms.budget < np.inf:
            barred |= ~terms.affords(self.spent + quotes)
        return np.where(barred, np.inf, quotes + self.wait_cost * waiting)

    @cached_property
    def for_sale(self) -> Array:
        """(F,): what can be ordered now, with no prerequisite still to get."""
        open_ = np.isfinite(self.quotes) & ~self.in_hand
        return rules.for_sale(open_, self.in_hand, None, None, self.terms.requires)

    def after(self, order: tuple[int, ...]) -> tuple["Purchases", float]:
        """Returns the state after buying the features `order` together, and the cost added.

        The cost includes fees and the wait. It is infinite if the budget does not allow the order.
        """
        if not order:
            return self, 0.0
        if order not in self._after:
            self._after[order] = self._with_order(order)
        return self._after[order]

    @cached_property
    def _after(self) -> dict[tuple[int, ...], tuple["Purchases", float]]:
        """Caches `after`, as a search tries the same order at many nodes."""
        return {}

    def _with_order(self, order: tuple[int, ...]) -> tuple["Purchases", float]:
        terms, paid, in_hand = self.terms, self.paid.copy(), self.in_hand.copy()
        paid[list(order)] = in_hand[list(order)] = True
        waits = any(feature in terms.delayed for feature in order)
        following = Purchases(terms, paid, in_hand, self.closed, self.waits + waits)
        if len(order) == 1:
            return following, float(self.quotes[order[0]])
        if not terms.affords(following.spent):
            return following, np.inf
        return following, following.spent - self.spent + self.wait_cost * waits

    def without(self, features: list[int], refund: bool) -> "Purchases":
        """Returns the state in which `features` cannot be had.

        With `refund`, they were asked for and gave no result, so they come off the bill unless they
        are mandatory or billed anyway.
        """
        closed, paid, in_hand = self.closed.copy(), self.paid.copy(), self.in_hand.copy()
        closed[features], in_hand[features] = True, False
        if refund:
            owed = Purchases.empty(self.terms, ~closed).paid
            paid[features] = (owed | self.terms.is_billed_anyway)[features]
        return replace(self, closed=closed, paid=paid, in_hand=in_hand)
