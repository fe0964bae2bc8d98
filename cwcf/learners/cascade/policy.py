"""A fitted cascade, run in NumPy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State
from cwcf.core.rules import lost_with, ruled_out, waits_for
from cwcf.core.terms import Terms
from cwcf.core.unrelated import with_unrelated_evened
from cwcf.learners.cascade.ladder import Ladder
from cwcf.learners.cascade.rung import Rung
from cwcf.learners.cascade.stopping import Schedule, ScheduleSearch, Start, risk_of
from cwcf.plans.orders import Path
from cwcf.plans.outline import order_lines, rule_notes
from cwcf.plans.wording import Wording, percent

NEVER = 1e300  # a limit that no risk reaches; JSON has no infinity
# Predictions for rows that lack a feature are recalibrated if that feature accounts for more than
# this share of the variance of the step's scores: in the main cascade, and in a fallback.
CORRECTED_FROM, CORRECTED_IN_FALLBACK_FROM = 0.02, 0.25
MOST_LOST = 0.25  # of a step's influence: a row that lacks more goes on to a user's own model


@dataclass(frozen=True, eq=False)
class Cascade:
    """A policy of a few steps, each with a model on a larger set of features (its panel).

    A case buys the first panel. It stops if its risk, the expected regret of answering now, is
    within that step's limit, and otherwise buys the next panel. A case that cannot get an important
    test goes on in that test's fallback, which is another cascade that does without it.
    """

    STORED_AS: ClassVar[str] = "cascade"

    steps: list[Rung]
    limits: Array  # (steps,): the most risk at which to stop, in units of a mean mistake
    shares: Array  # (steps,): of all rows, those that stop there
    savings: Array  # (steps,): the saving for a row that gets there, before the step's price
    ladder: Ladder | None = None  # None once frozen
    prior: Array | None = None  # (C,): what it states before any result
    fallbacks: list["Cascade"] = field(default_factory=list)  # the most important test's first
    lacks: int | None = None  # of a fallback: the test that it does without
    unrelated: list[int] | None = None  # the classes that keep their prior in every row
    stated_prior: Array | None = None  # (C,), where the steps have other probabilities to state

    @staticmethod
    def of(ladder: Ladder, terms: Terms) -> "Cascade":
        """Returns the ladder's best cascade for `terms`, with its fallbacks."""
        taken, planner, plan = ladder.best_plan(terms)
        cascade, fallbacks = _as_planned(taken, planner, plan), []
        # A user's own model is given its rows whatever they lack.
        for side in [] if cascade.steps[-1].is_final else ladder.sides:
            if side.lacks is not None and plan.panels[-1][side.lacks]:
                other = ladder.along(side, terms)
                planner = other.planner(terms, start=start_without(side.lacks, plan, terms))
                fallback = _as_planned(other, planner, planner.best())
                fallbacks.append(replace(fallback, lacks=side.lacks))
        return replace(cascade, ladder=ladder, fallbacks=fallbacks)

    @property
    def size(self) -> int:
        return len(self.steps)

    @property
    def asks_for(self) -> Array:
        return np.any([own.steps[-1].panel for own in (self, *self.fallbacks)], 0)

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Cascade":
        if self.ladder is None:
            return self
        steps = [step.frozen(self.ladder.rows, self._corrected_from) for step in self.steps]
        fallbacks = [own.frozen(terms, rows, counts) for own in self._fallbacks_with_ladder]
        return replace(self, steps=steps, ladder=None, fallbacks=fallbacks)

    @cached_property
    def _panels(self) -> Array:
        return np.array([step.panel for step in self.steps])

    @cached_property
    def _influence(self) -> Array:
        """(steps, F): each feature's share in the variance of each step's scores."""
        shares = np.zeros(self._panels.shape)
        for own, step in zip(shares, self.steps, strict=True):
            own[: len(step.model.influence)] = step.model.influence
        return shares / (shares.sum(1, keepdims=True) + 1e-300)

    @cached_property
    def _fallbacks_with_ladder(self) -> list["Cascade"]:
        """The fallback cascades, each with a reference to the ladder.

        They need its held-out rows for recalibration. They are stored without it, so that a saved
        file holds those rows only once.
        """
        return [replace(fallback, ladder=self.ladder) for fallback in self.fallbacks]

    @cached_property
    def _as_stated(self) -> "Cascade":
        steps = [replace(step.stated, panel=step.panel) for step in self.steps if step.stated]
        return replace(self, steps=steps, prior=self.stated_prior)

    @property
    def _corrected_from(self) -> float:
        return CORRECTED_FROM if self.lacks is None else CORRECTED_IN_FALLBACK_FROM

    def _reached(self, state: State, terms: Terms) -> Array:
        """Returns (n,) the index of the last step whose panel a row has, or -1 if it has none yet.

        A test that the row cannot get counts as had.
        """
        open_ = state.for_sale(terms) & ~state.known
        return (self._panels.astype(np.float32) @ open_.T == 0).sum(0) - 1

    def _proba(self, state: State, steps: Array) -> Array:
        proba = np.empty((len(state), len(self.steps[0].model.start)))
        for step in np.unique(steps):
            own, rows = steps == step, self.ladder.rows if self.ladder else None
            proba[own] = self.steps[step].proba(state.values[own], rows, self._corrected_from)
        if self.prior is not None:
            proba[~(state.known & self._panels[steps]).any(1)] = self.prior
            proba = with_unrelated_evened(proba, self.prior, self.unrelated)
        return proba

    def _next_steps(self, state: State, terms: Terms) -> Array:
        """Returns (n,) the step whose panel each row is to get next, or -1 if it stops."""
        reached = self._reached(state, terms)
        going = reached < 0
        if (deciding := ~going & (reached < self.size - 1)).any():
            risks = risk_of(self._proba(state[deciding], reached[deciding]), terms)
            going[deciding] = risks > self.limits[reached[deciding]]
            if self.steps[-1].is_final:  # it has no fallbacks: the user's model is the fallback
                lacking = ~state.known & ~ruled_out(state.values, terms)
                lost = (lacking * self._influence[reached]).sum(1)
                going |= deciding & (lost > MOST_LOST)
        return np.where(going, reached + 1, -1)

    def _routes(self, state: State, terms: Terms) -> Iterator[tuple["Cascade", Array]]:
        """Yields this cascade and its fallbacks, each with a mask (n,) of the rows that follow it.

        A row takes a fallback once it gets to the step that would order the missing test.
        """
        lost = state.unavailable | ruled_out(state.values, terms)
        own = np.ones(len(state), bool)
        for fallback in self._fallbacks_with_ladder:
            taking = own & lost[:, fallback.lacks] & ~state.known[:, fallback.lacks]
            if not taking.any():
                continue
            step = self._panels[:, fallback.lacks].argmax()
            early = taking & (self._reached(state, terms) < step)
            if step and early.any():
                taking[early] = self._next_steps(state[early], terms) == step
            own &= ~taking
            yield fallback, taking
        yield self, own

    def _by_route(
        self, act: Callable[["Cascade", State, Terms], Array], state: State, terms: Terms
    ) -> Array:
        """Returns what `act` gives for each row, in the cascade that the row follows."""
        routes = [*self._routes(state, terms)]
        parts = [act(cascade, state[rows], terms) for cascade, rows in routes]
        places = np.concatenate([np.flatnonzero(rows) for _, rows in routes])
        return np.concatenate(parts)[places.argsort()]

    def _order(self, state: State, terms: Terms) -> Array:
        following = self._next_steps(state, terms)
        return state.next_of(self._panels[following] & (following >= 0)[:, None], terms)

    def _chances(self, state: State, terms: Terms) -> Array:
        return self._proba(state, self._reached(state, terms).clip(0))

    def _stated_chances(self, state: State, terms: Terms) -> Array:
        return self._as_stated._chances(state, terms)

    def _worth(self, state: State, terms: Terms) -> Array:
        savings = self.savings[self._next_steps(state, terms), None]
        return np.where(self._order(state, terms), savings, np.nan)

    def choose(self, state: State, terms: Terms) -> Array:
        return self._by_route(Cascade._order, state, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self._by_route(Cascade._chances, state, terms)
        if self.stated_prior is None:
            return Answer(terms.answer(proba), proba)
        return Answer(terms.answer(proba), self._by_route(Cascade._stated_chances, state, terms))

    @property
    def ends_in_final_model(self) -> bool:
        return self.steps[-1].is_final

    def hands_over(self, state: State, terms: Terms) -> Array:
        if not self.steps[-1].is_final:
            return np.zeros(len(state), bool)
        return self._reached(state, terms) == self.size - 1

    def worth(self, state: State, terms: Terms) -> Array:
        return self._by_route(Cascade._worth, state, terms)

    def cut_points(self, feature: int) -> Array:
        steps = [step for own in (self, *self.fallbacks) for step in own.steps]
        return np.unique(np.concatenate([step.model.thresholds(feature) for step in steps]))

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
            rule = f" if {terms.loss.risk_in_words(limit * terms.mistake)}" if limit < NEVER else ""
            lines += [f"Step {number}", *(f"    {line}" for line in orders)]
            ending = "Give your own model's answer" if step.is_final else "Stop and answer"
            lines.append(f"    {ending}{rule} ({percent(share)} of cases)")
        lines += [self._fallback_line(fallback, wording) for fallback in self.fallbacks]
        return "\n".join([*lines, *rule_notes(path.orders, wording, terms)])

    def _fallback_line(self, fallback: "Cascade", wording: Wording) -> str:
        assert fallback.lacks is not None
        step = self._panels[:, fallback.lacks].argmax()
        others = np.flatnonzero(fallback._panels[-1] & ~self._panels[step]).tolist()
        then = f"go on as needed with {wording.names(others)}" if others else "answer without it"
        return f"If {wording.name(fallback.lacks)} is unavailable, {then}."


def start_without(feature: int, plan: Schedule, terms: Terms) -> Start:
    """Returns the state in which a case finds that `feature` is unavailable, under `plan`.

    That is what it has bought, what it can no longer get, and its waits. A fallback starts from
    there.
    """
    step, lost = (
        int(np.argmax([panel[feature] for panel in plan.panels])),
        lost_with(feature, terms),
    )
    panels = [np.zeros_like(lost), *plan.panels[: step + 1]]
    if not terms.is_delayed[feature]:  # a step's delayed tests go out after its immediate ones
        panels[-1] = panels[-2] | (panels[-1] & ~terms.is_delayed)
    waits = int(waits_for(np.diff(panels, axis=0) & ~lost, terms).sum())
    return Start(panels[-1] & ~lost, lost, waits)


def _as_planned(ladder: Ladder, planner: ScheduleSearch, plan: Schedule) -> Cascade:
    steps = [
        replace(ladder.rungs[at], panel=panel)
        for at, panel in zip(plan.steps, plan.panels, strict=True)
    ]
    shares, limits = (
        np.bincount(plan.stops, planner.shares, len(steps)),
        np.minimum(plan.limits, NEVER),
    )
    return Cascade(
        steps,
        limits,
        shares,
        _savings(planner, plan),
        prior=ladder.prior,
        unrelated=ladder.unrelated,
        stated_prior=ladder.stated_prior,
    )


def _savings(planner: ScheduleSearch, plan: Schedule) -> Array:
    savings = []
    before = zip([0, *plan.steps], [planner.panels[0], *plan.panels], strict=True)
    for place, (panel, (at, had)) in enumerate(zip(plan.panels, before, strict=False)):
        price, reach = planner.terms.bill(panel) - planner.terms.bill(had), plan.stops >= place
        saved = (planner.stopping_cost(at, had) - plan.by_row)[reach].sum()
        savings.append(price + saved / (planner.shares[reach].sum() or 1))
    return np.array(savings)
