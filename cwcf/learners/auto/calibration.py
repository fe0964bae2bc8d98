"""Measures how overconfident a policy's probabilities are on rows that it has not seen.

A policy that was fitted to synthetic rows is too sure of itself, as those repeat the errors of the
model that labelled them. So its probabilities are shrunk towards the classes' shares, but never so
far that an answer changes.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.teacher.soft_rows import SoftRows

# Bounds on the shrinkage: probabilities are never sharpened, nor flattened all the way to the
# prior.
LEAST_OPTIMISM, MOST_OPTIMISM = 0.0, 0.9


def edges_over_prior(policy: Policy, terms: Terms, rows: SoftRows, prior: Array) -> Array:
    """Returns (2,) how much the policy's probabilities improve on the class shares `prior`.

    The first number is the improvement that they claim, and the second is the one that the labels
    of `rows` bear out. The second is smaller if the policy is overconfident.
    """
    return terms.loss.edges(rows.mass, replay(policy, terms, rows.x).proba, prior)


def optimism(edges: Array) -> float:
    """Returns the overconfidence: the share of a claimed improvement that was not borne out.

    `edges` (2,) holds the improvement on the prior that a policy's probabilities claim, and the one
    that was measured. The result lies between 0 and `MOST_OPTIMISM`, and is 0 if nothing is
    claimed.
    """
    stated, found = edges
    return (
        float(np.clip(1 - found / stated, LEAST_OPTIMISM, MOST_OPTIMISM)) if stated > 1e-6 else 0.0
    )
