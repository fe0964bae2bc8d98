"""One model of a cascade and the features that it reads, recalibrated for missing values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.remembering import recalled
from cwcf.learners.cascade.boosted_trees import NONE, BoostedTrees
from cwcf.learners.cascade.scaling import FOR_PROBABILITIES, unscaled
from cwcf.learners.teacher.soft_rows import SoftRows

# The size of the sample on which a recalibration is fitted: rows times trees, which sets its time,
# and bounds on the rows.
ROWS_BY_TREES, FEWEST_ROWS, MOST_ROWS = 40_000, 100, 1000


@dataclass(frozen=True, eq=False)
class Rung:
    """A set of features (the panel), and the boosted model that predicts from them."""

    STORED_AS: ClassVar[str] = "rung"

    panel: Array  # (F,) bool
    model: BoostedTrees
    unseen_proba: Array | None = None  # (n, C) for the ladder's rows, from before they were learned
    is_final: bool = False  # a user's own model answers here, and the trees only if that fails
    corrections: Array | None = (
        None  # (F, 1 + C), once frozen: the scaling when a feature is missing
    )
    stated: "Rung | None" = None  # if `model` imitates answers, the probabilities to state instead

    def proba(self, x: Array, rows: SoftRows | None, least_influence: float) -> Array:
        """Returns (n, C) probabilities, recalibrated where a row lacks a feature.

        Only its most influential missing feature counts. The correction for a feature is fitted to
        the ladder's `rows` when it is first needed. A feature gets none unless it has more than the
        share `least_influence` of the model's influence.
        """
        proba = recalled(
            self.model, x[:, self.model.read], lambda at: self.model.predict_proba(x[at])
        )
        missing = self.model.main_missing_feature(x)
        for feature in np.unique(missing[missing != NONE]).tolist():
            own = missing == feature
            proba[own] = self.model.link.scaled(
                proba[own], self._correction(feature, rows, least_influence)
            )
        return proba

    def frozen(self, rows: SoftRows, least_influence: float) -> "Rung":
        """Returns a copy that holds no data about any row, for saving.

        The corrections for missing features need the ladder's `rows`, so all of them are fitted
        now.
        """
        corrections = [
            self._correction(feature, rows, least_influence) for feature in range(len(self.panel))
        ]
        stated = self.stated and self.stated.frozen(rows, least_influence)
        return replace(self, unseen_proba=None, corrections=np.array(corrections), stated=stated)

    @cached_property
    def _fitted(self) -> dict[int, Array]:
        return {}

    def _correction(self, feature: int, rows: SoftRows | None, least_influence: float) -> Array:
        """Returns (1 + C,) the parameters that recalibrate predictions for rows without `feature`.

        The trees do not know how a missing value depends on the others. So we hide it in the
        held-out `rows`, and fit the resulting predictions to those that the rows had with it. A
        feature with at most the share `least_influence` of the model's influence gets parameters
        that change nothing.
        """
        if self.corrections is not None:
            return self.corrections[feature]
        influence = self.model.influence
        matters = influence[feature : feature + 1].sum() > least_influence * influence.sum()
        if rows is None or self.unseen_proba is None or not matters:
            return unscaled(len(self.model.start))
        if feature not in self._fitted:
            count = int(np.clip(ROWS_BY_TREES / len(self.model.roots), FEWEST_ROWS, MOST_ROWS))
            some = _balanced(rows.x, self.unseen_proba * rows.mass.sum(1, keepdims=True), count)
            some.x[:, feature] = np.nan
            mass = some.mass * len(some.x)
            self._fitted[feature] = self.model.link.scaling_for(
                self.model.predict_proba(some.x), mass, FOR_PROBABILITIES
            )
        return self._fitted[feature]


def _balanced(x: Array, mass: Array, count: int) -> SoftRows:
    """Draws a systematic sample of up to `count` rows, balanced by class and weighted back."""
    appeal = (abs(mass) / (abs(mass).sum(0) + 1e-12)).sum(1)
    order = np.lexsort([appeal, mass.argmax(1)])
    points = (np.arange(count) + 0.5) / count * appeal.sum()
    rows, times = np.unique(order[appeal[order].cumsum().searchsorted(points)], return_counts=True)
    mass = mass[rows] * (times / appeal[rows])[:, None]
    return SoftRows(x[rows], mass / mass.sum())
