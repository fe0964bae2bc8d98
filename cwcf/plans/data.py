"""Converts a plan to plain lists and dicts, and back. `export/schema.json` describes every key."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.core.conditions import NO_HIGH, NO_LOW, Bound, Values
from cwcf.core.squared_error import SquaredError
from cwcf.plans.plan import Plan
from cwcf.plans.steps import (
    Add,
    Answer,
    Branch,
    Check,
    Estimate,
    Item,
    Lead,
    Order,
    ScoredAnswer,
    Step,
)

Data = dict[str, Any]
LOWER, UPPER = ("at_least", "above"), ("below", "at_most")  # keys, indexed by a bound's `after`


@dataclass(frozen=True)
class Vocabulary:
    """The names by which a plan's data refers to features, categories and answers."""

    features: Sequence[Any]
    levels: Sequence[Sequence[str] | None]  # for each feature; None or empty if it is a number
    answers: Sequence[Any]
    score: SquaredError | None = None  # the loss, if the plan estimates a number

    @staticmethod
    def of_places(features: int, answers: int) -> "Vocabulary":
        """Returns a vocabulary that refers to features and answers by their indices."""
        return Vocabulary(range(features), [None] * features, range(answers))

    @cached_property
    def place(self) -> dict[Any, int]:
        return {name: place for place, name in enumerate(self.features)}

    def write_values(self, feature: int, values: Values) -> Data:
        if values == Values():
            return {}
        if levels := self.levels[feature]:
            codes = np.flatnonzero(values.holds(np.arange(len(levels))))
            return {"among": [levels[code] for code in codes.tolist()]}
        if values.among is not None:
            return {"among": list(values.among)}
        ends = (LOWER, values.low), (UPPER, values.high)
        return {keys[end.after]: end.value for keys, end in ends if math.isfinite(end.value)}

    def read_values(self, feature: int, data: Data) -> Values:
        if "among" in data:
            codes = {level: code for code, level in enumerate(self.levels[feature] or ())}
            return Values.of(codes[own] if codes else own for own in data["among"])
        low, high = (
            [Bound(float(data[key]), bool(after)) for after, key in enumerate(keys) if key in data]
            for keys in (LOWER, UPPER)
        )
        return Values(max(low, default=NO_LOW), min(high, default=NO_HIGH))


def to_data(plan: Plan, words: Vocabulary) -> list[Data]:
    """Returns the steps as a list, with the start first. Each refers to later steps by index."""
    places = {step: place for place, step in enumerate(plan.steps)}
    return [_written(step, words, places) for step in plan.steps]


def from_data(steps: Sequence[Data], words: Vocabulary) -> Plan:
    """Builds a plan from the list of steps that `to_data` wrote.

    Damaged data, such as a step that leads backwards, raises `LookupError`.
    """
    made: dict[int, Step] = {}
    for place in reversed(range(len(steps))):
        made[place] = _read(steps[place], words, made)
    return Plan(made[0])


def _written(step: Step, words: Vocabulary, places: dict[Step, int]) -> Data:
    names = words.features
    data: Data
    match step:
        case Order():
            assert not any(item.only_if for item in step.items), "it has the terms worked in"
            data = {"order": [names[own.feature] for own in step.items], "then": places[step.then]}
            saving = None if math.isnan(step.saving) else step.saving
            data |= _given(delayed_last=step.delayed_last or None, saving=saving)
        case Branch():
            cases = [
                words.write_values(step.feature, values) | {"then": places[then]}
                for values, then in step.cases
            ]
            data = {"branch": names[step.feature], "cases": cases}
            data["unavailable"] = places[step.unavailable]
        case Add(feature=feature):
            bands = [
                words.write_values(feature, values) | {"points": list(points)}
                for values, points in step.bands
                if feature is not None
            ]
            data = {"add": None if feature is None else names[feature], "bands": bands}
            data |= _given(
                otherwise=step.otherwise and list(step.otherwise), slope=step.slope or None
            )
            data["then"] = places[step.then]
        case Check():
            cases = [
                {"leads": [lead._asdict() for lead in leads], "then": places[then]}
                for leads, then in step.cases
            ]
            data = {"check": cases, "otherwise": places[step.otherwise]}
        case Answer():
            data = {"answer": words.answers[step.label], "proba": list(step.proba)}
            data |= _given(share=step.share)
        case Estimate():
            data = {"estimate": step.intercept, "slope": step.slope, "variance": step.variance}
            data |= _given(share=step.share)
        case ScoredAnswer():
            score = {"prior": step.prior.tolist(), "scale": step.scale}
            data = {"answer": None if step.label is None else words.answers[step.label]}
            data["score"] = score | {"costs": step.costs.T.tolist()}
            data |= _given(share=step.share, right=step.right)
    if isinstance(step, Order | Branch) and step.so_far:
        data["so_far"] = _written(step.so_far, words, places)
    return data


def _given(**parts: Any) -> Data:
    return {key: part for key, part in parts.items() if part is not None}


def _read(data: Data, words: Vocabulary, later: dict[int, Step]) -> Any:
    so_far = _read(data["so_far"], words, later) if "so_far" in data else None
    if "order" in data:
        items = tuple(Item(words.place[name]) for name in data["order"])
        delayed_last, saving = data.get("delayed_last", False), data.get("saving", math.nan)
        return Order(items, later[data["then"]], delayed_last, so_far, saving)
    if "branch" in data:
        feature = words.place[data["branch"]]
        cases = [(words.read_values(feature, own), later[own["then"]]) for own in data["cases"]]
        return Branch(feature, tuple(cases), later[data["unavailable"]], so_far)
    if "add" in data:
        scored: Any = None if data["add"] is None else words.place[data["add"]]
        bands = [(words.read_values(scored, own), tuple(own["points"])) for own in data["bands"]]
        otherwise = tuple(data.get("otherwise", ())) or None
        return Add(scored, tuple(bands), later[data["then"]], otherwise, data.get("slope", 0.0))
    if "estimate" in data:
        if words.score is None:
            raise LookupError("an estimate needs the description of its score")
        share = data.get("share")
        return Estimate(data["estimate"], data["variance"], words.score, data["slope"], share)
    if "check" in data:
        checks = [
            (tuple(Lead(**lead) for lead in own["leads"]), later[own["then"]])
            for own in data["check"]
        ]
        return Check(tuple(checks), later[data["otherwise"]])
    label: Any = None if data["answer"] is None else words.answers.index(data["answer"])
    if "score" not in data:
        return Answer(label, tuple(data["proba"]), data.get("share"))
    prior, costs = (np.array(data["score"][key], float) for key in ("prior", "costs"))
    scale = data["score"]["scale"]
    return ScoredAnswer(prior, scale, costs.T, label, data.get("share"), data.get("right"))
