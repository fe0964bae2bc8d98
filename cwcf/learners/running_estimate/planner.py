"""Making a running estimate for any terms, and judging it by cross-validation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.planner import Planner
from cwcf.core.rules import with_prerequisites
from cwcf.core.squared_error import SquaredError
from cwcf.core.terms import Prerequisite, Terms
from cwcf.learners.ridge import Products
from cwcf.learners.running_estimate.gates import Exemption, Gate
from cwcf.learners.running_estimate.inputs import Input, Points, rounded
from cwcf.learners.running_estimate.policy import RunningEstimate, Stage
from cwcf.learners.running_estimate.selection import Regressions, Selection
from cwcf.learners.running_estimate.stopping import Line, Scored, stops
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows

MOST_FEATURES = 400  # of a wider table, only those most predictive on their own are tried
STOPPING_ROWS = 8000  # the most rows on which early stops are chosen, for speed
LONGER = (1, 2, 4, 8)  # factors on the error cost, for each of which a set of tests is tried
ALL = -1  # in place of a fold that is left out


class Prepared(NamedTuple):
    inputs: list[Input]  # of the usable features
    features: Array  # their numbers
    regressions: dict[int, Regressions]  # keyed by the fold that each leaves out


@dataclass(frozen=True, eq=False)
class EstimatePlanner(Planner):
    """Makes the early-stopping regression for any prices and error cost.

    It holds the shuffled training rows, and selects tests and fits points anew each time.
    """

    STORED_AS: ClassVar[str] = "estimate_planner"

    judged_rows: SoftRows
    values: Array  # (n,): the target
    persons: Array  # (n,)
    folds: Array  # (n,)
    categories: Array  # (F,)
    order: Array  # (F,): the features, in an order that their values decide
    # (n, F): the rows with a value drawn for each test that nobody ordered, if there is any such.
    # Points and stops are learned from these, and judged on the rows as they were recorded.
    filled: Array | None = None

    def plan(self, terms: Terms) -> RunningEstimate:
        return self._without(ALL, Selection(self._prepared(terms).features, terms))

    def unseen_estimate(self, terms: Terms) -> Estimate:
        """Cross-validates it: each fold's tests, points and stops are chosen without that fold."""
        rows, selection = self.judged_rows, Selection(self._prepared(terms).features, terms)
        by_row, proba, spent = np.zeros(len(rows.x)), np.zeros(rows.mass.shape), 0.0
        for fold in np.unique(self.folds).tolist():
            own = self.folds == fold
            policy = self._without(fold if not own.all() else ALL, selection)
            found = SoftRows(rows.x[own], rows.mass[own]).estimate(policy, terms)
            by_row[own], proba[own], spent = found.by_row, found.proba, spent + found.spent
        return Estimate(float(by_row.sum()), spent, by_row, proba)

    @property
    def example_rows(self) -> Array:
        return self._learned[:STOPPING_ROWS]

    @property
    def _learned(self) -> Array:
        return self.judged_rows.x if self.filled is None else self.filled

    def _prepared(self, terms: Terms) -> Prepared:
        """Returns the design matrix's columns and each fold's regressions, from a cache.

        They depend on the prerequisites in `terms`, but not on prices.
        """
        if terms.requires not in self._by_prerequisites:
            inputs = self._inputs(terms)
            features = np.array([own.feature for own in inputs], int)
            prepared = Prepared(inputs, features, self._regressions(inputs))
            self._by_prerequisites[terms.requires] = prepared
        return self._by_prerequisites[terms.requires]

    @cached_property
    def _by_prerequisites(self) -> dict[tuple[Prerequisite, ...], Prepared]:
        return {}

    def _inputs(self, terms: Terms) -> list[Input]:
        x, persons = self._learned, self.persons
        every = (
            Input(x, own, self.categories[own], persons, Gate.of(own, terms.requires, x, persons))
            for own in self.order.tolist()
        )
        usable = [own for own in every if own.is_usable]
        if len(usable) <= MOST_FEATURES:
            return usable
        centred = self.values - self.values.mean()
        alone = [np.square(centred @ own.columns(x)).sum() for own in usable]
        return [usable[at] for at in np.sort(np.argsort(alone, stable=True)[-MOST_FEATURES:])]

    def _regressions(self, inputs: list[Input]) -> dict[int, Regressions]:
        blocks = [own.columns(self._learned) for own in inputs]
        owners = np.repeat(np.arange(len(blocks)), [own.shape[1] for own in blocks]).astype(int)
        columns = np.hstack([np.zeros((len(self.values), 0)), *blocks])
        parts = columns, self.values, self._shares, self.persons
        return {
            fold: Regressions(Products.of(*(part[kept] for part in parts)), owners)
            for fold in [ALL, *np.unique(self.folds).tolist()]
            if (kept := self.folds != fold).any()
        }

    @cached_property
    def _shares(self) -> Array:
        return self.judged_rows.mass.sum(1)

    def _without(self, fold: int, selection: Selection) -> RunningEstimate:
        """Returns the best policy that is fitted to all rows but those of `fold` (`ALL` for none).

        It also tries longer sets of tests, since with early stops more tests may pay than if every
        case got them all.
        """
        regressions, found = self._prepared(selection.terms).regressions[fold], {}
        for factor in LONGER:
            if (tests := tuple(selection.best(regressions, factor))) not in found:
                policy, saving = self._scoring(list(tests), fold, selection)
                found[tests] = selection.cost(regressions, frozenset(tests)) - saving, policy
                if tests and not saving and factor > 1:
                    break
        return min(found.values(), key=lambda option: option[0])[1]

    def _scoring(
        self, tests: list[int], fold: int, selection: Selection
    ) -> tuple[RunningEstimate, float]:
        """Returns the policy that gets `tests` in turn, and what its early stops save per case.

        It is fitted without the rows of `fold`.
        """
        inputs, _, regressions = self._prepared(terms := selection.terms)
        kept = np.flatnonzero(self.folds != fold)[:STOPPING_ROWS]
        x, shares = self._learned[kept], self._shares[kept] / self._shares[kept].sum()
        nothing = np.zeros(len(kept))
        rows = Scored(nothing, nothing, self.values[kept], shares, self.persons[kept])
        blind, groups = rows.line(), _in_rounds(tests, selection)
        if not groups:
            return RunningEstimate(blind, 0, [], len(self.categories)), 0
        tests = [test for own in groups for test in own]
        points, start = self._points(tests, inputs, regressions[fold], x)
        rows, scored, prices, so_far = rows._replace(totals=nothing + start), [], [], list[int]()
        for group in groups:
            for own in (points[test] for test in group):
                unsure = rows.unsure + own.doubt(x)
                rows = rows._replace(totals=rows.totals + own.of(x), unsure=unsure)
            so_far += group
            scored.append(rows)
            prices.append(selection.prices(frozenset(so_far))[0])
        assert isinstance(loss := terms.loss, SquaredError)
        lines, saving = stops(scored, prices, terms.mistake, (loss.low, loss.high))
        by_group = [[points[test] for test in group] for group in groups]
        return RunningEstimate(
            blind, start, _stages(by_group, lines, blind, terms), len(x.T)
        ), saving

    def _points(
        self, tests: list[int], inputs: list[Input], regressions: Regressions, x: Array
    ) -> tuple[dict[int, Points], float]:
        """Returns each test's points, and the points that every case starts with."""
        used = np.flatnonzero(np.isin(regressions.owners, tests))
        fit, points = regressions.products.ridge(used), {}
        start = np.full(len(x), fit.intercept)
        for test in tests:
            own, slopes = inputs[test], fit.slopes[regressions.owners[used] == test]
            points[test] = own.points(slopes, x)
            start += own.columns(x) @ slopes - points[test].of(x)
        return points, rounded(start.mean(), beside=10 * fit.error**0.5)


