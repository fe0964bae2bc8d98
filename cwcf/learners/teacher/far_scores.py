"""Finds the few outliers of a numeric target (a "score") that the features do not predict.

Trees would isolate the people who have them, and so give those people away, as they would the
members of a small class. The same permutation test settles whether such values are learned.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.teacher.unrelated_classes import unrelated_classes

FAR = 4  # standard deviations from the mean; a normal score lies beyond once in 16,000 rows
MOST_PEELS = 4  # the farthest scores inflate the standard deviation, and so hide the next ones


class FarScores(NamedTuple):
    """The range outside which a numeric target's values are unpredictable outliers.

    `excess` is how much those outliers add to the mean. It is spread evenly over everyone.
    """

    low: float
    high: float
    excess: float

    @staticmethod
    def of(rows: Rows, categories: Array) -> "FarScores":
        low, high = (side * _last_learned(rows, side, categories) for side in (-1, 1))
        usual = rows.weights * ((low <= rows.truth) & (rows.truth <= high))
        mean, usual_mean = (np.average(rows.truth, weights=own) for own in (rows.weights, usual))
        return FarScores(low, high, float(mean - usual_mean))

    def evened(self, rows: Rows) -> Rows:
        """Returns `rows` with the outliers clipped and weightless, and `excess` added to all."""
        near = rows.truth.clip(self.low, self.high)
        weights = rows.weight
        if (far := near != rows.truth).any():
            weights = rows.weights * np.where(far, 1e-12, 1)
        return replace(rows, value=near + self.excess, weight=weights)


def _last_learned(rows: Rows, side: int, categories: Array) -> float:
    """Returns the most extreme target value on one `side` that a model may learn, times `side`.

    `side` is 1 for the top and -1 for the bottom. Outliers are peeled off for as long as the
    features do not predict them. The result is infinite if none are.
    """
    values, last = side * rows.truth, np.inf
    for _ in range(MOST_PEELS):
        usual = values[values <= last]
        far = values > usual.mean() + FAR * usual.std()
        if far.sum() == len(values) - len(usual):
            break
        if not unrelated_classes(replace(rows, y=far.astype(int), value=None), categories):
            break
        last = float(values[~far].max())
    return last
