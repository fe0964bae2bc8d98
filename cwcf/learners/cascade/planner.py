"""A trained ladder of models, which gives its best cascade for any terms."""

from dataclasses import dataclass
from typing import ClassVar

from cwcf.core.loss import Loss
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

    def repriced(self, terms: Terms) -> "CascadePlanner":
        return CascadePlanner(self.ladder.repriced(terms))

    def unseen_estimate(self, terms: Terms) -> Estimate:
        """Returns that cascade's cost on rows that its models had not yet learned."""
        return self.ladder.best_plan(terms)[0].estimate(terms)

    def errors_with_everything(self, loss: Loss) -> float:
        """Returns the least error cost of any rung on those rows, whatever its panel costs."""
        probas = (rung.unseen_proba for rung in self.ladder.rungs)
        mass = self.ladder.rows.mass
        return min(float(loss.incurred(mass, own).sum()) for own in probas if own is not None)

    @property
    def judged_rows(self) -> SoftRows:
        """The rows that `unseen_estimate` rests on."""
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
