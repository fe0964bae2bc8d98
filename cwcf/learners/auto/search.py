"""Finding each candidate's best policy for one set of terms, and comparing their costs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

NOISE = 0.08  # times the cost of answering blind, over the square root of the real rows


@dataclass(frozen=True)
class Search:
    """One set of terms, the teacher's rows, and each candidate's best policy for those terms."""

    terms: Terms
    population: Population  # to fit to
    holdout: SoftRows  # to estimate costs on
    max_leaves: int  # 0 is no cap
    effort: float
    planners: dict[str, Any]  # what training gave for each candidate: a `Planner` or a `Pupil`
    found: dict[str, Policy] = field(default_factory=dict)

    def best(self, name: str) -> Any:
        """Returns that candidate's best policy, which is searched for only once."""
        if name not in self.found:
            own = self.planners[name]
            self.found[name] = own.search(self) if self.is_pupil(name) else own.plan(self.terms)
        return self.found[name]

    def is_pupil(self, name: str) -> bool:
        """Whether that candidate has learned from the teacher's rows, and not from real ones."""
        return isinstance(self.planners[name], Pupil)

    @property
    def blind_cost(self) -> float:
        """The cost of answering with nothing bought, beyond that of a perfect answer."""
        return self.terms.at_stake(self.population.prior)

    @property
    def noise(self) -> float:
        """The largest gain in total cost that could be chance, given the number of real rows."""
        return NOISE * self.blind_cost / self.population.real_rows**0.5

    def first_within_noise(self, estimates: list[Estimate]) -> int:
        """Returns the index of the first estimate that is not clearly above the lowest."""
        best = min(estimates, key=lambda estimate: estimate.total_cost)
        return next(
            place
            for place, estimate in enumerate(estimates)
            if estimate.total_cost
            <= best.total_cost + np.hypot(self.noise, estimate.standard_error_against(best))
        )


class Pupil(ABC):
    """The planner of a candidate that learns from the teacher's rows.

    All pupils share those rows, so they do not hold them: each is handed them in a `Search`.
    """

    # Other pupils can do all that it can, so it wins only by being simpler and about as good.
    IS_SPECIAL_CASE: ClassVar[bool] = False

    def draft_cost(self, search: Search) -> float:
        """Returns a quick estimate of the pupil's best total cost, which errs on the low side.

        `auto` uses it to skip a hopeless search. Only a pupil that sets `IS_SPECIAL_CASE`, because
        it is a restricted form of another, is asked for it.
        """
        return 0.0

    @abstractmethod
    def search(self, search: Search) -> Policy:
        """Returns its best policy for `search.terms`."""

    @abstractmethod
    def calibrated(self, policy: Any, search: Search, share: float) -> Policy:
        """Returns `policy` with its probabilities moved `share` of the way towards the prior."""

    def repriced(self, search: Search) -> "Pupil":
        """Returns a pupil adapted to new prices, as `Planner.repriced` does."""
        return self
