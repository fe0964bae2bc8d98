"""What a density says of the holes in labelled rows: the E-step of EM, and draws to fill them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.mixture.density import Density
from cwcf.learners.networks.fitted import softmax


class Holes(NamedTuple):
    """Some rows that each lack m numbers."""

    rows: Array  # (r,)
    features: Array  # (r, m)
    covariances: Array  # (k, r, m, m): of those numbers given the rest, in each component


class Completion(NamedTuple):
    """The n rows of one class, as each of its k components sees them."""

    membership: Array  # (n, k): the probability that a row comes from each component
    expected: Array  # (k, n, F): the rows, with each missing number at its conditional mean
    holes: list[Holes]


def completion(density: Density, label: int, z: Array) -> Completion:
    """Conditions the components of the class `label` on the scaled rows `z` (n, F).

    It works from the precision matrix, so that only the block of a row's holes has to be inverted.
    """
    own, numeric = np.flatnonzero(density.labels == label), density.levels == 0
    means, precisions = density.means[own, None], np.linalg.inv(density.covariances[own])
    gaps = np.where(np.isnan(z) | ~numeric, 0, z - means)  # (k, n, F)
    pulls = gaps @ precisions
    log_density = (np.linalg.slogdet(precisions)[1][:, None] - np.vecdot(gaps, pulls)) / 2
    holes = []
    for rows, features in _by_number_of_holes(np.isnan(z) & numeric):
        covariances = np.linalg.inv(precisions[:, features[:, :, None], features[:, None]])
        pull = pulls[:, rows[:, None], features]
        gaps[:, rows[:, None], features] = shift = -np.vecdot(covariances, pull[:, :, None])
        if len(own) > 1:
            log_density[:, rows] += (np.linalg.slogdet(covariances)[1] - np.vecdot(shift, pull)) / 2
        holes.append(Holes(rows, features, covariances))
    log_weights = log_density.T + (np.log(density.shares) + density.log_chance_of_levels(z))[:, own]
    return Completion(softmax(log_weights), means + gaps, holes)


def drawn(density: Density, z: Array, y: Array, random: np.random.Generator) -> Array:
    """A copy of `z` (n, F) with each hole drawn given the row's class `y` and its other values.

    A feature with a table gets a level's code. One with two levels gets a number, like any other.
    """
    filled = z.copy()
    for label in np.unique(y).tolist():
        members, own = np.flatnonzero(y == label), np.flatnonzero(density.labels == label)
        membership, expected, holes = completion(density, label, z[members])
        picks = _one_of(membership, random)
        values = expected[picks, np.arange(len(members))]
        for rows, features, covariances in holes:
            roots = np.linalg.cholesky(covariances[picks[rows], np.arange(len(rows))])
            noise = random.standard_normal(features.shape)
            values[rows[:, None], features] += np.vecdot(roots, noise[:, None])
        for feature, table in density.tables.items():
            values[:, feature] = _one_of(table[own[picks]], random)
        filled[members] = np.where(np.isnan(z[members]), values, z[members])
    return filled


def _by_number_of_holes(missing: Array) -> Iterator[tuple[Array, Array]]:
    counts = missing.sum(1)
    for count in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == count)
        yield rows, missing[rows].nonzero()[1].reshape(-1, count)


def _one_of(chances: Array, random: np.random.Generator) -> Array:
    """(n,): a column for each row, drawn by its `chances` (n, k)."""
    return (chances.cumsum(1)[:, :-1] < random.random((len(chances), 1))).sum(1)
