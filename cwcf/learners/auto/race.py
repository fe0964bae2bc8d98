"""What a candidate that takes long to train has to beat, so that it can give up in time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from cwcf.core.policy import Policy
from cwcf.learners.auto.choice import Comparison
from cwcf.learners.auto.search import Search
from cwcf.learners.teacher.soft_rows import Estimate

ENTRANT = ""  # the name under which the policy that is being trained is compared


class Dropped(Exception):
    """A candidate's `train` gives up. The message tells the user why."""


@dataclass(frozen=True)
class Race:
    comparison: Comparison
    teacher_errors: float | None  # its error cost on real rows with every feature, out of fold
    wait_for_rivals: Callable[[], list[str]]  # the candidates of real rows, once they are fitted

    @property
    def search(self) -> Search:
        """It holds the policies that have been found so far."""
        return self.comparison.search

    @cached_property
    def leader(self) -> Estimate:
        """Of the best candidate so far."""
        return min(self._estimates({}).values(), key=lambda own: own.total_cost)

    @property
    def best_pupil(self) -> Estimate:
        """Of the best pupil so far, on the holdout."""
        estimates = map(self.comparison.on_holdout, self._pupils.values())
        return min(estimates, key=lambda own: own.total_cost)

    def behind(self, policy: Policy) -> float:
        """By how much a pupil's `policy` is dearer than the best other, plus what it must gain."""
        estimates = self._estimates({ENTRANT: policy})
        own = estimates.pop(ENTRANT).total_cost
        return own - min(other.total_cost for other in estimates.values()) + self.search.noise

    def _estimates(self, entrants: dict[str, Policy]) -> dict[str, Estimate]:
        return self.comparison.estimates(self._pupils | entrants, self.wait_for_rivals())

    @property
    def _pupils(self) -> dict[str, Policy]:
        search = self.search
        return {name: own for name, own in search.found.items() if search.is_pupil(name)}
