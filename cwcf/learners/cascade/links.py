"""Link functions, which turn the summed scores of boosted trees into predictions.

For classes a prediction is a row of probabilities. For a numeric target it is three numbers that
encode a mean and a variance (see `cwcf.core.moments`). A link can also recalibrate its predictions,
with 1 + C parameters that are called a scaling.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.moments import as_mass, mean_and_variance
from cwcf.learners.cascade import scaling
from cwcf.learners.networks.fitted import softmax
from cwcf.learners.variance import LEAST, VarianceCurve

MEAN, SIGN = 0, 1  # the places of a number's two scores: its mean, and its noise score


@dataclass(frozen=True)
class Softmax:
    """The scores are the classes' log odds."""

    STORED_AS: ClassVar[str] = "softmax"

    def __call__(self, scores: Array) -> Array:
        return softmax(scores)

    def averaged(self, scores: Array, shares: Array) -> Array:
        """Returns (n, C) the probabilities at `scores` (C, Q, n), averaged with `shares` (Q,).

        It overwrites `scores`. With the rows last, each sum runs over contiguous memory.
        """
        scores -= scores.max(0)
        odds = np.exp(scores, out=scores)
        odds /= odds.sum(0)
        return (shares @ odds).T

    def scaled(self, proba: Array, by: Array) -> Array:
        return scaling.scaled(proba, by)

    def scaling_for(self, proba: Array, counts: Array, ridge: float) -> Array:
        return scaling.scaling_for(proba, counts, ridge)


@dataclass(frozen=True, eq=False)
class Normal:
    """The link for a number, which turns two scores into a mean and a variance.

    One score is the mean, on the target's scale from 0 to 1. The other predicts how large the error
    will be. It is called the sign, as in a sign of noise, and not as in plus or minus.
    """

    STORED_AS: ClassVar[str] = "normal"

    variance: VarianceCurve  # as a function of the two scores
    logistic: bool = False  # the first score is the mean's log odds, as suits a probability

    def __call__(self, scores: Array) -> Array:
        score = scores[..., MEAN].astype(float)
        return as_mass(mean_of(score, self.logistic), self.variance(score, scores[..., SIGN]))

    def averaged(self, scores: Array, shares: Array) -> Array:
        """Returns (n, 3) the predictions at `scores` (3, Q, n), averaged with `shares` (Q,).

        The spread among the Q means adds to the variance.
        """
        return shares @ self(scores.T)

    def widened(self, proba: Array, others: Array, unaveraged: Array) -> Array:
        """Adds the variance that comes from a row's other missing features.

        `proba` (n, 3) was averaged over the main missing feature alone, and `unaveraged` was not.
        `others` (n,) is the other features' influence, as a multiple of that one's.
        """
        mean, variance = mean_and_variance(proba)
        added = (variance - mean_and_variance(unaveraged)[1]).clip(0)
        return as_mass(mean, variance + others * added)

    def scaled(self, proba: Array, by: Array) -> Array:
        """Recalibrates the predicted means and variances, which `proba` (n, 3) holds as masses.

        Each mean becomes `by[0] * mean + by[1]`, and each variance is multiplied by `exp(by[2])`.
        """
        mean, variance = mean_and_variance(proba)
        return as_mass((by[0] * mean + by[1]).clip(0, 1), variance * np.exp(by[2]))

    def scaling_for(self, proba: Array, counts: Array, ridge: float) -> Array:
        """Fits the parameters of `scaled`: a line for the mean, and a factor for the variance.

        `counts` (n, 3) are the rows' weighted true values, encoded like `proba`. `ridge` is unused.
        """
        (mean, variance), weights = mean_and_variance(proba), counts.sum(1)
        truth, scatter = mean_and_variance(counts)
        own, true = (part - np.average(part, weights=weights) for part in (mean, truth))
        slope = (weights @ (own * true) + LEAST) / (weights @ own**2 + LEAST)
        shift = np.average(truth - slope * mean, weights=weights)
        squares = np.square(true - slope * own) + scatter
        factor = np.average((squares + LEAST) / (variance + LEAST), weights=weights)
        return np.array([slope, shift, np.log(factor), 0])


def mean_of(score: Array, logistic: bool) -> Array:
    return 0.5 + 0.5 * np.tanh(score / 2) if logistic else score.clip(0, 1)


Link = Softmax | Normal
