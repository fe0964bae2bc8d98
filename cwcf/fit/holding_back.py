"""Which rows are held back from a fit, to test its promises on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.errors import InputError
from cwcf.runtime.constraint import Constraint

HELD_SHARE = 0.5  # of the rows that a promise covers, at most; the fit keeps the rest
PLENTY = 100  # we hold back at most about this many times the rows that a test needs


def hold_back(
    rows: Rows, promises: Sequence[Constraint], classes: list[Any], seed: int
) -> tuple[Rows, Rows]:
    """Splits the rows into those to fit to, and those to test the promises on.

    The first part is reweighted to the classes' original shares.

    Only groups with a row of a promised class are held back, since no other row can be a miss.
    With times, they are the latest.
    """
    share, groups = 0.0, rows.groups
    unit = "rows" if rows.group is None else "groups"
    for promise in promises:
        found = len(np.unique(groups[promise.covered(rows)]))
        if found < (needed := round(promise.fewest_rows / HELD_SHARE)):
            raise InputError(
                f"To promise {promise.aim(classes)} with"
                f" confidence {promise.confidence:g} takes at least {needed} such {unit}, half to"
                f" learn from and half to test on, and there are {found}. Add rows, or lower the"
                f" {promise.measure} or the confidence."
            )
        totals = np.bincount(groups, rows.weights * promise.covered(rows))
        worth = totals.sum() / totals.max()  # counted in groups as heavy as the heaviest
        share = max(share, min(HELD_SHARE, PLENTY * promise.fewest_rows / worth))
    covered = np.column_stack(
        [np.bincount(groups, promise.covered(rows)) > 0 for promise in promises]
    )
    random, held = np.random.default_rng([seed, 7]), np.zeros(len(covered), bool)
    latest = (
        np.zeros(len(covered))
        if rows.time is None
        else np.bincount(groups, rows.time) / np.bincount(groups)
    )
    for kind in np.unique(covered[covered.any(1)], axis=0):
        alike = random.permutation(np.flatnonzero((covered == kind).all(1)))
        alike = alike[np.argsort(-latest[alike], stable=True)]
        held[alike[: int(np.ceil(share * len(alike)))]] = True
    rows = rows if rows.weight is None else replace(rows, weight=rows.weights)
    for promise in promises:
        _check_even_enough(promise, rows, held[groups], classes)
    rest = rows[~held[groups]]
    before, after = (
        np.bincount(part.y, part.weights, len(classes))[rest.y] for part in (rows, rest)
    )
    return replace(rest, weight=rest.weights * before / after), rows[held[groups]]


def _check_even_enough(promise: Constraint, rows: Rows, held: Array, classes: list[Any]) -> None:
    """Refuses weights or groups so uneven that the test would fail even with no miss."""
    rows, held = rows[covered := promise.covered(rows)], held[covered]
    totals = np.bincount(rows.groups, rows.weights)
    best = promise.at_best(rows.weights[held], rows.groups[held], totals.max())
    if not best.passed:
        unit = "row" if rows.group is None else "group"
        thinning = "Thin out the heaviest groups (copies of one row make a group too)"
        evener = "Cap the weights" if rows.group is None else thinning
        raise InputError(
            f"To promise {promise.aim(classes)} with confidence {promise.confidence:g} takes"
            f" {promise.fewest_rows} held-back {unit}s of equal weight, and these count as only"
            f" {best.rows}. The heaviest {unit} weighs {totals.max() / totals.mean():.3g} times the"
            f" mean, and {unit}s like it could be just those that are missed. {evener}, add rows,"
            f" or lower the {promise.measure} or the confidence."
        )


def heaviest_group(promise: Constraint, train: Rows, held: Rows) -> float:
    """Returns the weight of the heaviest group that the promise covers, held back or not."""
    weights = np.ones(len(held)) if held.weight is None else held.weight
    own = np.ones(len(train)) if train.weight is None else train.weight
    # In each class the training rows have taken on the weight of the held-back ones. Undo that.
    classes = max(train.y.max(), held.y.max()) + 1
    whole, gone = np.bincount(train.y, own, classes), np.bincount(held.y, weights, classes)
    own = own * (1 - gone[train.y] / whole[train.y].clip(1e-300))
    return max(
        float(np.bincount(rows.groups, weight * promise.covered(rows)).max())
        for rows, weight in ((train, own), (held, weights))
    )
