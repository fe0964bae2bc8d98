"""Round numbers: thresholds that a person can remember, and summaries that hold no row's value."""

import math

import numpy as np

from cwcf.core.arrays import Array

FEW_ROWS = 5  # a value or a category that fewer rows share could point to a person
# A range's bounds lie on a grid of at most this many steps, too coarse to show anyone's value.
MOST_STEPS = 25
TAIL_ROWS = 50 * FEW_ROWS  # the largest rows, among which the last few distinct values are sought
WIDEST_RATIO = 2.6  # just over 5 / 2, the widest ratio between neighbours in 1, 2, 5, 10, ...


def round_between(low: Array, high: Array) -> Array:
    """Returns the roundest number in each interval [`low`, `high`): that with the fewest digits.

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


def round_quantiles(ordered: Array, most: int) -> Array:
    """Returns up to `most` evenly spaced quantiles of sorted values, rounded to hide single rows.

    There must be at least `FEW_ROWS` values. Each quantile is the roundest number in a run of
    several rows. If a run's rows all share one value they may be one person's, so the run is
    extended to the next value.
    """
    count = int(np.clip((len(ordered) - 1) // (FEW_ROWS - 1), 1, most))
    ends = ordered[np.linspace(0, len(ordered) - 1, count + 1).astype(int)]
    following = np.append(ordered, _round_top(ordered))[ordered.searchsorted(ends[:-1], "right")]
    return np.sort(round_between(ends[:-1], np.maximum(ends[1:], following)))


def round_range(ordered: Array) -> tuple[float, float]:
    """Returns round bounds that enclose the sorted values. There must be at least `FEW_ROWS`."""
    low = 0.0 - _round_top(-ordered[::-1])
    if ordered[0] > 0 and low < ordered[0] / WIDEST_RATIO:  # keep the sign and the magnitude
        low = _grid_step(ordered[0] / WIDEST_RATIO)  # the last of 1, 2, 5, 10, ... below it
    return low, _round_top(ordered)


def _round_top(ordered: Array) -> float:
    """Returns a round upper bound of sorted values that does not reveal the largest.

    It is the next point of a grid so coarse that one step spans the last few distinct values. A
    round maximum such as 0, 1 or 100 that several rows share is the end of a scale, and is returned
    as it is.
    """
    top = float(ordered[-1])
    if top == ordered[-FEW_ROWS] and top == float(f"{top:.1g}"):
        return top
    inner = float(np.unique(ordered[-TAIL_ROWS:])[-FEW_ROWS:][0])
    step = _grid_step(
        max(top - inner, (inner - ordered[FEW_ROWS - 1]) / MOST_STEPS) or abs(top) / 10
    )
    return max(top, float(f"{(math.floor(top / step + 1e-9) + 1) * step:.15g}"))


def _grid_step(least: float) -> float:
    """The first of ..., 1, 2, 5, 10, 20, ... that is at least `least`."""
    exponent = math.floor(math.log10(max(least, 1e-300)))
    steps = (float(f"{digit}e{exponent}") for digit in (1, 2, 5, 10, 20))
    return next(step for step in steps if step >= least)
