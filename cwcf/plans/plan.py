"""A plan: a policy as data. Text, charts, pages, JSON and SQL are all drawn from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cwcf.core import policy
from cwcf.core.arrays import Array
from cwcf.core.conditions import NO_HIGH, NO_LOW, Bound
from cwcf.core.policy import State
from cwcf.core.terms import Terms
from cwcf.plans.steps import (
    TOTAL,
    Add,
    Answer,
    Branch,
    Check,
    End,
    Order,
    Step,
    following,
    relinked,
)


class Visit(NamedTuple):
    """The rows that have reached one step of a plan."""

    step: Step
    rows: Array
    stops: Array  # (len(rows),) bool: those that go no further for now
    totals: Array  # (n, C): the points of all rows so far


@dataclass(frozen=True, eq=False)
class Plan:
    """A policy as a graph of steps that begins at `start`. It can be run like any other policy.

    It says what the policy wants. The terms add to that (mandatory tests, tests included in a fee)
    and take away from it (limits, prerequisites); a test that they forbid counts as unavailable.
    `working_in.py` makes a plan in which all that is spelled out.
    """

    start: Step

    @cached_property
    def steps(self) -> list[Step]:
        """Every step once, in topological order: each comes before the steps that can follow it."""
        finished: list[Step] = []
        seen, stack = {self.start}, [(self.start, following(self.start))]
        while stack:
            step, left = stack[-1]
            if not left:
                finished.append(stack.pop()[0])
            elif (then := left.pop()) not in seen:
                seen.add(then)
                stack.append((then, following(then)))
        return finished[::-1]

    @cached_property
    def last(self) -> End:
        """Any one of the plan's answer steps, from which to read what they all have in common.

        That is the type of their label, and their number of probabilities.
        """
        assert isinstance(last := self.steps[-1], End)
        return last

    @property
    def classes(self) -> int:
        return self.last.classes

    def changed(self, change: Callable[[Any], Any]) -> "Plan":
        """Returns a copy of the plan in which each step is replaced by `change(step)`.

        `change` is also applied to each `so_far`, the answer that a step gives while its test is
        still out.
        """
        new: dict[Step, Step] = {}
        for step in reversed(self.steps):
            own = relinked(step, new.__getitem__)
            if isinstance(own, Order | Branch) and own.so_far:
                own = replace(own, so_far=change(own.so_far))
            new[step] = change(own)
        return Plan(new[self.start])

    def as_plan(self, terms: Terms) -> "Plan":
        return self

    def visits(self, values: Array, open_: Array, ordering: bool) -> Iterator[Visit]:
        """Runs the rows `values` (n, F) through the plan, yielding a `Visit` at each step.

        `open_` (n, F) marks the tests that can still be bought. Pass `ordering` to find what to
        order next: a row then stops at the first order that has such a test for it. Otherwise we
        are finding answers, and a row that lacks such a test stops only if the step has a
        provisional answer, `so_far`.
        """
        totals = np.zeros((len(values), self.classes))
        arriving: dict[Step, list[Array]] = {self.start: [np.arange(len(values))]}
        for step in self.steps:
            if step not in arriving:
                continue
            rows = np.concatenate(arriving.pop(step))
            stops: Any = np.full(len(rows), isinstance(step, End))
            if isinstance(step, Order) and (ordering or step.so_far):
                stops = _wanted(step, values[rows], open_[rows]).any(1)
            elif isinstance(step, Branch) and step.so_far and not ordering:
                stops = open_[rows, step.feature]
            yield Visit(step, rows, stops, totals)
            for then, going in _onward(step, rows[~stops], values, totals):
                if len(going):
                    arriving.setdefault(then, []).append(going)

    def _orders(self, state: State, terms: Terms) -> Iterator[tuple[Order, Array, Array]]:
        """Yields each order at which rows stop, those rows, and the tests that they still need."""
        open_ = state.for_sale(terms) & ~state.known
        for step, rows, stops, _ in self.visits(state.values, open_, ordering=True):
            if isinstance(step, Order) and len(held := rows[stops]):
                yield step, held, _wanted(step, state.values[held], open_[held])

    def choose(self, state: State, terms: Terms) -> Array:
        chosen = np.zeros(state.values.shape, bool)
        for step, rows, wanted in self._orders(state, terms):
            chosen[rows] = next_of_order(state[rows], wanted, step.delayed_last, terms)
        return chosen

    def classify(self, state: State, terms: Terms) -> policy.Answer:
        label: Array = np.zeros(len(state), self.last.LABEL)
        proba = np.zeros((len(state), self.classes))
        open_ = state.for_sale(terms) & ~state.known
        for step, rows, stops, totals in self.visits(state.values, open_, ordering=False):
            end, rows = step.so_far if isinstance(step, Order | Branch) else step, rows[stops]
            if isinstance(end, Answer):
                label[rows], proba[rows] = end.label, end.proba
            elif isinstance(end, End):
                label[rows], proba[rows] = end.labels(totals[rows]), end.proba(totals[rows])
        return policy.Answer(label, proba)

    def worth(self, state: State, terms: Terms) -> Array:
        savings = np.full(state.values.shape, np.nan)
        for step, rows, wanted in self._orders(state, terms):
            savings[rows] = np.where(wanted, step.saving, np.nan)
        return savings

    def bounds(self, feature: int) -> list[Bound]:
        """Returns the feature's thresholds, sorted. Values between two are treated alike."""
        bounds = {
            bound
            for step in self.steps
            if isinstance(step, Branch | Add) and step.feature == feature
            for values, _ in (step.cases if isinstance(step, Branch) else step.bands)
            for bound in values.bounds
        }
        return sorted(bounds - {NO_LOW, NO_HIGH})

    def cut_points(self, feature: int) -> Array:
        return np.unique([bound.cut for bound in self.bounds(feature)])

    @cached_property
    def features(self) -> list[int]:
        """The features that the plan orders or reads."""
        read = {step.feature for step in self.steps if isinstance(step, Branch | Add)}
        orders = (step for step in self.steps if isinstance(step, Order))
        read |= {item.feature for order in orders for item in order.items}
        return sorted(feature for feature in read if feature is not None)


