"""The fitted early-stopping regression. It acts by converting itself to a `Plan` of steps."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import ANY, Values
from cwcf.core.policy import Answer, State
from cwcf.core.squared_error import SquaredError
from cwcf.core.terms import Terms
from cwcf.learners.running_estimate.inputs import Points
from cwcf.learners.running_estimate.stopping import Line
from cwcf.plans import steps
from cwcf.plans.plan import Plan
from cwcf.plans.steps import NOTHING, TOTAL


@dataclass(frozen=True, eq=False)
class Stage:
    """Tests that are ordered together, their points, and the totals at which a case then stops."""

    STORED_AS: ClassVar[str] = "estimate_stage"

    ordered: Array  # (F,) bool: the tests, with any prerequisites
    points: list[Points]
    lines: list[Line]  # the estimates of the cases that stop here, and last of all the others
    saving: float  # in error costs, by this stage and all that follow


@dataclass(frozen=True, eq=False)
class RunningEstimate:
    """A regression that adds points for each result, and stops early at some totals.

    It stops where the total is so low or so high that further tests are not worth their price.
    """

    STORED_AS: ClassVar[str] = "running_estimate"

    blind: Line  # before any result
    start: float  # the points that every case starts with
    stages: list[Stage]
    features: int

    @property
    def size(self) -> int:
        return int(self.asks_for.sum())

    @property
    def asks_for(self) -> Array:
        return np.any([np.zeros(self.features, bool), *(own.ordered for own in self.stages)], 0)

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "RunningEstimate":
        return self

    def as_plan(self, terms: Terms) -> Plan:
        assert isinstance(loss := terms.loss, SquaredError)
        if loss not in self._plans:
            self._plans[loss] = self._plan(loss)
        return self._plans[loss]

    @cached_property
    def _plans(self) -> dict[SquaredError, Plan]:
        return {}

    def _plan(self, loss: SquaredError) -> Plan:
        def end(line: Line) -> steps.Estimate:
            return steps.Estimate(line.intercept, line.variance, loss, line.slope, line.share)

        others = [self.blind, *(stage.lines[-1] for stage in self.stages)]
        step: steps.Step = end(others[-1])
        for stage, before in zip(self.stages[::-1], others[-2::-1], strict=True):
            if stops := tuple((_leads(line), end(line)) for line in stage.lines[:-1]):
                step = steps.Check(stops, step)
            for points in stage.points[::-1]:
                step = _adding(points, step)
            if before is self.blind:
                step = steps.Add(None, (), step, (0, self.start, 0))
            items = tuple(map(steps.Item, np.flatnonzero(stage.ordered).tolist()))
            step = steps.Order(items, step, True, end(before), stage.saving)
        return Plan(step)

    def choose(self, state: State, terms: Terms) -> Array:
        return self.as_plan(terms).choose(state, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        return self.as_plan(terms).classify(state, terms)

    def worth(self, state: State, terms: Terms) -> Array:
        return self.as_plan(terms).worth(state, terms)

    def cut_points(self, feature: int) -> Array:
        return np.zeros(0)


def _leads(line: Line) -> tuple[steps.Lead, ...]:
    if line.low is not None:
        return (steps.Lead(TOTAL, NOTHING, line.low),)
    assert line.high is not None
    return (steps.Lead(NOTHING, TOTAL, -line.high),)


def _adding(points: Points, then: steps.Step) -> steps.Add:
    levels = [
        (Values.of(np.flatnonzero(points.by_level == own).tolist()), (0.0, own, 0.0))
        for own in dict.fromkeys(points.by_level.tolist())
    ]
    if exemption := points.exemption:
        # A case that is ruled out has no result either, so the doubt for that is taken off again.
        gate, exempt = exemption.gate, (0.0, exemption.points, -points.variance)
        others = [(values, exempt) for values in ANY.without(gate.values)]
        unknown = (0.0, exemption.if_unknown, exemption.doubt_if_unknown)
        then = steps.Add(gate.feature, ((gate.values, (0.0, 0.0, 0.0)), *others), then, unknown)
    lacking = (0.0, points.unavailable, points.variance)
    bands = tuple(levels) or ((ANY, (0.0, 0.0, 0.0)),)
    return steps.Add(points.feature, bands, then, lacking, points.slope)
