"""Stopping the training of a candidate that cannot win."""

from dataclasses import dataclass

from cwcf.candidates.search import Search
from cwcf.teacher.soft_rows import SoftRows


class Dropped(Exception):
    """A candidate's `train` gives up. The message tells the user why."""


@dataclass(frozen=True)
class Race:
    """What a candidate that is being trained has to beat."""

    search: Search  # with the policies that have been found so far
    rows: SoftRows  # on which costs are compared

    @property
    def leader_cost(self) -> float:
        """The least total cost so far; infinite if there is no other candidate."""
        terms, policies = self.search.terms, self.search.found.values()
        costs = (self.rows.estimate(policy, terms).total_cost for policy in policies)
        return min(costs, default=float("inf"))
