"""A vectorised fast path for the service, for models whose steps cannot be cached.

A `Case` takes a few milliseconds, nearly all of it NumPy's overhead on arrays of one row. Most
requests need little of what it does: nothing is pending, every prerequisite holds, and no limit has
to be explained. Those are worked out together here, with the same result. The others are left to
`Case`.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.ledger import Ledger
from cwcf.core.policy import State
from cwcf.core.remembering import remembering
from cwcf.core.resuming import has_prerequisites, in_use, resume
from cwcf.export.description import feature_names, json_label
from cwcf.runtime.cases.case_file import censored
from cwcf.runtime.cases.limits import NONE_LEFT, NONE_PAYS
from cwcf.runtime.cases.reasons import lines_of
from cwcf.runtime.cases.what_if import Outcome, Situation, Stretch, Traits, outcomes_with
from cwcf.runtime.model import Model
from cwcf.serve.log import kept_out_of_the_log
from cwcf.serve.requests import CaseRequest

Step = dict[str, Any]
TOP = 3  # the most classes and next features that a reason names, as in `Case.reason`


@dataclass(frozen=True)
class _Prepared(Situation):
    """A `Situation` whose outcomes for other results were computed beforehand, in a batch."""

    shared: Any = None  # the `OrdinaryCases`, which holds what is the same for every case
    found: dict[int, list[Outcome]] = field(default_factory=dict)

    @property
    def traits(self) -> Traits:
        return self.shared.traits

    def stretches(self, feature: int) -> list[Stretch]:
        return self.shared.stretches(feature)

    def examples(self, feature: int) -> list[float]:
        return self.shared.examples(feature)

    def outcomes(self, feature: int, values: list[float]) -> list[Outcome]:
        return self.found[feature]


class OrdinaryCases:
    """Works out the next steps of a batch of plain requests with whole-array operations."""

    def __init__(self, model: Model, hints: bool) -> None:
        self.model, self.hints, self.names = model, hints, feature_names(model)
        self.policy, self.terms = model.acting_policy, model.acting_terms
        self.classes = [json_label(label) for label in model.classes.tolist()]
        self.labels = [json_label(label) for label in model.wording.answers]
        nothing = np.full((1, len(self.names)), np.nan)
        state = Ledger(self.terms, nothing).state
        blank = Situation(self.policy, self.terms, model.wording, state, nothing[0], [], False, {})
        self.stretches, self.examples = cache(blank.stretches), cache(blank.examples)
        self.traits = blank.traits

    @staticmethod
    def suit(model: Model) -> bool:
        return model.picks_from_answers and not model.plan

    @kept_out_of_the_log()
    @remembering()
    def steps(self, requests: list[CaseRequest]) -> list[Step | None]:
        """Returns each request's response, or None if it is unusual and needs a full `Case`.

        The responses hold no warnings about values outside the training range, which `Steps` adds.
        """
        steps: list[Step | None] = [None] * len(requests)
        if not (places := [at for at, own in enumerate(requests) if self._is_plain(own)]):
            return steps
        state, rounds, is_usual = self._states([requests[at] for at in places])
        terms, ledger = self.terms, Ledger(self.terms, state.values)
        rows = np.flatnonzero(is_usual)
        asked = np.zeros_like(state.bought)
        if len(rows):
            asked[rows] = ledger.next_round(state[rows], self.policy)
        has_to_explain = ~asked.any(1) | state.unavailable.any(1)
        if not len(rows := np.flatnonzero(is_usual & ~(has_to_explain & self._is_limited(state)))):
            return steps
        state, rounds, asked = state[rows], rounds[rows], asked[rows]
        places, (labels, proba) = [places[row] for row in rows], self.policy.classify(state, terms)
        prices = terms.bill(state.paid(terms) | asked) - state.spent
        left, waited = state.for_sale(terms).sum(1), state.bought & terms.is_delayed
        explained = [row for row, at in enumerate(places) if self.hints and requests[at].explained]
        situations = self._situations(state, asked, explained)
        for row, at in enumerate(places):
            due, label = self._named(asked[row]), int(labels[row])
            by_round: dict[int, list[str]] = {}
            for name, number in zip(self.names, rounds[row].tolist(), strict=True):
                by_round.setdefault(number, []).append(name)
            lines = lines_of(situations[row], TOP, label, proba[row]) if row in situations else []
            shown = proba[row].tolist() if self.hints or not due else []
            steps[at] = {
                "next": due,
                "pending": [],
                "price": as_money(prices[row]),
                "label": None if due else self.labels[label],
                "proba": dict(zip(self.classes, shown, strict=False)),
                "spent": as_money(state.spent[row]),
                "ordered": 0.0,
                "waits": int(state.waits[row]),
                "rounds": [by_round[own] for own in sorted(by_round) if own >= 0]
                + [due] * bool(due),
                "waited": self._named(waited[row]),
                "cannot_order": {},
                "why_it_stops": None if due else NONE_PAYS if left[row] else NONE_LEFT,
                "stopped_by": [],
                "warnings": [],
                "set_aside": [],
                "reason": "\n".join(lines),
            }
        return steps

    def _named(self, mask: Array) -> list[str]:
        return [self.names[feature] for feature in mask.nonzero()[0].tolist()]

    def _is_plain(self, request: CaseRequest) -> bool:
        # Explaining a model with exact thresholds means trying each of them, which `Case` does.
        if self.hints and request.explained and self.traits.is_exact:
            return False
        told = {own.feature for own in request.entries if own.status != "known"}
        came = {own.feature for own in request.entries if not math.isnan(own.number)} & told
        return (
            not any(
                own.status == "pending" or censored(own.given, own.number)
                for own in request.entries
            )
            and all(map(told.issuperset, request.rounds or ()))
            and request.waited <= came
        )

    def _states(self, requests: list[CaseRequest]) -> tuple[State, Array, Array]:
        """Returns the requests' `State`, each feature's round, and (n,) which are ordinary.

        The rounds are (n, F), with -1 for none. An ordinary case is within its limits, has no
        result whose prerequisite fails, and has no round still open.
        """
        terms, shape = self.terms, (len(requests), len(self.names))
        values, told, rounds = np.full(shape, np.nan), np.zeros(shape, bool), np.full(shape, -1)
        for row, request in enumerate(requests):
            for status, feature, _, number in request.entries:
                values[row, feature], told[row, feature] = number, status != "known"
            if request.rounds is not None:
                rounds[row, told[row]] = len(request.rounds)  # those in no round make a last one
                for number, features in enumerate(request.rounds):
                    rounds[row, list(features)] = number
        if len(rows := np.flatnonzero([own.rounds is None for own in requests])):
            ledger = Ledger(terms, np.where(told, np.nan, values)[rows])
            none = np.zeros_like(told[rows])
            rounds[rows] = resume(ledger, self.policy, told[rows], values[rows], none, False)
        bought = told & ~np.isnan(values)
        unavailable, spent = told & ~bought, terms.bill(terms.paid(bought, told))
        steps, waits = (
            _distinct(np.where(own, rounds, -1)) for own in (told, bought & terms.is_delayed)
        )
        used = in_use(values, bought, terms)
        is_odd = (np.isnan(used) != np.isnan(values)) | ((rounds >= 0) & ~told)
        is_odd |= unavailable & ~has_prerequisites(used, terms)
        is_within = terms.affords(spent) & (waits <= terms.max_waits)
        state = State(used, bought, unavailable, spent, steps, waits)
        return state, rounds, is_within & ~is_odd.any(1)

    def _is_limited(self, state: State) -> Array:
        """Returns (n,) whether the budget or the cap on waits may forbid any test."""
        # A test that was unavailable may be tried again, and a limit may forbid that too.
        retrying = replace(state, unavailable=np.zeros_like(state.unavailable))
        unlimited = self.terms.unlimited()
        barred = [own.for_sale(unlimited) & ~own.for_sale(self.terms) for own in (state, retrying)]
        return np.any(barred, axis=(0, 2))

    def _situations(self, state: State, asked: Array, rows: list[int]) -> dict[int, _Prepared]:
        """Returns a situation for each of `rows`, which knows where each next result would lead.

        `asked` (n, F) marks the tests that each case is to order next.
        """
        terms, wording, situations = self.terms, self.model.wording, {}
        trials: list[tuple[int, int, float]] = []
        for row in rows:
            due, own = asked[row].nonzero()[0].tolist(), state[row : row + 1]
            standing: tuple[State, Array, list[int], bool, dict[int, str]] = (
                own,
                own.values[0],
                due,
                False,
                {},
            )
            situations[row] = _Prepared(self.policy, terms, wording, *standing, shared=self)
            for feature in due[:TOP] if self.traits.explains else []:
                trials += [(row, feature, value) for value in self.examples(feature)]
        if not trials:
            return situations
        cases, features, values = map(np.array, zip(*trials, strict=True))
        tried = features[:, None] == np.arange(asked.shape[1])
        given = np.where(tried, values[:, None], state.values[cases])
        outcomes = outcomes_with(self.policy, terms, state[cases], given, tried, asked[cases])
        for (row, feature, _), outcome in zip(trials, outcomes, strict=True):
            situations[row].found.setdefault(feature, []).append(outcome)
        return situations


def _distinct(rounds: Array) -> Array:
    """Returns (n,) the number of distinct rounds in each row of `rounds` (n, F), ignoring -1."""
    return (np.diff(np.sort(rounds, 1), axis=1, prepend=-1) > 0).sum(1)


def as_money(amount: float) -> float:
    return float(f"{amount:.12g}")  # 0.1 + 0.2 is 0.3
