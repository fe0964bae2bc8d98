"""A planner is what training yields: it makes a policy for any prices, error costs and limits.

A planner may hold training rows, and a policy holds none. So a model is stripped of its rows
("frozen") by dropping its planner. Per-row error costs, guaranteed recalls, mean budgets and the
trade-off curve all work by asking the planner for policies under other error costs, which is why a
learner needs no code for any of them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:  # listing the methods imports this module, and must not take NumPy's time
    from cwcf.core.arrays import Array
    from cwcf.core.policy import Policy
    from cwcf.core.terms import Terms


@dataclass(frozen=True)
class Solution:
    """A policy, the prices, error costs and limits that it acts on, and how it was chosen."""

    policy: Policy
    terms: Terms
    method: str = ""  # the candidate that was chosen; empty if the planner has no candidates
    candidates: list[dict[str, Any]] = field(default_factory=list)  # the figures of that choice


class Planner(ABC):
    """Makes a policy for any prices, error costs and limits, without training again.

    A learner's `fit` returns one. A subclass needs only `plan`.

    Examples
    --------
    >>> from cwcf.extend import Planner, Terms
    >>> class BuysWhatIsCheap(Planner):
    ...     def plan(self, terms):
    ...         return terms.prices < terms.mistake / 10  # a real planner returns a `Policy`
    >>> BuysWhatIsCheap().plan(Terms.plain([1, 50], error_cost=100, classes=2))
    array([ True, False])
    """

    @abstractmethod
    def plan(self, terms: Terms) -> Policy:
        """The best policy that it can find for `terms`. Equal terms must give equal policies."""

    def solve(self, terms: Terms) -> Solution:
        """Like `plan`, but returns a `Solution`.

        If the planner chooses among candidates, that also names the winner and holds their figures.
        """
        return Solution(self.plan(terms), terms)

    def repriced(self, terms: Terms) -> Planner:
        """Returns the planner to use when new prices favour other features than those of training.

        By default that is this planner. One that was trained for certain prices may train a little
        further here.
        """
        return self

    def on_unseen_rows(
        self, solution: Solution, unmeasured: Array | bool = False
    ) -> tuple[Array, Array] | None:
        """Returns the true targets (n, C) of held-out real rows, and their predicted `proba`.

        The targets are encoded as by `Loss.mass`, and weighted. The predictions come from a policy
        like the solution's that was not trained on those rows. A numeric target's prediction
        intervals are calibrated on them. Returns None if the planner has no such rows.

        `unmeasured` (F,) marks the features whose blanks are tests that nobody ordered. A row that
        lacks one which the policy orders gets a weight of 0, and the other rows make up for it.
        """
        from cwcf.core.complete_cases import complete_case_mass

        if not hasattr(self, "judged_rows") or not hasattr(self, "unseen_estimate"):
            return None
        rows, terms = self.judged_rows, solution.terms
        mass = complete_case_mass(solution.policy, terms, rows.x, rows.mass, unmeasured)
        return mass, self.unseen_estimate(terms).proba

    @property
    def example_rows(self) -> Array | None:
        """(n, F): unlabelled rows that it holds, which show what a policy will be asked in use."""
        return None


@dataclass(frozen=True, eq=False)
class SamePolicy(Planner):
    """A planner that always returns one policy, which itself reads the terms as it acts."""

    STORED_AS: ClassVar[str] = "same_policy"

    policy: Any

    def plan(self, terms: Terms) -> Policy:
        return self.policy
