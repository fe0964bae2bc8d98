"""Choosing among a panel, a protocol and lookahead, at a fit and again for any new terms."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from cwcf.candidates.lookahead.policy import LookaheadPolicy
from cwcf.candidates.lookahead.tuning import tuned
from cwcf.candidates.panel.policy import Panel
from cwcf.candidates.panel.search import candidate_panels
from cwcf.candidates.protocol.policy import Protocol
from cwcf.candidates.protocol.search import best_protocol
from cwcf.problem.policy import Answer, Policy, State
from cwcf.problem.terms import Terms
from cwcf.teacher.population import Population
from cwcf.teacher.soft_rows import Estimate, Trial

NOISE = 0.08  # of the cost of answering blind, over the root of the real rows
SIMPLEST_FIRST = ("panel", "protocol", "lookahead")


@dataclass(frozen=True, eq=False)
class Selection:
    """Acts as the candidate that it has chosen, and holds what it takes to choose again."""

    STORED_AS: ClassVar[str] = "selection"

    allowed: list[str]  # the candidates' names
    population: Population | None  # None once frozen, like the trial
    trial: Trial | None
    max_leaves: int = 0  # 0 is no cap
    effort: float = 1.0
    network: LookaheadPolicy | None = None  # None if it was not trained, or was dropped
    note: str = ""  # why there is no network
    name: str = ""  # of the chosen one
    grown: Panel | Protocol | None = None  # the chosen one, unless that is the network
    figures: list[dict[str, Any]] = field(default_factory=list)

    def selected(self) -> tuple[str, Policy]:
        policy = self.grown or self.network
        assert policy is not None
        return self.name, policy

    def candidates(self) -> list[dict[str, Any]]:
        return [dict(each) for each in self.figures]

    def choose(self, state: State, terms: Terms) -> Any:
        return self.selected()[1].choose(state, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        return self.selected()[1].classify(state, terms)

    def only(self, name: str) -> "Selection":
        """For which `for_terms` considers just one candidate."""
        return replace(self, allowed=[name])

    def without_rows(self) -> "Selection":
        network = None if self.grown or not self.network else self.network.without_rows()
        return replace(self, population=None, trial=None, network=network)

    def for_terms(self, terms: Terms) -> "Selection":
        return self.decided(self.search(terms), terms)

    def search(self, terms: Terms) -> dict[str, Any]:
        """The best panel and protocol, as far as they are allowed."""
        population, trial, found = self.population, self.trial, dict[str, Any]()
        if population and trial and {"panel", "protocol"} & set(self.allowed):
            found["protocol"] = best_protocol(population, terms, self.max_leaves, self.effort)
            if "panel" in self.allowed:
                panels = candidate_panels(population, terms, found["protocol"], self.max_leaves)
                estimates = [trial.estimate(each, terms) for each in panels]
                found["panel"] = panels[self._simplest_good(estimates, terms)]
        return found

    def decided(
        self, found: dict[str, Any], terms: Terms, real: Trial | None = None
    ) -> "Selection":
        """Chooses among those `found` and the network; on `real` rows as well, if there are any."""
        assert self.trial
        if self.network and "lookahead" in self.allowed:
            found = found | {"lookahead": tuned(self.network, self.trial, terms)}
        names = [name for name in SIMPLEST_FIRST if name in found and name in self.allowed]
        trial = self.trial if real is None else _pooled(self.trial, real)
        estimates = [trial.estimate(found[name], terms) for name in names]
        chosen = names[self._simplest_good(estimates, terms)]
        least, figures = min(each.total_cost for each in estimates), []
        for name, estimate in zip(names, estimates, strict=True):
            close = name == chosen and estimate.total_cost > least
            figures.append(
                {"method": name, "total_cost": estimate.total_cost, "spent": estimate.spent}
                | {"size": _size(found[name]), "chosen": name == chosen}
                | {"note": "simpler, and within noise of the best" if close else ""}
            )
        if "lookahead" in self.allowed and not self.network:
            absent = dict.fromkeys(("total_cost", "spent", "size"))
            figures.append({"method": "lookahead"} | absent | {"chosen": False, "note": self.note})
        grown = None if chosen == "lookahead" else found[chosen]
        network = found.get("lookahead", self.network)
        return replace(self, network=network, name=chosen, grown=grown, figures=figures)

    def noise(self, terms: Terms) -> float:
        """A gain this small is one that the few real rows behind the teacher cannot vouch for."""
        assert self.population
        stake = terms.at_stake(self.population.prior)
        return NOISE * stake / self.population.real_rows**0.5

    def _simplest_good(self, estimates: list[Estimate], terms: Terms) -> int:
        """The first of `estimates` that is within noise of the best."""
        if len(estimates) == 1:
            return 0
        best = min(estimates, key=lambda each: each.total_cost)
        for place, each in enumerate(estimates):
            apart = each.by_row - best.by_row
            error = np.hypot(self.noise(terms), apart.std() * len(apart) ** 0.5)
            if each.total_cost <= best.total_cost + error:
                return place
        raise AssertionError("the best is within noise of itself")


def _pooled(synthetic: Trial, real: Trial) -> Trial:
    """Real labels are noisy and the teacher's are biased. At 1,000 real rows each counts half."""
    share = len(real.x) / (len(real.x) + 1000)
    mass = np.vstack([(1 - share) * synthetic.mass, share * real.mass])
    return Trial(np.vstack([synthetic.x, real.x]), mass)


def _size(policy: Any) -> int:
    """A panel's features, a protocol's leaves, or the weights of the networks."""
    if isinstance(policy, Panel):
        return int(policy.features.sum())
    if isinstance(policy, Protocol):
        return policy.leaves
    networks = policy.predictor, policy.value_network
    return sum(each.table.size + sum(block[2].size for block in each.blocks) for each in networks)
