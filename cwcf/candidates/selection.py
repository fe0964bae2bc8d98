"""Choosing among the candidates, at a fit and again for any new terms."""

from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any, ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates import CANDIDATES
from cwcf.candidates.calibration import edges_over_prior, optimism
from cwcf.candidates.search import Search
from cwcf.problem.capabilities import Freezes
from cwcf.problem.policy import Answer, Policy, State
from cwcf.problem.terms import Terms
from cwcf.teacher.population import Population
from cwcf.teacher.soft_rows import Estimate, SoftRows

CLEARLY = 1.96  # standard errors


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
    def asks_for(self) -> Array:
        assert isinstance(self.chosen, Freezes)
        return self.chosen.asks_for

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Selection":
        assert isinstance(self.chosen, Freezes)
        if rows is not None and self.holdout:
            rows = np.vstack([rows, self.holdout.x])
        chosen = self.chosen.frozen(terms, rows, counts)
        return replace(self, population=None, holdout=None, seen=None, trained={}, chosen=chosen)

    def for_terms(self, terms: Terms) -> "Selection":
        return self.decided(self.search(terms))

    def retuned(self, terms: Terms) -> "Selection | None":
        """The chosen policy with only its thresholds set anew; None if it has none."""
        search, module = self.search(terms), CANDIDATES[self.name].module("search")
        if not hasattr(module, "retuned"):
            return None
        search.found[self.name] = module.retuned(self.chosen, search)
        return replace(self, chosen=_calibrated(self.name, search))

    def search(self, terms: Terms) -> Search:
        assert self.population and self.holdout
        rows = self.population, self.holdout
        return Search(terms, *rows, self.max_leaves, self.effort, dict(self.trained))

    def decided(self, search: Search, real: SoftRows | None = None) -> "Selection":
        """Takes the simplest candidate within noise of the best, on `real` rows too if given."""
        names = [name for name in self.allowed if name not in self.left_out]
        rows = search.holdout if real is None else _pooled(search.holdout, real)
        estimates = {name: rows.estimate(search.best(name), search.terms) for name in names}
        refuted = self._refuted(search, estimates, real)
        standing = [name for name in names if name not in refuted] or names
        chosen = standing[search.first_within_noise([estimates[name] for name in standing])]
        least = min(estimate.total_cost for estimate in estimates.values())

        def figures(name: str) -> dict[str, Any]:
            row = {"method": name, "total_cost": None, "spent": None, "size": None}
            if name in self.left_out:
                return row | {"chosen": False, "note": self.left_out[name]}
            total_cost, spent, _ = estimates[name]
            close = name == chosen and total_cost > least and name != standing[-1]
            return row | {
                "total_cost": total_cost,
                "spent": spent,
                "size": search.best(name).size,
                "chosen": name == chosen,
                "note": "simpler, and within noise of the best" * close
                or "clearly dearer on real rows" * (name in refuted),
            }

        table = [figures(name) for name in self.allowed]
        return replace(self, name=chosen, chosen=_calibrated(chosen, search), figures=table)

    def _refuted(
        self, search: Search, estimates: dict[str, Estimate], unseen: SoftRows | None
    ) -> set[str]:
        """The candidates that real rows show to be clearly dearer than another.

        Training rows flatter the more flexible one, so there it must be ahead on the holdout too,
        and be one that cannot learn rows by heart.
        """
        names, refuted = list(estimates), set()
        for rows in (unseen, self.seen):
            if rows is None or len(names) == 1:
                continue
            real = {name: rows.estimate(search.best(name), search.terms) for name in names}
            for worse, better in permutations(names, 2):
                ahead = estimates[better].total_cost <= estimates[worse].total_cost
                fair = names.index(better) < names.index(worse) or (
                    ahead and CANDIDATES[better].readable
                )
                lead = real[worse].total_cost - real[better].total_cost
                error = real[worse].standard_error_against(real[better])
                if (rows is unseen or fair) and lead > max(CLEARLY * error, search.noise):
                    refuted.add(worse)
        return refuted


def _calibrated(name: str, search: Search) -> Policy:
    """Less its optimism about the holdout, and the holdout's about real rows."""
    policy, population = search.best(name), search.population
    own = optimism(edges_over_prior(policy, search.terms, search.holdout, population.prior))
    share = 1 - (1 - own) * (1 - population.optimism)
    return CANDIDATES[name].module("calibration").calibrated(policy, search, share)


def _pooled(synthetic: SoftRows, real: SoftRows) -> SoftRows:
    """Real labels are noisy and the teacher's are biased. At 1,000 real rows each counts half."""
    share = len(real.x) / (len(real.x) + 1000)
    mass = np.vstack([(1 - share) * synthetic.mass, share * real.mass])
    return SoftRows(np.vstack([synthetic.x, real.x]), mass)
