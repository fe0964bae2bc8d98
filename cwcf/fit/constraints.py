"""Makes a fit meet its constraints together: any promises, and any mean budget.

A promise is a bound, such as a least recall, that holds on new rows with a stated confidence. All
constraints are met by asking the planner for policies under other error costs. A promise raises the
cost of the errors that it counts, and a mean budget scales all error costs. So the two combine: for
each strictness of the promises, the error costs are scaled until the policy spends the mean budget.

Promises are kept by "learn then test" with a fixed sequence (Angelopoulos, Bates, Candès, Jordan
and Lei, 2021). Ever laxer policies are tested in turn on held-back rows, and the last before the
first failure is taken. The sequence depends on the training rows alone, so a policy that breaks a
promise is taken only if the first such policy passes its test, which has the chance 1 - confidence
at most. A policy passes only if every promise does, so several promises need no stricter tests.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay, replay_rows
from cwcf.core.planner import Solution
from cwcf.core.remembering import remembering
from cwcf.core.rows import Rows
from cwcf.core.sweep import Sweep
from cwcf.core.terms import Terms
from cwcf.errors import InputError, note
from cwcf.fit.error_scales import ever_cheaper
from cwcf.fit.holding_back import heaviest_group
from cwcf.fit.records.censoring import weighting
from cwcf.fit.strictness import (
    BALANCING_ROWS,
    SCALES,
    best_balanced,
    dearer,
    ever_laxer,
    surcharges,
)
from cwcf.learners.auto.selection import Selection
from cwcf.learners.cascade.planner import CascadePlanner
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.plans.wording import listed
from cwcf.runtime.constraint import Constraint
from cwcf.runtime.mean_budget import MeanBudget
from cwcf.runtime.promise import Promise

MOST_NAMED = 5  # tests, in a message
CHOOSING_FACTOR = 4  # under `auto`, the candidate is chosen with misses this many times as costly
COARSER = 3  # only a cascade plans quickly enough for all `SCALES`. Others take one in so many
# The latest half of the held-back rows is tested too, if all are this many times the fewest that a
# test needs. With fewer, that half could fail for its size alone.
ENOUGH_TO_HALVE = 3
Promised = TypeVar("Promised", bound=Constraint)


@dataclass(frozen=True)
class HeldBack:
    """The rows that promises are tested on, and what is needed to count them."""

    rows: Rows
    train: Rows  # all the others, with the same kind of labels
    classes: list[Any]
    unmeasured: Array  # (F,): the features whose blanks are tests that nobody ordered
    features: Sequence[Any] = ()  # their names, for messages


def meet(
    promises: Sequence[Promised], budget: MeanBudget | None, sweep: Sweep, held: HeldBack
) -> tuple[Solution, list[Promised]]:
    """Returns a policy that keeps the promises and any mean budget, and the tested promises.

    `sweep` gives the policy for any multiple of the error costs, and `held` are the rows that the
    promises are tested on. The returned promises hold their counts from that test. It raises
    `InputError` if even the strictest policy fails.

    A promise such as an agreement replaces the stated error costs by its own. `sweep.terms` must
    then have those already, from `strictness.own_terms`.
    """
    if any(promise.sets_the_loss for promise in promises):
        kept, tested = _at_least_spending(promises, budget, sweep, held)
    else:
        kept, tested = _with_surcharges(promises, budget, sweep, held)
    if budget:
        budget.note_if_missed(kept, sweep.sample)
    return kept, tested


def _at_least_spending(
    promises: Sequence[Promised], budget: MeanBudget | None, sweep: Sweep, held: HeldBack
) -> tuple[Solution, list[Promised]]:
    """Returns the cheapest solution that keeps the promises, and the results of its tests.

    It is for promises that replace the stated error costs, such as an agreement. We lower their
    error costs step by step, so that the policy buys less, and keep the last one that passes.
    """
    if budget:  # it settles the scale, so there is just one policy to test

        def solve(terms: Terms) -> Solution:
            return budget.nearest(replace(sweep, terms=terms)).solution

        only = best_balanced(promises, solve, sweep.terms, held.train)
        return _passing(iter([only]), promises, held)[-1]
    scales = SCALES if isinstance(sweep.planner, CascadePlanner) else SCALES[::COARSER]
    sequence: Iterator[Solution] = (sweep.at(scale).solution for scale in scales)
    with remembering():  # all the cascades ask the same trees about the same rows
        if promises[0].counts_misses:
            return _passing(sequence, promises, held)[-1]
        if not isinstance(sweep.planner, CascadePlanner):
            sequence = ever_cheaper(sweep)
        return _well_inside(_passing(sequence, promises, held))


def _well_inside(passing: list[tuple[Solution, list[Promised]]]) -> tuple[Solution, list[Promised]]:
    """Returns the cheapest passing policy, at error costs in the middle of those that give it.

    `passing` lists (solution, test results) for ever lower error costs. Several of the last may
    have the same results, and we take the middle one. At the very last, the policy's last purchase
    only just pays. Refits in cross-validation would often drop it, and so evaluate another model.
    """
    alike = [own for own in passing if own[1] == passing[-1][1]]
    return alike[(len(alike) - 1) // 2]


def _with_surcharges(
    promises: Sequence[Promised], budget: MeanBudget | None, sweep: Sweep, held: HeldBack
) -> tuple[Solution, list[Promised]]:
    """Returns the laxest solution that keeps the promises, and the results of its tests.

    It is for promises that leave the stated error costs in place, such as a recall. We add a large
    surcharge to the promised errors, lower it step by step, and keep the last policy that passes.
    """
    planner, terms, choice = sweep.planner, sweep.terms, None
    if isinstance(planner, Selection) and len(planner.allowed) > 1:
        # We choose the candidate once, since choosing at every step would take several times as
        # long.
        miss_costs = surcharges(promises, terms, held.train)
        choice = planner.solve(dearer(terms, miss_costs, CHOOSING_FACTOR))
        planner = planner.only(planner.adaptive(choice.method) if budget else choice.method)
    scale = 1.0

    def solve(stricter: Terms) -> Solution:
        nonlocal scale  # the search for the mean budget starts where the last one ended
        if budget is None:
            return planner.solve(stricter)
        point = budget.nearest(Sweep(planner, stricter.scaled(scale), sweep.sample))
        scale *= point.scale if budget.is_met_by(point) else 1
        return point.solution

    passing = _passing(ever_laxer(promises, solve, terms, held.train), promises, held)
    if budget:  # spending moves in jumps, so some of the steps may overshoot
        passing = [own for own in passing if budget.covers(own[0], sweep.sample)] or passing
    kept, tested = passing[-1]
    some = held.train.at_most(BALANCING_ROWS, terms.loss.classes)
    _check_not_spoiled_by_final_model(kept, promises, terms, some, held)
    # Warn of a constant answer only for a recall. For a bound on the error, it just means that the
    # bound is lax.
    labels = replay(kept.policy, kept.terms, some.x).label
    if len(np.unique(labels)) == 1 and promises[0].counts_misses:
        note(
            "The promise is kept only by giving every case the same answer. More rows, a lower"
            f" {promises[0].measure} or a lower confidence would allow a useful model."
            + _about_lacking_tests(promises[0], solve(terms), held)
        )
    if choice:
        figures = [own | {"chosen": own["method"] == kept.method} for own in choice.candidates]
        kept = replace(kept, candidates=figures)
    return kept, tested


def _check_not_spoiled_by_final_model(
    kept: Solution, promises: Sequence[Constraint], terms: Terms, train: Rows, held: HeldBack
) -> None:
    """Raises if the user's own model fails a promised recall, and keeping it ruins the policy.

    If that model misses too many cases, the steps before it must catch those. With few rows to
    learn from, they do so by giving most cases the promised answer. We raise if the error cost of
    the policy `kept` is then nearer to that of answering with no features than to that of the
    user's model, under the stated `terms`.
    """
    recalls = [promise for promise in promises if isinstance(promise, Promise)]
    if train.final is None or not recalls:
        return

    def outcomes(rows: Rows) -> tuple[Outcome, Outcome]:
        own = replay_rows(kept.policy, kept.terms, rows)
        return own, replace(own, handed_over=np.ones(len(rows), bool)).with_final_answers(rows)

    mass, theirs = SoftRows.of(train, terms.loss).mass, outcomes(held.rows)[1]
    ours, least = (own.error_costs(mass, terms).sum() for own in outcomes(train))
    for promise in recalls:
        tested = _tested(promise, held.rows, theirs, held.unmeasured, terms)
        if not tested.passed and ours > (least + terms.at_stake(mass.sum(0))) / 2:
            raise InputError(
                f"A{promise.aim(held.classes)[1:]} cannot be promised by a useful model."
                f" final_model itself missed {tested.misses} of the {tested.rows} rows that were"
                " held back, and the steps before it make up for that only by many false alarms."
                " Add rows, lower the recall or the confidence, or leave out final_model."
            )


def _passing(
    sequence: Iterator[Solution], promises: Sequence[Promised], held: HeldBack
) -> list[tuple[Solution, list[Promised]]]:
    """Tests the solutions in turn, and returns those before the first failure, with results.

    Any of them may be used. If even the first fails, it raises an `InputError`.
    """
    kept, heaviest = [], [heaviest_group(own, held.train, held.rows) for own in promises]
    for solution in sequence:
        outcome = replay_rows(solution.policy, solution.terms, held.rows)
        tested = [
            _tested(promise, held.rows, outcome, held.unmeasured, solution.terms, most)
            for promise, most in zip(promises, heaviest, strict=True)
        ]
        if not all(promise.passed for promise in tested):
            break
        kept.append((solution, tested))
    if not kept:
        failed = next(own for own in tested if not own.passed)
        cause = _about_lacking_tests(failed, solution, held)
        raise InputError(failed.failure(held.classes, solution.terms) + cause)
    return kept


def _about_lacking_tests(promise: Constraint, solution: Solution, held: HeldBack) -> str:
    """Returns sentences on how tests that nobody ordered hinder the promise's test, if they do."""
    rows = held.rows[promise.covered(held.rows)]
    found = weighting(rows, replay_rows(solution.policy, solution.terms, rows), held.unmeasured)
    if not (found.lacking and held.features):
        return ""
    names = listed([repr(held.features[at]) for at in found.lacking[:MOST_NAMED]])
    effect = (
        "too many of them have no similar row with the result. More records like these may not help"
        if found.weights is None
        else f"the {len(rows):,} rows count as {found.effective_rows:,.0f}"
    )
    return (
        f" Some held-back rows lack {names}, which nobody ordered, and {effect}. Give a random"
        " share of cases every test (--audit), or if blanks will stay, give --blanks unavailable."
    )


def _tested(
    promise: Promised,
    held: Rows,
    outcome: Outcome,
    unmeasured: Array,
    terms: Terms,
    heaviest: float = 0,
) -> Promised:
    """Tests one promise on the policy's `outcome` for the `held` rows, and returns it with counts.

    `unmeasured` (F,) marks the features whose blanks are tests that nobody ordered. `heaviest` is
    the weight of the heaviest group of rows, since the bound allows for one more miss of that
    weight. If the rows have times and are many enough, the latest half must pass by itself as well,
    since new rows will be most like it.
    """

    def on(rows: Rows, outcome: Outcome) -> Promised:
        weights = weighting(rows, outcome, unmeasured).weights
        scale = 1 if rows.weight is None else rows.weight.mean()
        weights = np.zeros(len(rows)) if weights is None else weights * scale
        return promise.tested(rows, outcome, terms, weights, heaviest)

    rows, outcome = held[covered := promise.covered(held)], outcome[covered]
    if rows.time is not None and rows.independent >= ENOUGH_TO_HALVE * promise.fewest_rows:
        recent = rows.time >= np.median(rows.time)
        if not (latest := on(rows[recent], outcome[recent])).passed:
            return latest
    return on(rows, outcome)
