"""Why a case goes on or stops. cwcf/export/page/reason.js gives the same lines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import Explains
from cwcf.core.loss import TIE
from cwcf.core.policy import Answer
from cwcf.core.squared_error import SquaredError
from cwcf.plans.estimates import interval_in_words, shown
from cwcf.plans.wording import percent
from cwcf.runtime.cases.what_if import Run, Situation


@dataclass(frozen=True)
class Consequence:
    """Where some results of one feature would lead. It holds for every value that it names.

    Attributes
    ----------
    feature : name
    result : str
        Such as "above 0.006" or "low or mid". For a model with no exact thresholds, one number.
    answer : label
        The answer if the case stopped there.
    next : list of names
        What would be asked then; empty if the case would end.
    """

    feature: Any
    result: str
    answer: Any
    next: list[Any]


@dataclass(frozen=True)
class Reason:
    """Why a case goes on or stops. Print it, or read its parts.

    Attributes
    ----------
    likeliest : list of (label, probability)
    purchases : list of (feature, worth, price)
        Best first. Worth is the saving that is expected from the whole plan that starts with this
        purchase, so a cheap question that only leads to a decisive test shares that test's worth.
    answer : label
        What the answer would be now.
    consequences : list of Consequence
        For each feature that is asked now, what each of its results would lead to.
    lines : list of str
        All this in the user's words. At the end of a case, they give the results that led there.
    """

    likeliest: list[tuple[Any, float]]
    purchases: list[tuple[Any, float, float]]
    answer: Any = None
    consequences: list[Consequence] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join(self.lines)


def explain(now: Situation, top: int) -> Reason:
    """Returns the `Reason` for a case, with at most `top` classes, purchases and next features."""
    wording, names = now.wording, now.wording.schema.features
    label, proba = (part[0] for part in now.policy.classify(now.state, now.terms))
    runs = _runs(now, top)
    consequences = [
        Consequence(names[feature], words, wording.answers[answer], [names[f] for f in then])
        for feature, own in runs.items()
        for words, (answer, then) in own
    ]
    likeliest, lines = _so_far(now, top, label, proba)[0], lines_of(now, top, label, proba, runs)
    return Reason(likeliest, _purchases(now)[:top], wording.answers[label], consequences, lines)


def lines_of(
    now: Situation, top: int, label: int, proba: Array, runs: dict[int, list[Run]] | None = None
) -> list[str]:
    """Returns the lines of text that explain a case whose answer so far is `label` and `proba`.

    They say where each result of the next tests would lead or, for a finished case, which results
    led to the answer. `now` is the case, and `top` the most classes and next features to name.
    `runs` maps each next feature to its results grouped by outcome, and is computed if it is None.
    """
    lines = [_so_far(now, top, label, proba)[1], *_why_not_the_likeliest(now, label, proba)]
    for feature, own in (_runs(now, top) if runs is None else runs).items():
        lines += _what_would_follow(now, feature, own, label)
    return lines if now.asked else [*lines, *_what_led_here(now, now.ground)]


def _runs(now: Situation, top: int) -> dict[int, list[Run]]:
    """Maps each of the first `top` features asked for to its possible results, by outcome.

    The map is empty if the policy has no thresholds to explain itself by.
    """
    asked = now.asked[:top] if now.traits.explains else []
    return {feature: now.runs(feature) for feature in asked}


def without_what_ifs(now: Situation, top: int, answer: Answer, handed_over: bool) -> Reason:
    """Returns the `Reason` for a case of a model that ends in the user's own model.

    It does not say where other results would lead, since the user's model is never run on made-up
    values. `handed_over` says whether that model gave the `answer`.
    """
    likeliest, opening = _so_far(now, top, answer.label[0], answer.proba[0])
    ending = "Your own model gave it." if handed_over else "Your own model was not needed."
    lines = [opening] if now.asked else [opening, ending]
    return Reason(likeliest, _purchases(now)[:top], now.wording.answers[answer.label[0]], [], lines)


def of_an_estimate(now: Situation, top: int, answer: Answer, handed_over: bool) -> Reason:
    """Returns the `Reason` for a case of a model that estimates a number.

    It does not say where other results would lead, since almost any would move the estimate.
    `handed_over` says whether the user's own model gave the `answer`.
    """
    loss, value = now.terms.loss, float(answer.label[0])
    assert isinstance(loss, SquaredError)
    interval = interval_in_words(value, float(loss.moments(answer.proba[0])[1]), loss)
    how = "your own model's" if handed_over else interval
    lines = [f"The estimate {'now would be' if now.asked else 'is'} {shown(value, loss)} ({how})."]
    if not now.asked:
        lines += _what_led_here(now, None if handed_over else now.ground_of_an_estimate)
    return Reason([], _purchases(now)[:top], value, [], lines)


def _so_far(
    now: Situation, top: int, label: int, proba: Array
) -> tuple[list[tuple[Any, float]], str]:
    """Returns the likeliest classes, and a line that names them and the answer."""
    wording, ranked = now.wording, np.argsort(-proba.round(12), stable=True)[:top].tolist()
    chances = ", ".join(f"{wording.answer(place)} {percent(proba[place])}" for place in ranked)
    verb = "now would be" if now.asked else "is"
    likeliest = [(wording.answers[place], float(proba[place])) for place in ranked]
    return likeliest, f"The answer {verb} {wording.answer(label)}. Likeliest: {chances}"


def _purchases(now: Situation) -> list[tuple[Any, float, float]]:
    if not isinstance(now.policy, Explains):
        return []
    worth = now.policy.worth(now.state, now.terms)[0]
    prices = now.terms.quote(now.state.paid(now.terms))[0]
    ranked = sorted(
        np.flatnonzero(~np.isnan(worth)).tolist(),
        key=lambda own: (own not in now.asked, prices[own] > 0, prices[own] - worth[own]),
    )
    names = now.wording.schema.features
    return [(names[own], max(0.0, float(worth[own])), float(prices[own])) for own in ranked]


def _why_not_the_likeliest(now: Situation, label: int, proba: Array) -> Iterator[str]:
    likeliest, costs = int(proba.round(12).argmax()), now.terms.error_costs
    given, other = now.wording.answer(label), now.wording.answer(likeliest)
    if label < len(proba) and proba[label] + TIE >= proba[likeliest]:
        return
    # With stakes, a fitted policy answers by the costs of the case's own band of stakes.
    is_by_cost = not now.is_written if now.terms.stake else now.terms.loss.decide(proba) == label
    has_row = len(costs) > max(label, likeliest)  # unless it is an extra answer, or another loss
    if not is_by_cost:
        yield f"{other} is the likeliest, but the model's rules give {given}."
    elif has_row and costs[label, likeliest] > costs[likeliest, label]:
        yield f"{other} is likelier, but to miss {given} costs more than a false alarm."
    else:
        yield f"{other} is the likeliest, but {given} is the answer of least expected cost."


def _what_would_follow(now: Situation, feature: int, runs: list[Run], label: int) -> Iterator[str]:
    wording, name = now.wording, now.wording.name(feature)
    covers_all = now.traits.is_exact or wording.choices(feature)
    if covers_all and len(runs) == 1 and runs[0].outcome.answer == label:
        yield f"No result of {name} alone changes the answer."
        return
    for words, (answer, then) in runs:
        verb, after = "stays" if answer == label else "becomes", wording.names(then)
        after = after and f", and next is {after}"
        yield f"If {name} is {words}, it {verb} {wording.answer(answer)}{after}."


def _what_led_here(
    now: Situation, ground: Callable[[int], tuple[str, bool]] | None
) -> Iterator[str]:
    """Yields the lines that list a finished case's results, the deciding ones first.

    `ground(feature)` gives a result in words, and whether changing it alone could change the
    outcome. It is used only for a policy with exact thresholds. For other policies, every result
    that is read is listed as deciding. The same holds if `ground` is None, as for a case that the
    user's own model answered, since that model is never tried on made-up values.
    """
    wording, deciding, others = now.wording, list[str](), list[str]()
    asks_for = now.state.known[0] if now.traits.read is None else now.traits.read
    for feature in np.flatnonzero(now.state.known[0]).tolist():
        is_used = asks_for[feature]
        words, decides = wording.value(feature, now.given[feature]), is_used
        if now.traits.is_exact and ground:
            words, decides = ground(feature)
        if (decides or is_used) and words != "anything":
            if feature in now.ranges:
                words = f"{now.ranges[feature]} {wording.words(feature).unit}".strip()
            (deciding if decides else others).append(f"{wording.name(feature)} is {words}")
    absent = list(map(wording.name, np.flatnonzero(now.state.unavailable[0]).tolist()))
    for opening, results in [
        ("The results that led here", deciding),
        ("Results of which none alone would change it", others),
        ("Could not be had", absent),
    ]:
        if results:
            yield f"{opening}: {'; '.join(results)}."
