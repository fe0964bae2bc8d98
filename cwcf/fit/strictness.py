"""The terms that are tried for a list of promises, from the strictest to the laxest.

They depend on the training rows alone, as the test of the promises requires.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.planner import Solution
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.runtime.constraint import Constraint
from cwcf.runtime.promise import Promise

FACTORS = (2**20, 2**12, 512, 128, 64, 32, 16, 8, 4, 2, 1)  # on the cost of a promised miss
# Multiples of the error costs of `own_terms`. At the first, any test is worth its price.
SCALES = np.r_[1e12, np.geomspace(300, 1e-3, 70)]
USUAL_SPENDING = 0.2  # of the full price: what the allowed errors are first taken to cost
BALANCING_ROWS, BALANCING_STEPS = 2000, np.exp(np.geomspace(2, 0.02, 60))


def own_terms(promises: Sequence[Constraint], terms: Terms, train: Rows) -> Terms:
    """Returns `terms` with error costs that come from the promises, in place of the stated ones.

    The fewer errors a promise allows, the more each costs.

    Where the stated cost of an error is proportional to a stake, half of its cost here is. A
    promise counts all cases alike, but the errors that it allows then fall on the cases with little
    at stake.
    """
    costs = np.sum([promise.unit_costs(terms, train) for promise in promises], 0)
    terms = terms.with_error_costs(USUAL_SPENDING * (terms.full_price or 1) * costs)
    stake = terms.stake
    return terms.with_stake(stake._replace(follows=stake.follows / 2)) if stake else terms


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
    """Lazily yields the solutions for ever smaller surcharges on `terms`, down to none."""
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
        headroom = (np.arcsin(allowed**0.5) - np.arcsin(rates**0.5)) * sizes**0.5  # as z scores
        shares[headroom.argmin()] *= step
        shares /= shares.max()
    return shares
