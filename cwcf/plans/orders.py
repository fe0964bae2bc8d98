"""The orders of tests along one path of a plan, as a person reads them.

The tests are grouped into the same rounds as at run time (see `rounds.py`). Where a round depends
on a result that the path has not looked at, or on a limit that may be reached, its test is ordered
under a condition in words. That keeps a chart short, while `working_in.py` spells out each such
case for a program.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.conditions import Values, as_values
from cwcf.core.ledger import Ledger
from cwcf.core.terms import Terms
from cwcf.plans.rounds import next_round, without_limits
from cwcf.plans.steps import Answer, order_of
from cwcf.plans.wording import Wording, listed

WITHIN_LIMITS = "the limits allow it"


class Item(NamedTuple):
    feature: int
    conditions: list[str]  # all must hold, as in "sex is female"
    optional: bool  # some cases skip it even if every test can be had


class Order(NamedTuple):
    """Tests that go out together. The price and the fees in it leave out the optional ones."""

    items: list[Item]
    price: float
    fees: float
    waits: bool
    rationed: bool = False  # the tests are taken one by one, as far as the limits allow


@dataclass(frozen=True)
class Path:
    """One path through a plan: its orders so far, and the results that it has branched on."""

    wording: Wording
    terms: Terms
    orders: tuple[Order, ...] = ()  # so far
    seen: Mapping[int, Values] = field(default_factory=dict)  # branched on, and in hand
    missed: frozenset[int] = frozenset()  # branched on, and unavailable
    provisional: frozenset[int] = frozenset()  # ordered only if a mandatory test still needed them

    def seeing(self, feature: int, results: Values) -> "Path":
        return replace(self, seen={**self.seen, feature: results})

    def missing(self, feature: int) -> "Path":
        return replace(self, missed=self.missed | {feature})

    def may_have(self, feature: int) -> bool:
        return bool(self._ordered[feature] or self.terms.is_given[feature])

    def ordering(self, wanted: Array, whole_panel: bool = False) -> "Path":
        """Returns the path after ordering the features `wanted` (F,) and the mandatory tests.

        Delayed mandatory tests are held back until another delayed test is ordered, unless this
        order is the `whole_panel`.
        """
        # The ledger is asked without limits, groups or required values. This class handles those.
        loose = without_limits(self.terms)
        loose = replace(loose, members=loose.members[:, :0], fees=loose.fees[:0])
        path, order = self, order_of(np.flatnonzero(wanted), Answer(0, ()), whole_panel)
        while True:
            again = path.terms.mask(path.provisional) & wanted
            state = Ledger(loose, np.where(path._ordered & ~again, 0.0, np.nan)[None]).state
            state.unavailable[0] = path._lost & ~path.terms.mask(path.seen)
            asked = next_round(loose, state, order).asked
            if whole_panel and not asked.any():
                asked = next_round(loose, state, None).asked
            if not asked.any():
                return path
            path = path._with_round(asked, wanted)

    def ending(self) -> "Path":
        """Returns the path after ordering the mandatory tests that are still due at its end."""
        nothing = self.terms.mask(())
        return self.ordering(nothing, whole_panel=True) if self.terms.mandatory else self

    @cached_property
    def _items(self) -> dict[int, Item]:
        return {item.feature: item for order in self.orders for item in order.items}

    @cached_property
    def _ordered(self) -> Array:
        """(F,) bool: the features that a case on this path may have in hand."""
        return self.terms.mask(tuple(self._items)) & ~self._lost | self.terms.mask(self.seen)

    @cached_property
    def _lost(self) -> Array:
        """(F,) bool: the features that no case on this path can get."""
        terms, lost, seen = self.terms, self.terms.mask(self.missed), self.terms.mask(self.seen)
        unordered = ~self.terms.mask(tuple(self._items))
        for feature, needed, value in terms.requires:
            if value is not None and needed in self.seen:
                lost[feature] |= not self.seen[needed] & as_values(value)
        if terms.budget < np.inf:
            least = terms.bill(seen) + terms.quote(seen)
            for feature in {own for own, _, _ in terms.requires}:
                chain = rules.with_prerequisites(self.terms.mask((feature,)), terms)
                least[feature] = terms.bill(seen | chain)
            lost |= unordered & ~terms.affords(least)
        if self._waits(seen) >= terms.max_waits:
            lost |= unordered & terms.is_delayed
        return rules.with_dependants(lost, terms)

    def _waits(self, arrived: Array) -> int:
        delayed = arrived & self.terms.is_delayed
        return sum(any(delayed[item.feature] for item in order.items) for order in self.orders)

    def _with_round(self, asked: Array, wanted: Array) -> "Path":
        """Returns the path with one more order: the tests `asked`, and any that their fees include.

        `wanted` (F,) marks what the plan itself asks for. The rest of `asked` serves mandatory
        tests. A test that may exceed the budget or the cap on waits is ordered under a condition.
        """
        terms, waits = self.terms, bool((asked & self.terms.is_delayed).any())
        values = np.where(self._ordered, 0.0, np.nan)[None]
        owed = rules.still_owed(values, self._lost[None], without_limits(terms))[0]
        most, items, provisional = self._ordered | owed, [], set(self.provisional)
        for feature in np.flatnonzero(asked).tolist():
            item, most = self._item(feature), most | self.terms.mask((feature,))
            provisional.discard(feature)
            extra = []
            if not owed[feature] and not terms.affords(terms.bill(most)):
                extra = [WITHIN_LIMITS]
            if feature in terms.delayed and self._waits(self._ordered) >= terms.max_waits:
                extra = [WITHIN_LIMITS]
            if not wanted[feature] and (doubtful := self._doubtful_purposes(feature, owed)):
                extra.append(f"it can still lead to {listed(doubtful, 'or')}")
                provisional.add(feature)
            items.append(Item(feature, item.conditions + extra, item.optional or bool(extra)))
        certain = self.terms.mask(tuple(item.feature for item in items if not item.conditions))
        along = terms.with_bundles(certain) & ~asked & ~self._ordered & ~self._lost
        for feature in np.flatnonzero(along & (waits | ~terms.is_delayed)).tolist():
            if not (item := self._item(feature)).conditions and not items[-1].optional:
                items.append(item)
        usual = tuple(item.feature for item in self._items.values() if not item.optional)
        paid = self.terms.mask(usual) & ~self._lost | self.terms.mask(self.seen)
        new = self.terms.mask(tuple(item.feature for item in items if not item.optional))
        fees = float(terms.fees @ ((new @ terms.members > 0) & (paid @ terms.members == 0)))
        order = Order(sorted(items), float(terms.prices[new].sum()) + fees, fees, waits)
        return replace(self, orders=(*self.orders, order), provisional=frozenset(provisional))

    def _item(self, feature: int) -> Item:
        """Returns the `Item` that orders `feature`, with its prerequisites in words.

        It leaves out those that the branches on this path have shown to hold.
        """
        conditions, optional = [], False
        for _, needed, value in (own for own in self.terms.requires if own[0] == feature):
            found = self.seen.get(needed)
            if found is None or found.without(as_values(value)):
                conditions.append(self.wording.requirement(needed, value))
                earlier = self._items.get(needed)
                optional |= value is not None or earlier is None or earlier.optional
        return Item(feature, conditions, optional)

    def _doubtful_purposes(self, feature: int, owed: Array) -> list[str]:
        """Returns the names of the mandatory tests that `feature` is a prerequisite of.

        The order of `feature` is then made conditional on one of them still applying. The list is
        empty if one of them is sure to apply still, so that the order needs no condition. `owed`
        (F,) marks the mandatory tests that are still due.
        """
        names = []
        for mandatory in (own for own in self.terms.mandatory if owed[own]):
            chain = rules.with_prerequisites(self.terms.mask((mandatory,)), self.terms)
            if chain[feature]:
                others = chain & ~rules.with_prerequisites(self.terms.mask((feature,)), self.terms)
                requires = self.terms.requires
                if not any(others[own] and self._ordered[needed] for own, needed, _ in requires):
                    return []
                names.append(self.wording.name(mandatory))
        return names

    def for_panel(self, features: Array) -> "Path":
        """Returns the path after all the orders of a panel, given as a mask (F,).

        Earlier releases saved panels that do not always fit their limits. Such a panel becomes one
        order marked `rationed`, of which a case gets as much as the limits allow.
        """
        path = self.ordering(features, whole_panel=True)
        if not any(WITHIN_LIMITS in item.conditions for item in path._items.values()):
            return path
        start = self.ordering(self.terms.mask(()))
        left = [item for item in path._items.values() if item.feature not in start._items]
        items = [start._item(item.feature)._replace(optional=True) for item in sorted(left)]
        return replace(start, orders=(*start.orders, Order(items, 0, 0, False, rationed=True)))
