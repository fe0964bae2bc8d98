"""Paired tests over seeds, and the area under a trade-off curve."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import stats

from cwcf.core.arrays import Array
from cwcf.research.stats import ALPHA, _finite


def paired_p_value(differences: Sequence[float] | Array) -> float:
    """Returns the p-value of the paired t-test, which unlike a bootstrap is valid at five seeds."""
    array = _finite(differences, None)
    if len(array) < 2 or not array.any():
        return 1.0
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all differences equal
        return float(stats.ttest_1samp(array, 0).pvalue)


def t_interval(values: Sequence[float]) -> tuple[float, float]:
    """Student's 95% interval for the mean of two values or more."""
    half = stats.t.ppf(1 - ALPHA / 2, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5
    return float(np.mean(values) - half), float(np.mean(values) + half)


def holm(p_values: Sequence[float]) -> list[float]:
    if len(p_values) < 2:  # nothing to correct, and statsmodels collects garbage on every call
        return list(p_values)
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1].tolist()


def upper_hull(spent: Array, accuracy: Array) -> Array:
    """Returns a mask of the points on the rising part of the upper convex hull.

    No mixture of other points reaches their accuracy with less spending.
    """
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
    """Returns the area between a trade-off curve and the majority rate.

    It is scaled so that perfect answers at no cost would give 1.

    The curve starts at the majority rate with nothing spent, and stays level after its last point.
    """
    order = np.argsort(spent, stable=True)
    x, y = np.r_[0, spent[order], full_price], np.r_[majority, accuracy[order], accuracy[order][-1]]
    most = full_price * (1 - majority)
    return float(np.trapezoid(y - majority, x) / most) if most else 0.0
