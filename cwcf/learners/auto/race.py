"""What a candidate that takes long to train has to beat, so that it can give up in time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from cwcf.core.policy import Policy
from cwcf.learners.auto.choice import Comparison
from cwcf.learners.auto.pilots import PilotedData
from cwcf.learners.auto.search import Lesson, Search
from cwcf.learners.teacher.soft_rows import Estimate

ENTRANT = ""  # the name under which the policy that is being trained is compared


class Dropped(Exception):
    """Raised when a candidate's `fit` gives up. The message tells the user why."""


@dataclass(frozen=True)
class Race:
    """What `auto` passes as `task.race` to a candidate that learns from synthetic rows.

    It holds those rows, and the other candidates' results, so that one that is slow to train can
    give up when it cannot win.
    """

    data: PilotedData
    lesson: Lesson
    comparison: Comparison
    # Waits until the candidates that learn from real rows are fitted, and returns their names.
    wait_for_rivals: Callable[[], list[str]]

    @property
    def teacher_errors(self) -> float | None:
        """The teacher's out-of-fold error cost on real rows."""
        return self.data.teacher_errors

    @property
    def search(self) -> Search:
        """The search, which holds the policies that have been found so far."""
        return self.comparison.search

    @cached_property
    def leader(self) -> Estimate:
        """The estimate of the best candidate so far."""
        return min(self._estimates({}).values(), key=lambda own: own.total_cost)

    def lead_over(self, name: str) -> float:
        """Returns by how much the leader is cheaper than that candidate; 0 if it took no part."""
        return self._estimates({}).get(name, self.leader).total_cost - self.leader.total_cost

    @property
    def errors_with_everything(self) -> dict[str, float]:
        """The held-out error cost with every value bought, of each candidate that can state one."""
        planners = {name: self.search.planners[name] for name in self.wait_for_rivals()}
        return {
            name: own.errors_with_everything(self.search.terms.loss)
            for name, own in planners.items()
            if hasattr(own, "errors_with_everything")
        }

    @property
    def standard_error(self) -> float:
        """The uncertainty of a total cost that is measured on the real rows.

        It combines the least standard error among the candidates that learned from them with the
        search's margin for chance.
        """
        judged = map(self.comparison.by_itself, self.wait_for_rivals())
        return math.hypot(min((own.standard_error for own in judged), default=0), self.search.noise)

    def behind(self, policy: Policy) -> float:
        """Returns how much `policy`, which is still in training, must gain in total cost to win.

        That is its cost less that of the best other candidate, plus the margin of noise by which it
        has to beat that one. It is negative if the policy already wins.
        """
        estimates = self._estimates({ENTRANT: policy})
        own = estimates.pop(ENTRANT).total_cost
        return own - min(other.total_cost for other in estimates.values()) + self.search.noise

    def _estimates(self, entrants: dict[str, Policy]) -> dict[str, Estimate]:
        return self.comparison.estimates(self._pupils | entrants, self.wait_for_rivals())

    @property
    def _pupils(self) -> dict[str, Policy]:
        search = self.search
        return {name: own for name, own in search.found.items() if search.is_pupil(name)}
