"""Judging a policy on the real rows that have every test which it orders for them."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.policy import Policy
from cwcf.core.rules import ruled_out
from cwcf.core.terms import Terms

FEWEST_CASES = 20  # the standard deviation of fewer is off by more than a sixth


def truths_and_predictions(
    policy: Policy, terms: Terms, x: Array, mass: Array, unmeasured: Array | bool
) -> tuple[Array, Array]:
    """Returns the rows' `complete_case_mass`, and the `proba` that the policy gives them."""
    return complete_case_mass(policy, terms, x, mass, unmeasured), replay(policy, terms, x).proba


def complete_case_mass(
    policy: Policy, terms: Terms, x: Array, mass: Array, unmeasured: Array | bool
) -> Array:
    """Reweights rows so that a policy is judged only on those that have the tests it orders.

    `mass` (n, C) is the one-hot label of each row of `x` times its weight, and the result is the
    same with new weights. `unmeasured` (F,) marks the features whose blanks are tests that nobody
    ordered. A row that lacks such a test when the policy orders it gets no weight. Its weight goes
    to the rows of its class that order the test in the same round and have it, as in the
    Kaplan-Meier estimate. If too few rows would be left, `mass` is returned unchanged.

    `fit/records/censoring.py` makes a fuller correction, which also models who was tested. This one
    needs only NumPy, so that a saved model can use it under new terms.
    """
    lacking = np.isnan(x) & unmeasured & ~np.isnan(x).all(0) & ~ruled_out(x, terms)
    if not lacking.any():
        return mass
    asked_at = replay(policy, terms, x).asked_at
    lacking &= asked_at >= 0
    if np.count_nonzero(~lacking.any(1)) < FEWEST_CASES:
        return mass
    shares, classes, factors = mass.sum(1), mass.argmax(1), np.ones(len(x))
    for turn, feature in np.unique([asked_at[lacking], lacking.nonzero()[1]], axis=1).T:
        own = np.flatnonzero(asked_at[:, feature] == turn)
        has, weights = ~lacking[own, feature], (shares * factors)[own]
        before, after = (np.bincount(classes[own], part) for part in (weights, weights * has))
        factors[own] *= has * (before / np.where(after > 0, after, np.inf))[classes[own]]
    return mass * factors[:, None] * shares.sum() / (shares @ factors)
