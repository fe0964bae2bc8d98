"""The error costs that are tried in order to keep some promises, from strictest to laxest.

They depend on the training rows alone, as the test of the promises on held-back rows requires.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay, replay_rows
from cwcf.core.planner import Solution
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.runtime.constraint import Constraint
from cwcf.runtime.promise import Promise

FACTORS = (2**20, 2**12, 512, 128, 64, 32, 16, 8, 4, 2, 1)  # on the cost of a promised miss
# Multiples of the error costs of `own_terms`. At the first, any test is worth its price.
SCALES = np.r_[1e12, np.geomspace(300, 1e-3, 70)]
USUAL_SPENDING = 0.2  # of the full price: what the allowed errors are first taken to cost
# For balancing several promises against each other: the rows used, and the ever smaller factors by
# which the weakest promise's surcharge is raised.
BALANCING_ROWS, BALANCING_STEPS = 2000, np.exp(np.geomspace(2, 0.02, 60))
MOST_TRIES = 4  # under a mean budget, where each takes a whole search for the spending


def own_terms(promises: Sequence[Constraint], terms: Terms, train: Rows) -> Terms:
    """Returns `terms` with error costs that come from the promises, in place of the stated ones.

    It is for promises such as `min_agreement` and `max_error`, whose aim is the least spending. The
    fewer errors a promise allows, the more each costs.

    If the stated costs are proportional to a column (the stake), half of each new cost is too. A
    promise counts all cases alike, but the errors that it allows then fall on the cases with little
    at stake.
    """
    costs = np.sum([promise.unit_loss(terms, train).amounts for promise in promises], 0)
    loss = next(own for own in promises if own.sets_the_loss).unit_loss(terms, train)
    loss = replace(loss, amounts=USUAL_SPENDING * (terms.full_price or 1) * costs)
    return replace(terms, loss=loss.halfway_to_constant())


def surcharges(promises: Sequence[Constraint], terms: Terms, train: Rows) -> Array:
    """Returns (promises, C, A): for each promise, the surcharge that doubles a miss's cost."""
    return np.array([promise.surcharge(terms, train) for promise in promises])


def dearer(terms: Terms, miss_costs: Array, factor: float, shares: Array | float = 1) -> Terms:
    """Returns terms in which a miss that a promise counts costs about `factor` times as much.

    `miss_costs` is the result of `surcharges`, and `shares` scales the surcharge of each promise. A
    promise counts every miss alike, so what is added does not grow with the case's stake.
    """
    return terms.surcharged((factor - 1) * (miss_costs.T * shares).T.sum(0))


def ever_laxer(
    promises: Sequence[Any], solve: Callable[[Terms], Solution], terms: Terms, train: Rows
) -> Iterator[Solution]:
    """Lazily yields `solve`'s policy as the extra cost of a promised miss falls from huge to none.

    With several promises, their extra costs are balanced at each step on the rows `train`, so that
    all are about as likely to pass.
    """
    miss_costs = surcharges(promises, terms, train)
    rows = train.at_most(BALANCING_ROWS, terms.loss.classes)
    sizes = np.array([promise.covered(train).sum() for promise in promises])
    for factor in FACTORS:
        stricter = dearer(terms, miss_costs, factor)
        if len(promises) > 1 and factor > 1:
            if factor == FACTORS[0]:
                latest = solve(stricter)
            mass = replay(latest.policy, latest.terms, rows.x).proba * rows.weights[:, None]
            shares = _balanced(promises, terms, miss_costs, factor, mass, sizes)
            stricter = dearer(terms, miss_costs, factor, shares)
        latest = solve(stricter)
        yield latest


def _balanced(
    promises: Sequence[Promise],
    terms: Terms,
    miss_costs: Array,
    factor: float,
    mass: Array,
    sizes: Array,
) -> Array:
    """Returns a factor on each promise's surcharge, so that all are about as likely to pass.

    Promises can pull against each other, as sensitivity and specificity do. `mass` (n, C) is the
    training rows' weighted class probabilities, and `sizes` how many rows each promise covers.
    `miss_costs` and `factor` are as in `dearer`.
    """
    shares, shape = np.ones(len(promises)), terms.error_costs.shape
    allowed = np.array([1 - promise.recall for promise in promises])
    totals = np.array([mass[:, promise.classes].sum() for promise in promises]) + 1e-12
    for step in BALANCING_STEPS:
        answers = dearer(terms, miss_costs, factor, shares).answer(mass)
        missed = np.array(
            [(mass * promise.is_miss(shape).T[answers]).sum() for promise in promises]
        )
        rates = (missed / totals).clip(max=1)
        shares[_headroom(allowed, rates, sizes).argmin()] *= step
        shares /= shares.max()
    return shares


def best_balanced(
    promises: Sequence[Any], solve: Callable[[Terms], Solution], terms: Terms, train: Rows
) -> Solution:
    """Returns the policy that is likeliest to keep all the promises, where spending is fixed.

    `solve` gives the policy that spends the mean budget, so one promise can gain only at another's
    expense. We double the cost of the misses of the promise that is weakest on the rows `train`,
    for as long as that improves the weakest.
    """
    if len(promises) == 1 or not all(promise.counts_misses for promise in promises):
        return solve(terms)
    allowed, most = np.array([1 - promise.recall for promise in promises]), -np.inf
    for _ in range(MOST_TRIES):
        latest = solve(terms)
        outcome, counts = replay_rows(latest.policy, latest.terms, train), []
        for promise in promises:
            rows = train[covered := promise.covered(train)]
            counts.append(promise.tested(rows, outcome[covered], terms, rows.weights, 0))
        sizes = np.array([max(1, own.rows) for own in counts])
        headroom = _headroom(allowed, np.array([own.misses for own in counts]) / sizes, sizes)
        if headroom.min() <= most:
            break
        best, most = latest, headroom.min()
        terms = terms.surcharged(promises[int(headroom.argmin())].surcharge(terms, train))
    return best


def _headroom(allowed: Array, rates: Array, sizes: Array) -> Array:
    """Returns how far each rate of misses, among `sizes` rows, is below that which is `allowed`.

    The unit is two standard errors, which the arcsine makes the same for any rate.
    """
    return (np.arcsin(allowed**0.5) - np.arcsin(rates**0.5)) * sizes**0.5
