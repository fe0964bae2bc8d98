"""Choosing among the candidates, at a fit and again for any new terms."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import Freezes
from cwcf.core.policy import Answer, Policy, State
from cwcf.core.terms import Terms
from cwcf.learners.auto.calibration import edges_over_prior, optimism
from cwcf.learners.auto.choice import choose
from cwcf.learners.auto.search import Search
from cwcf.learners.candidates import CANDIDATES
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

if TYPE_CHECKING:  # it brings in scikit-learn, which a saved model must not need
    from cwcf.learners.teacher.search_data import SearchData


@dataclass(frozen=True, eq=False)
class Selection:
    """A policy that acts as the chosen candidate, and holds what it takes to choose again."""

    STORED_AS: ClassVar[str] = "selection"

    allowed: list[str]  # the candidates' names, simplest first
    population: Population | None  # None once frozen, like the holdout
    holdout: SoftRows | None
    max_leaves: int = 0  # 0 is no cap
    effort: float = 1.0
    trained: dict[str, Policy] = field(default_factory=dict)  # by the candidates that train
    left_out: dict[str, str] = field(default_factory=dict)  # candidates, each with the reason
    name: str = ""  # of the chosen one
    chosen: Policy | None = None
    figures: list[dict[str, Any]] = field(default_factory=list)
    seen: SoftRows | None = None  # real training rows, where the holdout is synthetic
    unseen: SoftRows | None = None  # real validation rows

    @staticmethod
    def on(
        data: "SearchData", names: list[str], max_leaves: int = 0, effort: float = 1
    ) -> "Selection":
        """One that has not decided yet."""
        rows = data.population, data.holdout
        return Selection(names, *rows, max_leaves, effort, seen=data.seen, unseen=data.unseen)

    def selected(self) -> tuple[str, Policy]:
        assert self.chosen is not None
        return self.name, self.chosen

    def candidates(self) -> list[dict[str, Any]]:
        return [dict(figures) for figures in self.figures]

    def choose(self, state: State, terms: Terms) -> Array:
        return self.selected()[1].choose(state, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        return self.selected()[1].classify(state, terms)

    def only(self, name: str) -> "Selection":
        """A selection whose `for_terms` considers just one candidate."""
        return replace(self, allowed=[name])

    @property
    def adaptive_name(self) -> str:
        """The chosen candidate, but a protocol in place of a panel where that is allowed.

        A panel buys the same for every case, and a protocol can be any panel.
        """
        replaced = CANDIDATES[self.name].readable and "protocol" in self.allowed
        return "protocol" if replaced else self.name

    @property
    def asks_for(self) -> Array:
        assert isinstance(self.chosen, Freezes)
        return self.chosen.asks_for

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Selection":
        assert isinstance(self.chosen, Freezes)
        if rows is not None and self.holdout:
            rows = np.vstack([rows, self.holdout.x])
        chosen = self.chosen.frozen(terms, rows, counts)
        return replace(
            self, population=None, holdout=None, seen=None, unseen=None, trained={}, chosen=chosen
        )

    def for_terms(self, terms: Terms) -> "Selection":
        return self.decided(self.search(terms))

    def repriced(self, terms: Terms) -> "Selection":
        """With the trained candidates that can do so made ready for quite other prices."""
        search, trained = self.search(terms), dict(self.trained)
        for name in trained:
            if hasattr(module := CANDIDATES[name].module("search"), "repriced"):
                trained[name] = module.repriced(trained[name], search)
        return replace(self, trained=trained)

    def search(self, terms: Terms) -> Search:
        assert self.population and self.holdout
        rows = self.population, self.holdout
        return Search(terms, *rows, self.max_leaves, self.effort, dict(self.trained))

    def decided(self, search: Search) -> "Selection":
        names = [name for name in self.allowed if name not in self.left_out]
        choice = choose(names, search, self.unseen, self.seen)

        def figures(name: str) -> dict[str, Any]:
            estimate = choice.estimates.get(name)
            return {
                "method": name,
                "total_cost": estimate.total_cost if estimate else None,
                "spent": estimate.spent if estimate else None,
                "error_rate": _error_rate(estimate, search.terms) if estimate else None,
                "size": search.best(name).size if estimate else None,
                "chosen": name == choice.name,
                "note": (self.left_out | choice.notes).get(name, ""),
            }

        table = [figures(name) for name in self.allowed]
        return replace(
            self, name=choice.name, chosen=_calibrated(choice.name, search), figures=table
        )


def _calibrated(name: str, search: Search) -> Policy:
    """The candidate's policy, with its probabilities shrunk by their measured overconfidence.

    That has two parts: of the policy about the holdout, and of the holdout about real rows.
    """
    policy, population = search.best(name), search.population
    if CANDIDATES[name].fewest_rows:
        return policy
    own = optimism(edges_over_prior(policy, search.terms, search.holdout, population.prior))
    share = 1 - (1 - own) * (1 - population.optimism)
    return CANDIDATES[name].module("calibration").calibrated(policy, search, share)


def _error_rate(estimate: Estimate, terms: Terms) -> float | None:
    """The share of mistakes, which follows from the total cost if they all cost the same."""
    uniform = terms.with_error_cost(terms.mistake).error_costs
    same = terms.error_costs.shape == uniform.shape and np.allclose(terms.error_costs, uniform)
    if not same or terms.stake or (terms.wait_cost and terms.delayed):
        return None
    return max(0.0, estimate.total_cost - estimate.spent) / terms.mistake
