"""A table's values on a common scale, and as the inputs of a classifier."""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.categories import told_apart
from cwcf.core.rows import Rows
from cwcf.learners.networks.rank_scaler import RankScaler

COMMON_LEVELS = 40  # this many common levels get their own input, as do others that clearly matter
MOST_CELLS = 10_000_000  # rows times one-hot columns for one feature, to bound the memory
LEVEL_HEIGHT = 1.5  # of a one-hot input, so that it varies about as much as a scaled number


@dataclass(frozen=True)
class Encoding:
    scaler: RankScaler
    seen: list[tuple[Array, Array]]  # each feature's distinct training values, and their scores
    levels: list[tuple[int, int]]  # the (feature, level) of each one-hot input

    @staticmethod
    def fit(rows: Rows, categories: Array) -> "Encoding":
        x = rows.x
        scaler, seen, levels = RankScaler.fit(x, categories), [], []
        z = scaler(x)
        for feature, column in enumerate(x.T):
            there = ~np.isnan(column)
            values, first = np.unique(column[there], return_index=True)
            seen.append((values, z[there, feature][first]) if len(values) else (np.zeros(1),) * 2)
            if categories[feature]:
                codes = told_apart(
                    rows.once_a_group(feature), rows.y, categories[feature], COMMON_LEVELS
                )
                most = 1 if len(values) == 2 else max(COMMON_LEVELS, MOST_CELLS // len(x))
                levels += [(feature, code) for code in codes[:most].tolist()]
        return Encoding(scaler, seen, levels)

    @property
    def numeric(self) -> Array:
        return self.scaler.categories == 0

    @property
    def owners(self) -> Array:
        """(D,): the feature that each input comes from."""
        coded = np.array([feature for feature, _ in self.levels], int)
        return np.concatenate([np.flatnonzero(self.numeric), coded])

    def inputs(self, z: Array) -> Array:
        """Returns a classifier's (n, D) inputs for scaled rows: the numbers, then one-hot levels.

        A missing number becomes 0, the middle of its scale. A missing category has no level set.
        """
        features, levels = np.array(self.levels, int).reshape(-1, 2).T
        parts = [np.nan_to_num(z[:, self.numeric]), LEVEL_HEIGHT * (z[:, features] == levels)]
        return np.concatenate(parts, 1, dtype=np.float32)

    def snapped(self, z: Array) -> tuple[Array, Array]:
        """Moves each number of the scaled rows `z` (n, F) to the nearest value seen in training.

        So flags stay flags, and counts stay whole. Returns the rows twice: in the user's units, and
        scaled.
        """
        x, z = z.T.astype(float), z.T.copy()
        for feature in np.flatnonzero(self.numeric):
            values, scores = self.seen[feature]
            nearest = ((scores[:-1] + scores[1:]) / 2).searchsorted(z[feature])
            x[feature], z[feature] = values[nearest], scores[nearest]
        return x.T, z.T
