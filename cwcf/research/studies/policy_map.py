"""An agent's action and highest Q-value in every state of the two-feature Synthetic dataset."""

from typing import TYPE_CHECKING

import numpy as np

from cwcf.core.evaluator import Outcome
from cwcf.core.policy import State
from cwcf.core.terms import Terms
from cwcf.data.catalogue.synthetic import OVERLAP
from cwcf.data.split import Split
from cwcf.research.records import PolicyMap

if TYPE_CHECKING:  # it imports torch
    from cwcf.research.reinforcement.q_policy import QPolicy

GRID, POINTS = 60, 600


def policy_map(policy: "QPolicy", split: Split, terms: Terms) -> PolicyMap:
    """Returns the agent's action and its Q-value on a grid of states.

    The grids are indexed [feature 1, feature 0], and index 0 on either axis means "not bought".
    """
    axis = np.append(np.nan, (np.arange(GRID) + 0.5) / GRID)
    values = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)
    bought = ~np.isnan(values)
    state = State(values, bought, np.zeros_like(bought), terms.bill(bought), bought.sum(1))
    actions = policy.actions(state, terms)
    q = policy.q_values(state)[np.arange(len(actions)), actions]
    offset, scale, sample = split.scaler.offset, split.scaler.scale, split.train[:POINTS]
    return {
        "actions": actions.reshape(GRID + 1, -1).tolist(),
        "q": (100 * q.astype(float)).round(1).reshape(GRID + 1, -1).tolist(),
        "limits": np.column_stack([offset, offset + scale]).tolist(),
        "points": np.column_stack([(sample.x * scale + offset).round(2), sample.y]).tolist(),
        "overlap": OVERLAP,
    }


def second_purchases(outcome: Outcome, split: Split) -> dict[str, float]:
    """Returns the share of test rows that buy feature 1, inside and outside the classes' overlap.

    The overlap is the range of feature 0 in which the best policy would buy it.
    """
    first = split.dataset.x[split.test_numbers, 0]
    inside = (OVERLAP[0] < first) & (first < OVERLAP[1])
    regions = {"inside": inside, "outside": ~inside}
    return {
        name: float(outcome.bought[rows, 1].sum() / max(1, rows.sum()))
        for name, rows in regions.items()
    }
