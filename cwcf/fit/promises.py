"""Keeping `min_recall` or `min_agreement`: finding a policy that passes a test on unseen rows.

The method is "learn then test" with a fixed sequence (Angelopoulos, Bates, Candès, Jordan and Lei,
2021). Policies for ever cheaper misses are tested in turn, and the last before the first failure
is taken. The sequence depends on the training rows alone, so a policy that breaks the promise is
taken only if the first such policy passes its test, which has the chance 1 - confidence at most.
A policy passes only if every promise does, so several promises need no stricter tests.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay, replay_rows
from cwcf.core.planner import Planner, Solution
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.errors import InputError, note
from cwcf.fit.agreement import ever_cheaper
from cwcf.fit.promise_counts import counted
from cwcf.fit.records.censoring import weighting
from cwcf.learners.auto.selection import Selection
from cwcf.learners.cascade.planner import CascadePlanner
from cwcf.runtime.promise import Promise

FACTORS = (2**20, 2**12, 512, 128, 64, 32, 16, 8, 4, 2, 1)  # on the cost of a promised miss
CHOOSING_FACTOR = 4  # under `auto`, the candidate is chosen with misses this much dearer
HELD_SHARE = 0.5
PLENTY = 100  # times the fewest rows that a test needs: more would hardly sharpen it
BALANCING_ROWS, BALANCING_STEPS = 2000, np.exp(np.geomspace(2, 0.02, 60))


def hold_back(
    rows: Rows, promises: list[Promise], classes: list[Any], seed: int
) -> tuple[Rows, Rows]:
    """The rows to fit to, weighted back to the classes' shares, and those to test the promises on.

    Only groups with a row of a promised class are held back, since no other row can be a miss.
    With times, they are the latest.
    """
    share, groups = 0.0, rows.groups
    unit = "rows" if rows.group is None else "groups"
    for promise in promises:
        found = len(np.unique(groups[promise.covers(rows.y)]))
        if found < (needed := round(promise.fewest_rows / HELD_SHARE)):
            raise InputError(
                f"To promise {promise.aim(classes)} with"
                f" confidence {promise.confidence:g} takes at least {needed} such {unit}, half to"
                f" learn from and half to test on, and there are {found}. Add rows, or lower the"
                f" {promise.measure} or the confidence."
            )
        totals = np.bincount(groups, rows.weights * promise.covers(rows.y))
        worth = totals.sum() / totals.max()  # in groups that are as heavy as the heaviest
        share = max(share, min(HELD_SHARE, PLENTY * promise.fewest_rows / worth))
    covered = np.column_stack(
        [np.bincount(groups, promise.covers(rows.y)) > 0 for promise in promises]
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


def _check_even_enough(promise: Promise, rows: Rows, held: Array, classes: list[Any]) -> None:
    """Refuses weights or groups so uneven that the test would fail even with no miss."""
    rows, held = rows[covered := promise.covers(rows.y)], held[covered]
    totals, none_missed = np.bincount(rows.groups, rows.weights), np.zeros(held.sum(), bool)
    best = counted(promise, none_missed, rows.weights[held], rows.groups[held], totals.max())
    if not best.passed:
        unit = "row" if rows.group is None else "group"
        evener = "Cap the weights" if rows.group is None else "Thin out the heaviest groups"
        raise InputError(
            f"To promise {promise.aim(classes)} with confidence {promise.confidence:g} takes"
            f" {promise.fewest_rows} held-back {unit}s of equal weight, and these count as only"
            f" {best.rows}. The heaviest {unit} weighs {totals.max() / totals.mean():.3g} times the"
            f" mean, and {unit}s like it could be just those that are missed. {evener}, add rows,"
            f" or lower the {promise.measure} or the confidence."
        )


def _heaviest(promise: Promise, train: Rows, held: Rows) -> float:
    """The weight of the heaviest group that the promise covers, whether held back or not."""
    weights = np.ones(len(held)) if held.weight is None else held.weight
    own = np.ones(len(train)) if train.weight is None else train.weight
    # In each class the training rows have taken on the weight of the held-back ones. Undo that.
    classes = max(train.y.max(), held.y.max()) + 1
    whole, gone = np.bincount(train.y, own, classes), np.bincount(held.y, weights, classes)
    own = own * (1 - gone[train.y] / whole[train.y].clip(1e-300))
    return max(
        float(np.bincount(rows.groups, weight * promise.covers(rows.y)).max())
        for rows, weight in ((train, own), (held, weights))
    )


def meet_promises(
    promises: list[Promise],
    planner: Planner,
    terms: Terms,
    train: Rows,
    held: Rows,
    classes: list[Any],
    unmeasured: Array,
) -> tuple[Solution, list[Promise]]:
    """The solution that keeps the promises, and its test results."""
    if promises[0].agreement:
        assert isinstance(planner, CascadePlanner)
        sequence = ever_cheaper(planner, terms)
        kept, promises = _last_to_pass(sequence, promises, train, held, classes, unmeasured)
        return planner.solve(kept.terms), promises
    choice = None
    if isinstance(planner, Selection) and len(planner.allowed) > 1:
        # Choosing anew at every step would take several times as long.
        choice = planner.solve(_dearer(terms, _miss_costs(promises, terms, train), CHOOSING_FACTOR))
        planner = planner.only(choice.method)
    sequence = _ever_laxer(promises, planner, terms, train)
    kept, promises = _last_to_pass(sequence, promises, train, held, classes, unmeasured)
    some = train.at_most(BALANCING_ROWS, len(classes))
    if len(np.unique(replay(kept.policy, kept.terms, some.x).label)) == 1:
        note(
            "The promise is kept only by giving every case the same answer. More rows, a lower"
            " recall or a lower confidence would allow a useful model."
        )
    return replace(kept, candidates=choice.candidates) if choice else kept, promises


def _last_to_pass(
    sequence: Iterator[Solution],
    promises: list[Promise],
    train: Rows,
    held: Rows,
    classes: list[Any],
    unmeasured: Array,
) -> tuple[Solution, list[Promise]]:
    """The last solution before the first that fails a test, and its results."""
    kept, heaviest = None, [_heaviest(promise, train, held) for promise in promises]
    for solution in sequence:
        outcome = replay_rows(solution.policy, solution.terms, held)
        tested = [
            _tested(promise, held, outcome, unmeasured, solution.terms, most)
            for promise, most in zip(promises, heaviest, strict=True)
        ]
        if not all(promise.passed for promise in tested):
            break
        kept = solution, tested
    if kept:
        return kept
    failed = next(promise for promise in tested if not promise.passed)
    cure = (
        "Lower the agreement or the confidence, add rows, or let the budget and the waits cover"
        " all that final_model reads. If it takes blanks as they are, give blanks='unavailable'."
        if failed.agreement
        else "Lower a recall or the confidence, add rows, raise the budget, or allow an answer"
        " that is no class, such as 'refer'."
    )
    raise InputError(
        f"A{failed.aim(classes)[1:]} cannot be promised: even the most careful policy missed"
        f" {failed.misses} of the {failed.rows} rows that were held back, counted by their weights"
        f" and groups. {cure}"
    )


def _tested(
    promise: Promise,
    held: Rows,
    outcome: Outcome,
    unmeasured: Array,
    terms: Terms,
    heaviest: float = 0,
    latest: bool = False,
) -> Promise:
    """The promise with its test's counts. `heaviest` is the most that a group can weigh.

    With times, the `latest` half must pass by itself as well, since new rows will be most like it.
    """
    rows, outcome = held[covered := promise.covers(held.y)], outcome[covered]
    if rows.time is not None and not latest and rows.independent >= 3 * promise.fewest_rows:
        recent = rows.time >= np.median(rows.time)
        if not (
            tested := _tested(
                promise, rows[recent], outcome[recent], unmeasured, terms, heaviest, True
            )
        ).passed:
            return tested
    if (weights := weighting(rows, outcome, unmeasured).weights) is None:
        return replace(promise, rows=0, misses=0)
    missed = promise.is_miss(terms.error_costs.shape)[rows.y, outcome.label]
    scale = 1 if rows.weight is None else rows.weight.mean()
    return counted(promise, missed, weights * scale, rows.groups, heaviest)


def _ever_laxer(
    promises: list[Promise], planner: Planner, terms: Terms, train: Rows
) -> Iterator[Solution]:
    """The fixed sequence. It is made as it is tested, and is given no held-back row."""
    miss_costs = _miss_costs(promises, terms, train)
    rows = train.at_most(BALANCING_ROWS, len(terms.error_costs))
    sizes = np.array([promise.covers(train.y).sum() for promise in promises])
    for factor in FACTORS:
        stricter = _dearer(terms, miss_costs, factor)
        if len(promises) > 1 and factor > 1:
            if factor == FACTORS[0]:
                latest = planner.solve(stricter)
            mass = replay(latest.policy, latest.terms, rows.x).proba * rows.weights[:, None]
            shares = _balanced(promises, terms, miss_costs, factor, mass, sizes)
            stricter = _dearer(terms, miss_costs, factor, shares)
        latest = planner.solve(stricter)
        yield latest


def _miss_costs(promises: list[Promise], terms: Terms, train: Rows) -> Array:
    """(promises, C, A): for each promise, what one of its misses usually costs, in their cells."""
    typical = terms.at(float(np.median(terms.stakes(train.x)))) if terms.stake else terms
    cells = [promise.is_miss(terms.error_costs.shape) for promise in promises]
    return np.array([own * (typical.regrets[own].mean() or typical.mistake) for own in cells])


def _dearer(terms: Terms, miss_costs: Array, factor: float, shares: Array | float = 1) -> Terms:
    """Terms in which a promised miss costs about `factor` times as much, at a share of 1.

    A promise counts every miss alike, so what is added does not follow the case's stake.
    """
    return terms.surcharged((factor - 1) * (miss_costs.T * shares).T.sum(0))


def _balanced(
    promises: list[Promise],
    terms: Terms,
    miss_costs: Array,
    factor: float,
    mass: Array,
    sizes: Array,
) -> Array:
    """Each promise's share of the factor, so that all are about as likely to pass their tests.

    Promises can pull against each other, as sensitivity and specificity do. `mass` (n, C) is the
    training rows' weighted class probabilities, and `sizes` how many rows each promise covers.
    """
    shares, shape = np.ones(len(promises)), terms.error_costs.shape
    allowed = np.array([1 - promise.recall for promise in promises])
    totals = np.array([mass[:, promise.classes].sum() for promise in promises]) + 1e-12
    for step in BALANCING_STEPS:
        answers = _dearer(terms, miss_costs, factor, shares).answer(mass)
        missed = np.array(
            [(mass * promise.is_miss(shape).T[answers]).sum() for promise in promises]
        )
        rates = (missed / totals).clip(max=1)
        headroom = (np.arcsin(allowed**0.5) - np.arcsin(rates**0.5)) * sizes**0.5  # as z scores
        shares[headroom.argmin()] *= step
        shares /= shares.max()
    return shares
