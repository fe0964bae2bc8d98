"""An exact search for two cases in which a decision tree breaks a monotonic constraint.

The plan's thresholds cut each feature into a few cells, and a path takes a set of cells of each.
Two paths break the constraint on a feature if they share a cell of every other feature, and the
answer moves the forbidden way as that feature rises.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import as_values
from cwcf.core.directions import answer_ranks
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Answer, Branch, Item, Order, Step
from cwcf.plans.working_in import worked_in

MOST_PATHS = 10_000  # every pair of them is compared, which then takes some seconds
Box = dict[int, Array]  # by feature: which of its cells a path allows


class Reversal(NamedTuple):
    feature: int
    cases: Array  # (2, F): alike but for `feature`, which is higher in the second


def first_reversal(plan: Plan, terms: Terms, choices: Sequence[int]) -> Reversal | None:
    """Returns two cases whose answers break a monotonic constraint, or None if there are none.

    The constraints are `terms.directions`. `choices` gives the number of values of each category or
    flag, and 0 for a numeric feature.
    """
    plan = worked_in(plan, terms)
    cells = [_cells(plan, terms, feature, count) for feature, count in enumerate(choices)]
    paths = list(islice(_paths(plan.start, cells, terms), MOST_PATHS + 1))
    if len(paths) > MOST_PATHS:
        raise InputError(
            f"The protocol has over {MOST_PATHS:,} paths, too many to check that it keeps the"
            " directions. Make it smaller, or leave out the directions."
        )
    ranks = answer_ranks(terms)[[label for label, _ in paths]]
    allowed = {  # (paths, cells) for each feature that some path reads
        feature: np.array([box.get(feature, np.ones(len(own), bool)) for _, box in paths])
        for feature, own in enumerate(cells)
        if any(feature in box for _, box in paths)
    }
    for feature, sign in (own for own in terms.directions if own[0] in allowed):
        in_hand = allowed[feature] & ~np.isnan(cells[feature])
        lowest = np.where(in_hand, cells[feature], np.inf).min(1)
        highest = np.where(in_hand, cells[feature], -np.inf).max(1)
        for low in range(len(paths)):
            high = np.flatnonzero((highest > lowest[low]) & (sign * (ranks - ranks[low]) < 0))
            for other in allowed.keys() - {feature}:
                high = high[(allowed[other][high] & allowed[other][low]).any(1)]
            if len(high):
                cases = np.tile([own[0] for own in cells], (2, 1))
                for other in allowed.keys() - {feature}:
                    cases[:, other] = _plainest(cells[other][allowed[other][[low, high[0]]].all(0)])
                cases[:, feature] = lowest[low], highest[high[0]]
                return Reversal(feature, cases)
    return None


def _cells(plan: Plan, terms: Terms, feature: int, choices: int) -> Array:
    """Returns one example value from each of a feature's cells, sorted.

    A cell is a category, or a range between two thresholds. `choices` is the number of categories,
    or 0 for a number. NaN comes last, if the feature can be unavailable.
    """
    values = np.arange(choices, dtype=float)
    if not choices:
        required = [as_values(value) for _, needed, value in terms.requires if needed == feature]
        cuts = [*plan.cut_points(feature), *(end.cut for own in required for end in own.bounds)]
        values = np.unique([cut for cut in cuts if math.isfinite(cut)])
        values = np.append(values, values[-1] + max(1, abs(values[-1])) if len(values) else 0)
    return values if terms.is_given[feature] else np.append(values, np.nan)


def _plainest(values: Array) -> float:
    """Picks a value for the error message: the shortest to write, and NaN only as a last resort."""
    return min(values.tolist(), key=lambda value: (math.isnan(value), len(repr(value))))


def _paths(start: Step, cells: list[Array], terms: Terms) -> Iterator[tuple[int, Box]]:
    """Yields each path's answer and its box: for each feature, a mask of the `cells` it allows.

    The plan must come from `worked_in`, so that its orders say exactly what is bought.
    """
    stake = frozenset(np.flatnonzero(terms.is_given).tolist())
    waiting: list[tuple[Step, tuple[Item, ...], Box | None, frozenset[int]]]
    waiting = [(start, (), {}, stake)]

    def parted(box: Box | None, feature: int, holds: Array) -> list[Box | None]:
        """Splits a box into where a condition holds and where it fails. An empty side is None."""
        if box is None:
            return [None, None]
        sides = (box.get(feature, True) & side for side in (holds, ~holds))
        return [box | {feature: side} if side.any() else None for side in sides]

    while waiting:
        step, items, box, asked = waiting.pop()
        if box is None:
            continue
        if items:  # the rest of the order before `step`; handle its first item
            for feature, values in items[0].only_if:
                holds = values.holds(cells[feature]) & (feature in asked)
                box, failing = parted(box, feature, holds)
                waiting.append((step, items[1:], failing, asked))
            waiting.append((step, items[1:], box, asked | {items[0].feature}))
        elif isinstance(step, Order):
            waiting.append((step.then, step.items, box, asked))
        elif isinstance(step, Branch):
            for values, then in step.cases if step.feature in asked else ():
                taken, box = parted(box, step.feature, values.holds(cells[step.feature]))
                waiting.append((then, (), taken, asked))
            waiting.append((step.unavailable, (), box, asked))
        else:
            assert isinstance(step, Answer)
            yield step.label, box
