"""Estimates and their intervals in words. cwcf/export/page/estimates.js does the same."""

import numpy as np

from cwcf.core.squared_error import SquaredError
from cwcf.plans.steps import Estimate
from cwcf.plans.wording import exact


def shown(number: float, loss: SquaredError) -> str:
    return exact(loss.rounded(number))


def interval_in_words(value: float, variance: float, loss: SquaredError) -> str:
    """Returns a text such as "90% interval 8.1 to 16.4"."""
    low, high = loss.interval(np.array(value), np.array(variance))
    return f"{loss.intervals.name} {shown(float(low), loss)} to {shown(float(high), loss)}"


def end_in_words(end: Estimate) -> tuple[str, str]:
    """Returns two texts for the last step of a plan for a number: its estimate and its interval.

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
    return formula, f"{loss.intervals.name} from {below} below to {above} above"
