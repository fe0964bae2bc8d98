"""One split of a dataset, normalised, as the jobs of a study load it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.data.rows import Dataset
from cwcf.files.atomic import atomic
from cwcf.learners.training.scaling import Scaler, unit_scaler

PARTS = ("train", "valid", "test")


def save_arrays(path: str | Path, arrays: dict[str, Array]) -> None:
    with atomic(path) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_arrays(path: str | Path) -> dict[str, Array]:
    with np.load(path) as stored:
        return dict(stored)


def as_floats(x: Array) -> Array:
    return x if x.dtype.kind == "f" else x.astype(np.float32)


def normalisation(dataset: Dataset, parts: dict[str, Array]) -> dict[str, Array]:
    """Returns the split's row indices, plus the scaling into [0, 1] fitted on its training rows."""
    scaler = unit_scaler(as_floats(dataset.x[parts["train"]]))
    return parts | {"offset": scaler.offset, "scale": scaler.scale}


@dataclass(frozen=True)
class Split:
    dataset: Dataset
    scaler: Scaler
    train: Rows
    valid: Rows
    test: Rows
    test_numbers: Array  # the test rows' places in the dataset

    @staticmethod
    def of(dataset: Dataset, normalised: dict[str, Array]) -> "Split":
        scaler = Scaler(normalised["offset"], normalised["scale"], 0, 1)

        def rows(part: str) -> Rows:
            own = dataset.rows[normalised[part]]
            x = as_floats(own.x)
            return replace(own, x=np.where(dataset.categories > 0, x, scaler(x)))

        return Split(
            dataset, scaler, rows("train"), rows("valid"), rows("test"), normalised["test"]
        )

    @staticmethod
    def load(dataset: str, normalised: str) -> "Split":
        return Split.of(Dataset.load(dataset), load_arrays(normalised))
