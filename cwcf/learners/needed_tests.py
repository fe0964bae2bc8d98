"""Which tests a policy with no explicit plan has a use for, found by running it."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.policy import Policy
from cwcf.core.rules import with_prerequisites
from cwcf.core.terms import Terms

# The rows that are run without their first test, and those run with only one test available. The
# second are few, since they are repeated for each test.
FALLBACK_ROWS, ALONE_ROWS = 500, 20


def idle_tests(policy: Policy, terms: Terms, rows: Array, among: Array) -> Array:
    """Returns those of the feature indices `among` (m,) that the policy never buys.

    It is run on `rows` as they are, then with each row's first test unavailable, and then with only
    one of those features and its prerequisites available.
    """
    usual, some = replay(policy, terms, rows), rows[:FALLBACK_ROWS]
    idle = among[~usual.bought[:, among].any(0)]
    if not len(idle):
        return idle
    alone = with_prerequisites(idle[:, None] == np.arange(rows.shape[1]), terms)
    tried = [np.where(usual.step[: len(some)] == 0, np.nan, some)]
    tried += [np.where(own, some[:ALONE_ROWS], np.nan) for own in alone]
    return idle[~replay(policy, terms, np.vstack(tried)).bought[:, idle].any(0)]
