"""Stopping the training of a candidate that cannot win."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cwcf.core.policy import Policy
from cwcf.learners.auto.choice import head_start
from cwcf.learners.auto.search import Search
from cwcf.learners.teacher.soft_rows import SoftRows

RACE_ROWS = 2000


class Dropped(Exception):
    """A candidate's `train` gives up. The message tells the user why."""


@dataclass(frozen=True)
class Race:
    """What a candidate that is being trained has to beat."""

    search: Search  # with the policies that have been found so far
    unseen: SoftRows | None  # real rows, on which a candidate that learned from real rows is judged
    wait_for_rivals: Callable[[], list[Any]]  # those candidates' planners, once they are fitted

    @cached_property
    def holdout(self) -> SoftRows:
        return self.search.holdout.first(RACE_ROWS)

    @cached_property
    def leader_cost(self) -> float:
        """On `holdout`, of the best candidate so far that learned from the population."""
        return min(
            self.holdout.estimate(policy, self.search.terms).total_cost
            for name, policy in self.search.found.items()
            if self.search.is_pupil(name)
        )

    def behind(self, policy: Policy) -> float:
        """By how much `policy` is dearer than the best so far, less what chance may explain."""
        terms = self.search.terms
        gaps = [
            self.holdout.estimate(policy, terms).total_cost - self.leader_cost + self.search.noise
        ]
        for fitted in self.wait_for_rivals():
            assert self.unseen
            own, rival = self.unseen.estimate(policy, terms), fitted.unseen_estimate(terms)
            paired = len(own.by_row) == len(rival.by_row)  # unless the rival was cross-validated
            error = (
                own.standard_error_against(rival)
                if paired
                else own.by_row.std() * len(own.by_row) ** 0.5
            )
            lead = head_start(fitted, self.unseen, self.search)
            gaps.append(own.total_cost + lead - rival.total_cost - error / 2)
        return max(gaps)
