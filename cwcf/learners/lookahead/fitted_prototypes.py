"""The mixture model that lookahead uses on wide tables, in NumPy for prediction.

Each class is a mixture of prototypes, which are cluster centres. Given a row's known values, it
gives the probability of each class, and how informative each other feature would be.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.networks.fitted import known_product, softmax

SHARPNESS = 1.4  # a factor on the evidence, as a level between 0 and 1 understates it
FAINT = 1e-3  # of the likeliest prototype's posterior; those below it are skipped
PADDING = 0.08  # of a level's variance, so that a nearly constant feature cannot win
# Added before a logarithm is taken: to a class's posterior, and to a feature's information.
LEAST_POSTERIOR, LEAST_INFORMATION = 1e-4, 1e-3
LEAST_PRICE = 1e-3  # of the mean price, so that a free feature's information per price is finite


@dataclass(frozen=True, eq=False)
class Prototypes:
    """A mixture of cluster centres. Values are rescaled to levels from 0 (low) to 1 (high).

    A prototype holds each feature's mean level, which is treated like a Bernoulli probability.
    """

    STORED_AS: ClassVar[str] = "prototypes"

    low: Array  # (F, P): P is 1, or a few where there are categories
    slope: Array  # (F, P)
    means: Array  # (C, K, F * P)
    log_weights: Array  # (C, K)
    weight: Array  # (1, 1): how far the predictor follows the mixture
    sees_best: Array  # weights for one more input of the value network: the best buy's information

    @cached_property
    def _means(self) -> Array:
        return self.means.astype(float)

    @cached_property
    def _table(self) -> Array:
        """(F * (1 + P), C * K): the linear map from a row to each prototype's log likelihood.

        Each known feature enters as a constant 1 and its P levels.
        """
        means = self._means.reshape(self.log_weights.size, -1).T.reshape(*self.low.shape, -1)
        lines = [np.log1p(-means).sum(1, keepdims=True), np.log(means / (1 - means))]
        return SHARPNESS * np.concatenate(lines, 1).reshape(-1, self.log_weights.size)

    def posterior(self, expanded: Array, known: Array) -> Array:
        """Returns (n, C, K) each prototype's posterior probability, given the known values."""
        inputs = expanded[..., : 1 + self.low.shape[1]].copy()
        inputs[..., 1:] = ((inputs[..., 1:] - self.low) * self.slope).clip(0, 1) * known[..., None]
        scores = known_product(inputs, known, self._table) + self.log_weights.ravel()
        return softmax(scores).reshape(-1, *self.log_weights.shape)

    def logits(self, posterior: Array) -> Array:
        return self.weight.item() * np.log(posterior.sum(-1) + LEAST_POSTERIOR)

    def information(self, posterior: Array, stakes: Array) -> Array:
        """Returns (n, F) how informative each feature would be about the class, given `posterior`.

        That is the feature's between-class variance, as a share of its variance. The classes are
        weighted by their posterior and by `stakes` (C,), the cost of missing each.
        """
        posterior = posterior * stakes[:, None]
        posterior *= posterior > FAINT * posterior.max((1, 2), keepdims=True)
        posterior /= posterior.sum((1, 2), keepdims=True)
        mean, between = np.zeros((2, len(posterior), self.means.shape[2]))
        for own, means in zip(posterior.swapaxes(0, 1), self._means, strict=True):
            rows = own.any(1)
            sums = own[rows] @ means
            mean[rows] += sums
            between[rows] += sums**2 / own[rows].sum(1, keepdims=True).clip(1e-9)
        shares = (between - mean**2).clip(0) / (mean * (1 - mean) + PADDING)
        return shares.reshape(-1, *self.low.shape).sum(-1)