def _in_rounds(tests: list[int], selection: Selection) -> list[list[int]]:
    """Groups `tests` into rounds: one each, but with the delayed ones together in a last round.

    They are put together only if waits have a cost or a cap.
    """
    terms = selection.terms
    slow = with_prerequisites(selection.alone, terms) @ terms.is_delayed
    late = [test for test in tests if slow[test] and terms.waits_matter]
    return [[test] for test in tests if test not in late] + [late] * bool(late)


def _stages(
    groups: list[list[Points]], lines: list[list[Line]], blind: Line, terms: Terms
) -> list[Stage]:
    """Returns the policy's stages, from each round's points `groups` and its `lines`.

    Rounds with no early stop between them are joined into one stage. `blind` is the estimate with
    nothing bought.
    """
    stages, had, before = list[Stage](), np.zeros(len(terms.prices), bool), blind
    for points, own in zip(groups, lines, strict=True):
        tests = np.isin(np.arange(len(had)), [each.feature for each in points])
        new, had = with_prerequisites(tests, terms) & ~had, had | with_prerequisites(tests, terms)
        if stages and len((last := stages[-1]).lines) == 1:
            stages[-1] = replace(
                last, ordered=last.ordered | new, points=last.points + points, lines=own
            )
        else:
            saving = terms.mistake * max(0, before.variance - lines[-1][-1].variance)
            stages.append(Stage(new, points, own, saving))
        before = own[-1]
    return stages


PARTS = [EstimatePlanner, RunningEstimate, Stage, Points, Line, Gate, Exemption]
