"""What a candidate that takes long to train has to beat, so that it can give up in time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from cwcf.core.policy import Policy
from cwcf.learners.auto.choice import Comparison
from cwcf.learners.auto.search import Search
from cwcf.learners.teacher.soft_rows import Estimate

ENTRANT = ""  # the name under which the policy that is being trained is compared


class Dropped(Exception):
    """Raised when a candidate's `train` gives up. The message tells the user why."""


@dataclass(frozen=True)
class Race:
    """The other candidates' results, as a slow candidate sees them while it trains."""

    comparison: Comparison
    teacher_errors: float | None  # the teacher's out-of-fold error cost on real rows
    # Waits for the candidates of real rows, and names them.
    wait_for_rivals: Callable[[], list[str]]

    @property
    def search(self) -> Search:
        """The search, which holds the policies that have been found so far."""
        return self.comparison.search

    @cached_property
    def leader(self) -> Estimate:
        """The estimate of the best candidate so far."""
        return min(self._estimates({}).values(), key=lambda own: own.total_cost)

    @property
    def best_pupil(self) -> Estimate:
        """The estimate of the best pupil so far, on the holdout."""
        estimates = map(self.comparison.on_holdout, self._pupils.values())
        return min(estimates, key=lambda own: own.total_cost)

    @property
    def least_errors(self) -> float:
        """The lowest error cost of a candidate that is given every value; infinite if none says."""
        planners, loss = (
            map(self.search.planners.get, self.wait_for_rivals()),
            self.search.terms.loss,
        )
        able = (getattr(own, "errors_with_everything", None) for own in planners)
        return min((errors(loss) for errors in able if errors), default=math.inf)

    def behind(self, policy: Policy) -> float:
        """Returns how much a pupil's `policy` must still gain in total cost in order to win.

        That is its cost less that of the best other candidate, plus the margin of noise by which it
        has to beat that one.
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
