"""A trained ladder of models, which gives its best cascade for any terms."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.planner import Planner
from cwcf.core.terms import Terms
from cwcf.learners.cascade.boosted_trees import BoostedTrees
from cwcf.learners.cascade.ladder import Ladder, SideLadder
from cwcf.learners.cascade.links import Normal, Softmax
from cwcf.learners.cascade.policy import Cascade
from cwcf.learners.cascade.rung import Rung
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows
from cwcf.learners.variance import VarianceCurve


@dataclass(frozen=True, eq=False)
class CascadePlanner(Planner):
    STORED_AS: ClassVar[str] = "cascade_planner"

    ladder: Ladder

    def plan(self, terms: Terms) -> Cascade:
        return Cascade.of(self.ladder, terms)

    def unseen_estimate(self, terms: Terms) -> Estimate:
        """What that cascade costs on rows that its models had not yet learned."""
        return self.ladder.best_plan(terms)[0].estimate(terms)

    @property
    def judged_rows(self) -> SoftRows:
        """The rows that `unseen_estimate` rests on."""
        return self.ladder.rows

    def remembering(self) -> "CascadePlanner":
        """A planner whose cascades act alike, and are quicker on rows that one of them has seen."""
        rungs = [
            replace(rung, model=_Remembering(**_fields_of(rung.model), panel=rung.panel))
            for rung in self.ladder.rungs
        ]
        return CascadePlanner(replace(self.ladder, rungs=rungs))


def _fields_of(trees: BoostedTrees) -> dict[str, Any]:
    return {own.name: getattr(trees, own.name) for own in fields(trees)}


@dataclass(frozen=True, eq=False)
class _Remembering(BoostedTrees):
    """Trees that score each row only once."""

    panel: Array = field(kw_only=True)
    remembered: dict[bytes, Array] = field(default_factory=dict)

    def predict_proba(self, x: Array) -> Array:
        keys, known = [row.tobytes() for row in x[:, self.panel]], self.remembered
        if new := {key: row for row, key in enumerate(keys) if key not in known}:
            known.update(zip(new, super().predict_proba(x[list(new.values())]), strict=True))
        return np.array([known[key] for key in keys])


PARTS = [
    CascadePlanner,
    Cascade,
    Ladder,
    SideLadder,
    Rung,
    BoostedTrees,
    Softmax,
    Normal,
    VarianceCurve,
]
