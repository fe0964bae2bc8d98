"""Scales each value to the average of its rank's normal score and a robust z-score.

The rank makes the scale immune to outliers. The z-score (the distance from the median, in units of
the spread) keeps the gaps between clusters, which ranks alone would close.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough, range_of_people, spaced_by_people
from cwcf.core.rounding import round_quantiles
from cwcf.core.rows import Rows

# The points at which each feature's scaling is tabulated, and about the most rows that they are
# taken from.
KNOTS, MOST_ROWS = 256, 200_000
TAIL, FARTHEST = 2.7, 20  # standard deviations: where a tail starts, and how far it is followed
# The spread is taken between the outer two of these quantiles, which a normal distribution has this
# many standard deviations apart.
QUANTILES, NORMAL_SPREAD = (0.05, 0.5, 0.95), 3.3


@dataclass(frozen=True)
class RankScaler:
    STORED_AS: ClassVar[str] = "rank_scaler"

    knots: Array  # (F, KNOTS): rising values, between which scores are interpolated
    scores: Array  # (F, KNOTS)
    categories: Array  # (F,): codes of categorical features pass unchanged
    rounded: bool = False  # the knots are round numbers, not single rows' values

    @staticmethod
    def fit(x: Array, categories: Array) -> "RankScaler":
        """Fits a scaler whose knots are single rows' values. For privacy, it must not be saved.

        Its scores go on growing slowly in the tails, where those of a saved scaler are cut off. A
        rare class often lies wholly in a tail, and a model should still be able to distinguish its
        cases. `categories` (F,) is above 0 for the categorical features, which are not scaled.
        """
        return RankScaler._of_columns(list(x[:: 1 + len(x) // MOST_ROWS].T), categories)

    @staticmethod
    def for_saving(rows: Rows, categories: Array) -> "RankScaler":
        """Fits a scaler that is safe to save: each knot is rounded from several people's values."""
        some = slice(None, None, 1 + len(rows) // MOST_ROWS)
        columns = list(rows.x[some].T)
        return RankScaler._of_columns(columns, categories, True, rows.persons[some])

    def with_round_knots(self, counts: Array) -> "RankScaler":
        """Returns this scaler with rounded knots, if it was saved by a release that did not round.

        `counts` (F,) says how many training values each feature's knots were taken from.
        """
        if self.rounded:
            return self
        columns = [_evenly(*own) for own in zip(self.knots, counts.clip(max=KNOTS), strict=True)]
        return RankScaler._of_columns(columns, self.categories, rounded=True)

    @staticmethod
    def _of_columns(
        columns: list[Array], categories: Array, rounded: bool = False, persons: Array | None = None
    ) -> "RankScaler":
        knots, scores = np.zeros((2, len(columns), KNOTS))
        for feature, column in enumerate(columns):
            there = np.flatnonzero(~np.isnan(column))
            whose, values = there if persons is None else persons[there], column[there]
            if not len(there) or (rounded and (categories[feature] or not are_enough(whose))):
                continue
            ordered = np.sort(values)
            at = _round_knots(values, whose) if rounded else ordered
            knots[feature] = at = _evenly(at, KNOTS)
            ranks = (ordered.searchsorted(at) + ordered.searchsorted(at, "right")) / 2
            low, median, high = np.quantile(at, QUANTILES)
            with np.errstate(over="ignore"):  # what overflows is clipped
                distance = NORMAL_SPREAD * (at - median) / (high - low or np.ptp(at) or 1)
            normal = _normal_scores((ranks / len(ordered)).clip(1e-9, 1 - 1e-9))
            both = np.array([normal, distance])
            beyond = np.sign(both) * np.log1p(
                (abs(both) - TAIL).clip(0, 0 if rounded else FARTHEST)
            )
            scores[feature] = (both.clip(-TAIL, TAIL) + beyond).mean(0)
        return RankScaler(knots, scores, categories, rounded)

    def __call__(self, x: Array) -> Array:
        columns, there = x.T.copy(), ~np.isnan(x.T)
        knots, scores = self.knots, self.scores
        if len(x) == 1:  # a live case, where each call into NumPy counts
            for feature in (there[:, 0] & (self.categories == 0)).nonzero()[0].tolist():
                columns[feature, 0] = np.interp(x[0, feature], knots[feature], scores[feature])
            return columns.T
        for feature in np.flatnonzero(there.any(1) & (self.categories == 0)):
            column, rows = columns[feature], there[feature]
            column[rows] = np.interp(column[rows], knots[feature], scores[feature])
        return columns.T


_normal_scores = np.vectorize(NormalDist().inv_cdf, otypes=[float])


def _round_knots(values: Array, persons: Array) -> Array:
    (low, high), inner = (
        range_of_people(values, persons),
        round_quantiles(np.sort(values), KNOTS - 2),
    )
    if len(np.unique(persons)) < len(persons):  # then a stretch of rows may be one person's
        distinct, which = np.unique(inner, return_inverse=True)
        inner = inner[spaced_by_people(distinct, values, persons)[which]]
    return np.r_[low, inner, high]


def _evenly(values: Array, count: int) -> Array:
    """Returns `count` evenly spaced elements of `values`, including the first and the last."""
    return values[np.linspace(0, len(values) - 1, count).astype(int)]
