"""Scalings fitted on training rows alone. NaN stays NaN."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array


def by_column(statistic: Callable[..., Array], x: Array) -> Array:
    """A NaN-skipping statistic of each column; 0 for a column with no value."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nan_to_num(statistic(x, axis=0))


@dataclass(frozen=True)
class Scaler:
    offset: Array
    scale: Array
    low: float
    high: float

    def __call__(self, x: Array) -> Array:
        scale = np.where(self.scale > 0, self.scale, 1)
        return ((x - self.offset) / scale).clip(self.low, self.high)


def unit_scaler(x: Array) -> Scaler:
    """Min-max scaling to [0, 1]. New values are clipped, since the DQN encodes "unknown" as -1."""
    low = by_column(np.nanmin, x)
    return Scaler(low, by_column(np.nanmax, x) - low, 0, 1)


def z_scaler(x: Array) -> Scaler:
    """Standardises each column, and clips: a nearly constant one would give huge values."""
    return Scaler(by_column(np.nanmean, x), by_column(np.nanstd, x), -8, 8)


def shared_z_scaler(x: Array) -> Scaler:
    """One mean and spread for all columns, so that a nearly blank pixel is not blown up."""
    ones = np.ones(x.shape[1])
    return Scaler(ones * np.nanmean(x), ones * np.nanstd(x), -8, 8)
