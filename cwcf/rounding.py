"""Thresholds that a person can remember."""

import numpy as np

from cwcf.arrays import Array


def round_between(low: Array, high: Array) -> Array:
    """For each pair, the number with the fewest digits that is at least `low` and below `high`.

    Among equals it is the one nearest their middle. A last digit of 5 counts as half a digit.
    """
    found, middle = np.array(low, float), low / 2 + high / 2
    top = np.ceil(np.log10(np.maximum(abs(low), abs(high), dtype=float).clip(1e-290, 1e290)))
    left = np.flatnonzero(low < high)
    for finer in range(32):
        exponent, digit = top[left] - finer // 2, (1 if finer % 2 else 5)
        power = 10.0 ** abs(exponent)
        multiple = digit * np.round(middle[left] / (digit * 10.0**exponent))
        # Dividing by a whole power of ten gives the very float that the decimal is read as.
        number = np.where(exponent < 0, multiple / power, multiple * power)
        fits = (low[left] <= number) & (number < high[left])
        at_low = ~fits & (
            low[left]
            == np.where(exponent < 0, (multiple - digit) / power, (multiple - digit) * power)
        )
        found[left[fits]] = number[fits]
        if not len(left := left[~fits & ~at_low]):
            break
    return np.where((low <= 0) & (high > 0), 0, found)
