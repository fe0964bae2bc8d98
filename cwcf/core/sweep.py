"""The policies that a planner gives as its error costs are scaled up or down.

Raising the error costs makes a planner buy more and err less. So meeting a mean budget,
guaranteeing a recall and drawing the trade-off curve all come down to walking along this one family
of policies, and stopping somewhere.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay
from cwcf.core.planner import Planner, Solution
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms


@dataclass(frozen=True)
class Point:
    """One policy of a sweep, planned for error costs `scale` times the stated ones.

    Its spending and its answers are measured on the unlabelled rows `sample`.
    """

    solution: Solution
    scale: float
    sample: Array  # (n, F): unlabelled rows

    @property
    def policy(self) -> Policy:
        return self.solution.policy

    @property
    def terms(self) -> Terms:
        return self.solution.terms

    def acting_by(self, policy: Policy) -> "Point":
        """Returns the same point with another policy in place of the planner's."""
        return replace(self, solution=replace(self.solution, policy=policy))

    @cached_property
    def outcome(self) -> Outcome:
        return replay(self.policy, self.terms, self.sample)

    @property
    def spent(self) -> float:
        return float(self.outcome.spent.mean())

    def losses(self, proba: Array, terms: Terms) -> Array:
        """Returns (n,) each sample row's expected cost of errors and waits, under `terms`.

        `proba` (n, C) stands in for the truth, since the sample has no labels.
        """
        return self.outcome.error_costs(proba, terms) + terms.wait_cost * self.outcome.waits


@dataclass(frozen=True)
class Sweep:
    """A planner's policies for every multiple of the error costs of `terms`."""

    planner: Planner
    terms: Terms
    sample: Array  # (n, F): unlabelled rows, on which spending is counted

    def at(self, scale: float | Array) -> Point:
        """Returns the point whose policy is planned for the error costs times `scale`.

        `scale` is one factor, or (C, 1) with a factor for each true class.
        """
        solution = self.planner.solve(self.terms.scaled(scale))
        return Point(solution, float(np.mean(scale)), self.sample)
