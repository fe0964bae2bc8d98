"""A mean with its BCa bootstrap confidence interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from cwcf.core.arrays import Array
from cwcf.errors import InputError

RESAMPLES, ALPHA = 9999, 0.05
MOST_JACKKNIFED = 2000  # BCa's jackknife takes memory in the square of this


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float | None  # None with a single value
    high: float | None
    values: tuple[float, ...]


def _finite(values: Sequence[float] | Array, names: Sequence[object] | None) -> Array:
    array = np.asarray(values, float)
    for place in np.flatnonzero(~np.isfinite(array))[:1]:
        name = f"Value {place}" if names is None else f"The score of {names[place]}"
        raise InputError(f"{name} is {array[place]}. Delete that run and make it again.")
    return array


def bca(values: Sequence[float] | Array, names: Sequence[object] | None = None) -> Estimate:
    """Returns the mean, with its 95% bias-corrected and accelerated bootstrap interval.

    A single value has no interval. `names` label the values in the error for one that is not
    finite.
    """
    array = _finite(values, names)
    mean, kept = float(array.mean()), tuple(array.tolist())
    if len(array) == 1:
        return Estimate(mean, None, None, kept)
    if np.ptp(array) <= 1e-12 * np.abs(array).max():
        return Estimate(mean, mean, mean, kept)
    # Jackknife random batches, whose mean and its error are the same.
    if len(array) > MOST_JACKKNIFED:
        shuffled = np.random.default_rng(0).permutation(array - mean)
        sums = np.bincount(np.arange(len(array)) % MOST_JACKKNIFED, shuffled)
        array = mean + sums * MOST_JACKKNIFED / len(array)
    low, high = stats.bootstrap(
        (np.sort(array),), np.mean, n_resamples=RESAMPLES, batch=1000, rng=np.random.default_rng(0)
    ).confidence_interval
    return Estimate(mean, float(low), float(high), kept)
