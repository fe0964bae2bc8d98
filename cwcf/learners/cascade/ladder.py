"""The trained rungs of a cascade, and the rows on which plans for any terms are made."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.learners.cascade.rung import Rung
from cwcf.learners.cascade.stopping import Schedule, ScheduleSearch, Start
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

# With this many rows of a class, a rung's probabilities weigh as much as the labels.
TRUSTED_ROWS = 30
# The weight of predicted probabilities where they smooth the labels for planning, and the folds
# over which the choice of steps and thresholds is cross-validated.
SOFTNESS, FOLDS = 0.6, 4
CAUTION = 1  # standard errors by which stopping must beat going on to a user's own model
SIDE_MARGIN = 0.05  # the share of the total cost that a side ladder must save to be taken


@dataclass(frozen=True, eq=False)
class SideLadder:
    """A coarser ladder that leaves some features out: for an unavailable test, or other limits."""

    STORED_AS: ClassVar[str] = "side_ladder"

    rungs: list[Rung]
    lacks: int | None = None  # the test whose fallback it is


@dataclass(frozen=True, eq=False)
class Ladder:
    """Trained models on sets of features from none to all, cheapest first.

    `rows` are held-out rows, on which the steps and stopping thresholds for any prices are chosen.
    """

    STORED_AS: ClassVar[str] = "ladder"

    rungs: list[Rung]
    rows: SoftRows
    imitates: bool = False  # the rows' labels are the final model's answers
    sides: list[SideLadder] = field(default_factory=list)
    guide: Array | None = None  # (n, C): probabilities to smooth the labels with, if not its own
    unrelated: list[int] | None = None  # the classes that the features do not predict

    @property
    def prior(self) -> Array:
        """(C,): the probabilities of the lowest rung, which reads nothing."""
        model = self.rungs[0].model
        return model.link(model.start)

    @property
    def stated_prior(self) -> Array | None:
        stated = self.rungs[0].stated
        return stated.model.link(stated.model.start) if stated else None

    def along(self, side: SideLadder, terms: Terms) -> "Ladder":
        """Returns a `Ladder` of the rungs of `side`, whose costs can be compared with this one's.

        Both are then evaluated on the same targets: the true labels, smoothed by the probabilities
        of this ladder's best model.
        """
        return replace(self, rungs=side.rungs, sides=[], guide=self._best_proba(terms))

    def repriced(self, terms: Terms) -> "Ladder":
        """Returns the ladder with lower rungs that suit new prices, if a user's model tops it.

        The main ladder starts with the tests that were good value at the fit. If those are now
        expensive, the rungs of a side ladder that does without them may take their place. A ladder
        with no such model is returned as it is.
        """
        if not (top := self.rungs[-1]).is_final:
            return self  # `best_plan` looks at the side ladders by itself

        def with_steps_of(side: SideLadder) -> Ladder:
            below = [rung for rung in side.rungs if (top.panel & ~rung.panel).any()]
            others = [own for own in self.sides if own is not side]
            return replace(self, rungs=[*below, top], sides=[*others, SideLadder(self.rungs[:-1])])

        def cost(ladder: Ladder) -> float:
            return (planner := ladder.planner(terms)).cost(planner.best())

        return min([self, *map(with_steps_of, self.sides)], key=cost)

    def best_plan(self, terms: Terms) -> tuple["Ladder", ScheduleSearch, Schedule]:
        """Returns (ladder, its search, its cheapest schedule) for these prices, costs and limits.

        The ladder is this one, or a side ladder if that is clearly cheaper. A schedule says which
        rungs to use and when to stop at each.
        """
        plan = (planner := self.planner(terms)).best()
        best, least = (self, planner, plan), planner.cost(plan) * (1 - SIDE_MARGIN)
        for side in [] if self.rungs[plan.steps[-1]].is_final else self.sides:
            plan = (planner := (ladder := self.along(side, terms)).planner(terms)).best()
            if planner.cost(plan) < least:
                best, least = (ladder, planner, plan), planner.cost(plan)
        return best

    def planner(
        self, terms: Terms, smoothed: bool = True, start: Start | None = None
    ) -> ScheduleSearch:
        """Returns the object that searches this ladder for the best steps and stopping thresholds.

        If `smoothed`, the labels are blended with the best model's probabilities, which makes the
        choice less noisy. For a fallback, `start` says what a case has bought already.
        """
        probas = [rung.unseen_proba for rung in self.rungs if rung.unseen_proba is not None]
        panels, mass = [rung.panel for rung in self.rungs], self.rows.mass
        is_final, shares = self.rungs[-1].is_final, mass.sum(1, keepdims=True)
        # The labels are exact, so each rung smooths with its own probabilities.
        if is_final and self.imitates:
            softness = [SOFTNESS * smoothed] * len(panels)
            return ScheduleSearch(panels, probas, self.rows, terms, True, softness)
        # The trees' probabilities must not judge the user's model, but its own may judge them.
        guide = self.guide if is_final else self._best_proba(terms)
        if smoothed and guide is not None:
            mass = (1 - SOFTNESS) * mass + SOFTNESS * guide * shares
        if smoothed and is_final:
            # Add one imaginary row of each class, spread over all rows. Otherwise a user's model
            # that happens to miss none of a few rows would seem perfect, however costly a miss is.
            doubt = 1 / (1 + np.count_nonzero(self.rows.mass, 0))
            mass = mass + doubt * (mass.sum(0) * shares - mass)
        # A limit that is set just under the lowest of a few rare rows would miss many new ones.
        trust = 1 / (1 + (np.count_nonzero(self.rows.mass, 0) / TRUSTED_ROWS) ** 2)
        trusts = [trust * (smoothed and not rung.is_final) for rung in self.rungs]
        rows, caution = SoftRows(self.rows.x, mass), CAUTION * is_final
        return ScheduleSearch(
            panels, probas, rows, terms, is_final, trusts, start=start, caution=caution
        )

    def _best_proba(self, terms: Terms) -> Array:
        probas = [self.guide, *(rung.unseen_proba for rung in self.rungs if not rung.is_final)]
        return min(
            (proba for proba in probas if proba is not None),
            key=lambda proba: terms.loss.deviance(self.rows.mass, proba),
        )

    def estimate(self, terms: Terms) -> Estimate:
        """Returns the cross-validated total cost of the best cascade for `terms`.

        The choice of steps and of when to stop is made anew for each fold, since it overfits the
        rows that it is made on.
        """
        judge, folds = self.planner(terms, smoothed=False), np.arange(len(self.rows.x)) % FOLDS
        by_row, bought = np.zeros(len(folds)), np.zeros(self.rows.x.shape, bool)
        stated = np.zeros(self.rows.mass.shape)
        for fold in np.unique(folds):
            made = self._on(folds != fold).planner(terms).best()
            plan, own = judge.plan(made.steps, made.limits), folds == fold
            by_row[own], bought[own] = plan.by_row[own], np.array(plan.panels)[plan.stops[own]]
            for place, at in enumerate(plan.steps):
                stops = own & (plan.stops == place)
                stated[stops] = judge.probas[at][stops]
        spent = judge.shares @ terms.bill(bought & judge.billed)
        return Estimate(float(by_row.sum()), float(spent), by_row, stated)

    def _on(self, rows: Array) -> "Ladder":
        rungs = [
            replace(rung, unseen_proba=rung.unseen_proba[rows])
            for rung in self.rungs
            if rung.unseen_proba is not None
        ]
        mass, guide = self.rows.mass[rows], None if self.guide is None else self.guide[rows]
        some = SoftRows(self.rows.x[rows], mass / mass.sum())
        return replace(self, rungs=rungs, rows=some, guide=guide)
