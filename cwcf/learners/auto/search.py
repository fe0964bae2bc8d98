"""Finding each candidate's best policy for one set of terms, and comparing their costs."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.candidates import CANDIDATES
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

NOISE = 0.08  # of the cost of answering blind, over the root of the real rows


@dataclass(frozen=True)
class Search:
    """All that a candidate's `for_terms` is given."""

    terms: Terms
    population: Population  # to fit to
    holdout: SoftRows  # to estimate costs on
    max_leaves: int  # 0 is no cap
    effort: float
    trained: dict[str, Policy]  # what each candidate's `train` returned
    found: dict[str, Policy] = field(default_factory=dict)

    def best(self, name: str) -> Any:
        """That candidate's policy, of its own type. It is searched for only once."""
        if name not in self.found:
            self.found[name] = CANDIDATES[name].module("search").for_terms(self)
        return self.found[name]

    @property
    def blind_cost(self) -> float:
        """What answering with nothing bought costs, beyond a perfect answer."""
        return self.terms.at_stake(self.population.prior)

    @property
    def noise(self) -> float:
        """A gain in total cost that is too small for this many real rows to vouch for."""
        return NOISE * self.blind_cost / self.population.real_rows**0.5

    def first_within_noise(self, estimates: list[Estimate]) -> int:
        """The place of the first estimate that is not clearly above the least."""
        best = min(estimates, key=lambda estimate: estimate.total_cost)
        return next(
            place
            for place, estimate in enumerate(estimates)
            if estimate.total_cost
            <= best.total_cost + np.hypot(self.noise, estimate.standard_error_against(best))
        )
