"""Takes all rows through a plan: each step gets the condition under which a row is there."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cwcf.core.conditions import Values
from cwcf.export.sql.cells import Cell
from cwcf.export.sql.expressions import (
    Condition,
    Number,
    all_of,
    any_of,
    at_most,
    first_of,
    no,
    one_of,
    only_if,
    sql,
    total,
)
from cwcf.plans.plan import Plan
from cwcf.plans.steps import TOTAL, Add, Branch, Check, End, Order, Step


class Arrival(NamedTuple):
    """The rows that are at a step, with each class's points so far."""

    step: Step
    rows: Condition
    totals: Sequence[Number]


# Whether a feature's value is in hand at a step.
InHand = Callable[[Step, int], Condition]
# Of the rows that are at an order or a branch, those that go no further.
Stopping = Callable[[Order | Branch, Condition], Condition]


def holds(cell: Cell, in_hand: Condition, values: Values) -> Condition:
    return all_of(in_hand, cell.among(values))


def walk(plan: Plan, cells: Sequence[Cell], in_hand: InHand, stopping: Stopping) -> list[Arrival]:
    """Takes all rows through the plan, and returns an `Arrival` for each step where some stop.

    Every row meets the condition of exactly one. `in_hand` gives the condition under which a
    feature has a value at a step, and `stopping` that under which a row stops before the end.
    """
    arriving: dict[Step, list[Arrival]] = {
        plan.start: [Arrival(plan.start, True, [0] * plan.classes)]
    }
    stopped = []

    def send(step: Step, rows: Condition, totals: Sequence[Number]) -> None:
        if rows is not False:
            arriving.setdefault(step, []).append(Arrival(step, rows, totals))

    def divide(cases: list[tuple[Condition, Step]], otherwise: Step, here: Arrival) -> None:
        failed: list[Condition] = []
        for condition, then in [*cases, (True, otherwise)]:
            send(then, all_of(here.rows, *failed, condition), here.totals)
            failed.append(no(condition))

    for step in (step for step in plan.steps if step in arriving):
        here = _merged(arriving.pop(step))
        stops = (
            stopping(step, here.rows) if isinstance(step, Order | Branch) else isinstance(step, End)
        )
        if (held := all_of(here.rows, stops)) is not False:
            stopped.append(here._replace(rows=held))
        here = here._replace(rows=all_of(here.rows, no(stops)))
        match step:
            case Order():
                send(step.then, here.rows, here.totals)
            case Branch():
                has, cell = in_hand(step, step.feature), cells[step.feature]
                cases = [(holds(cell, has, values), then) for values, then in step.cases]
                divide(cases, step.unavailable, here)
            case Add():
                points = _points(step, cells, in_hand, plan.classes)
                send(step.then, here.rows, list(map(total, here.totals, points)))
            case Check():
                cases = [(_all_lead(leads, here.totals), then) for leads, then in step.cases]
                divide(cases, step.otherwise, here)
    return stopped


def _merged(arrivals: list[Arrival]) -> Arrival:
    classes = range(len(arrivals[0].totals))
    totals = [one_of([(own.rows, own.totals[place]) for own in arrivals]) for place in classes]
    return Arrival(arrivals[0].step, any_of(*(own.rows for own in arrivals)), totals)


def _points(step: Add, cells: Sequence[Cell], in_hand: InHand, classes: int) -> list[Number]:
    bands, otherwise = [], step.otherwise or (0,) * classes
    if step.feature is not None:
        has, cell = in_hand(step, step.feature), cells[step.feature]
        bands = [(no(has), otherwise), *((cell.among(values), own) for values, own in step.bands)]
    added = [
        first_of([(band, float(points[place])) for band, points in bands], float(otherwise[place]))
        for place in range(classes)
    ]
    if step.slope and step.feature is not None:
        along = only_if(has, sql("{} * {}", float(step.slope), cell.value))
        added[TOTAL] = total(added[TOTAL], along)
    return added


def _all_lead(leads: Sequence[tuple[int, int, float]], totals: Sequence[Number]) -> Condition:
    return all_of(*(at_most(total(totals[over], float(by)), totals[of]) for of, over, by in leads))
