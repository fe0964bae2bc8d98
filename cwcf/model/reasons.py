"""Why a case goes on or stops, in terms that a person can check."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.problem.capabilities import Explains
from cwcf.problem.ledger import Ledger
from cwcf.problem.policy import Policy, State
from cwcf.problem.terms import Terms
from cwcf.problem.wording import Bound, Wording

MOST_LINES = 6  # of one feature's results, in print


@dataclass(frozen=True)
class Consequence:
    """Where some results of one feature would lead.

    Attributes
    ----------
    feature : name
    result : str
        Such as "above 0.006" or "low or mid".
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
    """

    likeliest: list[tuple[Any, float]]
    purchases: list[tuple[Any, float, float]]
    answer: Any = None
    consequences: list[Consequence] = field(default_factory=list)

    def __str__(self) -> str:
        chances = ", ".join(f"{label} {chance:.0%}" for label, chance in self.likeliest)
        lines = [f"The answer now would be {self.answer}. Likeliest: {chances}"]
        for name, group in groupby(self.consequences, lambda each: each.feature):
            own = list(group)
            if len(own) == 1 and own[0].answer == self.answer:
                lines.append(f"No result of {name} changes that alone; it counts with later ones.")
                continue
            for each in own[:MOST_LINES]:
                verb = "stays" if each.answer == self.answer else "becomes"
                after = f", and next is {', '.join(map(str, each.next))}" if each.next else ""
                lines.append(f"If {name} is {each.result}, it {verb} {each.answer}{after}.")
            if len(own) > MOST_LINES:
                lines.append(f"... and {len(own) - MOST_LINES} more results of {name}.")
        return "\n".join(lines)


def explain(
    policy: Policy, terms: Terms, state: State, asked: list[int], wording: Wording, top: int
) -> Reason:
    """For the one case in `state`, which is waiting for the features `asked`."""
    label, proba = (part[0] for part in policy.classify(state, terms))
    likeliest = [(wording.answers[each], float(proba[each])) for each in np.argsort(-proba)[:top]]
    reason = Reason(likeliest, [], wording.answers[label])
    if not isinstance(policy, Explains):
        return reason
    worth, prices = policy.worth(state, terms)[0], terms.quote(state.bought)[0]
    ranked = sorted(
        np.flatnonzero(~np.isnan(worth)).tolist(),
        key=lambda each: (each not in asked, prices[each] > 0, prices[each] - worth[each]),
    )
    names = wording.schema.features
    purchases = [
        (names[each], max(0.0, float(worth[each])), float(prices[each])) for each in ranked
    ]
    consequences = [
        each
        for feature in asked[:top]
        for each in _consequences(policy, terms, state, feature, asked, wording)
    ]
    return replace(reason, purchases=purchases[:top], consequences=consequences)


def _consequences(
    policy: Any, terms: Terms, state: State, feature: int, asked: list[int], wording: Wording
) -> list[Consequence]:
    """Tries a value from every stretch of the feature's range on copies of the case."""
    levels = wording.schema.levels[feature]
    cuts = np.zeros(0) if levels else policy.cut_points(feature)
    probes = np.arange(len(levels)) if levels else _one_between_each(cuts, feature, wording)
    ledger, rows = Ledger(terms, np.zeros((len(probes), len(terms.prices)))), np.arange(len(probes))
    ledger.state = after = state[np.zeros_like(rows)]
    told = np.broadcast_to(np.arange(len(terms.prices)) == feature, after.values.shape)
    ledger.record(rows, told, np.where(told, probes[:, None], np.nan))
    others = [each for each in asked if each != feature]
    following = [others] * len(rows)
    if not others:
        following = [np.flatnonzero(each).tolist() for each in ledger.next_round(after, policy)]
    outcomes = list(zip(policy.classify(after, terms).label.tolist(), following, strict=True))

    found = []
    order = sorted(rows.tolist(), key=outcomes.__getitem__) if levels else rows.tolist()
    for (label, then), group in groupby(order, outcomes.__getitem__):
        places = list(group)
        if levels:
            result = wording.among(feature, places)
        else:
            bounds = np.concatenate([[-np.inf], cuts, [np.inf]])
            result = wording.between(
                feature, Bound(bounds[places[0]]), Bound(bounds[places[-1] + 1])
            )
        names = [wording.schema.features[each] for each in then]
        found.append(
            Consequence(wording.schema.features[feature], result, wording.answers[label], names)
        )
    return found


def _one_between_each(cuts: Array, feature: int, wording: Wording) -> Array:
    if feature in wording.schema.flags and len(cuts) == 1:
        return np.array([0.0, 1.0])
    if not len(cuts):
        return np.zeros(1)
    step = np.ptp(cuts) / len(cuts) or 1.0
    return np.concatenate([[cuts[0] - step / 2], (cuts[:-1] + cuts[1:]) / 2, [cuts[-1] + step / 2]])
