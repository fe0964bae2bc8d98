"""Calibrates a numeric target's prediction intervals on rows that the policy never saw."""

from dataclasses import replace

import numpy as np

from cwcf.core.complete_cases import truths_and_predictions
from cwcf.core.planner import Planner, Solution
from cwcf.core.rows import Rows


def with_intervals(
    solution: Solution, planner: Planner, blanks: str | list[str], held_back: Rows | None = None
) -> Solution:
    """Returns `solution` with its prediction intervals calibrated on the planner's held-out rows.

    It is returned unchanged for classes, or if the planner has no such rows. `blanks` says what a
    blank in those rows means, for all features or for each. Unless it is "unavailable", it is a
    test that nobody ordered but that can be had in use, so only the rows that have what the policy
    orders count. The rows that were `held_back` to test a promise serve instead if they are more.
    """
    loss, unmeasured = solution.terms.loss, np.asarray(blanks) != "unavailable"
    if not loss.CALIBRATES or (unseen := planner.on_unseen_rows(solution, unmeasured)) is None:
        return solution
    if held_back is not None and len(held_back.x) > len(unseen[0]):
        x, mass = held_back.x, loss.mass(held_back) * held_back.weights[:, None]
        unseen = truths_and_predictions(solution.policy, solution.terms, x, mass, unmeasured)
    calibrated = loss.calibrated(*(part[unseen[0].any(1)] for part in unseen))
    return replace(solution, terms=replace(solution.terms, loss=calibrated))
