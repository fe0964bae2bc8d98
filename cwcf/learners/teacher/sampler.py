"""Synthetic rows that resemble the training rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.teacher.blending import Blend
from cwcf.learners.teacher.neighbours import classmates, people

# A table with more rows gets less blur. It falls slowly, by this power of the rows, as the width of
# a kernel density estimate does.
FULL_BLUR_ROWS, BLUR_POWER = 400, 0.25
RARE_SHARE = 0.1  # a rarer class is blurred as in a table of which it would be this share
# The rows, itself included, whose mean and covariance a synthetic row is drawn with.
NEIGHBOURS = 16
POOLED_ROWS = 150  # past this many rows, POOLED falls fast, as it would blur sharp patterns
POOLED = 0.5  # the share of the variance that is drawn from the Gaussian of the whole class
SHRINKAGE = 20  # that Gaussian is shrunk towards independent features by this many rows
NOISE = 0.12  # extra noise in every direction, since a few neighbours span only some
SWAPPED = 0.8  # the share of categories that are taken from a neighbour

# A gap that spans this share of a number's range, among more than so many distinct values, divides
# two clusters.
CLUSTER_GAP, MANY_VALUES = 0.15, 20
TRIMMED = 20  # one in this many values at each end is ignored there, as outliers leave gaps too


@dataclass(frozen=True)
class Sampler:
    """Makes synthetic rows by perturbing real ones within the spread of their nearest neighbours.

    The neighbours are of the row's own class. The fewer rows there are, the further they are moved.
    """

    z: Array  # (n, F): complete, scaled rows
    y: Array
    weights: Array
    numeric: Array  # (F,)
    neighbours: Array  # (n, K)
    blur: Array  # (C,): from 0 (the row itself) to 1 (a fresh draw with the local mean and spread)
    people: Array  # (C,): the size of table, in independent rows, that each class is treated as
    flags: Array  # (numbers,): those that have only two values
    blend: Blend | None = None  # of the other numbers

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
        blur = np.minimum(1, (FULL_BLUR_ROWS / sizes) ** BLUR_POWER).astype(np.float32)
        neighbours = classmates(points, rows, NEIGHBOURS, random)
        flags = np.array([len(np.unique(column)) <= 2 for column in z[:, numeric].T], bool)
        z = z.astype(np.float32)
        return Sampler(z, rows.y, weights, numeric, neighbours, blur, sizes, flags)

    def without(
        self, fold: Array, points: Array, rows: Rows, random: np.random.Generator
    ) -> "Sampler":
        """Returns a sampler that is fitted again without the row indices `fold`.

        `points` (n, D) are the inputs in which neighbours are sought, for all the `rows`.
        """
        kept = np.setdiff1d(np.arange(len(rows)), fold)
        sampler = Sampler.fit(
            self.z[kept], points[kept], rows[kept], self.weights[kept], self.numeric, random
        )
        blend = self.blend and replace(self.blend, expected=self.blend.expected[kept])
        return replace(sampler, blend=blend, flags=self.flags)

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
            own, flags = made[:, numeric], self.flags
            moved += NOISE * blur[:, None] * noise * ~flags
            moved[:, flags] = _with_shares_of(own[:, flags], moved[:, flags], self.y[rows])
            if self.blend:
                blended = self.blend(moved[:, ~flags], rows, random)
                moved[:, ~flags] = _with_shares_of(own[:, ~flags], blended, np.zeros(count))
            made[:, numeric] = np.where((moved > self._gaps) == (own > self._gaps), moved, own)
        for feature in np.flatnonzero(~numeric):
            donors = self.neighbours[rows, random.integers(self.neighbours.shape[1], size=count)]
            swapped = random.random(count) < SWAPPED * blur**2
            made[swapped, feature] = self.z[donors[swapped], feature]
        return made

    @cached_property
    def _gaps(self) -> Array:
        """For each numeric feature, the middle of any wide gap between two clusters of its values.

        No synthetic row is moved across it. It is infinite if there is no such gap.
        """
        ordered, edge = np.sort(self.z[:, self.numeric], 0), len(self.z) // TRIMMED
        ordered = ordered[edge : len(ordered) - edge]
        steps, columns = np.diff(ordered, axis=0, prepend=ordered[:1]), np.arange(ordered.shape[1])
        widest = steps.argmax(0)
        gaps, many = steps[widest, columns], (steps > 0).sum(0) > MANY_VALUES
        apart = many & (gaps > CLUSTER_GAP * np.ptp(ordered, 0))
        return np.where(apart, ordered[widest, columns] - gaps / 2, np.inf)

    def _local(self, rows: Array, random: np.random.Generator) -> Array:
        """Returns the numeric features of `rows`, perturbed by their neighbours' covariance."""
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


def _with_shares_of(real: Array, blurred: Array, y: Array) -> Array:
    """Replaces the perturbed values `blurred` (n, d) by the `real` values of the same rank.

    The ranks are taken by column, within each class of `y`.

    Rounding a blurred flag to the nearer value would favour the more common one, and so wear away
    a small subgroup. This keeps each class's share of each value exactly. For a blended number it
    restores the distribution, which need not be normal.
    """
    dealt, columns = np.empty_like(real), np.arange(real.shape[1])
    for label in np.unique(y):
        own = np.flatnonzero(y == label)
        dealt[own[blurred[own].argsort(0)], columns] = np.sort(real[own], 0)
    return dealt
