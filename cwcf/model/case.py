"""One live case, by ask and tell."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError, note
from cwcf.model.ranges import Ranges
from cwcf.model.reasons import Reason, explain
from cwcf.problem.ledger import Ledger
from cwcf.problem.policy import Answer, Policy
from cwcf.problem.resuming import resume
from cwcf.problem.terms import Terms
from cwcf.problem.wording import Wording

ONLY_ROW = np.zeros(1, int)


class Case:
    """A case in progress; a model's `new_case` makes one.

    Attributes
    ----------
    label, proba
        The answer if the case stopped now, and the class probabilities.
    spent, waits
        What it has paid and how often it has waited, for the results that are in.
    known, bought, unavailable, pending
        What was told, and the delayed features that were asked for and are still out. Give these
        to `new_case` to take the case up later.
    warnings : list of str
        One for each value that lies far outside its training range. Each is also a `CwcfWarning`.
    """

    def __init__(
        self,
        policy: Policy,
        terms: Terms,
        wording: Wording,
        ranges: Ranges,
        known: Mapping[Any, Any],
        bought: Mapping[Any, Any],
        unavailable: Iterable[Any],
        pending: Iterable[Any],
    ) -> None:
        self._policy, self._terms, self._wording = policy, terms, wording
        self._schema, self._told = wording.schema, dict[int, Any]()
        free, paid = np.full((2, 1, len(terms.prices)), np.nan)
        told, out = np.zeros((2, *free.shape), bool)
        for name, value in known.items():
            feature = self._untold(name)
            free[0, feature] = self._schema.encode_value(feature, value)
            if not np.isnan(free[0, feature]):  # a free value that is missing is just not known
                self._told[feature] = value
        for name, value in [*bought.items(), *((each, None) for each in unavailable)]:
            feature = self._untold(name)
            paid[0, feature], told[0, feature] = self._schema.encode_value(feature, value), True
            self._told[feature] = value
        for name in pending:
            out[0, self._untold(name)] = True
        self._ledger = Ledger(terms, free)
        under_way, waited = resume(self._ledger, policy, told, paid, out)
        self._round: list[int] = np.flatnonzero(under_way[0]).tolist()  # asked, and not yet told
        self._out = set(np.flatnonzero(out[0]).tolist())
        self._waited = bool(waited[0] and self._round)
        self._ranges, self.warnings = ranges, list[str]()
        for feature in self._told:
            self._check_range(feature)

    def _check_range(self, feature: int) -> None:
        value = self._ledger.state.values[0, feature]
        if text := self._ranges.about_value(feature, value, self._schema):
            self.warnings.append(text)
            note(text)

    def _untold(self, name: Any) -> int:
        feature = self._schema.names.place(name, "The model has no feature")
        if feature in self._told:
            raise InputError(
                f"{name!r} has been told already. Give it once, as known, bought, unavailable or"
                " pending; to correct it, start a new case."
            )
        return feature

    def _asked(self) -> list[int]:
        if self._round:
            return self._round
        return self._ledger.next_round(self._ledger.state, self._policy)[0].nonzero()[0].tolist()

    def ask_all(self) -> list[Any]:
        """The names of all the features to order now, or that are still out; empty at the end."""
        if not self._round:
            self._round, self._waited = self._asked(), False
        self._out.update(each for each in self._round if each in self._terms.delayed)
        return [self._schema.features[each] for each in self._round]

    def ask(self) -> Any:
        """The first name of `ask_all`, or None when it is time to answer."""
        return next(iter(self.ask_all()), None)

    def tell(self, name: Any, value: Any) -> None:
        """Give a feature's value in its raw units, or None if it cannot be had.

        Results may come in any order. Any feature that the terms allow may be told, asked for or
        not, and is paid for. A wrong name or value raises `InputError` and changes nothing.
        """
        feature = self._untold(name)
        number = self._schema.encode_value(feature, value)
        came, delayed = not np.isnan(number), feature in self._terms.delayed
        if feature not in self._round and (came or delayed):
            self._join_round(feature, came)
        asked = np.arange(len(self._terms.prices))[None] == feature
        self._ledger.record(ONLY_ROW, asked, np.where(asked, number, np.nan), self._waited)
        self._told[feature] = value
        self._out.discard(feature)
        # What was not asked for changes the plan, but not the orders that are out already.
        planned = self._round if feature in self._round else sorted(self._out)
        self._round = [each for each in planned if each != feature]
        self._waited = bool(self._round) and (self._waited or (came and delayed))
        self._check_range(feature)

    def _join_round(self, feature: int, came: bool) -> None:
        """Checks a feature that was told unasked; a delayed one goes with the round that is due."""
        if feature in self._terms.delayed and not self._round and feature in (due := self._asked()):
            self._round, self._waited = due, False
            self._out.update(each for each in due if each in self._terms.delayed)
            return
        state, terms, name = self._ledger.state[:], self._terms, self._schema.features[feature]
        basket = np.isin(np.arange(len(terms.prices)), list(self._out))[None]
        if self._waited:  # it can share the wait that is booked already
            state = state[ONLY_ROW]
            state.waits[:] -= 1
        if not came or state.for_sale(terms, basket)[0, feature]:
            return
        for _, needed, wanted in (each for each in terms.requires if each[0] == feature):
            found = state.values[0, needed]
            if np.isnan(found) or wanted not in (None, found):
                value = "" if wanted is None else f" to be {self._schema.show(needed, wanted)}"
                raise InputError(
                    f"{name!r} requires {self._schema.features[needed]!r}{value} first."
                )
        if feature in terms.delayed and state.waits[0] >= terms.max_waits:
            raise InputError(
                f"{name!r} would take more than the {terms.max_waits:g} wait(s) allowed."
            )
        left = terms.budget - float(terms.bill(state.bought | basket | state.owed(terms))[0])
        raise InputError(f"{name!r} costs more than the {max(0, left):g} left of the budget.")

    def reason(self, top: int = 3) -> Reason:
        """The answer so far, the `top` likeliest classes, and what each next result would do."""
        state = self._ledger.state
        if self._waited:  # the results that are out belong to the wait that is booked
            state = state[ONLY_ROW]
            state.waits[:] -= 1
        return explain(self._policy, self._terms, state, self._asked(), self._wording, top)

    def _answer(self) -> Answer:
        return self._policy.classify(self._ledger.state, self._terms)

    @property
    def label(self) -> Any:
        return self._wording.answers[self._answer().label[0]]

    @property
    def proba(self) -> Array:
        return self._answer().proba[0]

    @property
    def spent(self) -> float:
        return float(self._ledger.state.spent[0])

    @property
    def waits(self) -> int:
        return int(self._ledger.state.waits[0])

    def _told_where(self, mask: Array) -> dict[Any, Any]:
        names = self._schema.features
        return {names[each]: value for each, value in self._told.items() if mask[0, each]}

    @property
    def known(self) -> dict[Any, Any]:
        return self._told_where(self._ledger.state.known & ~self._ledger.state.bought)

    @property
    def bought(self) -> dict[Any, Any]:
        return self._told_where(self._ledger.state.bought)

    @property
    def unavailable(self) -> list[Any]:
        return list(self._told_where(self._ledger.state.unavailable))

    @property
    def pending(self) -> list[Any]:
        return [self._schema.features[each] for each in sorted(self._out)]

    def __repr__(self) -> str:
        out = f", pending={self.pending}" if self._out else ""
        return (
            f"Case(known={self.known}, bought={self.bought}, unavailable={self.unavailable}{out})"
        )
