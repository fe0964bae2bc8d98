"""Synthetic rows that resemble the training rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.teacher.neighbours import classmates, people

FULL_BLUR_ROWS = 400  # a table with more rows gets less blur
RARE_SHARE = 0.1  # a rarer class is blurred as in a table of which it would be this share
NEIGHBOURS = 16
POOLED_ROWS = 150  # past this many rows, POOLED falls fast, as it would blur sharp patterns
POOLED = 0.5  # the share of the variance that is drawn from the Gaussian of the whole class
SHRINKAGE = 20  # that Gaussian is shrunk towards independent features by this many rows
NOISE = 0.12  # in every direction, since a few neighbours span only some
SWAPPED = 0.8  # the share of categories that are taken from a neighbour

CLUSTER_GAP, MANY_VALUES = 0.15, 20  # of a number's range, among at least so many distinct values


@dataclass(frozen=True)
class Sampler:
    """Redraws a row from the Gaussian of its nearest neighbours of the same class."""

    z: Array  # (n, F): complete, scaled rows
    y: Array
    weights: Array
    numeric: Array  # (F,)
    neighbours: Array  # (n, K)
    blur: Array  # (C,): from 0 (the row itself) to 1 (a fresh draw with the local mean and spread)
    people: Array  # (C,): the size of table, in independent rows, that each class is treated as

    @staticmethod
    def fit(
        z: Array,
        points: Array,
        rows: Rows,
        weights: Array,
        numeric: Array,
        random: np.random.Generator,
    ) -> "Sampler":
        counts = np.bincount(rows.y) * people(rows) / len(rows)
        sizes = np.clip(counts * max(len(counts), 1 / RARE_SHARE), 1, people(rows))
        blur = np.minimum(1, (FULL_BLUR_ROWS / sizes) ** 0.25).astype(np.float32)
        neighbours = classmates(points, rows, NEIGHBOURS, random)
        return Sampler(z.astype(np.float32), rows.y, weights, numeric, neighbours, blur, sizes)

    def without(
        self, fold: Array, points: Array, rows: Rows, random: np.random.Generator
    ) -> "Sampler":
        """Returns a sampler that knows nothing of the rows `fold`."""
        kept = np.setdiff1d(np.arange(len(rows)), fold)
        return Sampler.fit(
            self.z[kept], points[kept], rows[kept], self.weights[kept], self.numeric, random
        )

    def blurred(self, factor: float) -> "Sampler":
        return replace(self, blur=np.minimum(1, self.blur * factor))

    def __call__(self, count: int, random: np.random.Generator) -> Array:
        """Returns (count, F) rows in a random order, drawing each real row by its weight."""
        marks = (np.arange(count) + random.random()) / count * self.weights.sum()
        rows = self.weights.cumsum().searchsorted(marks).clip(max=len(self.z) - 1)
        rows = random.permutation(rows)
        made, numeric, blur = self.z[rows], self.numeric, self.blur[self.y[rows]]
        if numeric.any():
            moved = self._pooled(self._local(rows, random), self.y[rows], random)
            noise = random.standard_normal(moved.shape, np.float32)
            moved += NOISE * blur[:, None] * noise * ~self._two_valued
            own = made[:, numeric]
            made[:, numeric] = np.where((moved > self._gaps) == (own > self._gaps), moved, own)
        for feature in np.flatnonzero(~numeric):
            donors = self.neighbours[rows, random.integers(self.neighbours.shape[1], size=count)]
            swapped = random.random(count) < SWAPPED * blur**2
            made[swapped, feature] = self.z[donors[swapped], feature]
        return made

    @cached_property
    def _two_valued(self) -> Array:
        return np.array([len(np.unique(column)) <= 2 for column in self.z[:, self.numeric].T])

    @cached_property
    def _gaps(self) -> Array:
        """For each numeric feature, the middle of any wide gap between two clusters of its values.

        No synthetic row is moved across it. It is infinite if there is no such gap.
        """
        ordered, edge = np.sort(self.z[:, self.numeric], 0), len(self.z) // 20
        ordered = ordered[edge : len(ordered) - edge]
        steps, columns = np.diff(ordered, axis=0, prepend=ordered[:1]), np.arange(ordered.shape[1])
        widest = steps.argmax(0)
        gaps, many = steps[widest, columns], (steps > 0).sum(0) > MANY_VALUES
        apart = many & (gaps > CLUSTER_GAP * np.ptp(ordered, 0))
        return np.where(apart, ordered[widest, columns] - gaps / 2, np.inf)

    def _local(self, rows: Array, random: np.random.Generator) -> Array:
        """Returns the numbers of `rows`, each moved to a random mixture of its neighbours'."""
        numbers, near = self.z[:, self.numeric], self.neighbours[rows]
        blur = self.blur[self.y[rows], None]
        kept = (1 - blur**2) ** 0.5
        count, size = near.shape
        shocks = random.standard_normal(near.shape, np.float32)
        shocks = blur * (shocks - shocks.mean(1, keepdims=True)) / (size - 1) ** 0.5
        entries = (shocks + (1 - kept) / size).ravel(), near.ravel(), np.arange(count + 1) * size
        return kept * numbers[rows] + sparse.csr_array(entries, (count, len(numbers))) @ numbers

    def _pooled(self, numbers: Array, y: Array, random: np.random.Generator) -> Array:
        """Returns the synthetic `numbers`, blended with draws from one Gaussian for each class `y`.

        The fewer people a class has, the more is blended in, since clusters among few rows are
        mostly chance.
        """
        for label in np.unique(y):
            share = (
                POOLED
                * self.blur[label] ** 2
                * min(1, POOLED_ROWS / float(self.people[label])) ** 2
            )
            own, made = self.z[self.y == label][:, self.numeric].astype(float), y == label
            centre, doubt = own.mean(0), SHRINKAGE / (SHRINKAGE + len(own))
            covariance = (own - centre).T @ (own - centre) / len(own)
            covariance = (1 - doubt) * covariance + np.diag(doubt * covariance.diagonal() + 1e-6)
            root = np.linalg.cholesky(covariance).astype(np.float32)
            fresh = random.standard_normal((made.sum(), len(root)), np.float32) @ root.T
            numbers[made] = (
                centre + (1 - share) ** 0.5 * (numbers[made] - centre) + share**0.5 * fresh
            )
        return numbers
