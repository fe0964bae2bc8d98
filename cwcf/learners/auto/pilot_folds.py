"""Cross-validating the teacher's pupils, by quick protocols that stand in for them.

Synthetic rows flatter every policy that was fitted to the teacher's labels. To measure by how much,
a greedy protocol (a pilot) is grown from each fold's teacher, and tried both on that fold's real
rows and on that teacher's synthetic ones.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from cwcf.core.arrays import Array
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.protocol.search import pilot_protocol
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows


@dataclass(frozen=True, eq=False)
class PilotFolds:
    STORED_AS: ClassVar[str] = "pilot_folds"

    # For each fold, the bins and masses of a small population from a teacher that never saw it.
    bins: list[Array]
    masses: list[Array]
    judged: list[SoftRows]  # each fold's real rows; all their masses add up to 1
    synthetic: list[SoftRows]  # more rows from each fold's teacher, which no pilot is fitted to
    # Those rows' missing tests, to put on the holdout; see unordered.py.
    unordered: Array | None = None

    def pilots(self, population: Population, terms: Terms, max_leaves: int) -> list[Policy]:
        """Returns a pilot for each fold. Those for the latest terms are cached."""
        if not any(own is terms for own, _ in self._latest):
            folds = zip(self.bins, self.masses, strict=True)
            grown = [_pilot(population, *fold, terms, max_leaves) for fold in folds]
            self._latest[:] = [(terms, grown)]
        return self._latest[0][1]

    def real_estimate(self, population: Population, terms: Terms, max_leaves: int) -> Estimate:
        """Returns a pilot's cross-validated cost on real rows."""
        pairs = zip(self.judged, self.pilots(population, terms, max_leaves), strict=True)
        return Estimate.joined(rows.estimate(pilot, terms) for rows, pilot in pairs)

    def synthetic_cost(self, population: Population, terms: Terms, max_leaves: int) -> float:
        """Returns the same pilots' total cost, each on fresh synthetic rows of its own teacher."""
        folds = zip(
            self.judged, self.synthetic, self.pilots(population, terms, max_leaves), strict=True
        )
        return sum(
            float(real.mass.sum()) * own.estimate(pilot, terms).total_cost
            for real, own, pilot in folds
        )

    @cached_property
    def _latest(self) -> list[tuple[Terms, list[Policy]]]:
        return []


def _pilot(whole: Population, bins: Array, mass: Array, terms: Terms, max_leaves: int) -> Policy:
    learnable = whole.learnable & (bins != bins[0]).any(0)
    population = replace(whole, bins=bins, mass=mass, learnable=learnable, context=None)
    return pilot_protocol(population, terms, max_leaves)
