"""The cascade's planner: it makes the best cascade for any prices from the trained models."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.loss import Loss
from cwcf.core.planner import Planner, Solution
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

    def repriced(self, terms: Terms) -> "CascadePlanner":
        return CascadePlanner(self.ladder.repriced(terms))

    def unseen_estimate(self, terms: Terms) -> Estimate:
        """Returns the cost of the best cascade for `terms`, estimated on held-out rows."""
        return self.ladder.best_plan(terms)[0].estimate(terms)

    def on_unseen_rows(
        self, solution: Solution, unmeasured: Array | bool = False
    ) -> tuple[Array, Array] | None:
        """Returns the held-out rows' true targets and predictions, for calibrating intervals.

        A row that lacks a test with a fallback is predicted by that fallback, as it would be in
        use. The main steps would state a far larger error for it.
        """
        found = super().on_unseen_rows(solution, unmeasured)
        assert found
        for fallback in self.plan(solution.terms).fallbacks[::-1]:
            lacking, stated = np.isnan(self.ladder.rows.x[:, fallback.lacks]), fallback.steps[-1]
            assert stated.unseen_proba is not None
            found[1][lacking] = stated.unseen_proba[lacking]
        return found

    def errors_with_everything(self, loss: Loss) -> float:
        """Returns the least mean error cost of any of the models on held-out rows, ignoring prices.

        It shows how many errors would remain if every feature were free.
        """
        probas = (rung.unseen_proba for rung in self.ladder.rungs)
        mass = self.ladder.rows.mass
        return min(float(loss.incurred(mass, own).sum()) for own in probas if own is not None)

    @property
    def judged_rows(self) -> SoftRows:
        """The held-out rows on which costs are estimated."""
        return self.ladder.rows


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
