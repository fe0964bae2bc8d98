"""A mixture with a few components for each class, which can be conditioned on any known values.

Within a component, the numeric features are jointly normal. A categorical feature with three or
more levels has a table of probabilities instead, and is independent of the rest. Values are scaled,
and NaN is unknown. `em.py` fits a density. This file needs only NumPy.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.networks.fitted import softmax

# Rows are scored by a Student's t with so many degrees of freedom, in place of the normal, so that
# one odd value does not rule a component out.
TAILS = 10


class Conditioned(NamedTuple):
    """The components, given n rows of which each knows at most t numbers."""

    log_weights: Array  # (n, K): log of a component's share times its density at the known values
    known: Array  # (t, n): each row's known numbers, padded with the index F
    # (t, t + 1, n, K): the upper Cholesky factor of their covariance, and in the last column their
    # whitened distance from the component's mean
    factor: Array


@dataclass(frozen=True, eq=False)
class Density:
    STORED_AS: ClassVar[str] = "mixture_density"

    labels: Array  # (K,): each component's class
    shares: Array  # (K,): of all rows
    means: Array  # (K, F)
    covariances: Array  # (K, F, F)
    levels: Array  # (F,): a categorical feature's number of levels, if three or more; otherwise 0
    chances: Array  # (K, levels.sum()): those levels' probabilities, feature by feature
    tails: float = TAILS

    @cached_property
    def classes(self) -> Array:
        """(K, C): 1.0 where a component belongs to a class."""
        return np.eye(self.labels.max() + 1)[self.labels]

    @cached_property
    def prior(self) -> Array:
        return self.shares @ self.classes

    @cached_property
    def tables(self) -> dict[int, Array]:
        """Maps each feature of three or more levels to (K, levels) its levels' probabilities."""
        parts = np.split(self.chances, self.levels.cumsum()[:-1], axis=1)
        return {feature: parts[feature] for feature in np.flatnonzero(self.levels).tolist()}

    @cached_property
    def table_overlaps(self) -> Array:
        """(K, K, tables): how alike two components are on each categorical feature, from 0 to 1.

        It is the squared Bhattacharyya coefficient of their tables of probabilities.
        """
        roots = map(np.sqrt, self.tables.values())
        return np.stack([np.square(root @ root.T) for root in roots], 2)

    def log_chance_of_levels(self, z: Array) -> Array:
        """Returns (n, K) the log probability that each component gives to the known levels."""
        total, there = np.zeros((len(z), len(self.labels))), ~np.isnan(z) & (self.levels > 0)
        for feature in np.flatnonzero(there.any(0)).tolist():
            rows = there[:, feature]
            total[rows] += np.log(self.tables[feature].T[z[rows, feature].astype(int)])
        return total

    def given(self, z: Array) -> Conditioned:
        """Conditions every component on the known values of the rows `z` (n, F).

        The Cholesky factorisation is written out, because these matrices are many and tiny. With
        rows and components as the last axes, each of its steps serves all of them at once.
        """
        means, covariances = self._by_feature
        there = ~np.isnan(z) & (self.levels == 0)
        counts, most = there.sum(1), int(there.sum(1).max(initial=0))
        padding = np.arange(most)[:, None] >= counts
        first = np.argsort(~there, axis=1, stable=True)[:, :most].T
        known = np.where(padding, z.shape[1], first)
        values = np.where(padding, 0, z[np.arange(len(z)), first])

        factor = np.zeros((most, most + 1, len(z), len(self.labels)))
        for step in range(most):
            row = factor[step, step:]
            row[:-1] = covariances[known[step], known[step:]]
            row[-1] = values[step, :, None] - means[known[step]]
            row[0] += padding[step, :, None]
            if step:
                row -= np.einsum("snk,sjnk->jnk", factor[:step, step], factor[:step, step:])
            row /= np.sqrt(row[0])

        distance = np.square(factor[:, -1]).sum(0)
        log_weights = np.log(self.shares) - np.log(factor.diagonal()).sum(-1)
        log_weights -= (self.tails + counts[:, None]) / 2 * np.log1p(distance / self.tails)
        return Conditioned(log_weights + self.log_chance_of_levels(z), known, factor)

    def evidence(self, given: Conditioned) -> Array:
        """Returns (n, C) the log of each class's posterior over its prior."""
        return np.log(softmax(given.log_weights) @ self.classes / self.prior + 1e-12)

    def moments(self, given: Conditioned, components: Array) -> tuple[Array, Array]:
        """Returns each number's conditional means and variances (n, M, F) in `components` (n, M).

        They only rank the tests, so they are in single precision, which is twice as fast.
        """
        factor = given.factor[:, :, np.arange(len(components))[:, None], components]
        factor = factor.astype(np.float32)
        whitened = self._padded[components, given.known[:, :, None]]  # (t, n, M, F)
        for step, row in enumerate(whitened):
            if step:
                row -= np.einsum("snm,snmf->nmf", factor[:step, step], whitened[:step])
            row /= factor[step, step, :, :, None]
        means = self.means[components] + np.einsum("snm,snmf->nmf", factor[:, -1], whitened)
        explained = np.einsum("snmf,snmf->nmf", whitened, whitened)
        return means.astype(np.float32), self._padded.diagonal(0, 1, 2)[components] - explained

    @cached_property
    def _padded(self) -> Array:
        """(K, F + 1, F): the covariances, with a row of zeros for the padding index."""
        return np.concatenate([self.covariances, 0 * self.covariances[:, :1]], 1, dtype=np.float32)

    @cached_property
    def _by_feature(self) -> tuple[Array, Array]:
        """The means (F + 1, K) and covariances (F + 1, F + 1, K), padded with zeros."""
        count, size = len(self.labels), len(self.levels) + 1
        means, covariances = np.zeros((size, count)), np.zeros((size, size, count))
        means[:-1], covariances[:-1, :-1] = self.means.T, self.covariances.transpose(1, 2, 0)
        return means, covariances
