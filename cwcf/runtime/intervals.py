"""Fitting a model's intervals to real rows that its policy has not learned."""

from dataclasses import replace

from cwcf.core.planner import Planner, Solution


def with_intervals(solution: Solution, planner: Planner) -> Solution:
    """Returns `solution` with its intervals calibrated on unseen rows, if its loss has any."""
    loss = solution.terms.loss
    if not loss.CALIBRATES or (unseen := planner.on_unseen_rows(solution)) is None:
        return solution
    return replace(solution, terms=replace(solution.terms, loss=loss.calibrated(*unseen)))
