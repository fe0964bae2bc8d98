"""Judging a policy on records that lack some of the tests that it asks for.

A row is censored where the policy asks for a test that nobody ordered. Like rows that do have the
test then stand in for it, each weighted by the inverse of its chance of having it. That is inverse
probability of censoring weighting, along the policy's own path. It assumes that ordering depended
only on what the records hold, and that every kind of case had some chance of each test.
"""

from dataclasses import dataclass

import numpy as np

from cwcf.arrays import Array
from cwcf.problem.evaluator import Outcome
from cwcf.problem.rows import Rows
from cwcf.records.ordering_chances import chances_of_a_value

FEWEST_EFFECTIVE_ROWS = 20
MOST_UNLIKE = 0.02  # the share of rows that may be of a kind that never had a test
NO_CHANCE = 0.01
MODELLED_ROWS, MODELLED_SHARE, POOLED_BELOW = 40, 0.03, 30
MOST_COVARIATES = 60


@dataclass(frozen=True)
class Weighting:
    weights: Array | None  # (n,), of mean 1; None if the records cannot support any figure
    lacking: list[int]  # the tests whose blanks censor rows, the worst first
    effective_rows: float  # Kish's, over groups


def effective_rows(weights: Array, groups: Array) -> float:
    """How many independent rows of equal weight would tell as much."""
    totals = np.bincount(groups, weights)
    return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


def weighting(rows: Rows, outcome: Outcome, unmeasured: Array) -> Weighting:
    """Each row's weight in the figures of `outcome`, if the rows can support any figure.

    `unmeasured` (F,) marks the features whose blanks are tests that nobody ordered.
    """
    blank = np.isnan(rows.x)
    censoring = (blank & unmeasured & (outcome.asked_at >= 0)).sum(0)
    lacking = np.argsort(-censoring, stable=True)[: np.count_nonzero(censoring)].tolist()
    if not lacking:
        return Weighting(rows.weights, [], effective_rows(rows.weights, rows.groups))
    inverse, unlike = _inverse_chances(rows, _paths(outcome, blank, unmeasured, censoring > 0))
    weights = rows.weights * inverse
    effective = effective_rows(weights, rows.groups)
    lost_class = not np.bincount(rows.y, weights)[np.unique(rows.y)].all()
    if (
        unlike > MOST_UNLIKE
        or lost_class
        or effective < min(FEWEST_EFFECTIVE_ROWS, rows.independent / 2)
    ):
        return Weighting(None, lacking, effective)
    return Weighting(weights / weights.mean(), lacking, effective)


def _paths(outcome: Outcome, blank: Array, unmeasured: Array, censoring: Array) -> Array:
    """(n, F): the order in which each row needs the tests that have blanks; inf for never.

    A test that was only ever ordered after another needs that one too, whose result may have been
    the reason.
    """
    order = np.where((outcome.asked_at >= 0) & unmeasured & blank.any(0), outcome.asked_at, np.inf)
    counts = blank.sum(0)
    for feature in np.flatnonzero(censoring):
        earlier = unmeasured & (counts > 0) & (counts < counts[feature])
        earlier &= ~blank[~blank[:, feature]].any(0)
        order[:, earlier] = np.minimum(order[:, earlier], order[:, [feature]])
    return order + counts / (len(blank) + 1)  # within a round, the commoner test first


def _inverse_chances(rows: Rows, order: Array) -> tuple[Array, float]:
    """(n,) weights, 0 for a censored row; and the share of the rows that none can stand in for."""
    there, inverse, unlike = ~np.isnan(rows.x), np.ones(len(rows)), 0.0
    always = np.flatnonzero(there.all(0))[:MOST_COVARIATES].tolist()
    waiting: list[tuple[Array, list[int]]] = [(np.arange(len(rows)), [])]
    while waiting:  # rows that have needed the same tests so far, and have them all
        alike, so_far = waiting.pop()
        alike = alike[np.isfinite(order[alike].min(1))]
        following = order[alike].argmin(1)
        for feature in np.unique(following).tolist():
            own = alike[following == feature]
            has = there[own, feature]
            if len(own) < POOLED_BELOW:
                chances = np.full(len(own), there[there[:, so_far].all(1), feature].mean())
            elif len(own) < max(MODELLED_ROWS, MODELLED_SHARE * len(rows)):
                chances = np.full(len(own), has.mean())
            else:
                chances = chances_of_a_value(has, rows.x[np.ix_(own, always + so_far)], rows.y[own])
            unlike += inverse[own] @ (~has & (chances < NO_CHANCE)) / len(rows)
            inverse[own] *= has / chances.clip(NO_CHANCE)
            order[own, feature] = np.inf
            waiting.append((own[has], [*so_far, feature]))
    return inverse, unlike
