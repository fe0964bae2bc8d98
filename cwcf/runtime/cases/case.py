"""One live case, by ask and tell."""

import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import to_hand_over
from cwcf.core.ledger import Ledger
from cwcf.core.policy import Answer, State
from cwcf.core.resuming import resume
from cwcf.errors import InputError, note
from cwcf.files.atomic import write_json
from cwcf.files.pricing.stake_column import check_stakes
from cwcf.files.tables.frames import as_column
from cwcf.files.tables.names import as_text
from cwcf.runtime.cases.case_file import censored, json_value
from cwcf.runtime.cases.reasons import Reason, explain, without_what_ifs
from cwcf.runtime.cases.what_if import Situation, Stretch
from cwcf.runtime.final.final_inputs import Column

if TYPE_CHECKING:
    from cwcf.runtime.model import Model

ONLY_ROW = np.zeros(1, int)


class Result(NamedTuple):
    given: Any  # as it was told
    number: float  # as a policy reads it; NaN if it is unavailable
    free: bool = False


class Case:
    """A case in progress; a model's `new_case` or `open_case` makes one.

    Attributes
    ----------
    name : str or None
    label, proba
        The answer if the case stopped now, and the class probabilities.
    spent, waits
        What it has paid and how often it has waited, for the results that are in.
    known, bought, unavailable, pending, rounds
        What was told, the delayed features that were asked for and are still out, and the lists
        of features that were ordered together. Give these to `new_case` to take the case up later.
    handed_over : bool
        It has all that your own `final_model` reads, and `label` is that model's answer.
    set_aside : list
        The features whose values no longer apply, as a prerequisite has another value. They stay
        on the bill, and the answer does not use them.
    warnings : list of str
        One for each value that lies far outside its training range. Each is also a `CwcfWarning`.
    unsettled : list of str
        One for each value such as "<0.5" whose range holds values that lead different ways.
    """

    def __init__(
        self,
        model: "Model",
        known: Mapping[Any, Any],
        bought: Mapping[Any, Any],
        pending: Iterable[Any],
        rounds: Iterable[Iterable[Any]] | None,
        name: str | None,
    ) -> None:
        """`bought` has None for what is unavailable. Without `rounds`, they are inferred."""
        self.name, self._model, self._schema = name, model, model.schema
        self._policy, self._terms = model.acting_policy, model.acting_terms
        self._results: dict[int, Result] = {}
        self._final_answer: tuple[dict[int, Result], Answer] | None = None  # and to what
        for free, values in ((True, known), (False, bought)):
            for feature_name, value in values.items():
                feature = self._untold(feature_name)
                number = self._encoded(feature, value)
                if not (free and np.isnan(number)):  # a free value that is missing is not known
                    self._results[feature] = Result(value, number, free)
        self._pending = set(map(self._untold, pending))
        self._book(None if rounds is None else [list(map(self._place, own)) for own in rounds])
        for text in filter(None, map(self._far_out, self._results)):
            note(text)

    def _book(self, rounds: list[list[int]] | None) -> None:
        """Enters all the results in a new ledger."""
        paid = [feature for feature, result in self._results.items() if not result.free]
        given, told = self._given[None], self._mask(paid)
        self._ledger = Ledger(self._terms, np.where(told, np.nan, given))
        if rounds is None:
            pending = self._mask(self._pending)
            numbers = resume(self._ledger, self._policy, told, given, pending, all_marked=False)[0]
            distinct = np.unique(numbers[numbers >= 0])
            self._rounds = [np.flatnonzero(numbers == number).tolist() for number in distinct]
            return
        begun, self._rounds = {*paid, *self._pending}, []
        placed = self._results.keys() - begun
        for features in [*rounds, begun]:  # what stands in no round makes a last one
            if begun & (own := set(features) - placed):
                self._ledger.record(ONLY_ROW, told & self._mask(own), given)
                self._rounds.append(sorted(own))
                placed |= own
        # A correction may have ruled out the rest of a round, if that is not ordered yet.
        allowed = self._state.for_sale(self._terms)[0]
        self._rounds = [[f for f in own if f in begun or allowed[f]] for own in self._rounds]

    def _place(self, name: Any) -> int:
        return self._schema.names.place(name, "The model has no feature")

    def _encoded(self, feature: int, value: Any) -> float:
        number = self._schema.encode_value(feature, value)
        if self._terms.is_stake[feature]:
            check_stakes(np.array([number]), self._schema.features[feature])
        return number

    def _untold(self, name: Any) -> int:
        if (feature := self._place(name)) in self._results:
            raise InputError(
                f"{name!r} has been told already. Give it once, as known, bought, unavailable or"
                " pending; to change it, use `correct`."
            )
        return feature

    def _mask(self, features: Iterable[int]) -> Array:
        """(1, F)"""
        mask = np.zeros((1, len(self._schema.features)), bool)
        mask[0, list(features)] = True
        return mask

    def _names(self, features: Iterable[int]) -> list[Any]:
        return [self._schema.features[feature] for feature in features]

    @property
    def _given(self) -> Array:
        """(F,): the values in hand, with those that are set aside."""
        given = np.full(len(self._schema.features), np.nan)
        given[list(self._results)] = [result.number for result in self._results.values()]
        return given

    @property
    def _open(self) -> list[int]:
        """What was asked for and is not told yet."""
        return sorted(f for own in self._rounds for f in own if f not in self._results)

    def _has_waited(self, features: list[int]) -> bool:
        told = (
            self._results[f] for f in features if f in self._terms.delayed and f in self._results
        )
        return any(not np.isnan(result.number) for result in told)

    @property
    def _is_mid_wait(self) -> bool:
        """Some delayed results of a round are in, and it is not over."""
        open_ = set(self._open)
        return any(self._has_waited(own) for own in self._rounds if open_.intersection(own))

    @property
    def _state(self) -> State:
        """As the policy sees it: a wait does not count against the cap until its round is over."""
        state = self._ledger.state[ONLY_ROW]
        state.waits[:] -= self._is_mid_wait
        return state

    def _asked(self) -> list[int]:
        due = self._open or np.flatnonzero(self._ledger.next_round(self._state, self._policy)[0])
        return list(map(int, due))

    def ask_all(self) -> list[Any]:
        """The names of all the features to order now, or that are still out; empty at the end."""
        if (asked := self._asked()) and not self._open:
            self._rounds.append(asked)
        self._pending.update(feature for feature in asked if feature in self._terms.delayed)
        return self._names(asked)

    def ask(self) -> Any:
        """The first name of `ask_all`, or None when it is time to answer."""
        return next(iter(self.ask_all()), None)

    def tell(self, name: Any, value: Any) -> None:
        """Give a feature's value in its raw units, or None if it cannot be had.

        Results may come in any order. Any feature that the terms allow may be told, asked for or
        not, and is paid for. A wrong name or value raises `InputError` and changes nothing.
        """
        feature = self._untold(name)
        number = self._encoded(feature, value)
        if feature in self._terms.delayed and not self._open and feature in self._asked():
            self.ask_all()  # it goes with the round that is due
        if feature not in self._open:
            if not np.isnan(number) or feature in self._terms.billed_if_unavailable:
                self._check_for_sale(feature)
            # What was not asked for changes the plan, but not the orders that are out already.
            standing = {*self._results, *self._pending}
            kept = ([f for f in own if f in standing] for own in self._rounds)
            self._rounds = [*filter(None, kept), *([] if self._pending else [[]])]
            self._rounds[-1] = sorted([*self._rounds[-1], feature])
        [own] = (features for features in self._rounds if feature in features)
        asked = self._mask([feature])
        self._ledger.record(ONLY_ROW, asked, np.where(asked, number, np.nan), self._has_waited(own))
        self._results[feature] = Result(value, number)
        self._pending.discard(feature)
        if text := self._far_out(feature):
            note(text)

    def correct(self, name: Any, value: Any) -> None:
        """Change a value that was told; None says that it could not be had, or is not known.

        The other results stand, and stay on the bill. The case keeps its rounds, so a correction
        never wins back a wait.
        """
        if (feature := self._place(name)) not in self._results:
            raise InputError(f"{name!r} has not been told, so give it with `tell`.")
        number, free = self._encoded(feature, value), self._results[feature].free
        self._results[feature] = Result(value, number, free)
        if free and np.isnan(number):
            del self._results[feature]
        self._book(self._rounds)
        if feature in self._results and (text := self._far_out(feature)):
            note(text)

    def _check_for_sale(self, feature: int) -> None:
        state, terms, name = self._state, self._terms, self._schema.features[feature]
        ordered = self._mask(self._pending)
        if state.for_sale(terms, ordered)[0, feature]:
            return
        for _, needed, wanted in (own for own in terms.requires if own[0] == feature):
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
        left = terms.budget - float(terms.bill(state.paid(terms) | ordered | state.owed(terms))[0])
        raise InputError(f"{name!r} costs more than the {max(0, left):g} left of the budget.")

    @property
    def _ranges(self) -> dict[int, tuple[str, Stretch]]:
        """The values that were given as "<0.5": that text, and the numbers that they may be."""
        return {
            feature: found
            for feature, (given, number, _) in sorted(self._results.items())
            if self._schema.kind(feature) == "number" and (found := censored(given, number))
        }

    def _situation(self) -> Situation:
        standing = self._state, self._given, self._asked(), self._is_mid_wait
        ranges = {feature: text for feature, (text, _) in self._ranges.items()}
        return Situation(self._policy, self._terms, self._model.wording, *standing, ranges)

    def reason(self, top: int = 3) -> Reason:
        """The answer so far, the `top` likeliest classes, and what each next result would do."""
        if self._model.final_model:
            return without_what_ifs(self._situation(), top, self._answer(), self.handed_over)
        return explain(self._situation(), top)

    def _far_out(self, feature: int) -> str | None:
        number = self._results[feature].number
        return self._model.monitor.ranges.about_value(feature, number, self._schema)

    @property
    def unsettled(self) -> list[str]:
        return [
            f"{self._model.wording.name(feature)} is {text}, which does not settle this step:"
            " values in that range lead different ways. It is taken as just past its limit. Give"
            " the exact value if you can."
            for feature, (text, possible) in self._ranges.items()
            if not self._situation().is_settled_by(feature, possible)
        ]

    @property
    def warnings(self) -> list[str]:
        return list(filter(None, map(self._far_out, self._results)))

    def _answer(self) -> Answer:
        state, final = self._state, self._model.final_model
        if final is None or not self.handed_over:
            return self._policy.classify(state, self._terms)
        if self._final_answer is None or self._final_answer[0] != self._results:
            told = [own for own in final.columns if own.feature in self._results]
            cells = {own.feature: as_column([self._cell(own)]) for own in told}
            answer = final.answer(state.values, cells, self._model)
            self._final_answer = dict(self._results), answer
        return self._final_answer[1]

    def _cell(self, column: Column) -> Any:
        """A value as it was told, but a category that was typed has the spelling of the fit."""
        given, number, _ = self._results[feature := column.feature]
        if np.isnan(number) or number == self._schema.other_level(feature):
            return given
        return column.spelt(given, self._schema.show(feature, number), self._schema)

    @property
    def handed_over(self) -> bool:
        return bool(to_hand_over(self._policy, self._state, self._terms)[0])

    @property
    def label(self) -> Any:
        return self._model.wording.answers[self._answer().label[0]]

    @property
    def proba(self) -> Array:
        return self._answer().proba[0]

    @property
    def spent(self) -> float:
        return float(self._ledger.state.spent[0])

    @property
    def waits(self) -> int:
        return int(self._ledger.state.waits[0])

    def _in_hand(self, free: bool) -> dict[int, Result]:
        there = {f: result for f, result in self._results.items() if not np.isnan(result.number)}
        return {feature: result for feature, result in there.items() if result.free == free}

    @property
    def known(self) -> dict[Any, Any]:
        return {self._schema.features[f]: own.given for f, own in self._in_hand(True).items()}

    @property
    def bought(self) -> dict[Any, Any]:
        return {self._schema.features[f]: own.given for f, own in self._in_hand(False).items()}

    @property
    def unavailable(self) -> list[Any]:
        return self._names(f for f, result in self._results.items() if np.isnan(result.number))

    @property
    def pending(self) -> list[Any]:
        return self._names(sorted(self._pending))

    @property
    def rounds(self) -> list[list[Any]]:
        return list(map(self._names, self._rounds))

    @property
    def set_aside(self) -> list[Any]:
        return self._names(np.flatnonzero(~np.isnan(self._given) & ~self._ledger.state.known[0]))

    def to_dict(self) -> dict[str, Any]:
        """The case as plain JSON, which `Model.open_case`, the pages and the service take."""

        def texts(names: Iterable[Any]) -> list[str]:
            return [name if isinstance(name, str) else as_text(name) for name in names]

        def values(free: bool) -> dict[str, float | str]:
            own = self._in_hand(free)
            plain = (json_value(self._schema, f, *result[:2]) for f, result in own.items())
            return dict(zip(texts(self._names(own)), plain, strict=True))

        return {
            "name": self.name,
            "model": self._model.fingerprint,
            "known": values(free=True),
            "bought": values(free=False),
            "unavailable": texts(self.unavailable),
            "pending": texts(self.pending),
            "rounds": list(map(texts, self.rounds)),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the case to a file, whole or not at all. It holds the case's values."""
        saved = datetime.now().astimezone().isoformat(timespec="seconds")
        write_json(os.fspath(path), self.to_dict() | {"saved": saved})

    def __repr__(self) -> str:
        out = f", pending={self.pending}" if self._pending else ""
        return (
            f"Case(known={self.known}, bought={self.bought}, unavailable={self.unavailable}{out})"
        )
