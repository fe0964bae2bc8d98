"""The rows that `auto` searches on, the planners that learn from them, and one such search.

For a small table the rows are synthetic, and labelled by an ensemble on all features (the
"teacher"). For a large table they are its own.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cwcf.core.planner import Planner
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.protocol.search import pilot_protocol
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

# A difference in total cost counts as chance if it is below this times the cost of answering with
# nothing bought, over the square root of the number of real rows.
NOISE = 0.08


@dataclass(frozen=True)
class Search:
    """One set of prices, error costs and limits, and each candidate's best policy for them.

    It also holds the rows that policies are fitted to and compared on, which are often synthetic.
    """

    terms: Terms
    population: Population  # to fit to
    holdout: SoftRows  # to estimate costs on
    max_leaves: int  # 0 is no cap
    effort: float
    planners: dict[str, Any] = field(default_factory=dict)  # by candidate
    found: dict[str, Policy] = field(default_factory=dict)

    def best(self, name: str) -> Any:
        """Returns that candidate's best policy, which is searched for only once."""
        if name not in self.found:
            self.found[name] = self.planners[name].plan(self.terms)
        return self.found[name]

    def is_pupil(self, name: str) -> bool:
        """Whether that candidate learns from the shared, often synthetic, rows in `population`."""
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


@dataclass(frozen=True, eq=False)
class Lesson:
    """The rows that several candidates ("pupils") search on, and the limits of that search.

    They are synthetic and labelled by an ensemble on all features, unless the table is large.
    """

    STORED_AS: ClassVar[str] = "lesson"

    population: Population  # to fit to
    holdout: SoftRows  # to estimate costs on
    max_leaves: int = 0  # 0 is no cap
    effort: float = 1.0

    def search(self, terms: Terms, planners: dict[str, Planner] | None = None) -> Search:
        rows = self.population, self.holdout
        return Search(terms, *rows, self.max_leaves, self.effort, dict(planners or {}))

    def shared(self, find: Callable[["Lesson", Terms], Any], terms: Terms) -> Any:
        """Returns `find(self, terms)`, cached for the latest terms, as candidates share it."""
        latest = self._latest.get(find)
        if latest is None or latest[0] is not terms:
            latest = self._latest[find] = terms, find(self, terms)
        return latest[1]

    @cached_property
    def _latest(self) -> dict[Any, tuple[Terms, Any]]:
        return {}


@dataclass(frozen=True, eq=False)
class Pupil(Planner):
    """A planner that fits its policies to the shared, often synthetic, rows in `lesson`.

    Such policies are overconfident on real rows, so it must also be able to calibrate them.
    """

    # Other pupils can do all that it can, so it wins only by being simpler and about as good.
    IS_SPECIAL_CASE: ClassVar[bool] = False

    lesson: Lesson

    def draft_cost(self, terms: Terms) -> float:
        """Returns a quick estimate of this candidate's best total cost, which errs on the low side.

        `auto` uses it to skip a hopeless search. Only a candidate that sets `IS_SPECIAL_CASE`,
        because it is a restricted form of another, is asked for it.
        """
        return 0.0

    def pilot(self, population: Population, terms: Terms) -> Policy:
        """Quickly fits a policy to `population`, as a stand-in for cross-validation.

        It should be like this candidate's own, since synthetic rows flatter each kind of policy by
        a different amount. By default it is a greedy decision tree.
        """
        return pilot_protocol(population, terms, self.lesson.max_leaves)

    @abstractmethod
    def calibrated(self, policy: Any, terms: Terms, share: float) -> Policy:
        """Returns `policy` with its probabilities moved `share` of the way towards the prior."""