def next_of_order(state: State, wanted: Array, delayed_last: bool, terms: Terms) -> Array:
    """Returns the (n, F) mask of the tests to send out now, of those that an order has `wanted`.

    `wanted` is (n, F) or (F,). With `delayed_last`, the delayed tests wait until the immediate ones
    are in.
    """
    return state.next_of(wanted, terms) if delayed_last else state.affordable(wanted, terms)


def _wanted(order: Order, values: Array, open_: Array) -> Array:
    wanted = np.zeros_like(open_)
    for feature, only_if in order.items:
        wanted[:, feature] = open_[:, feature]
        for needed, allowed in only_if:
            wanted[:, feature] &= allowed.holds(values[:, needed])
    return wanted


def _onward(step: Step, rows: Array, values: Array, totals: Array) -> Iterator[tuple[Step, Array]]:
    """Yields each next step with the `rows` that go to it. Adds points to `totals` in place."""
    match step:
        case Order():
            yield step.then, rows
        case Branch():
            for allowed, then in step.cases:
                holds = allowed.holds(values[rows, step.feature])
                yield then, rows[holds]
                rows = rows[~holds]
            yield step.unavailable, rows
        case Add():
            left = rows
            for allowed, points in step.bands:
                holds = allowed.holds(values[left, step.feature])
                totals[left[holds]] += points
                left = left[~holds]
            totals[left] += step.otherwise or 0
            if step.slope:
                totals[rows, TOTAL] += step.slope * np.nan_to_num(values[rows, step.feature])
            yield step.then, rows
        case Check():
            for leads, then in step.cases:
                holds = np.ones(len(rows), bool)
                for of, over, at_least in leads:
                    holds &= totals[rows, of] - totals[rows, over] >= at_least
                yield then, rows[holds]
                rows = rows[~holds]
            yield step.otherwise, rows
