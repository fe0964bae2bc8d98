"""Chooses a cascade's steps among the trained models, and when to stop, on held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.panels import whole_panel
from cwcf.core.terms import Terms
from cwcf.learners.teacher.soft_rows import SoftRows

STEP_CHARGE = 5e-4  # of the cost of answering blind: what a step must save to be kept
MOST_CHARGE = 2e-3  # of the full price: caps that charge when a user's model is the last step
SAME_RISK = 1e-8  # risks within this relative difference differ only by rounding


class Schedule(NamedTuple):
    steps: list[int]  # places in the ladder
    panels: list[Array]  # (F,) each: all that a row has by that step
    limits: list[float]  # a row stops at a step if its risk is at most this
    by_row: Array  # (n,): each row's part of the total cost
    stops: Array  # (n,): the step, counted in `steps`, at which each row stops


class Start(NamedTuple):
    """What a row has already, when a fallback's plan takes over from the main one."""

    in_hand: Array  # (F,)
    lost: Array  # (F,): not to be had
    waits: int


def risk_of(proba: Array, terms: Terms) -> Array:
    """Returns (n,) the expected regret of answering now, in units of a mean mistake."""
    return terms.loss.risk(proba) / terms.mistake


class ScheduleSearch:
    def __init__(
        self,
        panels: list[Array],
        probas: list[Array],
        rows: SoftRows,
        terms: Terms,
        must_end_on_top: bool = False,
        trusts: Sequence[Array | float] = (),
        start: Start | None = None,
        caution: float = 0,
    ) -> None:
        """Prepares the search among the ladder's `panels`, for the least total cost on `rows`.

        `probas` are each panel's predictions for those rows. `trusts` holds for each panel the
        weight (C,) that these get when they are blended with the rows' labels, to reduce noise.

        With `must_end_on_top`, the last panel, that of a user's own model, is the last step if the
        limits allow it. `start` is what a row already has, in a fallback. `caution` standard errors
        are taken off what stopping early appears to save.
        """
        self.must_end_on_top, self.caution = must_end_on_top, caution
        self.terms, self.shares, self.probas = terms, rows.mass.sum(1), probas
        nothing = np.zeros(len(terms.prices), bool)
        self.start = start or Start(nothing, nothing, 0)
        self.panels = [
            (whole_panel(panel, terms) | self.start.in_hand) & ~self.start.lost for panel in panels
        ]
        applies = ~rules.ruled_out(rows.x, terms)
        self.available = ~np.isnan(rows.x) & applies
        self.billed = terms.paid(self.available, applies)  # if a panel holds them
        masses = [
            (1 - trust) * rows.mass + trust * own * self.shares[:, None]
            for own, trust in zip(probas, trusts or [0] * len(probas), strict=True)
        ]
        self.risks = [risk_of(proba, terms) for proba in probas]
        self.orders = [np.argsort(risk, stable=True) for risk in self.risks]
        self.errors = [
            terms.loss.incurred(mass, proba) for proba, mass in zip(probas, masses, strict=True)
        ]
        self._paid: dict[bytes, Array] = {}
        self.charge = STEP_CHARGE * terms.at_stake(rows.mass.sum(0))
        if must_end_on_top:  # then only money is at stake
            self.charge = min(self.charge, MOST_CHARGE * terms.full_price)

    def stopping_cost(self, at: int, panel: Array) -> Array:
        """Returns (n,) each row's weighted cost if it buys `panel` and the model `at` answers it.

        It counts prices and errors, but not waits. Its sum is the mean cost per case.
        """
        if (key := panel.tobytes()) not in self._paid:
            self._paid[key] = self.shares * self.terms.bill(self.billed & panel)
        return self.errors[at] + self._paid[key]

    def best(self) -> Schedule:
        """Returns the schedule of least cost that a greedy search finds.

        It starts from the best single panel, and adds or drops one step for as long as that pays.
        """
        allowed = [
            at
            for at, panel in enumerate(self.panels)
            if not at or self.terms.affords(self.terms.bill(panel))
        ]
        best = min((self.plan([at]) for at in allowed), key=self.cost)
        top = len(self.panels) - 1
        if self.must_end_on_top and top in allowed and self.cost(self.plan([top])) < np.inf:
            best, allowed = self.plan([top]), allowed[:-1]
        while True:
            others = (sorted(set(best.steps) ^ {at}) for at in allowed)
            other = min(
                (self.plan(steps) for steps in others if steps), key=self.cost, default=best
            )
            if self.cost(other) >= self.cost(best):
                return best
            best = other

    def cost(self, plan: Schedule) -> float:
        return float(plan.by_row.sum()) + self.charge * len(plan.steps)

    def plan(self, steps: list[int], given: list[float] | None = None) -> Schedule:
        """Returns the schedule that goes through the rungs with the indices `steps`.

        At each step, a row stops if its risk is at most that step's limit. Unless those limits are
        `given`, they are found by backward induction, each as the one that saves most.
        """
        panels = list(np.logical_or.accumulate([self.panels[at] for at in steps]))
        if (waits := self._waits(panels))[-1] > self.terms.max_waits:
            panels = self._sharing_the_last_wait(panels, waits)
            waits = self._waits(panels)
        costs = [
            self.stopping_cost(at, panel) + self.shares * self.terms.wait_cost * count
            for at, panel, count in zip(steps, panels, waits, strict=True)
        ]
        ahead, limits = costs[-1], [np.inf]
        stops = np.full(len(ahead), len(steps) - 1)
        for place in reversed(range(len(steps) - 1)):
            here, risk, order = costs[place], self.risks[steps[place]], self.orders[steps[place]]
            limit = (
                given[place]
                if given
                else _best_limit(risk[order], (ahead - here)[order], self.caution)
            )
            limits.insert(0, limit)
            ahead, stops = (
                np.where(risk <= limit, here, ahead),
                np.where(risk <= limit, place, stops),
            )
        within = steps == [0] or (
            waits[-1] <= self.terms.max_waits and self.terms.affords(self.terms.bill(panels[-1]))
        )
        return Schedule(steps, panels, limits, ahead + (0 if within else np.inf), stops)

    def _waits(self, panels: list[Array]) -> Array:
        """Returns (steps,) the number of waits that a row has had once it has each panel."""
        news = np.diff(panels, axis=0, prepend=self.start.in_hand[None])
        return self.start.waits + rules.waits_for(news, self.terms).cumsum()

    def _sharing_the_last_wait(self, panels: list[Array], waits: Array) -> list[Array]:
        """Returns the steps' `panels`, changed so that they keep to the cap on waits.

        The delayed tests of later steps are moved up to the last step that may still wait. `waits`
        are the waits so far at each step. Nothing changes if some step would be left with nothing
        to order.
        """
        last = int(np.argmax(waits >= self.terms.max_waits))
        early = whole_panel(panels[-1] & self.terms.is_delayed, self.terms) & panels[-1]
        moved = [*panels[:last], *(panel | early for panel in panels[last:])]
        return moved if np.diff(moved, axis=0).any(1).all() else panels


def _best_limit(risks: Array, savings: Array, caution: float) -> float:
    """Returns the risk up to which rows should stop, or -1 if no row should.

    `risks` are sorted, and `savings` are what stopping would save each of those rows. The limit is
    the one with the greatest total saving, less `caution` standard errors.
    """
    saved = np.r_[0, savings.cumsum() - caution * np.square(savings).cumsum() ** 0.5]
    # Rows of equal risk stop together.
    possible = np.r_[True, np.diff(risks) > SAME_RISK * risks[1:], True]
    count = int(np.where(possible, saved, -np.inf).argmax())
    if not 0 < count < len(risks):
        return np.inf if count else -1.0
    return float(risks[count - 1] / 2 + risks[count] / 2)
