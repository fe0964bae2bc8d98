"""A fitted cascade, run in NumPy."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.cascade.boosted_trees import BoostedTrees
from cwcf.candidates.cascade.stopping import Plan, Planner, risk_of
from cwcf.problem.orders import Path
from cwcf.problem.outline import order_lines, rule_notes
from cwcf.problem.policy import Answer, State
from cwcf.problem.terms import Terms
from cwcf.problem.wording import Wording, percent
from cwcf.teacher.soft_rows import Estimate, SoftRows

NEVER = 1e300  # a limit that no risk reaches; JSON has no infinity
SOFTNESS, FOLDS = 0.6, 4


@dataclass(frozen=True, eq=False)
class Rung:
    """A panel, and the model that reads it."""

    STORED_AS: ClassVar[str] = "rung"

    panel: Array  # (F,) bool
    model: BoostedTrees
    unseen_proba: Array | None = None  # (n, C) for the ladder's rows, from before they were learned
    is_final: bool = False  # a user's own model answers here, and the trees only if that fails


@dataclass(frozen=True, eq=False)
class Ladder:
    """Panels from none to all features, cheapest first, and rows to plan on."""

    STORED_AS: ClassVar[str] = "ladder"

    rungs: list[Rung]
    rows: SoftRows
    imitates: bool = False  # the rows' labels are the final model's answers

    def planner(self, terms: Terms, smoothed: bool = True) -> Planner:
        """Labels that are `smoothed` by the best model's probabilities make a steadier plan."""
        probas = [rung.unseen_proba for rung in self.rungs if rung.unseen_proba is not None]
        panels, mass = [rung.panel for rung in self.rungs], self.rows.mass
        if self.rungs[-1].is_final:  # the trees' probabilities must not judge the user's model
            trust = SOFTNESS * (smoothed and self.imitates)
            return Planner(panels, probas, self.rows, terms, must_end_on_top=True, trust=trust)
        if smoothed:
            best = min(probas, key=lambda proba: -(mass * np.log(proba + 1e-6)).sum())
            mass = (1 - SOFTNESS) * mass + SOFTNESS * best * mass.sum(1, keepdims=True)
        return Planner(panels, probas, SoftRows(self.rows.x, mass), terms)

    def estimate(self, terms: Terms) -> Estimate:
        """Each row is judged by a plan that was made without it, as a plan fits its rows' luck."""
        judge, folds = self.planner(terms, smoothed=False), np.arange(len(self.rows.x)) % FOLDS
        by_row, bought = np.zeros(len(folds)), np.zeros(self.rows.x.shape, bool)
        for fold in np.unique(folds):
            made = self._on(folds != fold).planner(terms).best()
            plan, own = judge.plan(made.steps, made.limits), folds == fold
            by_row[own], bought[own] = plan.by_row[own], np.array(plan.panels)[plan.stops[own]]
        spent = judge.shares @ terms.bill(bought & judge.available)
        return Estimate(float(by_row.sum()), float(spent), by_row)

    def _on(self, rows: Array) -> "Ladder":
        rungs = [
            replace(rung, unseen_proba=rung.unseen_proba[rows])
            for rung in self.rungs
            if rung.unseen_proba is not None
        ]
        mass = self.rows.mass[rows]
        return replace(self, rungs=rungs, rows=SoftRows(self.rows.x[rows], mass / mass.sum()))

    def cascade(self, terms: Terms) -> "Cascade":
        planner = self.planner(terms)
        plan = planner.best()
        steps = [
            replace(self.rungs[at], panel=panel, unseen_proba=None)
            for at, panel in zip(plan.steps, plan.panels, strict=True)
        ]
        shares = np.bincount(plan.stops, planner.shares, len(steps))
        return Cascade(steps, np.minimum(plan.limits, NEVER), shares, _savings(planner, plan), self)


