"""One stage of a running score: its tests, their points, and the rule for stopping after them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.networks.fitted import softmax
from cwcf.learners.running_score.scorecard import Scorecard


@dataclass(frozen=True, eq=False)
class Stage:
    """One test, or several that are ordered together, and then the decision whether to stop.

    The decision reads which class has the highest total, and its lead over the second highest.
    Arrays of shape (C,) have an entry for each class that may be the leader. Those of shape (2, C)
    have a row for stopping with a long lead, and one for stopping with a short one.
    """

    STORED_AS: ClassVar[str] = "running_score_stage"

    features: list[int]
    cuts: list[Array | None]  # a number's rising thresholds; a value up to one is below it
    points: list[Array]  # (bands, C) for each feature; a category has a band for each level
    sure: Array  # (C,): stop at this lead or more; infinite for never
    unsure: Array  # (C,): stop below this lead too, where a safe answer beats more tests; often 0
    answers: Array  # (2, C)
    prior: Array  # (C,): the probabilities are the softmax of log(prior) + totals / scale
    scale: float
    shares: Array  # (2, C): of all cases, those that stop so
    right: Array  # (2, C): of those, the share whose class is the answer
    saving: float  # for a case that gets here: the error costs that this and later stages save

    @property
    def card(self) -> Scorecard:
        """The stage's tests and points as a `Scorecard`.

        Do not use its probabilities: the stage's own `proba` has a fitted scale, which the card
        lacks.
        """
        return Scorecard(self.features, self.cuts, self.points, self.prior)

    def added(self, values: Array) -> Array:
        """Returns (n, C) the points of rows (n, F). A test with no result gives none."""
        return self.card.totals(values)

    def proba(self, totals: Array) -> Array:
        return softmax(np.log(self.prior) + totals / self.scale)

    def decide(self, totals: Array) -> tuple[Array, Array]:
        """Returns which rows with `totals` (n, C) stop here, and their answers if they do."""
        leaders, ordered = totals.argmax(1), np.sort(totals, 1)
        leads = ordered[:, -1] - ordered[:, -2]
        short = leads < self.unsure[leaders]
        return short | (leads >= self.sure[leaders]), self.answers[short.astype(int), leaders]
