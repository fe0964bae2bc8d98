"""Turns a scorecard's decision into instructions that only add and compare whole numbers."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.plans.steps import Add, Lead, ScoredAnswer
from cwcf.plans.wording import Wording, exact, listed

# A table of amounts is checked against at most so many combinations of points.
MOST_DIGITS, MOST_CHECKED = 10, 500_000


class Decision(NamedTuple):
    """How a person gets from the totals of a scorecard to its answer."""

    instructions: list[str]
    outcomes: list[tuple[str, int]]  # conditions with their answers; the first that holds wins
    table: list[str]  # lines to look amounts up in, if the error costs call for that
    head_starts: tuple[str, ...] = ()  # points to add to each class before the highest total wins


def leads_in_words(leads: Sequence[Lead], classes: int, wording: Wording) -> str:
    """Returns a condition on the totals, such as "ill leads all others by at least 12"."""
    if classes == 2:
        ends = [
            f"at least {exact(at_least)}" if of else f"at most {exact(-at_least)}"
            for of, _, at_least in sorted(leads, reverse=True)
        ]
        return f"the sum is {' and '.join(ends) or 'anything'}"
    rivals: dict[tuple[int, float], list[str]] = {}
    for of, over, at_least in leads:
        rivals.setdefault((of, at_least), []).append(wording.answer(over))
    parts = []
    for (of, at_least), names in rivals.items():
        others = "all others" if len(names) == classes - 1 else listed(names)
        if at_least > 0:
            parts.append(f"{wording.answer(of)} leads {others} by at least {exact(at_least)}")
        else:
            lag = f"by at most {exact(-at_least)}" if at_least else "by nothing"
            parts.append(f"{wording.answer(of)} trails {others} {lag}")
    return ", and ".join(parts) or "the points are anything"


def decision(end: ScoredAnswer, added: Sequence[Add], wording: Wording) -> Decision:
    """Returns instructions for finding the answer of least expected cost from the points.

    `added` are the steps that gave the points. With two classes, the answer depends on ranges of
    one sum. With more, a fixed number of points is added to each class, and the highest total wins.
    If the error costs do not allow that, the reader looks up expected costs in a table.
    """
    classes = [wording.answer(index) for index in range(len(end.prior))]
    none = (0,) * len(classes)
    tables = [
        np.array([*(points for _, points in own.bands), own.otherwise or none], int)
        for own in added
    ]
    if len(classes) == 2:
        return Decision([], _by_sum(end, tables), [])
    if (starts := _head_starts(end)) is not None:
        # Points are whole, so the fractions of the head starts only settle ties.
        whole = np.floor(starts + 1e-8)
        ranked = np.argsort(-(starts - whole).round(8), stable=True).tolist()
        extra = "; ".join(f"{name} {own:+.0f}" for name, own in zip(classes, whole, strict=True))
        return Decision(
            [f"Then add: {extra}.", "Of equals, take the first below."],
            [(f"{classes[index]} has the most", index) for index in ranked],
            [],
            tuple(f"{own + 0.0:+.0f}" for own in whole),
        )
    amounts = _amounts(end, tables)
    answers = [wording.answer(index) for index in range(amounts.shape[2])]
    heading = (
        f"The table of amounts. For each class, an amount for each answer: {'; '.join(answers)}."
        " A class that is further behind than the last row gives none."
    )
    rows = [
        f"{behind} behind: "
        + " | ".join(f"{classes[at]}: {', '.join(map(str, own))}" for at, own in enumerate(row))
        for behind, row in enumerate(amounts.tolist())
    ]
    instructions = [
        "Note how many points each class is behind the best one, and look up its amounts in the"
        " table. Add up the amounts of each answer.",
        "Of equals, take the first below.",
    ]
    outcomes = [(f"{name} has the least", index) for index, name in enumerate(answers)]
    return Decision(instructions, outcomes, [heading, *rows])


def _by_sum(end: ScoredAnswer, tables: list[Array]) -> list[tuple[str, int]]:
    """Returns the ranges of a two-class sum of points, in words, each with its answer."""
    leads = [points[:, 1] - points[:, 0] for points in tables]
    totals = np.arange(sum(own.min() for own in leads), sum(own.max() for own in leads) + 1)
    answers = end.labels(np.column_stack([0 * totals, totals]))
    outcomes, above = [], list[str]()
    for last in np.flatnonzero(np.diff(answers)).tolist():
        outcomes.append((" and ".join([*above, f"at most {totals[last]}"]), int(answers[last])))
        above = [f"above {totals[last]}"]
    outcomes.append((above[0] if above else "anything", int(answers[-1])))
    return [(f"the sum is {words}", answer) for words, answer in outcomes]


def _regrets(end: ScoredAnswer) -> Array:
    """Returns (C, A) the error costs, less the cost of the best answer for each true class."""
    return end.costs - end.costs.min(1, keepdims=True)


def _head_starts(end: ScoredAnswer) -> Array | None:
    """Returns (C,) the points to add to each class so that the highest total is the best answer.

    They exist only if the answers are the classes, and all errors on one true class cost the same.
    Otherwise this returns None.
    """
    misses, others = _regrets(end).max(1), 1 - np.eye(len(end.prior))
    if _regrets(end).shape != others.shape or not misses.all():
        return None
    if not np.allclose(_regrets(end).T, misses * others, rtol=1e-12, atol=0):
        return None
    starts = end.scale * np.log(end.prior * misses)
    return starts - starts.max()


def _amounts(end: ScoredAnswer, tables: list[Array]) -> Array:
    """Returns a lookup table of what each class contributes to each answer's expected cost.

    A reader looks up each class by how many points it is behind the best class, adds up the amounts
    for each answer, and takes the answer with the least sum. `tables` hold each feature's points,
    which bound how far behind a class can be.

    The shape is (points behind, C, A). The entries are whole numbers, with the fewest digits that
    give the model's answer for every combination of points. If there are too many combinations to
    try, they are as precise as the model's own test for a tie.
    """
    classes, weights = len(end.prior), end.prior[:, None] * _regrets(end)
    weights = weights / weights[weights > 0].min(initial=weights.max() or 1)
    furthest = sum(int(np.ptp(points, axis=1).max()) for points in tables)
    decay = np.exp(-np.arange(furthest + 1) / end.scale)[:, None, None]

    def rounded(digits: int) -> Array:
        return np.frompyfunc(round, 1, 1)(10.0**digits * weights * decay)  # integers of any size

    amounts = rounded(MOST_DIGITS)
    if classes * (furthest + 1) ** (classes - 1) <= MOST_CHECKED:
        others = np.array(list(itertools.product(range(furthest + 1), repeat=classes - 1)))
        behind = np.concatenate([np.insert(others, best, 0, 1) for best in range(classes)])
        expected = end.labels(-behind)
        for digits in range(1, MOST_DIGITS):
            sums = rounded(digits).astype(float)[behind, np.arange(classes)].sum(1)
            if np.array_equal(sums.argmin(1), expected):
                amounts = rounded(digits)
                break
    return amounts[: 1 + np.flatnonzero(amounts.astype(bool).any((1, 2))).max(initial=0)]
