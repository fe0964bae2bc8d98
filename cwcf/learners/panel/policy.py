"""A panel: one fixed set of features, and a classifier that a person can work by hand."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import bands_of
from cwcf.core.policy import Answer, State
from cwcf.core.terms import Terms
from cwcf.learners.networks.fitted import softmax
from cwcf.learners.protocol.policy import ProtocolTree
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.stage import summed_points
from cwcf.plans import steps
from cwcf.plans.plan import Plan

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
        return summed_points(values, self.features, self.cuts, self.points, len(self.prior))

    def proba(self, totals: Array) -> Array:
        return softmax(np.log(self.prior) + totals / POINTS)

    def as_plan(self, terms: Terms, ordering: bool = False) -> Plan:
        """Returns the additions and the answer as a plan. A scorecard never orders anything."""
        step: steps.Step = steps.ScoredAnswer(self.prior, POINTS, terms.error_costs)
        for feature, cuts, points in [*zip(self.features, self.cuts, self.points, strict=True)][
            ::-1
        ]:
            bands = zip(bands_of(cuts, len(points)), map(tuple, points.tolist()), strict=True)
            step = steps.Add(feature, tuple(bands), step)
        return Plan(step)


@dataclass(frozen=True, eq=False)
class Panel:
    """A policy that buys all its features that the rules allow: immediate first, then delayed."""

    STORED_AS: ClassVar[str] = "panel"

    features: Array  # (F,) bool
    # It orders nothing of its own. A running score here has one stage, with all the features.
    classifier: Scorecard | ProtocolTree | RunningScore
    saving: float  # what the whole panel saves in error costs

    @property
    def size(self) -> int:
        return int(self.features.sum())

    @property
    def asks_for(self) -> Array:
        return self.features

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Panel":
        return self

    def with_features_in(self, order: Array) -> "Panel":
        """Returns the same panel for rows whose kth feature is `order[k]`."""
        own = self.classifier
        if isinstance(own, Scorecard):
            own = replace(own, features=order.argsort()[own.features].tolist())
        else:
            own = own.with_features_in(order)
        return Panel(self.features[order], own, self.saving)

    def choose(self, state: State, terms: Terms) -> Array:
        return state.next_of(self.features, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        if not isinstance(self.classifier, Scorecard):
            return self.classifier.classify(state, terms)
        proba = self.classifier.proba(self.classifier.totals(state.values))
        return Answer(terms.answer(proba), proba)

    def worth(self, state: State, terms: Terms) -> Array:
        return np.where(self.choose(state, terms), self.saving, np.nan)

    def cut_points(self, feature: int) -> Array:
        card = self.classifier
        if not isinstance(card, Scorecard):
            return card.cut_points(feature)
        cuts = dict(zip(card.features, card.cuts, strict=True)).get(feature)
        return np.zeros(0) if cuts is None else cuts

    def as_plan(self, terms: Terms) -> Plan:
        if isinstance(self.classifier, RunningScore):
            order = self.classifier.as_plan(terms).start
            assert isinstance(order, steps.Order)
            return Plan(replace(order, delayed_last=True, saving=self.saving))
        rest = self.classifier.as_plan(terms, ordering=False).start
        order = steps.order_of(np.flatnonzero(self.features), rest, delayed_last=True)
        return Plan(replace(order, saving=self.saving))
