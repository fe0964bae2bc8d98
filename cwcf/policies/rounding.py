"""Thresholds that a person can remember."""

import math

import numpy as np

from cwcf.arrays import Array


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low` and below `high`.

    Among equals it is the one nearest their middle. A last digit of 5 counts as half a digit.
    """
    if low <= 0 < high:
        return 0.0
    middle = low / 2 + high / 2
    top = math.ceil(math.log10(max(abs(low), abs(high), 1e-290)))
    for exponent in range(top, top - 16, -1):
        for digit in (5, 1):
            nearest = round(middle / (digit * 10.0**exponent))
            for multiple in (nearest, nearest - 1, nearest + 1):
                if low <= (number := float(f"{multiple * digit}e{exponent}")) < high:
                    return number
    return low


def round_between(low: Array, high: Array) -> Array:
    """`roundest` for each pair."""
    return np.array([roundest(*pair) for pair in zip(low.tolist(), high.tolist(), strict=True)])
