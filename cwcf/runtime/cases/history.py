"""What a case is, and the steps that change it. The page's history.js follows the same rules.

A case is a record of four things:

- its *results*: a value that was known for free, a value that was bought, or "cannot be had";
- what is *pending*: ordered, with its result still out;
- its *rounds*: which tests were ordered together;
- what it has *waited* for: the delayed tests whose results have come at any time.

Everything else is worked out from that record, however it came about:

- The bill is that of the results in hand. A round costs one wait if the case has waited for any of
  its tests, so taking a result back never wins back a wait, and giving it again never adds one.
- A result or a pending test whose prerequisite is not met is *set aside*. The answer does not use
  it and the case does not wait for it. A result that has come stays on the bill.
- A test that stands in a round, but is neither told nor pending, is only planned. It is asked for
  while the limits allow it, and is dropped otherwise.
- No new order may pass the budget or the cap on waits. A result that has really come is always
  taken, and `passed` then names the limit.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.ledger import Ledger
from cwcf.core.policy import Policy, State
from cwcf.core.resuming import has_prerequisites, in_use, resume
from cwcf.core.terms import Terms

BUDGET, WAITS, PREREQUISITE = "budget", "waits", "prerequisite"  # what can forbid an order
ONLY_ROW = np.zeros(1, int)


class Result(NamedTuple):
    given: Any  # as it was told
    number: float  # as a policy reads it; NaN if it cannot be had
    free: bool = False


@dataclass(frozen=True, eq=False)
class History:
    """The record of one case. Features are column numbers. Each step returns a new history."""

    terms: Terms
    results: Mapping[int, Result]
    pending: frozenset[int] = frozenset()
    rounds: tuple[tuple[int, ...], ...] = ()
    waited_before: frozenset[int] = frozenset()  # `waited` adds the results now in hand

    def mask(self, features: Iterable[int]) -> Array:
        """Returns a mask (1, F) of these features."""
        return self.terms.mask(features)[None]

    # What follows from the record

    @cached_property
    def given(self) -> Array:
        """(F,): the values in hand, even those that go unused as a prerequisite fails. Else NaN."""
        given = np.full(len(self.terms.prices), np.nan)
        given[list(self.results)] = [result.number for result in self.results.values()]
        return given

    @cached_property
    def told(self) -> set[int]:
        """The features that were ordered and have come back, with a value or as "cannot be had"."""
        return {feature for feature, result in self.results.items() if not result.free}

    @cached_property
    def waited(self) -> frozenset[int]:
        came = {feature for feature in self.told if not np.isnan(self.given[feature])}
        return (self.waited_before | came).intersection(self.terms.delayed)

    def _new_ledger(self) -> Ledger:
        return Ledger(self.terms, np.where(self.mask(self.told), np.nan, self.given))

    @cached_property
    def booked(self) -> State:
        """The case's `State`, with all its results and waits entered in a ledger."""
        ledger = self._new_ledger()
        for features in self.rounds:
            if told := self.told.intersection(features):
                ledger.record(ONLY_ROW, self.mask(told), self.given[None])
        values = in_use(self.given[None], ledger.state.bought, self.terms)
        return replace(ledger.state, values=values, waits=np.array([self.waits_with(())]))

    def waits_with(self, ordered: Iterable[int]) -> int:
        """The number of waits once the results of `ordered` have come too."""
        delayed = self.waited.union(ordered).intersection(self.terms.delayed)
        unplaced = delayed.difference(*self.rounds)  # they would make one more round
        return sum(not delayed.isdisjoint(own) for own in self.rounds) + bool(unplaced)

    def bill_with(self, ordered: Iterable[int]) -> float:
        """The bill once the results of `ordered` have come too."""
        return float(self.terms.bill(self.booked.paid(self.terms) | self.mask(ordered))[0])

    @cached_property
    def _has_prerequisites(self) -> Array:
        return has_prerequisites(self.booked.values, self.terms)[0]

    @cached_property
    def awaited(self) -> list[int]:
        """The tests that are ordered and still out, except those whose prerequisites fail."""
        return sorted(feature for feature in self.pending if self._has_prerequisites[feature])

    @property
    def set_aside(self) -> list[int]:
        unused = np.flatnonzero(~np.isnan(self.given) & ~self.booked.known[0]).tolist()
        return sorted([*unused, *self.pending.difference(self.awaited)])

    @cached_property
    def open(self) -> list[int]:
        """The tests whose results are still due.

        They are the pending ones whose prerequisites hold, and those that a round plans and the
        limits still allow.
        """
        taken = list(self.awaited)
        for feature in (feature for own in self.rounds for feature in own):
            is_planned = feature not in self.results and feature not in self.pending
            if is_planned and self.obstacle(feature, taken) is None:
                taken.append(feature)
        return sorted(taken)

    @property
    def is_mid_wait(self) -> bool:
        """Whether some delayed results of a round have come, while the round is not over."""
        unfinished = (own for own in self.rounds if not set(own).isdisjoint(self.open))
        return any(not self.waited.isdisjoint(own) for own in unfinished)

    @cached_property
    def state(self) -> State:
        """The state that the policy sees.

        A wait counts against the cap only once its round ends.
        """
        return replace(self.booked, waits=self.booked.waits - self.is_mid_wait)

    def asked(self, policy: Policy) -> list[int]:
        """Returns the features to get now, or an empty list if the case is finished.

        They are the results still due from earlier rounds, or else the policy's next round.
        """
        if self.open:
            return self.open
        return np.flatnonzero(self._new_ledger().next_round(self.state, policy)[0]).tolist()

    # The limits

    def obstacle(self, feature: int, ordered: Iterable[int]) -> str | None:
        """Returns the rule that forbids ordering `feature`, or None if it may be ordered.

        The rule is `PREREQUISITE`, `WAITS` or `BUDGET`. `ordered` are tests to count as ordered
        already. Money for the mandatory tests that are still to come is held back.
        """
        terms, ordered = self.terms, list(ordered)
        if not self._has_prerequisites[feature]:
            return PREREQUISITE
        if self.waits_with([*ordered, feature]) > max(terms.max_waits, self.waits_with(ordered)):
            return WAITS
        if terms.budget == np.inf or not terms.quote(self.booked.paid(terms))[0, feature]:
            return None
        owed = np.flatnonzero(self.booked.owed(terms)[0]).tolist()
        return None if terms.affords(self.bill_with([*ordered, *owed, feature])) else BUDGET

    def obstacle_to_retrying(self, feature: int) -> str | None:
        """Returns what forbids ordering, after all, a test that is marked "cannot be had"."""
        return self._with(feature, None).obstacle(feature, self.awaited)

    @property
    def passed(self) -> list[str]:
        """The limits that the case has gone past, counting the results that are still out."""
        over = {
            BUDGET: not self.terms.affords(self.bill_with(self.awaited)),
            WAITS: self.waits_with(self.awaited) > self.terms.max_waits,
        }
        return [limit for limit, is_over in over.items() if is_over]

    # The steps

    def _with(self, feature: int, result: Result | None, pending: bool = False) -> "History":
        """Replaces what is recorded of one feature. Its round, and any wait for it, stay."""
        results = {**self.results, feature: result}
        return replace(
            self,
            results={own: found for own, found in results.items() if found is not None},
            pending=self.pending | {feature} if pending else self.pending - {feature},
            waited_before=self.waited,
        )

    def ordering(self, features: list[int]) -> "History":
        """Returns the history after ordering `features`, as listed by `asked`.

        They make a new round, unless an earlier one is unfinished. Delayed tests become pending.
        """
        pending = self.pending | set(features).intersection(self.terms.delayed)
        if self.open:
            return self if pending == self.pending else replace(self, pending=pending)
        return replace(self, pending=pending, rounds=(*self.rounds, tuple(features)))

    def with_room_for(self, feature: int) -> "History":
        """Returns the history with a round for `feature`, which the model did not ask for.

        This comes before its result is recorded. The test joins the last round that is still
        awaited, or else makes a round of its own. Tests that were only planned are dropped, but
        orders that are out stay.
        """
        placed = self.told | self.pending | self.waited
        rounds = [kept for own in self.rounds if (kept := tuple(f for f in own if f in placed))]
        if feature not in placed:
            joined = [at for at, own in enumerate(rounds) if set(own).intersection(self.awaited)]
            at = joined[-1] if joined else len(rounds)
            rounds[at : at + 1] = [tuple(sorted([*(rounds[at] if joined else ()), feature]))]
        return replace(self, rounds=tuple(rounds))

    def with_result(self, feature: int, result: Result) -> "History":
        """Returns the history with the result of a test that is in a round already."""
        return self._with(feature, result)

    def corrected(self, feature: int, result: Result | None, pending: bool = False) -> "History":
        """Returns the history after the user changes what is recorded of `feature`.

        `result` is its new result, or None to remove it. With `pending`, the test counts as ordered
        and still out.
        """
        return self._with(feature, result, pending).replanned()

    def replanned(self) -> "History":
        """Returns the history with its rounds made consistent after a change.

        Every order is put in exactly one round, and planned tests that the terms no longer allow
        are dropped. A round is kept once any of its tests has a result, is pending or was waited
        for. Orders that are in no round make a last one.
        """
        begun, rounds = self.told | self.pending | self.waited, []
        placed = self.results.keys() - begun
        for features in (*self.rounds, begun):
            if begun & (own := set(features) - placed):
                rounds.append(tuple(sorted(own)))
                placed |= own
        whole = replace(self, rounds=tuple(rounds))
        kept = begun.union(whole.open)
        rounds = [tuple(feature for feature in own if feature in kept) for own in rounds]
        return whole if tuple(rounds) == whole.rounds else replace(self, rounds=tuple(rounds))

    def with_inferred_rounds(self, policy: Policy) -> "History":
        """Infers the rounds of a case that gives none, by replaying the policy on its results."""
        told, pending = self.mask(self.told), self.mask(self.pending)
        ledger, given = self._new_ledger(), self.given[None]
        numbers = resume(ledger, policy, told, given, pending, all_marked=False)[0]
        rounds = (np.flatnonzero(numbers == own) for own in np.unique(numbers[numbers >= 0]))
        return replace(self, rounds=tuple(tuple(own.tolist()) for own in rounds))
