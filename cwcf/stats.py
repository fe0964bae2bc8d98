"""Intervals, paired comparisons and trade-off curves, on plain arrays."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from cwcf.arrays import Array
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
    """The mean, with its 95% bias-corrected and accelerated bootstrap interval."""
    array = _finite(values, names)
    mean, kept = float(array.mean()), tuple(array.tolist())
    if len(array) == 1:
        return Estimate(mean, None, None, kept)
    if np.ptp(array) <= 1e-12 * np.abs(array).max():
        return Estimate(mean, mean, mean, kept)
    if len(array) > MOST_JACKKNIFED:  # sums of random batches have the same mean, and its spread
        shuffled = np.random.default_rng(0).permutation(array - mean)
        sums = np.bincount(np.arange(len(array)) % MOST_JACKKNIFED, shuffled)
        array = mean + sums * MOST_JACKKNIFED / len(array)
    low, high = stats.bootstrap(
        (np.sort(array),), np.mean, n_resamples=RESAMPLES, batch=1000, rng=np.random.default_rng(0)
    ).confidence_interval
    return Estimate(mean, float(low), float(high), kept)


def paired_p_value(differences: Sequence[float] | Array) -> float:
    """By the t-test, which, unlike a bootstrap, keeps its level at five seeds."""
    array = _finite(differences, None)
    if len(array) < 2 or not array.any():
        return 1.0
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all differences equal
        return float(stats.ttest_1samp(array, 0).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1].tolist() if len(p_values) else []


def upper_hull(spent: Array, accuracy: Array) -> Array:
    """Which points lie on the rising part of the upper convex hull."""
    hull: list[int] = []
    for point in np.lexsort((-accuracy, spent)):
        if hull and accuracy[point] <= accuracy[hull[-1]]:
            continue
        while len(hull) > 1:
            first, last = hull[-2:]
            rise = (accuracy[last] - accuracy[first]) * (spent[point] - spent[first])
            if rise >= (accuracy[point] - accuracy[first]) * (spent[last] - spent[first]):
                break
            hull.pop()
        hull.append(point)
    return np.isin(np.arange(len(spent)), hull)


def area(spent: Array, accuracy: Array, majority: float, full_price: float) -> float:
    """Between the curve and the majority rate, as a share of what perfect free answers would get.

    The curve starts at the majority rate with nothing spent, and stays level after its last point.
    """
    order = np.argsort(spent, stable=True)
    x, y = np.r_[0, spent[order], full_price], np.r_[majority, accuracy[order], accuracy[order][-1]]
    most = full_price * (1 - majority)
    return float(np.trapezoid(y - majority, x) / most) if most else 0.0
