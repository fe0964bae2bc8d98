"""Which panels of a ladder to use, and when to stop at each, from rows that no model has seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.terms import BUDGET_SLACK, Terms
from cwcf.learners.teacher.soft_rows import SoftRows

STEP_CHARGE = 5e-4  # of the cost of answering blind: what a step must save to be kept
MOST_CHARGE = 2e-3  # of the full price: caps that charge when a user's model is the last step
SAME_RISK = 1e-8  # risks within this relative difference differ only by rounding
SMOOTHING = 0.01  # the share of rows over which savings are averaged, to steady a limit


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
        `start` is what a row already has, in a fallback. What stopping saves is counted less
        `caution` standard errors.
        """
        self.must_end_on_top, self.caution = must_end_on_top, caution
        self.terms, self.shares, self.probas = terms, rows.mass.sum(1), probas
        nothing = np.zeros(len(terms.prices), bool)
        self.start = start or Start(nothing, nothing, 0)
        self.panels = [
            (with_dependants(panel, terms) | self.start.in_hand) & ~self.start.lost
            for panel in panels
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
        """Returns (n,) each row's part of the total cost, if rung `at` answers from `panel`."""
        if (key := panel.tobytes()) not in self._paid:
            self._paid[key] = self.shares * self.terms.bill(self.billed & panel)
        return self.errors[at] + self._paid[key]

    def best(self) -> Schedule:
        """Starts from the best single panel, and adds or drops a step for as long as that pays."""
        allowed = [
            at for at, panel in enumerate(self.panels) if not at or _affordable(panel, self.terms)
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
            waits[-1] <= self.terms.max_waits and _affordable(panels[-1], self.terms)
        )
        return Schedule(steps, panels, limits, ahead + (0 if within else np.inf), stops)

    def _waits(self, panels: list[Array]) -> Array:
        """Returns (steps,) the number of waits that a row has had once it has each panel."""
        news = np.diff(panels, axis=0, prepend=self.start.in_hand[None])
        return self.start.waits + np.cumsum([waits_for(new, self.terms) for new in news])

    def _sharing_the_last_wait(self, panels: list[Array], waits: Array) -> list[Array]:
        """Returns `panels` with the delayed tests of later steps ordered at the last wait allowed.

        They stay as they are if that would leave some step with nothing to order.
        """
        last = int(np.argmax(waits >= self.terms.max_waits))
        early = with_dependants(panels[-1] & self.terms.is_delayed, self.terms) & panels[-1]
        moved = [*panels[:last], *(panel | early for panel in panels[last:])]
        return moved if np.diff(moved, axis=0).any(1).all() else panels


def with_dependants(panel: Array, terms: Terms) -> Array:
    """Returns `panel` plus the mandatory tests, all prerequisites, and their bundles."""
    return terms.with_bundles(rules.with_prerequisites(panel, terms) | rules.owed_at_first(terms))


def within_limits(panel: Array, terms: Terms) -> bool:
    """Whether the budget and the cap on waits allow `panel` and all that must come with it."""
    whole = with_dependants(panel, terms)
    return _affordable(whole, terms) and waits_for(whole, terms) <= terms.max_waits


def _affordable(panel: Array, terms: Terms) -> bool:
    return bool(terms.bill(panel) <= terms.budget * BUDGET_SLACK)


def waits_for(new: Array, terms: Terms) -> int:
    """Returns the number of waits for the tests `new`: the longest chain of delayed ones."""
    waits = (new & terms.is_delayed).astype(int)
    for _ in terms.requires:
        for own, needed, _value in terms.requires:
            if new[own]:
                waits[own] = max(waits[own], waits[needed] + terms.is_delayed[own])
    return int(waits.max())


def _best_limit(risks: Array, savings: Array, caution: float) -> float:
    """Returns the risk up to which rows should stop, or -1 if no row should.

    `risks` are sorted, and `savings` are what stopping would save each of those rows. The limit is
    the one with the greatest total saving, less `caution` standard errors.
    """
    saved = np.r_[0, savings.cumsum() - caution * np.square(savings).cumsum() ** 0.5]
    width = int(SMOOTHING * len(risks))
    sums = np.r_[0, np.pad(saved, width, "edge").cumsum()]
    smooth = (sums[2 * width + 1 :] - sums[: -2 * width - 1]) / (2 * width + 1)
    possible = np.r_[
        True, np.diff(risks) > SAME_RISK * risks[1:], True
    ]  # rows of equal risk stop together
    count = int(np.where(possible, smooth, -np.inf).argmax())
    if not 0 < count < len(risks):
        return np.inf if count else -1.0
    return float(risks[count - 1] / 2 + risks[count] / 2)
