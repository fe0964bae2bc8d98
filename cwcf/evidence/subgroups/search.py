"""The search for a subgroup in which some class is clearly missed more often than in the rest.

For each class and subgroup, Fisher's exact test compares the class's misses in the subgroup with
its misses in all other rows. Bonferroni's correction then allows for the number of tests.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS
from cwcf.evidence.subgroups.columns import Subgroups

FALSE_ALARMS = 0.1  # the share of tables with no such subgroup in which one may be named, at most
# On a large table a trifling gap is significant too. This ratio of the rates of misses is the
# inverse of the four-fifths rule, the usual mark of a disparity that matters.
LEAST_RATIO = 1.25


class Counts(NamedTuple):
    """Counts of one class's cases either inside or outside each of a column's L subgroups.

    Each field is (L,).
    """

    cases: Array
    people: Array
    missed_share: Array
    effective: Array  # the effective sample size, allowing for weights and groups


def neglected_subgroups(
    columns: dict[str, Subgroups],
    y: Array,
    missed: Array,
    weights: Array,
    people: Array,
    classes: list[str],
) -> list[dict[str, Any]]:
    """Returns the subgroups in which a class is missed clearly more often than elsewhere.

    They become `to_dict()["neglected"]`. `y`, `missed`, `weights` and `people` are (n,). Findings
    on the cheapest `columns` come first. Those tend to describe the person, as age and sex do,
    whereas it is no news that cases with a normal test result are missed.
    """
    found, looks = [], 0
    for label in np.unique(y[weights > 0]):
        rows = np.flatnonzero(y == label)  # one that others stand in for is a case all the same
        persons = np.unique(people[rows], return_inverse=True)[1]
        for name, column in columns.items() if missed[rows].any() else ():
            inside, outside = _counts(column[rows], missed[rows], weights[rows], persons)
            chances, least_possible = _fisher(inside, outside)
            # A look that could never be significant cannot raise a false alarm (Tarone, 1990).
            counted = least_possible <= FALSE_ALARMS
            counted &= np.minimum(inside.people, outside.people) >= FEW_ROWS
            looks += counted.sum()
            matters = inside.missed_share >= LEAST_RATIO * outside.missed_share
            for code in np.flatnonzero(counted & matters & (chances <= FALSE_ALARMS)):
                finding = {
                    "column": name,
                    "value": column.values[code],
                    "description": column.descriptions[code],
                    "class": classes[label],
                    "rows": int(inside.cases[code]),
                    "recall": float(1 - inside.missed_share[code]),
                    "rows_elsewhere": int(outside.cases[code]),
                    "recall_elsewhere": float(1 - outside.missed_share[code]),
                }
                found.append((column.price, float(chances[code]), finding))
    return [
        finding | {"p_value": float(chance * looks)}
        for _, chance, finding in sorted(found, key=lambda each: each[:2])
        if chance * looks <= FALSE_ALARMS
    ]


def _counts(
    column: Subgroups, missed: Array, weights: Array, persons: Array
) -> tuple[Counts, Counts]:
    """Returns the counts inside each subgroup, and those outside it."""
    shape = persons.max() + 1, len(column.values)
    cells = persons * shape[1] + column.codes
    inside = np.array(  # (3, people, L): each person's cases, their weight, and that of the misses
        [
            np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)
            for values in (np.ones(len(cells)), weights, weights * missed)
        ]
    )
    return _summed(*inside), _summed(*(inside.sum(2, keepdims=True) - inside))


def _summed(cases: Array, weights: Array, misses: Array) -> Counts:
    """Adds up the figures by person into the `Counts` of each subgroup.

    The arguments are (people, L): each person's number of cases, their weight, and the weight of
    their misses. The effective count is Kish's, or less if the variance shows that the misses fall
    on heavy rows.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        total = weights.sum(0)
        share = misses.sum(0) / total
        variance = np.square(misses - share * weights).sum(0) / total**2
        by_variance = np.where(variance > 1e-24, share * (1 - share) / variance, np.nan)
        effective = np.fmin(total**2 / np.square(weights).sum(0), by_variance)
    people = (weights > 0).sum(0)
    return Counts(cases.sum(0), people, *np.nan_to_num([share.clip(0, 1), effective]))


def _fisher(inside: Counts, outside: Counts) -> tuple[Array, Array]:
    """Returns (L,) Fisher's one-sided p-values for more misses inside each subgroup than outside.

    Also returns (L,) the smallest p-value that each test could give with these totals. A test that
    could never be significant is left out of the correction for their number.
    """
    size, rest = inside.effective.round(), outside.effective.round()
    missed = (inside.missed_share * size).round()
    all_missed = missed + (outside.missed_share * rest).round()
    tails = np.array([missed, np.minimum(size, all_missed)]) - 1
    chances = stats.hypergeom.sf(tails, size + rest, all_missed, size)
    chance, least_possible = np.nan_to_num(chances, nan=1)
    return chance, least_possible
