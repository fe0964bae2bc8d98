"""A scorecard as a table that a person works down with a pencil, with one worked example."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import Bound, Values
from cwcf.core.ledger import applicable
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.export.flowchart.chart import Line, Row, Worksheet
from cwcf.export.flowchart.words import CANNOT_BE_HAD, Paper, answer_box, lines_before
from cwcf.plans.estimates import shown
from cwcf.plans.orders import WITHIN_LIMITS
from cwcf.plans.outline import Branch, Scoring, Step, Table, unavailable_text
from cwcf.plans.wording import exact, money
from cwcf.runtime.model import Model

MOST_TOTALS = 12  # the columns of points that fit across a page
MOST_STOP_LINES = 3  # for more classes than this, the leads that stop a case share one row
EXAMPLE_STEPS, EXAMPLES_TRIED = 3, 40  # a longer example teaches no more
MINUS = "\u2212"  # a hyphen is too easily missed
INSTEAD = (
    "For paper, fit a model that a person can follow: run the same `cwcf fit` with --method"
    " protocol{}. To keep this model, export it as a page (.html), which does the sums."
)


@dataclass(frozen=True)
class Example:
    """A made-up case, as it goes down a worksheet."""

    values: Array  # (F,), with NaN for a test that is skipped
    totals: list[Array]  # (C,) after each step that it gets to
    stop: int | None  # the branch by which its last step answers; None for "otherwise"


def worksheet_of(paper: Paper, start: Step) -> Worksheet:
    """Returns the worksheet for a step that adds points, and for all the steps after it."""
    steps = list(_chain(start))
    _check_workable(steps)
    writer = _Writer(paper, steps, _example(steps, paper.model))
    return Worksheet(writer.columns, list(writer.blocks()))


def _chain(step: Step | None) -> Iterator[Step]:
    while step and step.scoring:
        yield step
        step = step.otherwise


def _check_workable(steps: list[Step]) -> None:
    scorings = [step.scoring for step in steps if step.scoring]
    ends = [*(branch.step for step in steps for branch in step.branches), steps[-1].otherwise]
    if any(scoring.amounts for scoring in scorings):
        raise InputError(
            "This scorecard cannot be worked by hand: with these error costs, its answer takes"
            f" more than adding up points. {INSTEAD.format(' or --method running_score')}"
        )
    if (classes := scorings[0].classes) > MOST_TOTALS:
        raise InputError(
            f"This score keeps {classes} sums, and a sheet has room for {MOST_TOTALS}."
            f" {INSTEAD.format('')}"
        )
    if not all(end is None or end.verdict for end in ends):
        raise InputError(
            "This plan goes on from its points to other branches, which a worksheet cannot show."
            f" {INSTEAD.format('')}"
        )


def _as_lead(branch: Branch, classes: int) -> tuple[int, float] | None:
    """Returns (class, lead) if the branch asks for one class to lead all others by that much.

    Otherwise it returns None. A lead of 0 means the highest total, with ties going to the first
    class.
    """
    if classes == 2 or not branch.leads:
        return None
    leader, lead = branch.leads[0].of, min(own.at_least for own in branch.leads)
    others = [other for other in range(classes) if other != leader]
    for tried in (0, lead):
        if set(branch.leads) == {(leader, own, max(tried, own < leader)) for own in others}:
            return leader, tried
    return None


def _printed(points: Iterable[str]) -> tuple[str, ...]:
    return tuple(own.replace("-", MINUS) if float(own) else "0" for own in points)


def _band(table: Table, values: Array) -> int | None:
    holding = (at for at, own in enumerate(table.values) if own.holds(values[table.feature]))
    return next(holding, None)


def _points(table: Table, values: Array) -> tuple[str, ...] | None:
    if (band := _band(table, values)) is None:
        return table.otherwise
    if table.per_unit:
        return (exact(table.per_unit * float(values[table.feature])),)
    return table.bands[band][1]


def _worked(steps: list[Step], values: Array) -> Example:
    totals: list[Array] = []
    for step in steps:
        assert step.scoring
        total = totals[-1].copy() if totals else np.zeros(step.scoring.classes)
        for table in step.scoring.tables:
            if points := _points(table, values):
                # With two classes, the points go to the second.
                total[-len(points) :] += np.array(points, float)
        totals.append(total)
        for line, branch in enumerate(step.branches):
            if end := step.scoring.end:
                holds = branch.label == end.labels(total[None])[0]
            else:
                holds = all(total[of] - total[over] >= lead for of, over, lead in branch.leads)
            if holds:
                return Example(values, totals, line)
    return Example(values, totals, None)


def _value_in(band: Values, usual: Values) -> float:
    """Returns a round value well inside a band, and within the `usual` range if they overlap."""
    if (
        band.among is not None
        or not (inner := band & usual)
        or np.isinf([end.value for end in inner.bounds]).any()
    ):
        return band.example
    low, high = inner.low.value, inner.high.value
    rounded = (round(low / 2 + high / 2, digits) for digits in range(12))
    inside = next((own for own in rounded if low < own < high), inner.example)
    # A band one wide with a whole upper end most likely holds a count, so we take that end.
    return high if high - low == 1 and high.is_integer() and band.holds(high) else inside


def _within_limits(steps: list[Step], values: Array, terms: Terms) -> Array:
    """Returns an example case's `values` (F,), with NaN for the tests that it would have to skip.

    Those are the tests that a prerequisite, the budget or the cap on waits rules out as it goes
    through `steps`.
    """
    values, waits = applicable(values[None], terms)[0], 0
    got = np.isin(np.arange(len(values)), terms.mandatory)
    for order in (order for step in steps for order in step.orders):
        before = got.copy()
        for feature, conditions, _ in order.items:
            got[feature] = not conditions or not np.isnan(values[feature])
            is_late = feature in terms.delayed and waits >= terms.max_waits
            is_dear = not terms.affords(terms.bill(got))
            if WITHIN_LIMITS in conditions and (is_late or is_dear):
                got[feature], values[feature] = False, np.nan
        waits += bool((got & ~before & terms.is_delayed).any())
    return values


def _example(steps: list[Step], model: Model) -> Example:
    """Returns the made-up case that the worksheet shows as its worked example.

    We draw a few cases with a fixed seed, and take the one whose number of steps is closest to
    `EXAMPLE_STEPS`.
    """
    random, ranges, cases = np.random.default_rng(0), model.monitor.ranges, []
    tables = [table for step in steps if step.scoring for table in step.scoring.tables]
    for _ in range(EXAMPLES_TRIED):
        values = np.full(len(model.features), np.nan)
        for table in tables:
            if (feature := table.feature) is not None:
                usual = Values(
                    Bound(float(ranges.low[feature])), Bound(float(ranges.high[feature]))
                )
                band = table.values[int(random.integers(len(table.values)))]
                if table.per_unit and usual:  # the middle is often 0, which shows no multiplying
                    band = Values(Bound(usual.low.value / 2 + usual.high.value / 2), usual.high)
                values[feature] = _value_in(band, usual if usual else Values())
        cases.append(_worked(steps, _within_limits(steps, values, model.terms)))
    return min(cases, key=lambda case: abs(len(case.totals) - EXAMPLE_STEPS))


@dataclass(frozen=True)
class _Writer:
    paper: Paper
    steps: list[Step]
    example: Example

    @property
    def columns(self) -> list[str]:
        assert self.steps[0].scoring
        classes = self.steps[0].scoring.classes
        return ["Points"] if classes == 2 else list(map(self.paper.wording.answer, range(classes)))

    def blocks(self) -> Iterator[list[Row]]:
        """Yields the runs of rows that must stay on one page. Orders stay with the next table."""
        for at, step in enumerate(self.steps):
            assert step.scoring
            blocks = [self._table(table, at) for table in step.scoring.tables] or [[]]
            orders = lines_before(self.paper, step.orders)
            if blocks[1:] and step.scoring.tables[0].feature is None:  # the points to start with
                yield blocks.pop(0)
            heading = [Line(f"Step {at + 1}", True)] * (len(self.steps) > 1)
            if heading or orders:
                blocks[0].insert(0, Row("order", [*heading, *orders]))
            blocks[-1] += [*self._totals(step.scoring, at), *self._stops(step, at)]
            yield from blocks

    def _table(self, table: Table, at: int) -> list[Row]:
        wording, values, none = self.paper.wording, self.example.values, ("0",) * len(self.columns)
        if (feature := table.feature) is None:
            start = Row("band", [Line("every case")], _printed(table.otherwise or none))
            return [Row("head", [Line("Points to start with", True)]), start]
        absent = unavailable_text(feature, wording, CANNOT_BE_HAD), table.otherwise or none
        rows = [
            Row("band", [Line(words)], _printed(points)) for words, points in [*table.bands, absent]
        ]
        if at < len(self.example.totals):
            band = _band(table, values)
            result = "skipped" if band is None else wording.value(feature, values[feature])
            line = -1 if band is None else band
            rows[line] = rows[line]._replace(example=result)
        if self.paper.model.terms.is_given[feature]:  # it is never unavailable
            rows.pop()
        return [Row("head", [Line(wording.name(feature), True)]), *rows]

    def _totals(self, scoring: Scoring, at: int) -> Iterator[Row]:
        starts, is_worked = scoring.head_starts, at < len(self.example.totals)
        if starts:
            yield Row("head", [Line("Last, for every case", True)])
            yield Row("band", [Line("add")], _printed(starts))
        words = ("Sum" if len(self.columns) == 1 else "Sums") + " so far" * (len(self.steps) > 1)
        yield Row("total", [Line(words, True)], ("",) * len(self.columns))
        if is_worked:
            totals = self.example.totals[at][-len(self.columns) :] + np.array(starts or 0, float)
            worked = _printed(map(money, totals.tolist()))
            yield Row("worked", [Line("in the example")], worked)

    @property
    def _ending(self) -> str:
        """The note beside the example's answer. For an estimate, it gives the number."""
        step, stop = self.steps[len(self.example.totals) - 1], self.example.stop
        end = step.otherwise if stop is None else step.branches[stop].step
        if not (end and end.verdict and (estimate := end.verdict.estimate)):
            return "ends here"
        return (
            f"gives {shown(estimate.labels(self.example.totals[-1][None]).item(), estimate.loss)}"
        )

    def _mark(self, at: int, lines: Collection[int | None], words: str) -> str:
        """Returns `words` for the example's column, if the example takes one of these branches.

        `at` is the step's index, and `lines` are indices of its branches, with None for
        "otherwise". If the example goes another way, the result is "".
        """
        last = len(self.example.totals) - 1
        line = self.example.stop if at == last else None
        return words if at <= last and line in lines else ""

    def _shared_row(self, step: Step, at: int) -> tuple[list[Row], list[int]]:
        """Merges the branches that stop when one class is far ahead into a "Lead needed" row.

        `at` is the step's index. Returns the rows, and the indices of the branches that they
        replace. Both are empty if there are few classes, or if the branches have other conditions.
        """
        count = len(self.columns)
        leads = [_as_lead(branch, count) for branch in step.branches]
        if count <= MOST_STOP_LINES or None in leads:
            return [], []
        cells, lines, seen = ["never"] * count, [], set()
        for line, (leader, lead) in enumerate(filter(None, leads)):
            end = step.branches[line].step
            is_plain = end.verdict and end.verdict.answer == self.columns[leader] and not end.orders
            # Only one class can lead, so order does not matter.
            if is_plain and lead and leader not in seen:
                cells[leader] = exact(lead)
                lines.append(line)
            seen.add(leader)
        rule = "Stop and answer the highest, if it leads every other by at least its lead needed."
        row = Row(
            "leads", [Line("Lead needed", True)], tuple(cells), self._mark(at, lines, self._ending)
        )
        return [Row("note", [Line(rule)]), row] * bool(lines), lines

    def _condition(self, branch: Branch) -> str:
        if branch.label is not None and len(self.columns) > 1:
            return f"If {self.columns[branch.label]} is the highest, or ties for it"
        if (found := _as_lead(branch, max(2, len(self.columns)))) is None:
            return f"If {re.sub(r' -(?=[0-9])', f' {MINUS}', branch.result)}"
        name, lead = self.columns[found[0]], found[1]
        if lead:
            return f"If {name} leads every other by at least {exact(lead)}"
        return f"If {name} is the highest (of equals, the leftmost)"

    def _stops(self, step: Step, at: int) -> Iterator[Row]:
        rows, shared = self._shared_row(step, at)
        yield from rows
        for line, branch in enumerate(step.branches):
            if line not in shared:
                mark, answer = (
                    self._mark(at, [line], self._ending),
                    answer_box(self.paper, branch.step),
                )
                yield Row("stop", [Line(self._condition(branch))], (), mark, answer.lines)
        opening = [Line("Otherwise" if step.branches else "Then")]
        if step.otherwise and step.otherwise.verdict:
            answer = answer_box(self.paper, step.otherwise)
            yield Row("stop", opening, (), self._mark(at, [None], self._ending), answer.lines)
        elif step.otherwise:
            onward = [Line(f"go on to step {at + 2}")]
            yield Row("onward", opening, (), self._mark(at, [None], "goes on"), onward)
