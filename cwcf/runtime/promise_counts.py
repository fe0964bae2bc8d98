"""Held-back rows with weights or groups, as the counts that a promise's binomial test takes."""

import numpy as np
from scipy import special

from cwcf.core.arrays import Array
from cwcf.core.rows import effective_rows


def effective_counts(
    missed: Array, weights: Array, groups: Array, heaviest: float, confidence: float
) -> tuple[int, int]:
    """Returns an effective number of rows, and the misses among them at their weighted rate.

    `missed`, `weights` and `groups` are (n,). `heaviest` is the most that a group can weigh. A
    group counts as one row at most, even where its rows were missed independently. Rows of equal
    weight count as themselves.
    """
    rate = float(np.average(missed, weights=weights))
    most = effective_rows(weights, groups)
    if 0 < rate < 1:  # misses on heavy rows lower the effective number further
        variance = np.square(np.bincount(groups, weights * (missed - rate))).sum()
        most = min(most, rate * (1 - rate) * weights.sum() ** 2 / (variance + 1e-300))
    rows = np.arange(int(most + 1e-6) + 1)
    misses = np.ceil(rate * rows - 1e-6)
    # Clopper and Pearson's upper bounds on the share of misses, for each count of rows.
    bounds = special.betaincinv(misses + 1, rows - misses, confidence)
    bounds = np.where(misses < rows, bounds, 1)
    needed = _upper_bound(missed, weights, groups, heaviest, confidence)
    # Take the count with the tightest bound that is still no lower than `needed`. Of equals, take
    # the largest.
    usable = np.where(bounds >= max(needed, bounds[-1]) * (1 - 1e-9), bounds, np.inf)
    count = len(rows) - 1 - int(usable[::-1].argmin())
    return count, int(misses[count])


def _upper_bound(
    missed: Array, weights: Array, groups: Array, heaviest: float, confidence: float
) -> float:
    """Returns an upper confidence bound on the weighted share of misses.

    Clopper and Pearson's bound counts one more miss than was seen. Here that miss is as heavy as
    any group, since the misses may be just the heavy ones, of which few or none were held back. The
    weights of the misses and of the others are each taken for a gamma variable of like mean and
    variance, as in Fay and Feuer's interval for a weighted rate.
    """
    heaviest = max(heaviest, np.bincount(groups, weights).max())
    lost = np.r_[np.bincount(groups, weights * missed), heaviest] / heaviest
    found = np.bincount(groups, weights * ~missed) / heaviest
    if not found.any():
        return 1.0
    scales = np.array([part @ part / part.sum() for part in (lost, found)])
    share = special.betaincinv(lost.sum() / scales[0], found.sum() / scales[1], confidence)
    return float(scales[0] * share / (scales @ [share, 1 - share]))
