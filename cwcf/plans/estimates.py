"""Estimates and their intervals in words. cwcf/export/page/estimates.js does the same."""

import math

import numpy as np

from cwcf.core.squared_error import SquaredError
from cwcf.plans.steps import Estimate
from cwcf.plans.wording import exact, money

DIGITS = 3  # shown after the leading digit of the width of the score's range


def shown(number: float, loss: SquaredError, more_digits: int = 0) -> str:
    """Formats a number, rounded to about a thousandth of the score's whole range."""
    decimals = DIGITS + more_digits - math.floor(math.log10(loss.width) + 1e-9)
    nearest = math.floor(number * 10.0**decimals + 0.5) / 10.0**decimals
    return exact(float(f"{nearest:.15g}"))  # a score with a large offset needs all of its digits


def interval_name(loss: SquaredError) -> str:
    return f"{money(100 * loss.intervals.coverage)}% interval"


def interval_in_words(value: float, variance: float, loss: SquaredError) -> str:
    """Returns a text such as "90% interval 8.1 to 16.4"."""
    low, high = loss.interval(np.array(value), np.array(variance))
    return f"{interval_name(loss)} {shown(float(low), loss)} to {shown(float(high), loss)}"


def end_in_words(end: Estimate) -> tuple[str, str]:
    """Returns the texts of an end's estimate and of its interval.

    The estimate is a number, or a formula in the sum of points. The interval is the one for a case
    in which no result is unavailable.
    """
    loss = end.loss
    if not end.slope:
        return shown(end.intercept, loss), interval_in_words(end.intercept, end.variance, loss)
    formula = "the sum" if end.slope == 1 else f"{exact(end.slope)} \u00d7 the sum"
    if end.intercept:
        formula += f" {'+' if end.intercept > 0 else '-'} {exact(abs(end.intercept))}"
    ends = loss.intervals.around(np.array(0), np.array(end.variance**0.5))
    below, above = (shown(abs(float(own)), loss) for own in ends)
    return formula, f"{interval_name(loss)} from {below} below to {above} above"
