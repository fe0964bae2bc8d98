"""The sweep: a planner's policies for every multiple of the error costs.

Raising the error costs makes a planner buy more and err less. So a mean budget, a promise and the
trade-off curve all come down to walking along one family of policies, and stopping somewhere.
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
    """The solution for error costs `scale` times the stated ones, and what it does on a sample."""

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
        """(n,): each row's cost of waiting and of error, given its class probabilities."""
        return self.outcome.error_costs(proba, terms) + terms.wait_cost * self.outcome.waits


@dataclass(frozen=True)
class Sweep:
    """A planner's policies for every multiple of the error costs of `terms`."""

    planner: Planner
    terms: Terms
    sample: Array  # (n, F): unlabelled rows, on which spending is counted

    def at(self, scale: float | Array) -> Point:
        """Plans for error costs times `scale`: one factor, or (C, 1) by true class."""
        solution = self.planner.solve(self.terms.scaled(scale))
        return Point(solution, float(np.mean(scale)), self.sample)
