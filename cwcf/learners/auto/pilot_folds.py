"""Cross-validates the candidates that learn from synthetic rows, by quick stand-ins for them.

Synthetic rows flatter every policy that was fitted to the labels of the teacher, an ensemble on all
features. To measure by how much, a quick form of the candidate (a "pilot") is fitted to each fold's
teacher, and tried both on that fold's real rows and on that teacher's synthetic ones.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from cwcf.core.arrays import Array
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms
from cwcf.learners.auto.search import Pupil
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
    # (m, F): the tests to hide in the synthetic holdout, so that it lacks them as the real rows do.
    unordered: Array | None = None

    def pilots(self, pupil: Pupil, terms: Terms) -> list[Policy]:
        """Returns for each fold a quick stand-in for `pupil`, fitted to that fold's synthetic rows.

        Those for the latest terms are cached.
        """
        kind, whole = type(pupil).pilot, pupil.lesson.population
        if kind not in self._latest or self._latest[kind][0] is not terms:
            folds = zip(self.bins, self.masses, strict=True)
            self._latest[kind] = terms, [pupil.pilot(_of(whole, *own), terms) for own in folds]
        return self._latest[kind][1]

    def real_estimate(self, pupil: Pupil, terms: Terms) -> Estimate:
        """Returns the cross-validated cost on real rows of the quick stand-ins for `pupil`."""
        pairs = zip(self.judged, self.pilots(pupil, terms), strict=True)
        return Estimate.joined(rows.estimate(pilot, terms) for rows, pilot in pairs)

    def synthetic_cost(self, pupil: Pupil, terms: Terms) -> float:
        """Returns the total cost of the quick stand-ins for `pupil` on fresh synthetic rows.

        Each fold's stand-in is tried on rows from that fold's own teacher, and weighted by the
        fold's size.
        """
        folds = zip(self.judged, self.synthetic, self.pilots(pupil, terms), strict=True)
        return sum(
            float(real.mass.sum()) * own.estimate(pilot, terms).total_cost
            for real, own, pilot in folds
        )

    @cached_property
    def _latest(self) -> dict[object, tuple[Terms, list[Policy]]]:
        return {}


def _of(whole: Population, bins: Array, mass: Array) -> Population:
    """Returns `whole` with one fold's binned values and soft labels in place of its own rows."""
    learnable = whole.learnable & (bins != bins[0]).any(0)
    return replace(whole, bins=bins, mass=mass, learnable=learnable, context=None)
