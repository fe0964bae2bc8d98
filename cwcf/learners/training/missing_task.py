"""The task of classifying rows with missing values, and random masks that make them missing."""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.training.task import VALIDATION_ROWS


@dataclass(frozen=True)
class SourceTable:
    """Another table, on which a method may pretrain."""

    rows: Rows
    classes: int
    title_vectors: Array  # (its features, D): embeddings of the features' titles


@dataclass(frozen=True)
class MissingTask:
    complete: Rows  # the training rows, before any value is masked
    static: Array  # (n, F): the fixed mask of missing values that all Static methods train with
    valid: Rows  # with missing values
    classes: int
    categories: Array
    imputer: dict[str, Array] | None = None  # fitted already, to share between methods
    # Only the study `transfer` gives these two.
    title_vectors: Array | None = None  # (F, D)
    sources: tuple[SourceTable, ...] = ()

    def train(self, holes: str) -> Rows:
        """Returns the training rows: under the fixed mask if `holes` is "static", else complete."""
        return self.complete.hiding(self.static) if holes == "static" else self.complete

    @property
    def validation_sample(self) -> Rows:
        return self.valid.at_most(VALIDATION_ROWS, self.classes)


def exactly(counts: Array, priority: Array) -> Array:
    """Returns an (n, F) mask of each row's `counts` (n,) features of highest `priority`."""
    return (-priority).argsort(1).argsort(1) < counts[:, None]


def at_random(shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """Returns a mask of values missing completely at random: 0 to F-1 in each row, uniformly."""
    return exactly(random.integers(shape[1], size=shape[0]), random.random(shape))
