"""Making a policy's stated probabilities true of real rows that it has not seen.

A policy is surer of its synthetic rows than real ones bear out, as they repeat the teacher's
errors. So its probabilities are moved towards the classes' shares, but never so far that an answer
changes.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.teacher.soft_rows import SoftRows

LEAST_OPTIMISM, MOST_OPTIMISM = 0.0, 0.9


def edges_over_prior(policy: Policy, terms: Terms, rows: SoftRows, prior: Array) -> Array:
    """Returns (2,) how much the policy's probabilities improve on the prior.

    The first number is the improvement that they claim, and the second is the one found in `rows`.
    """
    return terms.loss.edges(rows.mass, replay(policy, terms, rows.x).proba, prior)


def optimism(edges: Array) -> float:
    """Returns the overconfidence: the share of the claimed improvement that the rows lack."""
    stated, found = edges
    return (
        float(np.clip(1 - found / stated, LEAST_OPTIMISM, MOST_OPTIMISM)) if stated > 1e-6 else 0.0
    )