@dataclass(frozen=True, eq=False)
class Cascade:
    """A row is at the last step whose panel it has. It goes on while its risk is over the limit."""

    STORED_AS: ClassVar[str] = "cascade"

    steps: list[Rung]
    limits: Array  # (steps,): in mean mistakes
    shares: Array  # (steps,): of all rows, those that stop there
    savings: Array  # (steps,): for a row that gets there, before the step's price
    ladder: Ladder | None = None  # None once frozen

    @property
    def size(self) -> int:
        return len(self.steps)

    @property
    def asks_for(self) -> Array:
        return self.steps[-1].panel

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Cascade":
        return replace(self, ladder=None)

    def for_terms(self, terms: Terms) -> "Cascade":
        assert self.ladder
        return self.ladder.cascade(terms)

    def unseen_estimate(self, terms: Terms) -> Estimate:
        assert self.ladder
        return self.ladder.estimate(terms)

    @cached_property
    def _panels(self) -> Array:
        return np.array([step.panel for step in self.steps])

    def _reached(self, state: State, terms: Terms) -> Array:
        """(n,): the last step of which nothing is left to buy; -1 before the first."""
        open_ = state.for_sale(terms) & ~state.known
        return (~(open_ @ self._panels.T)).sum(1) - 1

    def _proba(self, state: State, steps: Array) -> Array:
        proba = np.empty((len(state), len(self.steps[0].model.start)))
        for step in np.unique(steps):
            proba[steps == step] = self.steps[step].model.predict_proba(state.values[steps == step])
        return proba

    def _next_steps(self, state: State, terms: Terms) -> Array:
        """(n,): the step whose panel each row is to get; -1 if it stops."""
        reached = self._reached(state, terms)
        going = reached < 0
        if (deciding := ~going & (reached < self.size - 1)).any():
            risks = risk_of(self._proba(state[deciding], reached[deciding]), terms)
            going[deciding] = risks > self.limits[reached[deciding]]
        return np.where(going, reached + 1, -1)

    def choose(self, state: State, terms: Terms) -> Array:
        following = self._next_steps(state, terms)
        return state.next_of(self._panels[following] & (following >= 0)[:, None], terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self._proba(state, self._reached(state, terms).clip(0))
        return Answer(terms.answer(proba), proba)

    def hands_over(self, state: State, terms: Terms) -> Array:
        if not self.steps[-1].is_final:
            return np.zeros(len(state), bool)
        return self._reached(state, terms) == self.size - 1

    def worth(self, state: State, terms: Terms) -> Array:
        return np.where(
            self.choose(state, terms), self.savings[self._next_steps(state, terms), None], np.nan
        )

    def cut_points(self, feature: int) -> Array:
        return np.unique(np.concatenate([step.model.thresholds(feature) for step in self.steps]))

    def describe(self, wording: Wording, terms: Terms) -> str:
        lines, path = [], Path(wording, terms)
        for number, (step, limit, share) in enumerate(
            zip(self.steps, self.limits, self.shares, strict=True), 1
        ):
            before, path = len(path.orders), path.ordering(step.panel, whole_panel=True)
            orders = [
                line
                for order in path.orders[before:]
                for line in order_lines(order, wording, terms)
            ]
            rule = (
                f" if the answer's expected error cost is at most {limit * terms.mistake:.3g}"
                * bool(limit < NEVER)
            )
            lines += [f"Step {number}", *(f"    {line}" for line in orders)]
            ending = "Give your own model's answer" if step.is_final else "Stop and answer"
            lines.append(f"    {ending}{rule} ({percent(share)} of cases)")
        return "\n".join([*lines, *rule_notes(path.orders, wording, terms)])


def _savings(planner: Planner, plan: Plan) -> Array:
    savings = []
    before = zip([0, *plan.steps], [planner.panels[0], *plan.panels], strict=True)
    for place, (panel, (at, had)) in enumerate(zip(plan.panels, before, strict=False)):
        price, reach = planner.terms.bill(panel) - planner.terms.bill(had), plan.stops >= place
        saved = (planner.stopping_cost(at, had) - plan.by_row)[reach].sum()
        savings.append(price + saved / (planner.shares[reach].sum() or 1))
    return np.array(savings)


PARTS = [Cascade, Ladder, Rung, BoostedTrees]
