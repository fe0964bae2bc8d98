"""One live case: it is asked which test comes next, and is told each result as it comes.

`history.py` has the rules that each of its steps follows.
"""

import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import to_hand_over
from cwcf.core.policy import Answer
from cwcf.errors import InputError, note
from cwcf.files.atomic import write_json
from cwcf.files.pricing.stake_column import check_stakes
from cwcf.files.tables.frames import as_column
from cwcf.files.tables.names import as_text
from cwcf.files.targets import Score
from cwcf.runtime.cases.case_file import censored, json_value
from cwcf.runtime.cases.history import History, Result
from cwcf.runtime.cases.limits import Stop, about_obstacle, about_passed_limits, why_it_stops
from cwcf.runtime.cases.reasons import Reason, explain, of_an_estimate, without_what_ifs
from cwcf.runtime.cases.what_if import Situation, Stretch
from cwcf.runtime.final.final_inputs import Column
from cwcf.runtime.fitted import Fitted


def _of_the_estimate(name: str, case: "Case") -> float:
    if case.estimate is None:
        raise AttributeError(f"Only the case of a score has a {name}. Read its label.")
    return case.estimate[name]


class Case:
    """A case in progress; a model's `new_case` or `open_case` makes one.

    Attributes
    ----------
    name : str or None
    label, proba
        The answer if the case stopped now, and the class probabilities.
    value, low, high
        For a numeric target: the estimate if the case stopped now, which is also its `label`, and
        the ends of its interval. `estimate` holds the three by name, and is None for classes.
    spent, waits
        What it has paid and how often it has waited, for the results that are in.
    known, bought, unavailable, pending, rounds, waited
        What was told, the delayed features that were asked for and are still out, the lists of
        features that were ordered together, and the delayed features whose results have come at
        any time. Give these to `new_case` to take the case up later.
    why_it_stops : str or None
        One or two sentences on why no more tests are asked for. None while the case goes on.
    stopped_by : list of str
        The limits that stop it: "budget", "waits", both or neither.
    passed_limits : list of str
        A sentence for each limit that a correction took the case past. Each is also a
        `CwcfWarning`.
    cannot_order : dict
        For each unavailable feature that `mark_pending` would refuse, the reason.
    handed_over : bool
        It has all that your own `final_model` reads, and `label` is that model's answer.
    set_aside : list
        The features whose prerequisites are no longer met. The answer does not use them, and the
        case does not wait for them. Results that have come stay on the bill.
    warnings : list of str
        One for each value that lies far outside its training range. Each is also a `CwcfWarning`.
    unsettled : list of str
        One for each value such as "<0.5" whose range holds values that lead different ways.
    """

    def __init__(
        self,
        model: Fitted,
        known: Mapping[Any, Any],
        bought: Mapping[Any, Any],
        pending: Iterable[Any],
        rounds: Iterable[Iterable[Any]] | None,
        waited: Iterable[Any],
        name: str | None,
    ) -> None:
        """Opens a case, from the arguments that `Model.new_case` describes.

        `bought` has None for a test that is unavailable. If `rounds` is None, the tests that were
        ordered together are inferred by replaying the policy.
        """
        self.name, self._model, self._schema = name, model, model.schema
        self._policy, self._terms = model.acting_policy, model.acting_terms
        # Cached, with its results.
        self._final_answer: tuple[Mapping[int, Result], Answer] | None = None
        results: dict[int, Result] = {}
        for free, values in ((True, known), (False, bought)):
            for feature_name, value in values.items():
                feature = self._untold(feature_name, results)
                number = self._encoded(feature, value)
                if not (free and np.isnan(number)):  # a free value that is missing is not known
                    results[feature] = Result(value, number, free)
        history = History(
            self._terms,
            results,
            frozenset(self._untold(own, results) for own in pending),
            tuple(tuple(map(self._place, own)) for own in rounds or ()),
            frozenset(map(self._place, waited)),
        )
        if rounds is None:
            history = history.with_inferred_rounds(self._policy)
        self._history = history.replanned()
        for text in self.warnings:
            note(text)

    @property
    def _results(self) -> Mapping[int, Result]:
        return self._history.results

    def _place(self, name: Any) -> int:
        return self._schema.names.place(name, "The model has no feature")

    def _encoded(self, feature: int, value: Any) -> float:
        number = self._schema.encode_value(feature, value)
        if self._terms.is_given[feature]:
            check_stakes(np.array([number]), self._schema.features[feature])
        return number

    def _untold(self, name: Any, results: Mapping[int, Result]) -> int:
        if (feature := self._place(name)) in results:
            raise InputError(
                f"{name!r} has been told already. Give it once, as known, bought, unavailable or"
                " pending; to change it, use `correct`."
            )
        return feature

    def _told(self, name: Any) -> int:
        if (feature := self._place(name)) not in self._results:
            raise InputError(f"{name!r} has not been told, so give it with `tell`.")
        return feature

    def _names(self, features: Iterable[int]) -> list[Any]:
        return [self._schema.features[feature] for feature in features]

    def _about(self, obstacle: str, feature: int) -> str:
        return about_obstacle(obstacle, feature, self._history, self._model.wording)

    def _go_to(self, history: History, feature: int) -> None:
        """Makes `history`, in which `feature` has changed, the case's present one.

        It warns if the new value is far outside the training range, or if the case has now passed a
        limit.
        """
        before, self._history = self._history, history
        if feature in history.results and (text := self._far_out(feature)):
            note(text)
        if history.passed and (texts := self.passed_limits) != about_passed_limits(before):
            note(" ".join(texts))

    def ask_all(self) -> list[Any]:
        """Return the names of all the features to order now, and of those still awaited.

        The list is empty when it is time to answer. The call records the features as ordered, so
        delayed ones become `pending`. Calling it again does not order them twice.
        """
        if asked := self._history.asked(self._policy):
            self._history = self._history.ordering(asked)
        return self._names(asked)

    def ask(self) -> Any:
        """Return the name of the next feature to get, or None when it is time to answer.

        If several are to be ordered together, it is the first of them; `ask_all` lists them all.
        Either call records the whole round as ordered.
        """
        return next(iter(self.ask_all()), None)

    def tell(self, name: Any, value: Any) -> None:
        """Give a feature's value in its raw units, or None if it cannot be had.

        Results may come in any order. Any feature that the terms allow may be told, asked for or
        not, and is paid for. A wrong name or value raises `InputError` and changes nothing.
        """
        history, feature = self._history, self._untold(name, self._results)
        number = self._encoded(feature, value)
        if feature in self._terms.delayed and feature in (asked := history.asked(self._policy)):
            history = history.ordering(asked)  # it goes with the round that is due
        if feature not in history.open and feature not in history.pending:
            history = history.with_room_for(feature)
            is_billed = not np.isnan(number) or feature in self._terms.billed_if_unavailable
            if is_billed and (obstacle := history.obstacle(feature, history.awaited)):
                raise InputError(self._about(obstacle, feature))
        self._go_to(history.with_result(feature, Result(value, number)), feature)

    def correct(self, name: Any, value: Any) -> None:
        """Change a value that was given earlier. None says that it is unavailable, or not known.

        The other results stand and stay on the bill, and waits that have happened still count. The
        new value is never refused for its cost, as its test has been done. If it takes the case
        over the budget or the cap on waits, a `CwcfWarning` says so.
        """
        feature = self._told(name)
        number, free = self._encoded(feature, value), self._results[feature].free
        result = None if free and np.isnan(number) else Result(value, number, free)
        self._go_to(self._history.corrected(feature, result), feature)

    def remove(self, name: Any) -> None:
        """Withdraw the value that was given for a feature, or cancel its pending order.

        A value that was bought becomes pending in its own round, so giving it again takes no new
        order and no new wait. Any other feature is asked for again if the case still needs it.
        """
        history = self._history
        feature = own if (own := self._place(name)) in history.pending else self._told(name)
        was_bought = bool(history.booked.bought[0, feature])
        self._go_to(history.corrected(feature, None, pending=was_bought), feature)

    def mark_pending(self, name: Any) -> None:
        """Turn a test that was given a result, or called unavailable, back into a pending order.

        Raises
        ------
        InputError
            If it was unavailable, and to order it would pass a limit or lack a prerequisite.
        """
        history, feature = self._history, self._told(name)
        if not history.booked.bought[0, feature] and (
            obstacle := history.obstacle_to_retrying(feature)
        ):
            raise InputError(self._about(obstacle, feature))
        self._go_to(history.corrected(feature, None, pending=True), feature)

    @property
    def cannot_order(self) -> dict[Any, str]:
        unavailable = np.flatnonzero(self._history.booked.unavailable[0]).tolist()
        return {
            self._schema.features[feature]: self._about(obstacle, feature)
            for feature in unavailable
            if (obstacle := self._history.obstacle_to_retrying(feature))
        }

    def _stop(self) -> Stop | None:
        if self._history.asked(self._policy):
            return None
        return why_it_stops(self._history, self._policy, self._model.wording, self._is_written)

    @property
    def _is_written(self) -> bool:
        return bool(self._model.fitted_with.get("protocol"))

    @property
    def why_it_stops(self) -> str | None:
        return stop.sentence if (stop := self._stop()) else None

    @property
    def stopped_by(self) -> list[str]:
        return stop.limits if (stop := self._stop()) else []

    @property
    def passed_limits(self) -> list[str]:
        return about_passed_limits(self._history)

    @property
    def _ranges(self) -> dict[int, tuple[str, Stretch]]:
        """Maps each feature given as a bound, such as "<0.5", to that text and its range."""
        return {
            feature: found
            for feature, (given, number, _) in sorted(self._results.items())
            if self._schema.kind(feature) == "number" and (found := censored(given, number))
        }

    def _situation(self) -> Situation:
        history = self._history
        standing = history.state, history.given, history.asked(self._policy), history.is_mid_wait
        ranges = {feature: text for feature, (text, _) in self._ranges.items()}
        wording = self._model.wording
        return Situation(self._policy, self._terms, wording, *standing, ranges, self._is_written)

    def reason(self, top: int = 3) -> Reason:
        """Explain the case: its answer so far, and where each result of the next test would lead.

        `top` is the most classes and next tests to list. A numeric target, or a model that ends in
        your own `final_model`, gets no account of where other results would lead.
        """
        if isinstance(self._model.target, Score):
            return of_an_estimate(self._situation(), top, self._answer(), self.handed_over)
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
        state, final = self._history.state, self._model.final_model
        if final is None or not self.handed_over:
            return self._policy.classify(state, self._terms)
        if self._final_answer is None or self._final_answer[0] != self._results:
            told = [own for own in final.columns if own.feature in self._results]
            cells = {own.feature: as_column([self._cell(own)]) for own in told}
            answer = final.answer(state.values, cells, self._model.schema, self._model.classes)
            self._final_answer = self._results, answer
        return self._final_answer[1]

    def _cell(self, column: Column) -> Any:
        """Returns this case's value for one `column` of the user's own model.

        It is the value as the user gave it, except that a category is spelt as it was in training.
        """
        given, number, _ = self._results[feature := column.feature]
        if np.isnan(number) or number == self._schema.other_level(feature):
            return given
        return column.spelt(given, self._schema.show(feature, number), self._schema)

    @property
    def handed_over(self) -> bool:
        return bool(to_hand_over(self._policy, self._history.state, self._terms)[0])

    @property
    def label(self) -> Any:
        return self._model.target.labels(self._answer().label).tolist()[0]

    @property
    def estimate(self) -> dict[str, float] | None:
        return self._model.target.estimate(self._answer())

    value, low, high = (property(partial(_of_the_estimate, own)) for own in Score.FIELDS)

    @property
    def proba(self) -> Array:
        return self._answer().proba[0]

    @property
    def spent(self) -> float:
        return float(self._history.booked.spent[0])

    @property
    def waits(self) -> int:
        return int(self._history.booked.waits[0])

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
        return self._names(sorted(self._history.pending))

    @property
    def rounds(self) -> list[list[Any]]:
        return list(map(self._names, self._history.rounds))

    @property
    def waited(self) -> list[Any]:
        return self._names(sorted(self._history.waited))

    @property
    def set_aside(self) -> list[Any]:
        return self._names(self._history.set_aside)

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
            "waited": texts(self.waited),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the case to a file, whole or not at all. It holds the case's values."""
        saved = datetime.now().astimezone().isoformat(timespec="seconds")
        write_json(os.fspath(path), self.to_dict() | {"saved": saved})

    def __repr__(self) -> str:
        out = f", pending={self.pending}" if self.pending else ""
        return (
            f"Case(known={self.known}, bought={self.bought}, unavailable={self.unavailable}{out})"
        )
