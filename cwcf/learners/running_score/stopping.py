"""Chooses when a running score stops, by backward induction from the last stage to the first.

The rule reads the lead: how many points the highest class has more than the second.
"""

from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.learners.running_score.bands import BandedRows

POINTS = 10  # points for about one unit of log odds
LONGEST_LEAD = 300  # points; longer leads are treated alike
STOPPED_WEIGHT = 0.05  # of a row that stops earlier, so that no limit rests on very few rows


class Limits(NamedTuple):
    """The stopping thresholds, by stage and by the class with the most points: each (stages, C)."""

    sure: Array  # from this lead on, stop and give the class's own answer; may be infinite
    unsure: Array  # below this lead, stop and give the `fallback`; mostly 0
    fallback: Array  # an answer such as "refer", or a class that is a safer guess

    def stops(self, leaders: Array, leads: Array) -> Array:
        """Returns a (stages, n) mask of whether each row would stop at each stage.

        `leaders` is the class with the most points, and `leads` its margin over the next class.
        Both have that shape too.
        """
        sure, unsure = (np.take_along_axis(own, leaders, 1) for own in (self.sure, self.unsure))
        return (leads >= sure) | (leads < unsure)


def standings(totals: Array) -> tuple[Array, Array]:
    """Returns each row's class with the most points, and by how many it is ahead of the next.

    `totals` (..., C, n) are the points of each class, and both results have shape (..., n). A tie
    goes to the first class.
    """
    best = totals[..., 0, :].copy()
    second, leaders = np.full_like(best, -np.inf), np.zeros(best.shape, np.int16)
    for label in range(1, totals.shape[-2]):
        own = totals[..., label, :]
        np.maximum(second, np.minimum(best, own), out=second)
        np.maximum(leaders, (own > best) * np.int16(label), out=leaders)
        np.maximum(best, own, out=best)
    return leaders.astype(np.intp), best - second


def own_answers(terms: Terms) -> Array:
    """Returns (C,) the best answer for a case that is surely of each class."""
    return terms.answer(np.eye(len(terms.regrets)))


def fallbacks(terms: Terms) -> Array:
    """Returns the answers that may be best when the leading class has only a small lead.

    They are any extra answers, such as "refer". The classes are included too, unless each true
    class costs the same whatever it is mistaken for.
    """
    classes, answers = terms.regrets.shape
    even = terms.regrets.max(1, keepdims=True) * (1 - np.eye(classes))
    return np.arange(classes * np.allclose(terms.regrets[:, :classes], even), answers)


def reached(stops: Array) -> Array:
    """Returns a (stages, n) mask of the stages that each row gets to.

    `stops` (stages, n) marks the stages at which a row would stop if it got there.
    """
    going = np.logical_and.accumulate(~stops[:-1])
    return np.vstack([np.ones_like(stops[:1]), going])


def best_limits(
    totals: Array, rows: BandedRows, prices: Array, passes: int = 2
) -> tuple[Limits, Array]:
    """Returns the best stopping thresholds, and each row's cost from each stage to its end.

    The costs are (stages, n). `totals` (stages, C, n) are the points of the first n `rows`, and
    `prices` (stages, n) each stage's price times the row's weight. A threshold should be best for
    the rows that reach its stage, and those depend on the earlier thresholds. So each of the
    `passes` uses the rows that reached each stage in the pass before.
    """
    (stages, classes, count), every = totals.shape, np.arange(totals.shape[2])
    terms, risks = rows.terms, rows.risks[:, :count]
    leaders, leads = standings(totals)
    leads = np.minimum(leads, LONGEST_LEAD).astype(np.intp)
    own, others = risks[own_answers(terms)[leaders], every], fallbacks(terms)
    shape = stages, classes
    limits = Limits(np.zeros(shape), np.zeros(shape), np.zeros(shape, int))
    weights, costs = np.ones((stages, count)), np.empty((stages, count))
    for left in range(passes, 0, -1):
        for stage in range(stages - 1, -1, -1):
            onward = costs[stage + 1] if stage < stages - 1 else None
            leader, lead = leaders[stage], leads[stage]
            # An early answer such as "refer" would break a monotonic constraint: see directions.py.
            offered = others[:0] if terms.directions and onward is not None else others
            found = _at_one_stage(
                leader, lead, weights[stage], own[stage], risks[offered], onward, classes
            )
            limits.sure[stage], limits.unsure[stage] = found[:2]
            ahead = own[stage]
            if onward is not None:
                ahead = np.where(lead >= limits.sure[stage, leader], ahead, onward)
            if len(others):
                limits.fallback[stage] = others[found[2]]
                guess = risks[limits.fallback[stage, leader], every]
                ahead = np.where(lead < limits.unsure[stage, leader], guess, ahead)
            costs[stage] = prices[stage] + ahead
        if left > 1:
            weights = np.where(reached(limits.stops(leaders, leads)), 1, STOPPED_WEIGHT)
    return limits, costs


def _at_one_stage(
    leader: Array,
    lead: Array,
    weights: Array,
    own: Array,
    others: Array,
    onward: Array | None,
    classes: int,
) -> tuple[Array, Array, Array]:
    """Returns one stage's stopping rule: the arrays `sure`, `unsure` and `fallback` of `Limits`.

    Each has an entry for each of the `classes` that may have the most points. A row stops with that
    class if its margin over the next class is at least `sure`, and with the fallback answer if the
    margin is below `unsure`. The thresholds minimise the cost, summed with the rows' `weights`.

    `leader` and `lead` (n,) are each row's highest class and its margin. `own` (n,) is the cost of
    answering that class, and `others` has a row of costs for each fallback answer. The fallback is
    returned as an index into those. `onward` (n,) is the cost of going on, which is None at the
    last stage.
    """
    width, each = lead.max() + 2, np.arange(classes)
    cells = leader * width + lead + 1

    def below(amounts: Array) -> Array:
        """Returns cumulative sums of the rows' weighted `amounts` (n,), with shape (C, width).

        Entry [c, k] sums over the rows in which class c has the most points, and is fewer than k
        points ahead of the next class.
        """
        sums = np.bincount(cells, weights * amounts, classes * width)
        return sums.reshape(classes, width).cumsum(1)

    baseline = own if onward is None else onward
    unsure, fallback = np.zeros((2, classes), int)
    # With many classes, a short lead stops a case only at the end: more would fill the page.
    if not len(others) or (classes > 2 and onward is not None):
        sure = unsure if onward is None else _last_best(-below(onward - own))
        return np.where(sure == width - 1, np.inf, sure), unsure, fallback
    by_fallback = np.array([below(baseline - other) for other in others])
    saved = by_fallback.max(0)
    if onward is None:
        sure = unsure = saved.argmax(1)
    else:
        sure = _last_best(np.maximum.accumulate(saved, 1) - below(onward - own))
        unsure = np.where(np.arange(width) <= sure[:, None], saved, 0).argmax(1)
    fallback = by_fallback[:, each, unsure].argmax(0)
    sure, unsure = (np.where(lead == width - 1, np.inf, lead) for lead in (sure, unsure))
    return sure, unsure, fallback


def _last_best(savings: Array) -> Array:
    """Returns the last index of each row's maximum.

    `savings` (C, width) is what each stopping threshold saves. Of thresholds that save the same,
    this picks the one that asks for the largest margin in points, so that a case never stops at a
    margin that no training row had.
    """
    return savings.shape[1] - 1 - savings[:, ::-1].argmax(1)
