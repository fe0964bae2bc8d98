"""From a scorecard's points to its answer, by adding and comparing whole numbers alone."""

import itertools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.plans.wording import Wording

if TYPE_CHECKING:
    from cwcf.learners.panel.policy import Scorecard

POINTS = 10  # to one unit of log odds
MOST_DIGITS, MOST_CHECKED = 10, 500_000


class Decision(NamedTuple):
    instructions: list[str]
    outcomes: list[tuple[str, int]]  # a condition in words, and its answer; the first that holds
    table: list[str]  # lines to look amounts up in, if the error costs call for that


def decision(card: "Scorecard", wording: Wording, terms: Terms) -> Decision:
    classes = [wording.answer(index) for index in range(len(card.prior))]
    if len(classes) == 2:
        return Decision([], _by_sum(card, terms), [])
    if (starts := _head_starts(card, terms)) is not None:
        # Points are whole, so the fractions of the head starts only settle ties.
        whole = np.floor(starts + 1e-8)
        ranked = np.argsort(-(starts - whole).round(8), stable=True).tolist()
        added = "; ".join(f"{name} {own:+.0f}" for name, own in zip(classes, whole, strict=True))
        return Decision(
            [f"Then add: {added}.", "Of equals, take the first below."],
            [(f"{classes[index]} has the most", index) for index in ranked],
            [],
        )
    amounts = _amounts(card, terms)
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


def _by_sum(card: "Scorecard", terms: Terms) -> list[tuple[str, int]]:
    """For two classes: ranges of the sum of points, in words, each with its answer."""
    least = sum(min(0, points.min()) for points in card.points)
    totals = np.arange(least, sum(max(0, points.max()) for points in card.points) + 1)
    answers = terms.answer(card.proba(np.column_stack([0 * totals, totals])))
    outcomes, above = [], list[str]()
    for last in np.flatnonzero(np.diff(answers)).tolist():
        outcomes.append((" and ".join([*above, f"at most {totals[last]}"]), int(answers[last])))
        above = [f"above {totals[last]}"]
    outcomes.append((above[0] if above else "anything", int(answers[-1])))
    return [(f"the sum is {words}", answer) for words, answer in outcomes]


def _head_starts(card: "Scorecard", terms: Terms) -> Array | None:
    """(C,) points to add so that the most points win, if the error costs allow that."""
    misses, others = terms.regrets.max(1), 1 - np.eye(len(card.prior))
    if terms.regrets.shape != others.shape or not misses.all():
        return None
    if not np.allclose(terms.regrets.T, misses * others, rtol=1e-12, atol=0):
        return None
    starts = POINTS * np.log(card.prior * misses)
    return starts - starts.max()


def _amounts(card: "Scorecard", terms: Terms) -> Array:
    """(points behind, C, A): each class's share of each answer's expected cost, as whole numbers.

    They have the fewest digits that give the model's answer for every combination of points.
    Where those are too many to try, they are as exact as the model's own test for a tie.
    """
    classes, weights = len(card.prior), card.prior[:, None] * terms.regrets
    weights = weights / weights[weights > 0].min(initial=weights.max() or 1)
    furthest = sum(int(np.ptp(points, axis=1).max()) for points in card.points)
    decay = np.exp(-np.arange(furthest + 1) / POINTS)[:, None, None]

    def rounded(digits: int) -> Array:
        return np.frompyfunc(round, 1, 1)(10.0**digits * weights * decay)  # integers of any size

    amounts = rounded(MOST_DIGITS)
    if classes * (furthest + 1) ** (classes - 1) <= MOST_CHECKED:
        others = np.array(list(itertools.product(range(furthest + 1), repeat=classes - 1)))
        behind = np.concatenate([np.insert(others, best, 0, 1) for best in range(classes)])
        expected = terms.answer(card.proba(-behind))
        for digits in range(1, MOST_DIGITS):
            sums = rounded(digits).astype(float)[behind, np.arange(classes)].sum(1)
            if np.array_equal(sums.argmin(1), expected):
                amounts = rounded(digits)
                break
    return amounts[: 1 + np.flatnonzero(amounts.astype(bool).any((1, 2))).max(initial=0)]
