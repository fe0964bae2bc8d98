"""Values as a blend of their rank's normal score and their clipped distance from the median.

No outlier can flatten the first; the second keeps the gaps between clusters, which ranks close.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.rounding import FEW_ROWS, round_quantiles, round_range

KNOTS, LIMIT = 256, 2.7


@dataclass(frozen=True)
class RankScaler:
    STORED_AS: ClassVar[str] = "rank_scaler"

    knots: Array  # (F, KNOTS): rising values, between which scores are interpolated
    scores: Array  # (F, KNOTS)
    categories: Array  # (F,): codes of categorical features pass unchanged
    rounded: bool = False  # the knots are round numbers, not single rows' values

    @staticmethod
    def fit(x: Array, categories: Array, rounded: bool = False) -> "RankScaler":
        """A scaler that will be saved must be `rounded`."""
        columns = [column[~np.isnan(column)] for column in x[:: 1 + len(x) // 200_000].T]
        return RankScaler._of_columns(columns, categories, rounded)

    def with_round_knots(self, counts: Array) -> "RankScaler":
        """For a scaler of an earlier release. `counts` (F,) values lie behind each one's knots."""
        if self.rounded:
            return self
        columns = [_evenly(*own) for own in zip(self.knots, counts.clip(max=KNOTS), strict=True)]
        return RankScaler._of_columns(columns, self.categories, rounded=True)

    @staticmethod
    def _of_columns(columns: list[Array], categories: Array, rounded: bool) -> "RankScaler":
        knots, scores = np.zeros((2, len(columns), KNOTS))
        for feature, ordered in enumerate(map(np.sort, columns)):
            if len(ordered) < (FEW_ROWS if rounded else 1) or (rounded and categories[feature]):
                continue
            at = ordered
            if rounded:
                low, high = round_range(ordered)
                at = np.r_[low, round_quantiles(ordered, KNOTS - 2), high]
            knots[feature] = at = _evenly(at, KNOTS)
            ranks = (ordered.searchsorted(at) + ordered.searchsorted(at, "right")) / 2
            low, median, high = np.quantile(at, [0.05, 0.5, 0.95])
            with np.errstate(over="ignore"):  # what overflows is clipped
                distance = 3.3 * (at - median) / (high - low or np.ptp(at) or 1)
            normal = _normal_scores((ranks / len(ordered)).clip(1e-9, 1 - 1e-9))
            scores[feature] = np.clip([normal, distance], -LIMIT, LIMIT).mean(0)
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


def _evenly(values: Array, count: int) -> Array:
    """`count` of `values` at even steps, the first and the last among them."""
    return values[np.linspace(0, len(values) - 1, count).astype(int)]
