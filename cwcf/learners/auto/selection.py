"""The planner of `auto`: for any terms, it compares the candidates' policies and takes one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from cwcf.core.arrays import Array
from cwcf.core.complete_cases import truths_and_predictions
from cwcf.core.planner import Planner, Solution
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.auto.calibration import edges_over_prior, optimism
from cwcf.learners.auto.choice import Comparison
from cwcf.learners.auto.pilot_folds import PilotFolds
from cwcf.learners.auto.search import Lesson, Pupil, Search
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

if TYPE_CHECKING:  # it brings in scikit-learn, which a saved model must not need
    from cwcf.learners.teacher.search_data import SearchData


@dataclass(frozen=True, eq=False)
class Selection(Planner):
    """The candidates' planners, and the rows on which their policies are found and compared."""

    STORED_AS: ClassVar[str] = "selection"

    allowed: list[str]  # the candidates' names, simplest first
    lesson: Lesson
    planners: dict[str, Planner] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # candidates, each with the reason
    favourite: str = ""  # the candidate that was chosen for the terms of the fit
    is_taught: bool = True  # the holdout is synthetic, and not some of the validation rows
    unseen: SoftRows | None = None  # real validation rows
    pilot_folds: PilotFolds | None = None  # only if some candidate learns from real rows

    def __post_init__(self) -> None:
        """Makes the candidates share this one set of search rows, also after a copy or a load."""
        planners = {
            name: replace(own, lesson=self.lesson) if isinstance(own, Pupil) else own
            for name, own in self.planners.items()
        }
        object.__setattr__(self, "planners", planners)

    @staticmethod
    def on(
        data: "SearchData", names: list[str], max_leaves: int = 0, effort: float = 1
    ) -> "Selection":
        """Returns a selection whose candidates have yet to be trained."""
        lesson = Lesson(data.population, data.holdout, max_leaves, effort)
        return Selection(names, lesson, is_taught=data.source is not None, unseen=data.unseen)

    def after(self, comparison: Comparison) -> "Selection":
        """Returns the selection as it is after the fit's `comparison` of the candidates.

        It holds their trained planners, and the winner as its `favourite`.
        """
        solution, planners = self.decided(comparison), dict(comparison.search.planners)
        trained = replace(self, planners=planners, favourite=solution.method)
        trained._of_the_fit.append(solution)
        return trained

    @cached_property
    def _of_the_fit(self) -> list[Solution]:
        """Caches the solution for the terms of the fit, so that it is not searched for twice."""
        return []

    def plan(self, terms: Terms) -> Policy:
        return self.solve(terms).policy

    def solve(self, terms: Terms) -> Solution:
        known = [solution for solution in self._of_the_fit if solution.terms is terms]
        return known[0] if known else self.decided(self.comparison(terms))

    def only(self, *names: str) -> "Selection":
        """Returns a selection that considers only these of its candidates."""
        return replace(self, allowed=[name for name in self.allowed if name in names])

    def with_max_leaves(self, max_leaves: int) -> "Selection":
        return replace(self, lesson=replace(self.lesson, max_leaves=max_leaves))

    def adaptive(self, name: str) -> str:
        """Returns the candidate `name`, but "protocol" in place of "panel" if that is allowed.

        It is for when one candidate must serve many error costs, as for a mean budget or for costs
        that differ by row. A panel buys the same for every case, whereas a protocol, which is a
        decision tree, can be any panel and much in between.
        """
        return "protocol" if name == "panel" and "protocol" in self.allowed else name

    @property
    def example_rows(self) -> Array:
        return self.lesson.holdout.x

    def on_unseen_rows(
        self, solution: Solution, unmeasured: Array | bool = False
    ) -> tuple[Array, Array] | None:
        if not isinstance(planner := self.planners[solution.method or self.favourite], Pupil):
            return planner.on_unseen_rows(solution, unmeasured)
        if self.unseen is None:
            return None
        policy, terms, rows = solution.policy, solution.terms, self.unseen
        return truths_and_predictions(policy, terms, rows.x, rows.mass, unmeasured)

    def repriced(self, terms: Terms) -> "Selection":
        planners = {name: own.repriced(terms) for name, own in self.planners.items()}
        return replace(self, planners=planners)

    def comparison(self, terms: Terms) -> Comparison:
        search = self.lesson.search(terms, self.planners)
        return Comparison(search, self.unseen, self.pilot_folds, self.is_taught)

    def decided(self, comparison: Comparison) -> Solution:
        """Returns the chosen candidate's calibrated policy, with every candidate's figures."""
        search = comparison.search
        choice = comparison.choice([name for name in self.allowed if name not in self.left_out])

        def figures(name: str) -> dict[str, Any]:
            estimate = choice.estimates.get(name)
            return {
                "method": name,
                "total_cost": estimate.total_cost if estimate else None,
                "spent": estimate.spent if estimate else None,
                "error_rate": None,
                "size": getattr(search.best(name), "size", None) if estimate else None,
                "chosen": name == choice.name,
                "note": (self.left_out | choice.notes).get(name, ""),
            } | {search.terms.loss.ERROR: _error(estimate, search.terms)}

        table = [figures(name) for name in self.allowed]
        return Solution(_calibrated(choice.name, search), search.terms, choice.name, table)


def _calibrated(name: str, search: Search) -> Policy:
    """Returns the candidate's policy, with probabilities shrunk by their measured overconfidence.

    That has two parts: the policy is too sure on the held-out synthetic rows, and their labels are
    too sure about real rows. A candidate that learned from real rows is returned as it is.
    """
    policy, population = search.best(name), search.population
    if not search.is_pupil(name):
        return policy
    own = optimism(edges_over_prior(policy, search.terms, search.holdout, population.prior))
    share = 1 - (1 - own) * (1 - population.optimism)
    return search.planners[name].calibrated(policy, search.terms, share)


def _error(estimate: Estimate | None, terms: Terms) -> float | None:
    """Returns the error rate, or a number's root mean squared error, that `estimate` implies.

    It follows from the total cost less the spending. It is None with no estimate, if mistakes
    differ in cost, or if waits cost anything, since they are in the total too.
    """
    if estimate is None or (terms.wait_cost and terms.delayed):
        return None
    return terms.loss.error_at(max(0.0, estimate.total_cost - estimate.spent))
