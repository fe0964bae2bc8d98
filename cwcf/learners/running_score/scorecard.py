"""A scorecard: whole points for each result, and the probabilities that their totals stand for.

The method `panel` uses one, and gives the answer of least expected cost. Each stage of a running
score has one too, but answers by which class has the most points.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import bands_of
from cwcf.core.policy import Answer, State
from cwcf.core.terms import Terms
from cwcf.learners.networks.fitted import softmax
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Add, ScoredAnswer, Step

POINTS = 10  # points for one unit of log odds


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Each result gives whole points to each class, and one that is unavailable gives none.

    The probabilities are the softmax of log(prior) + points / POINTS.
    """

    STORED_AS: ClassVar[str] = "scorecard"

    features: list[int]
    cuts: list[Array | None]  # a number's rising thresholds; a value up to one is below it
    points: list[Array]  # (bands, C) for each feature; a category has a band for each level
    prior: Array

    def totals(self, values: Array) -> Array:
        """Returns (n, C) the points of rows (n, F)."""
        totals = np.zeros((len(values), len(self.prior)))
        for feature, cuts, points in zip(self.features, self.cuts, self.points, strict=True):
            there = ~np.isnan(column := values[:, feature])
            bands = column[there].astype(int) if cuts is None else cuts.searchsorted(column[there])
            totals[there] += points[bands]
        return totals

    def proba(self, totals: Array) -> Array:
        return softmax(np.log(self.prior) + totals / POINTS)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self.proba(self.totals(state.values))
        return Answer(terms.answer(proba), proba)

    def cut_points(self, feature: int) -> Array:
        cuts = dict(zip(self.features, self.cuts, strict=True)).get(feature)
        return np.zeros(0) if cuts is None else cuts

    def with_features_in(self, order: Array) -> "Scorecard":
        """Returns the same card for rows whose kth feature is `order[k]`."""
        return replace(self, features=order.argsort()[self.features].tolist())

    def additions(self, then: Step) -> Step:
        """Returns the steps of a plan that add up the points, and then go on to `then`."""
        tables = zip(self.features, self.cuts, self.points, strict=True)
        for feature, cuts, points in reversed(list(tables)):
            bands = zip(bands_of(cuts, len(points)), map(tuple, points.tolist()), strict=True)
            then = Add(feature, tuple(bands), then)
        return then

    def as_plan(self, terms: Terms, ordering: bool = False) -> Plan:
        """Returns the additions and the answer as a plan. A scorecard never orders anything."""
        return Plan(self.additions(ScoredAnswer(self.prior, POINTS, terms.error_costs)))
