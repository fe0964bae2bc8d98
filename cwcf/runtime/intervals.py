"""Fitting a model's intervals to real rows that its policy has not learned."""

from dataclasses import replace

from cwcf.core.planner import Planner, Solution


def with_intervals(solution: Solution, planner: Planner) -> Solution:
    """`solution`, acting on a loss whose intervals are calibrated, if the loss has intervals."""
    loss = solution.terms.loss
    if not loss.OF_A_NUMBER or (unseen := planner.on_unseen_rows(solution)) is None:
        return solution
    return replace(solution, terms=replace(solution.terms, loss=loss.calibrated(*unseen)))
