"""Comparing candidates on real rows that lack tests which nobody ordered.

Those rows are judged as they were recorded, with no value filled in. But a candidate that copes
well with holes would then always win, though in use there will be none. So the synthetic rows are
given the same holes, and what these add to a policy's cost there is taken off its real figure.
The real rows still say how far each candidate falls short of what the synthetic ones promise.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.task import Task

ROWS = 2000  # synthetic rows that are given holes; each policy is run on them twice


def holes_for(holdout: SoftRows, task: Task) -> Array | None:
    """Returns a mask (m, F) of tests to hide in the holdout's first rows, as real rows lack them.

    Each row takes the tests that nobody ordered in a random real row of its class.

    None if no real row has any.
    """
    holes = np.isnan(task.train.x) & task.unmeasured & task.learnable
    if not holes.any():
        return None
    random = np.random.default_rng(0)
    labels = holdout.first(ROWS).drawn_labels(random)
    donors = random.integers(len(holes), size=len(labels))
    for label in np.unique(task.train.y):
        members = np.flatnonzero(task.train.y == label)
        donors[labels == label] = random.choice(members, np.count_nonzero(labels == label))
    return holes[donors]


def cost_of_holes(policy: Policy, terms: Terms, holdout: SoftRows, holes: Array) -> Array:
    """Returns how much missing values raise the policy's mean total cost, and its spending.

    The mask `holes` (m, F) says which values to hide in the first m rows of `holdout`.
    """
    whole = holdout.first(len(holes))
    gappy = SoftRows(np.where(holes, np.nan, whole.x), whole.mass)
    return np.subtract(gappy.estimate(policy, terms)[:2], whole.estimate(policy, terms)[:2])
