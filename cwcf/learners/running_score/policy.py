"""A running score: get a test, add its points to the totals, and stop once one class is far ahead.

Only whole numbers are added and compared, so a person can work it with a pencil. The error costs
are already in the points and the limits. With two classes the first gets no points, so that there
is just one total.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State
from cwcf.core.terms import Terms
from cwcf.learners.running_score.planning import plan_of
from cwcf.learners.running_score.stage import Stage
from cwcf.plans.plan import Plan


class Progress(NamedTuple):
    """How far the values in hand take each case."""

    stages: Array  # (n,): the number of stages that are done
    totals: Array  # (n, C)
    wanted: Array  # (n, F): the tests that the next stage still needs; none if the case has stopped
    label: Array  # (n,): the answer of a case that has stopped


@dataclass(frozen=True, eq=False)
class RunningScore:
    """A policy that adds up each class's points stage by stage, until one is far enough ahead.

    The last stage stops every case. A test that the rules do not allow counts as unavailable.
    """

    STORED_AS: ClassVar[str] = "running_score"

    start: Array  # (C,): the totals before any test
    stages: list[Stage]  # none, if it answers with nothing bought
    prior: Array  # (C,)
    asks_for: Array  # (F,)

    @property
    def size(self) -> int:
        return int(self.asks_for.sum())

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "RunningScore":
        return self

    def with_features_in(self, order: Array) -> "RunningScore":
        """Returns the same score for rows whose kth feature is `order[k]`."""
        place = order.argsort()
        stages = [replace(own, features=place[own.features].tolist()) for own in self.stages]
        return replace(self, stages=stages, asks_for=self.asks_for[order])

    def progress(self, state: State, terms: Terms) -> Progress:
        open_, count = state.for_sale(terms) & ~state.known, len(state)
        done, totals = np.zeros(count, int), np.tile(self.start.astype(float), (count, 1))
        wanted, label = np.zeros_like(open_), np.full(count, terms.answer(self.prior))
        live = np.arange(count)
        for stage in self.stages:
            needed = open_[live[:, None], stage.features]
            wanted[live[:, None], stage.features] = needed
            if not len(live := live[~needed.any(1)]):
                break
            totals[live] += stage.added(state.values[live])
            done[live] += 1
            stops, label[live] = stage.decide(totals[live])
            live = live[~stops]
        return Progress(done, totals, wanted, label)

    def choose(self, state: State, terms: Terms) -> Array:
        wanted = self.progress(state, terms).wanted
        return wanted if terms.budget == np.inf else state.affordable(wanted, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        """Returns each case's answer and probabilities, from the stages that it has completed.

        A case that has not stopped yet gets the answer of least expected cost by its points so far.
        """
        done, totals, wanted, label = self.progress(state, terms)
        proba = np.tile(self.prior, (len(state), 1))
        for count in np.unique(done[done > 0]).tolist():
            proba[done == count] = self.stages[count - 1].proba(totals[done == count])
        return Answer(np.where(wanted.any(1), terms.answer(proba), label), proba)

    def worth(self, state: State, terms: Terms) -> Array:
        progress, savings = self.progress(state, terms), [own.saving for own in self.stages]
        return np.where(progress.wanted, np.append(savings, 0)[progress.stages, None], np.nan)

    def as_plan(self, terms: Terms) -> Plan:
        return plan_of(self.start, self.stages, self.prior, terms)

    def cut_points(self, feature: int) -> Array:
        for stage in self.stages:
            if (
                cuts := dict(zip(stage.features, stage.cuts, strict=True)).get(feature)
            ) is not None:
                return cuts
        return np.zeros(0)
