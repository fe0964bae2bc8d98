"""A panel: one fixed set of features, and a classifier that a person can work by hand."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.panels import FixedSet
from cwcf.core.policy import Answer, State
from cwcf.core.terms import Terms
from cwcf.learners.protocol.policy import ProtocolTree
from cwcf.learners.running_score.policy import RunningScore
from cwcf.learners.running_score.scorecard import Scorecard
from cwcf.plans import steps
from cwcf.plans.plan import Plan


@dataclass(frozen=True, eq=False)
class Panel(FixedSet):
    """A fixed set of features whose classifier can be written down as a plan."""

    STORED_AS: ClassVar[str] = "panel"

    # It orders nothing of its own. A running score here has one stage, with all the features.
    classifier: Scorecard | ProtocolTree | RunningScore
    saving: float  # what the whole panel saves in error costs

    @property
    def size(self) -> int:
        return int(self.features.sum())

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Panel":
        return self

    def with_features_in(self, order: Array) -> "Panel":
        """Returns the same panel for rows whose kth feature is `order[k]`."""
        return Panel(self.features[order], self.classifier.with_features_in(order), self.saving)

    def classify(self, state: State, terms: Terms) -> Answer:
        return self.classifier.classify(state, terms)

    def worth(self, state: State, terms: Terms) -> Array:
        return np.where(self.choose(state, terms), self.saving, np.nan)

    def cut_points(self, feature: int) -> Array:
        return self.classifier.cut_points(feature)

    def as_plan(self, terms: Terms) -> Plan:
        if isinstance(self.classifier, RunningScore):
            order = self.classifier.as_plan(terms).start
            assert isinstance(order, steps.Order)
            return Plan(replace(order, delayed_last=True, saving=self.saving))
        rest = self.classifier.as_plan(terms, ordering=False).start
        order = steps.order_of(np.flatnonzero(self.features), rest, delayed_last=True)
        return Plan(replace(order, saving=self.saving))
