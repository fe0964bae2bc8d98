"""Labelled rows, and stratified splits of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cwcf.arrays import Array


@dataclass(frozen=True)
class Rows:
    x: Array  # (n, F) floats; NaN is missing, a category is its code
    y: Array  # (n,) class numbers
    weight: Array | None = None  # (n,)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Array | slice) -> "Rows":
        return Rows(self.x[rows], self.y[rows], None if self.weight is None else self.weight[rows])

    @property
    def weights(self) -> Array:
        return np.ones(len(self)) if self.weight is None else self.weight / self.weight.mean()

    @property
    def measured(self) -> Array:
        """(F,): the features that have a value in some row."""
        return np.isnan(self.x).sum(0) < len(self)

    def prior(self, classes: int) -> Array:
        return np.bincount(self.y, self.weights, classes) / len(self)

    def hiding(self, holes: Array) -> "Rows":
        return replace(self, x=np.where(holes, np.nan, self.x))

    def at_most(self, count: int, classes: int) -> "Rows":
        """An even sample that keeps rare classes whole, weighted back to the true prior."""
        if len(self) <= count:
            return self
        sizes = np.bincount(self.y, minlength=classes)
        share = np.clip(count / (4 * classes) / np.maximum(sizes, 1), count / len(self), 1)
        kept = []
        for label, size in enumerate(sizes):
            evenly = np.linspace(0, size - 1, round(size * share[label])).astype(int)
            kept.append(np.flatnonzero(self.y == label)[evenly])
        rows = np.sort(np.concatenate(kept))
        return Rows(self.x[rows], self.y[rows], self.weights[rows] / share[self.y[rows]])


def stratified(y: Array, shares: Sequence[float], random: np.random.Generator) -> list[Array]:
    """Row numbers for each share. A class of any size works; its first row goes to the first."""
    position = np.empty(len(y))
    for label in np.unique(y):
        rows = random.permutation(np.flatnonzero(y == label))
        position[rows] = (np.arange(len(rows)) + random.random()) / len(rows)
        position[rows[0]] = 0
    ends = np.round(np.cumsum(shares)[:-1] * len(y)).astype(int)
    return [random.permutation(part) for part in np.split(np.argsort(position, stable=True), ends)]
