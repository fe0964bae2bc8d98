"""Monotonic constraints: a feature that may move the final answer in only one direction.

They are for two classes. `terms.directions` pairs each such feature with a sign: with 1, a higher
value never moves the answer towards the first class, and with -1 never towards the second. That
must hold with all other values fixed, whatever else the change makes the policy buy.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rules import with_prerequisites
from cwcf.core.terms import Terms


def answer_ranks(terms: Terms) -> Array:
    """Returns (A,) the rank of each answer, from the best for class 0 to the best for class 1.

    It is the order in which the answers become the cheapest as class 1 grows likelier. So an answer
    such as "refer" lies between the two classes.
    """
    if (costs := terms.error_costs).shape[1] <= 2:
        return np.arange(2)
    return np.argsort(costs[0] - costs[1], stable=True).argsort()


def gated(terms: Terms) -> Array:
    """(F,): the features that may be ordered only for some values of a monotonic feature.

    A result that appears once a threshold is passed could move the answer either way, so a policy
    with monotonic constraints does not read these.
    """
    features, directed = len(terms.prices), dict(terms.directions)
    first = [
        own for own, needed, value in terms.requires if needed in directed and value is not None
    ]
    if not first:
        return np.zeros(features, bool)
    return with_prerequisites(np.eye(features, dtype=bool), terms)[:, first].sum(1) > 0
