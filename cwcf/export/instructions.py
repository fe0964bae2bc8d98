"""A plan as a flat list of instructions, which a program of a few lines can follow.

The limits, the bill, the waits and the handling of unlisted categories are all spelled out as
instructions. So one can only compare, fetch a value, add, jump or answer. `schema.json` has the
keys.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import combinations

import numpy as np

from cwcf.core.conditions import ANY, Values
from cwcf.core.loss import TIE
from cwcf.core.terms import Terms
from cwcf.files.tables.schema import OTHER
from cwcf.plans.data import Data, Vocabulary
from cwcf.plans.plan import Plan
from cwcf.plans.steps import (
    DOUBT,
    TOTAL,
    Add,
    Answer,
    Branch,
    Check,
    Estimate,
    Order,
    Points,
    ScoredAnswer,
    Step,
)
from cwcf.plans.working_in import worked_in

SIGNS = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<="}


def instructions(plan: Plan, terms: Terms, words: Vocabulary) -> list[Data]:
    """Returns instructions that buy, bill and answer as `plan` does under `terms`."""
    plan, writer = worked_in(plan, terms), _Writer(terms, words)
    listed, places = list(writer.opening(plan)), dict[Hashable, int]()
    for number, step in enumerate(plan.steps):
        places[step] = len(listed)
        for instruction in writer.written(step, number):
            listed.append({key: part for key, part in instruction.items() if key != "if" or part})
    for place, instruction in enumerate(listed):
        if "goto" in instruction:  # so far a step of the plan, or how many instructions to skip
            to = instruction["goto"]
            instruction["goto"] = place + 1 + to if isinstance(to, int) else places[to]
    return listed


class _Writer:
    """Writes the instructions for one step of a plan at a time."""

    def __init__(self, terms: Terms, words: Vocabulary) -> None:
        self.terms, self.words = terms, words

    def opening(self, plan: Plan) -> Iterator[Data]:
        """Sets the sums to 0, and fetches the features that every case has from the start."""
        sums = ["spent", "waits", *(f"fee {group} paid" for group in range(len(self.terms.fees)))]
        if not all(isinstance(step, Order | Branch | Answer) for step in plan.steps):
            sums += map(_total, range(plan.classes))
        yield {"add": dict.fromkeys(sums, 0)}
        yield from map(self._get, np.flatnonzero(self.terms.is_given).tolist())

    def written(self, step: Step, number: int) -> Iterator[Data]:
        match step:
            case Order():
                yield from self._order(step, number)
            case Branch():
                for values, then in step.cases:
                    yield {"if": self._tests(step.feature, values), "goto": then}
                yield {"goto": step.unavailable}
            case Add():
                yield from self._add(step)
            case Check():
                yield from _check(step, number)
            case Answer():
                yield {"answer": self.words.answers[step.label], "proba": list(step.proba)}
            case ScoredAnswer():
                yield from self._scored_answer(step)
            case Estimate():
                yield {"add": {"estimate": step.intercept, "variance": step.variance}}
                yield {"add": {"variance": step.slope**2}, "times": _total(DOUBT)}
                yield {"add": {"estimate": step.slope}, "times": _total(TOTAL), "answer": None}

    def _result(self, feature: int) -> str:
        return f"result of {self.words.features[feature]}"

    def _get(self, feature: int) -> Data:
        return {"get": self.words.features[feature], "into": self._result(feature)}

    def _tests(self, feature: int, values: Values = ANY) -> list[list[object]]:
        """Returns tests that all hold if the feature is in hand, and has one of `values`."""
        name, written = self._result(feature), self.words.write_values(feature, values)
        levels = list(self.words.levels[feature] or ())
        if not levels and "among" not in written:
            bounds: list[list[object]] = [[name, SIGNS[key], end] for key, end in written.items()]
            return bounds or [[name, "not in", []]]
        if OTHER in (among := written.get("among", levels)):
            return [[name, "not in", [level for level in levels if level not in among]]]
        return [[name, "in", among]]

    def _order(self, step: Order, number: int) -> Iterator[Data]:
        terms = self.terms
        for feature, only_if in step.items:
            due = [test for condition in only_if for test in self._tests(*condition)]
            yield {"if": due, **self._get(feature), "round": number}
            billed = due if terms.is_billed_anyway[feature] else self._tests(feature)
            if price := float(terms.prices[feature]):
                yield {"if": billed, "add": {"spent": price}}
            for group in np.flatnonzero(terms.members[feature]).tolist():
                paid, fee = f"fee {group} paid", float(terms.fees[group])
                yield {"if": [*billed, [paid, "<", 1]], "add": {"spent": fee, paid: 1}}
        for feature in (item.feature for item in step.items if terms.is_delayed[item.feature]):
            yield {"if": self._tests(feature), "add": {"waits": 1}, "goto": step.then}
        yield {"goto": step.then}

    def _add(self, step: Add) -> Iterator[Data]:
        if step.feature is None:
            yield {"add": _amounts(step.otherwise), "goto": step.then}
            return
        for place, (values, points) in enumerate(step.bands):
            tests, left = self._tests(step.feature, values), len(step.bands) - place
            yield {"if": tests, "add": _amounts(points), "goto": left}
        yield {"add": _amounts(step.otherwise)}
        if step.slope:
            tests, result = self._tests(step.feature), self._result(step.feature)
            yield {"if": tests, "add": {_total(TOTAL): step.slope}, "times": result}
        yield {"goto": step.then}

    def _scored_answer(self, step: ScoredAnswer) -> Iterator[Data]:
        """Answers by the least expected cost, unless the step has a label. The first wins a tie."""
        answers, score = self.words.answers, {"prior": step.prior.tolist(), "scale": step.scale}
        if step.label is not None:
            yield {"answer": answers[step.label], "score": score}
            return
        costs = step.prior[:, None] * (step.costs - min(0, step.costs.min()))
        for place, row in enumerate(costs.tolist()):
            odds = f"odds {place}"
            yield {"add": {odds: 1 / step.scale}, "times": _total(place), "exp": odds}
            yield {"add": {f"cost {at}": cost for at, cost in enumerate(row)}, "times": odds}
        every = range(costs.shape[1])
        gaps = {pair: "cost {} less {}".format(*pair) for pair in combinations(every, 2)}
        for at in every:
            signs = {
                gap: 1 if at == a else -1 - TIE for (a, b), gap in gaps.items() if at in (a, b)
            }
            yield {"add": signs, "times": f"cost {at}"}
        for at in every:
            tests = [[gap, "<=", 0] for (first, _), gap in gaps.items() if first == at]
            yield {"if": tests, "answer": answers[at], "score": score}


def _total(place: int) -> str:
    return f"total {place}"


def _amounts(points: Points | None) -> dict[str, float]:
    return {_total(place): amount for place, amount in enumerate(points or ()) if amount}


def _check(step: Check, number: int) -> Iterator[Data]:
    """Yields the instructions for a step that branches on how far one class's total leads another.

    They compute each difference, and jump by the first case that holds. `number` is the step's
    index, which makes the variables' names unique.
    """
    pairs = dict.fromkeys(lead[:2] for leads, _ in step.cases for lead in leads)
    names = {(of, over): f"lead of {of} over {over} at {number}" for of, over in pairs}
    signs: dict[int, dict[str, int]] = defaultdict(dict)
    for (of, over), name in names.items():
        signs[of][name] = 1
        signs[over][name] = 0 if of == over else -1
    for place, amounts in signs.items():
        yield {"add": amounts, "times": _total(place)}
    for leads, then in step.cases:
        yield {"if": [[names[lead[:2]], ">=", lead.at_least] for lead in leads], "goto": then}
    yield {"goto": step.otherwise}
