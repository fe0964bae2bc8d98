"""The distribution of labelled rows' missing values under a mixture, for EM and for imputing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.mixture.density import Density
from cwcf.learners.networks.fitted import softmax


class Blocks(NamedTuple):
    """Rows whose conditional distributions are computed together, by inverting (m, m) blocks.

    A row's m features are its holes or its known values, whichever are fewer.
    """

    rows: Array  # (r,)
    pattern: Array  # (r,): which of the p sets of `features` each row has
    features: Array  # (p, m)
    inverses: Array  # (k, p, m, m): of that block of each component's precision, or covariance
    are_known: bool


class Completion(NamedTuple):
    """The E-step's result for the n rows of one class, under each of its k components."""

    membership: Array  # (n, k): the probability that a row comes from each component
    expected: Array  # (k, n, F): the rows, with each missing number at its conditional mean
    blocks: list[Blocks]
    covariances: Array | None = None  # (k, F, F)

    def doubt(self, component: int, weights: Array) -> Array:
        """Returns (F, F) the sum over rows of the conditional covariance of their missing values.

        It is that under one `component`, with the rows' `weights` (n,). The M-step adds it to the
        scatter of the imputed rows, which alone would understate the variance.
        """
        count = self.expected.shape[2]
        sums, known_weight = np.zeros((2, count * count)), 0.0
        for rows, pattern, features, inverses, are_known in self.blocks:
            cells = features[:, :, None] * count + features[:, None]
            added = inverses[component] * np.bincount(pattern, weights[rows])[:, None, None]
            sums[int(are_known)] += np.bincount(cells.ravel(), added.ravel(), count * count)
            known_weight += are_known * weights[rows].sum()
        of_holes, of_known = sums.reshape(2, count, count)
        if not known_weight or self.covariances is None:
            return of_holes
        own = self.covariances[component]
        return of_holes + known_weight * own - own @ of_known @ own


def completion(density: Density, label: int, z: Array) -> Completion:
    """Conditions the components of the class `label` on the scaled rows `z` (n, F).

    For each row it inverts the smaller of two blocks: its holes' in the precision matrix, or its
    known values' in the covariance matrix. Rows with the same holes share that work.
    """
    own, numeric = np.flatnonzero(density.labels == label), density.levels == 0
    means, covariances = density.means[own, None], density.covariances[own]
    precisions = np.linalg.inv(covariances)
    gaps = np.where(np.isnan(z) | ~numeric, 0, z - means)  # (k, n, F)
    pulls = gaps @ precisions
    log_density = (np.linalg.slogdet(precisions)[1][:, None] - np.vecdot(gaps, pulls)) / 2
    blocks = []
    for rows, pattern, features, are_known in _by_number_of_holes(np.isnan(z) & numeric):
        block = (covariances if are_known else precisions)[
            :, features[:, :, None], features[:, None]
        ]
        inverses, cells = np.linalg.inv(block), (slice(None), rows[:, None], features[pattern])
        log_size = np.linalg.slogdet(block)[1][:, pattern] if len(own) > 1 else 0
        given = (gaps if are_known else pulls)[cells]
        solved = np.vecdot(inverses[:, pattern], given[:, :, None])
        if are_known:
            log_density[:, rows] = -(log_size + np.vecdot(solved, given)) / 2
            pulls[:, rows], pulls[cells] = 0, solved
            gaps[:, rows] = pulls[:, rows] @ covariances
        else:
            log_density[:, rows] += (np.vecdot(solved, given) - log_size) / 2
            gaps[cells] = -solved
        blocks.append(Blocks(rows, pattern, features, inverses, are_known))
    log_weights = log_density.T + (np.log(density.shares) + density.log_chance_of_levels(z))[:, own]
    return Completion(softmax(log_weights), means + gaps, blocks, covariances)


def drawn(density: Density, z: Array, y: Array, random: np.random.Generator) -> Array:
    """Returns a copy of `z` (n, F), with each hole drawn given the class `y` and other values.

    `z` holds the scaled values that the density was fitted to, and a hole is a NaN. A categorical
    feature with three or more levels gets a level's code. One with two levels is modelled as a
    Gaussian, like a numeric feature, so its draw may be any real number.
    """
    filled = z.copy()
    for label in np.unique(y).tolist():
        members, own = np.flatnonzero(y == label), np.flatnonzero(density.labels == label)
        picks = _one_of(completion(density, label, z[members]).membership, random)
        # Matheron's rule: draw whole rows' noise, and condition on what is left of the values.
        every, roots = np.arange(len(members)), np.linalg.cholesky(density.covariances[own])
        noise = (random.standard_normal(z[members].shape) @ roots.mT)[picks, every]
        noise *= density.levels == 0
        values = noise + completion(density, label, z[members] - noise).expected[picks, every]
        for feature, table in density.tables.items():
            values[:, feature] = _one_of(table[own[picks]], random)
        filled[members] = np.where(np.isnan(z[members]), values, z[members])
    return filled


def _by_number_of_holes(missing: Array) -> Iterator[tuple[Array, Array, Array, bool]]:
    """Groups rows by their number of `missing` values, so that each group's blocks have one size.

    It yields the rows, the index of each row's pattern, each pattern's features, and whether those
    are the known features. They are if fewer are known than missing. Complete rows are skipped.
    """
    counts = missing.sum(1)
    keys = missing @ np.random.default_rng(0).integers(2**48, size=missing.shape[1])
    for count in np.unique(counts[counts > 0]).tolist():
        rows, are_known = np.flatnonzero(counts == count), 2 * count > missing.shape[1]
        _, first, pattern = np.unique(keys[rows], return_index=True, return_inverse=True)
        features = (missing[rows[first]] != are_known).nonzero()[1]
        yield rows, pattern, features.reshape(len(first), len(features) // len(first)), are_known


def _one_of(chances: Array, random: np.random.Generator) -> Array:
    """Returns (n,) a column for each row, drawn by its `chances` (n, k)."""
    return (chances.cumsum(1)[:, :-1] < random.random((len(chances), 1))).sum(1)
