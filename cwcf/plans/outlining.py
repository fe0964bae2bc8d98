"""Turns a plan into an outline, using the user's names for features and values."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from cwcf.core.conditions import ANY, Values
from cwcf.core.terms import Terms
from cwcf.plans import decisions, steps
from cwcf.plans.estimates import end_in_words
from cwcf.plans.joins import Joins
from cwcf.plans.orders import Path
from cwcf.plans.outline import Branch, Scoring, Step, Table, Verdict, as_text
from cwcf.plans.plan import Plan
from cwcf.plans.wording import Wording, exact, money

# Where paths meet, what follows is written out again if it has at most this many branch steps.
# Anything larger becomes a part that is jumped to.
MOST_REPEATED = 2
FOR_AN_ESTIMATE = (
    'Where a line ends in "times", multiply the result by its points.',
    "The intervals are for a case that has every result that applies. They may be far wider if a"
    " test cannot be had.",
)
IF_RULED_OUT = "A test that does not apply gets the points for unavailable."


def outline(plan: Plan, wording: Wording, terms: Terms) -> Step:
    if isinstance(plan.last, steps.Estimate):
        plan = plan.changed(partial(_as_one_sum, wording))
        advice = FOR_AN_ESTIMATE + (IF_RULED_OUT,) * bool(terms.requires)
        blank = Scoring(2, (), sums="the estimate", advice=advice)
    else:
        scored = [1] if plan.classes == 2 else range(plan.classes)
        blank = Scoring(plan.classes, (), sums="; ".join(map(wording.answer, scored)))
    return _Outliner(plan, blank).step(plan.start, Path(wording, terms), 0, ())


def _as_one_sum(wording: Wording, step: steps.Step) -> steps.Step:
    """Simplifies an `Add` step of a plan that estimates a number, so that a reader keeps one sum.

    It drops the running variance. If a flag or a category is multiplied by a slope, it lists the
    points of each value instead. Any other step is returned as it is.
    """
    if not isinstance(step, steps.Add):
        return step
    bands = tuple((values, points[: steps.DOUBT]) for values, points in step.bands)
    step = replace(step, bands=bands, otherwise=step.otherwise and step.otherwise[: steps.DOUBT])
    if not step.slope or step.feature is None or not (choices := wording.choices(step.feature)):
        return step
    points = (float(money(code * step.slope)) for code in range(choices))
    bands = tuple((Values.of([code]), (0.0, own)) for code, own in enumerate(points))
    return replace(step, bands=bands, slope=0)


def describe(plan: Plan, wording: Wording, terms: Terms, brief: bool = False) -> str:
    return as_text(outline(plan, wording, terms), wording, terms, brief)


def verdict(end: steps.End, wording: Wording) -> Verdict:
    """Returns the answer at a plan's last step in words, with the figures shown beside it.

    A `ScoredAnswer` must have a fixed label, and not one that depends on the points.
    """
    if isinstance(end, steps.Estimate):
        estimate, interval = end_in_words(end)
        return Verdict(estimate, end.share, None, interval, estimate=end)
    assert end.label is not None
    if isinstance(end, steps.ScoredAnswer):
        return Verdict(wording.answer(end.label), end.share, end.right)
    right = end.proba[end.label] if end.label < len(end.proba) else None
    return Verdict(wording.answer(end.label), end.share, right)


class _Outliner:
    def __init__(self, plan: Plan, blank: Scoring) -> None:
        """`blank` is the scoring of a step that adds no points. It says what the sums are."""
        self.joins, self.blank, self.classes = Joins(plan), blank, blank.classes
        self.paths: dict[steps.Step, Path] = {}  # the path on which each branch was last reached
        self.parts: dict[steps.Step, tuple[Path, Step]] = {}
        self.stated: dict[steps.End, Step] = {}

    def step(self, step: steps.Step, path: Path, said: int, added: tuple[steps.Add, ...]) -> Step:
        """Returns the outline of the plan's `step` and of all that follows it.

        `path` is how a case got here, and its first `said` orders have been written in earlier
        steps. `added` are the steps that have added points so far.
        """
        step, path = _after_orders(step, path)
        if isinstance(step, steps.Branch):
            return self._look(step, path, said, added)
        if isinstance(step, steps.Add | steps.Check):
            return self._score(step, path, said, added)
        assert not isinstance(step, steps.Order)
        orders = path.ending().orders[said:]
        if isinstance(step, steps.ScoredAnswer) and step.label is None:
            return self._decision(Step(orders), step, path.wording, added, ())
        own = Step(orders, verdict=verdict(step, path.wording))
        if (first := self.stated.setdefault(step, own)) is not own:  # its share is stated once
            assert own.verdict and first.verdict
            own.verdict = own.verdict._replace(share=None)
            first.verdict = first.verdict._replace(
                is_repeated=first.verdict.is_repeated or not path.missed
            )
        return own

    def _look(
        self, step: steps.Branch, path: Path, said: int, added: tuple[steps.Add, ...]
    ) -> Step:
        """Outlines a branch on one feature, joining the values that lead to the same step."""
        feature, wording = step.feature, path.wording
        if not path.may_have(feature):
            follow = self._onward if said == len(path.orders) else self.step
            return follow(step.unavailable, path, said, added)
        own, so_far = Step(path.orders[said:], feature), len(path.orders)
        self.paths[step] = path
        choices = wording.choices(feature)
        before = path.seen.get(feature, Values.of(range(choices)) if choices else ANY)
        sides: dict[steps.Step, list[Values]] = {}
        for values, then in _sides(step, path, before, self._is_part):
            sides.setdefault(then, []).append(values)
        joined = [(then, _joined(parts)) for then, parts in sides.items()]
        other = wording.schema.other_level(feature)
        for then, parts in sorted(joined, key=lambda side: other in (side[1][0].among or ())):
            words = " or ".join(wording.values(feature, part, True) for part in parts)
            there = path.seeing(feature, parts[0] if len(parts) == 1 else before)
            own.branches.append(Branch(words, self._onward(then, there, so_far, added)))
        # A given feature is never unavailable.
        if feature not in path.seen and not path.terms.is_given[feature]:
            own.unavailable = self._onward(step.unavailable, path.missing(feature), so_far, added)
        return own

    def _is_part(self, step: steps.Step) -> bool:
        return len(self.joins.parents[step]) > 1 and self.joins.looks[step] > MOST_REPEATED

    def _onward(
        self, step: steps.Step, path: Path, said: int, added: tuple[steps.Add, ...]
    ) -> Step:
        """Like `step`, but a large subtree that several paths lead to is outlined only once.

        It becomes a numbered part, to which each path jumps. The part assumes only what all those
        paths have in common.
        """
        if not self._is_part(step):
            return self.step(step, path, said, added)
        above = self.joins.dominator[step]
        while above not in self.paths and above in self.joins.dominator:
            above = self.joins.dominator[above]
        shared, ahead = self.paths.get(above, path), self.joins.ahead[step]
        needed = {needed for own, needed, _ in path.terms.requires if own in ahead}
        if any(path.may_have(own) and not shared.may_have(own) for own in needed):
            return self.step(step, path, said, added)
        if step not in self.parts or self.parts[step][0] is not shared:
            self.parts[step] = shared, self.step(step, shared, len(shared.orders), added)
        else:
            self.parts[step][1].is_part = True
        return self.parts[step][1]

    def _score(self, step: steps.Step, path: Path, said: int, added: tuple[steps.Add, ...]) -> Step:
        """Outlines consecutive `Add` steps as tables of points, and what follows them."""
        run, wording = [], path.wording
        while isinstance(step, steps.Add):
            run.append(step)
            step = step.then
        added, tables = (*added, *run), tuple(_table(own, wording) for own in run)
        if isinstance(step, steps.ScoredAnswer) and step.label is None:
            return self._decision(Step(path.ending().orders[said:]), step, wording, added, tables)
        own, so_far = Step(path.orders[said:]), len(path.orders)
        own.scoring = self.blank._replace(tables=tables)
        if isinstance(step, steps.Check):
            for leads, then in step.cases:
                words = decisions.leads_in_words(leads, self.classes, wording)
                own.branches.append(Branch(words, self.step(then, path, so_far, added), leads))
            step = step.otherwise
        own.otherwise = self.step(step, path, so_far, added)
        return own

    def _decision(
        self,
        own: Step,
        end: steps.ScoredAnswer,
        wording: Wording,
        added: tuple[steps.Add, ...],
        tables: tuple[Table, ...],
    ) -> Step:
        """Returns the outline step `own`, with the rule for getting from the totals to an answer.

        The rule gives the answer of least expected cost at the plan's `end`. `added` are all the
        steps that gave points, and `tables` the tables of points to show in this step.
        """

        def answer(label: int) -> Verdict:
            return Verdict(wording.answer(label), None, None)

        if not added:
            own.verdict = answer(int(end.labels(np.zeros((1, self.classes)))[0]))
            return own
        instructions, outcomes, amounts, starts = decisions.decision(end, added, wording)
        own.scoring = Scoring(
            self.classes, tables, instructions, amounts, end, starts, self.blank.sums
        )
        own.branches = [
            Branch(words, Step((), verdict=answer(at)), label=at) for words, at in outcomes
        ]
        return own


def _after_orders(step: steps.Step, path: Path) -> tuple[steps.Step, Path]:
    """Skips the orders from `step` on. Returns the next other step, and the path up to it."""
    while isinstance(step, steps.Order):
        wanted = path.terms.mask([own.feature for own in step.items])
        path = path.for_panel(wanted) if step.delayed_last else path.ordering(wanted)
        step = step.then
    return step, path


def _sides(
    step: steps.Branch, path: Path, before: Values, is_part: Callable[[steps.Step], bool]
) -> Iterator[tuple[Values, steps.Step]]:
    """Yields the (values, next step) pairs of a branch, for the outline.

    `before` are the values that the feature can still have on this `path`. Consecutive branches on
    one feature are flattened into one, unless `is_part` says that the second is written separately.
    """
    left = [before]
    for values, then in step.cases:
        for part in filter(None, (own & values for own in left)):
            after, there = _after_orders(then, path.seeing(step.feature, part))
            goes_on = there.orders == path.orders and not is_part(then)
            if goes_on and isinstance(after, steps.Branch) and after.feature == step.feature:
                yield from _sides(after, path, part, is_part)
            else:
                yield part, then
        left = [part for own in left for part in own.without(values)]


def _joined(parts: list[Values]) -> list[Values]:
    """Merges touching ranges and all listed values, to give as few sets as possible."""
    listed = [value for part in parts for value in part.among or ()]
    joined: list[Values] = []
    for part in sorted((own for own in parts if own.among is None), key=lambda own: own.low):
        touches = bool(joined) and joined[-1].high == part.low
        joined.append(Values(joined.pop().low, part.high) if touches else part)
    return joined + [Values.of(listed)] * bool(listed)


def _table(step: steps.Add, wording: Wording) -> Table:
    otherwise = _signed(step.otherwise) if step.otherwise and any(step.otherwise) else None
    if (feature := step.feature) is None:
        return Table(None, [], otherwise)
    if step.slope:
        return Table(feature, _per_unit(step, feature, wording), otherwise, [ANY], step.slope)
    if not (choices := wording.choices(feature)):
        bands = [
            (wording.between(feature, own.low, own.high), points) for own, points in step.bands
        ]
        held = [own for own, _ in step.bands]
    else:  # categories with the same points share a line
        codes: dict[steps.Points, list[int]] = {}
        for code in range(choices):
            points = next(points for values, points in step.bands if values.holds(code))
            codes.setdefault(points, []).append(code)
        other = wording.schema.other_level(feature)
        lines = sorted(codes.items(), key=lambda line: other in line[1])
        bands = [(wording.among(feature, alike, True), points) for points, alike in lines]
        held = [Values.of(alike) for _, alike in lines]
    rows = [(words, _signed(points)) for words, points in bands]
    return Table(feature, rows, otherwise, held)


def _per_unit(step: steps.Add, feature: int, wording: Wording) -> list[tuple[str, tuple[str, ...]]]:
    """Returns the (words, points) lines for a feature whose points are its value times a slope.

    A time is counted in hours and a date in days since a given month, so that a person can work
    them out.
    """

    def line(words: str, points: float) -> tuple[str, tuple[str, ...]]:
        return words, _signed((0, float(money(points))))

    if (kind := wording.schema.kind(feature)) == "time":
        return [line("its hours (14:30 is 14.5) times", step.slope / 24)]
    if kind != "date":
        return [("its value times", _signed((0, step.slope)))]
    # A date that cannot be had gets the points of a usual one, so we count from that one's month.
    usual = step.otherwise[steps.TOTAL] / step.slope if step.otherwise else 0
    month = np.datetime64(round(usual), "D").astype("datetime64[M]").astype("datetime64[D]")
    return [
        line(f"its days since {month} (negative if before) times", step.slope),
        line("then, for any date, also add", int(month.astype(int)) * step.slope),
    ]


def _signed(points: steps.Points) -> tuple[str, ...]:
    """Returns points as signed texts. For two classes, it gives only the second less the first."""
    shown = [points[1] - points[0]] if len(points) == 2 else points
    return tuple("+" * (own >= 0) + exact(own) for own in shown)
