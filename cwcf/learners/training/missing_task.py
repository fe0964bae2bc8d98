"""What a classifier for rows with holes is given."""

from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.training.task import VALIDATION_ROWS


@dataclass(frozen=True)
class MissingTask:
    complete: Rows  # the training rows, with no holes but their own
    static: Array  # (n, F): the one mask that every Static method trains under
    valid: Rows  # with holes
    classes: int
    categories: Array
    imputer: dict[str, Array] | None = None  # fitted already, to share between methods

    def train(self, holes: str) -> Rows:
        return self.complete.hiding(self.static) if holes == "static" else self.complete

    @property
    def validation_sample(self) -> Rows:
        return self.valid.at_most(VALIDATION_ROWS, self.classes)


def exactly(counts: Array, priority: Array) -> Array:
    """In each row, the `counts` (n,) features of highest `priority` (n, F) go missing."""
    return (-priority).argsort(1).argsort(1) < counts[:, None]


def at_random(shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """MCAR: each row loses 0 to F-1 features, both number and choice uniform."""
    return exactly(random.integers(shape[1], size=shape[0]), random.random(shape))
