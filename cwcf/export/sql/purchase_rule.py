"""The rules of what may be ordered next, as SQL conditions on cases in progress.

A plan with the limits written into its steps is right only for a case that has followed it. A case
in progress may have strayed, and spent its budget on other tests. So each method here mirrors its
namesake in `cwcf/core/`, with a SQL condition in place of each boolean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from cwcf.core.conditions import ANY, Values, as_values
from cwcf.core.rules import with_prerequisites
from cwcf.core.terms import BUDGET_SLACK, Terms
from cwcf.export.sql.answering import bill
from cwcf.export.sql.cells import Cell
from cwcf.export.sql.expressions import (
    Condition,
    Number,
    all_of,
    any_of,
    at_most,
    no,
    only_if,
    total,
)

Features = Sequence[Condition]  # for each feature


def either(*sets: Features) -> list[Condition]:
    return list(map(any_of, *sets))


def both(*sets: Features) -> list[Condition]:
    return list(map(all_of, *sets))


def others(features: Features) -> list[Condition]:
    return list(map(no, features))


def if_(condition: Condition, features: Features) -> list[Condition]:
    return [all_of(condition, own) for own in features]


def within_budget(amount: Number, terms: Terms) -> Condition:
    return bool(terms.budget == np.inf) or at_most(amount, float(terms.budget * BUDGET_SLACK))


@dataclass(frozen=True)
class Cases:
    """The state of every open case, with a SQL condition for each feature."""

    terms: Terms
    cells: Sequence[Cell]
    bought: Features
    unavailable: Features
    waits: Number

    def _needs(self, feature: int) -> list[tuple[int, Values]]:
        return [(at, as_values(value)) for own, at, value in self.terms.requires if own == feature]

    @cached_property
    def _chains(self) -> np.ndarray:
        """(F, F): each feature, and all that it requires."""
        return with_prerequisites(np.eye(len(self.cells), dtype=bool), self.terms)

    @cached_property
    def _prerequisites_first(self) -> list[int]:
        return self._chains.sum(1).argsort(stable=True).tolist()

    def _meets(self, known: Features, needed: int, values: Values) -> Condition:
        return all_of(known[needed], self.cells[needed].among(values))

    def _has_prerequisites(self, known: Features, feature: int) -> Condition:
        return all_of(*(self._meets(known, *need) for need in self._needs(feature)))

    @cached_property
    def known(self) -> Features:
        """The results that are in use: those that were bought, and whose prerequisites hold."""
        known = list(self.bought)
        for feature in self._prerequisites_first:
            known[feature] = all_of(known[feature], self._has_prerequisites(known, feature))
        return known

    @cached_property
    def has_prerequisites(self) -> Features:
        return [self._has_prerequisites(self.known, own) for own in range(len(self.cells))]

    @cached_property
    def is_delayed(self) -> Features:
        return self.terms.is_delayed.tolist()

    @cached_property
    def paid(self) -> Features:
        return either(self.bought, both(self.unavailable, self.terms.is_billed_anyway.tolist()))

    @cached_property
    def owed(self) -> Features:
        known, lost = self.known, list(self.unavailable)
        for feature in self._prerequisites_first:
            for needed, values in self._needs(feature):
                differs = values != ANY and no(self._meets(known, needed, values))
                is_gone = all_of(lost[needed], no(known[needed]))
                lost[feature] = any_of(lost[feature], all_of(known[needed], differs), is_gone)
        open_ = both(others(known), others(lost))
        due = (
            any_of(*(open_[own] for own in self.terms.mandatory if self._chains[own, feature]))
            for feature in range(len(known))
        )
        return both(list(due), open_)

    def _quote(self, feature: int, committed: Features) -> Number:
        terms = self.terms
        fees = (
            only_if(no(any_of(*compress(committed, group))), fee)
            for group, fee in zip(terms.members.T, terms.fees.tolist(), strict=True)
            if group[feature]
        )
        return total(only_if(no(committed[feature]), float(terms.prices[feature])), *fees)

    def _fits(self, feature: int, new_bill: Number) -> Condition:
        """Tests if a feature fits the budget.

        A free one fits even if the budget has been passed.
        """
        is_free = at_most(self._quote(feature, self.paid), 0)
        return any_of(within_budget(new_bill, self.terms), is_free)

    def for_sale(self, ordered: Features | None = None) -> Features:
        terms, committed = self.terms, either(self.paid, self.owed, ordered or self.paid)
        may_wait = bool(terms.max_waits == np.inf) or at_most(self.waits, int(terms.max_waits) - 1)
        spent = bill(committed, terms)
        return [
            all_of(
                no(self.known[feature]),
                no(self.unavailable[feature]),
                self.has_prerequisites[feature],
                feature not in terms.delayed or may_wait,
                self._fits(feature, total(spent, self._quote(feature, committed))),
            )
            for feature in range(len(self.cells))
        ]

    @cached_property
    def open(self) -> Features:
        return self.for_sale()

    def affordable(self, wanted: Features, in_company: list[int]) -> Features:
        """Returns as many of `wanted`, which are all for sale, as the budget pays for together.

        `in_company` lists the features that the plan ever orders along with others. Only those are
        checked, since a test that is ordered alone and is for sale fits the budget.
        """
        taken, committed = list(wanted), either(self.paid, self.owed)
        spent = bill(committed, self.terms)
        for feature in in_company:
            quote = self._quote(feature, committed)
            taken[feature] = all_of(wanted[feature], self._fits(feature, total(spent, quote)))
            committed[feature] = any_of(committed[feature], taken[feature])
            spent = total(spent, only_if(taken[feature], quote))
        return taken

    def next_of_order(self, taken: Features, delayed_last: Condition) -> Features:
        """Returns the tests of `taken` that go out now.

        With `delayed_last`, delayed ones wait until the others are in.
        """
        holds_back = all_of(delayed_last, any_of(*both(taken, others(self.is_delayed))))
        return both(taken, others(if_(holds_back, self.is_delayed)))

    def _bundle_mates(self, features: Features) -> Features:
        bundles = [np.flatnonzero(own).tolist() for own in self.terms.bundles.T]
        return [
            any_of(*(features[mate] for own in bundles if feature in own for mate in own))
            for feature in range(len(features))
        ]

    def next_round(self, chosen: Features) -> Features:
        """Returns, for each feature, the SQL condition under which it is ordered now.

        `chosen` is the policy's own choice. Mandatory and prepaid tests come before it, and tests
        that its fees include go with it.
        """
        delayed = self.is_delayed
        first = both(either(self.owed, self._bundle_mates(self.bought)), self.open, others(delayed))
        last_call = any_of(*both(chosen, delayed), no(any_of(*chosen)))
        own = either(chosen, if_(last_call, both(self.owed, self.open)))
        choice = either(first, if_(no(any_of(*first)), own))
        may_come = either(others(delayed), [any_of(*both(choice, delayed))] * len(delayed))
        return either(choice, both(self._bundle_mates(choice), self.for_sale(choice), may_come))
