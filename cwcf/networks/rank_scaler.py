"""Values as a blend of their rank's normal score and their clipped distance from the median.

No outlier can flatten the first; the second keeps the gaps between clusters, which ranks close.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.arrays import Array

KNOTS, LIMIT = 256, 2.7


@dataclass(frozen=True)
class RankScaler:
    STORED_AS: ClassVar[str] = "rank_scaler"

    knots: Array  # (F, KNOTS): training values, rising
    scores: Array  # (F, KNOTS)
    categories: Array  # (F,): codes of categorical features pass unchanged

    @staticmethod
    def fit(x: Array, categories: Array) -> "RankScaler":
        from scipy.special import ndtri  # here, since a fitted scaler must work on NumPy alone

        knots, scores = np.zeros((2, x.shape[1], KNOTS))
        for feature, column in enumerate(x[:: 1 + len(x) // 200_000].T):
            ordered = np.sort(column[~np.isnan(column)])
            if len(ordered):
                knots[feature] = at = ordered[np.linspace(0, len(ordered) - 1, KNOTS).astype(int)]
                middle = ordered.searchsorted(at) + ordered.searchsorted(at, "right")
                low, median, high = np.quantile(at, [0.05, 0.5, 0.95])
                distance = 3.3 * (at - median) / (high - low or np.ptp(at) or 1)
                blend = np.clip([ndtri(middle / (2 * len(ordered))), distance], -LIMIT, LIMIT)
                scores[feature] = blend.mean(0)
        return RankScaler(knots, scores, categories)

    def __call__(self, x: Array) -> Array:
        return self._map(x, self.knots, self.scores)

    def invert(self, z: Array) -> Array:
        return self._map(z, self.scores, self.knots)

    def _map(self, x: Array, source: Array, target: Array) -> Array:
        columns, there = x.T.copy(), ~np.isnan(x.T)
        if len(x) == 1:  # a live case, where each call into NumPy counts
            for feature in (there[:, 0] & (self.categories == 0)).nonzero()[0].tolist():
                columns[feature, 0] = np.interp(x[0, feature], source[feature], target[feature])
            return columns.T
        for feature in np.flatnonzero(there.any(1) & (self.categories == 0)):
            column, rows = columns[feature], there[feature]
            column[rows] = np.interp(column[rows], source[feature], target[feature])
        return columns.T
