"""The slope and the intercept of calibration, from a logistic regression on the stated log odds."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from cwcf.core.arrays import Array
from cwcf.evidence.figures import Judged
from cwcf.evidence.intervals import Design, Mean
from cwcf.evidence.page_tables import Row, with_interval
from cwcf.evidence.pages.tables import Table

LEAST_PROBABILITY = 1e-6  # a stated 0 or 1 has no log odds
MOST_NEWTON_STEPS, LONGEST_STEP = 60, 1.0  # a longer step, in log odds, can overshoot


def calibration_lines(judged: Judged) -> dict[str, dict[str, Any]]:
    """Maps each class to its calibration slope and intercept, taking it against the rest."""
    if judged.weights is None:
        return {}
    classes = judged.model.classes.tolist()
    return {
        str(classes[place]): calibration_line(
            judged.outcome.proba[:, place], judged.y == place, judged.weights, judged.design
        )
        for place in range(len(classes))
    }


def calibration_line(
    stated: Array, happened: Array, weights: Array, design: Design
) -> dict[str, Any]:
    """Returns the calibration slope and intercept of one class, with their intervals.

    `stated` (n,) are the class's probabilities, and `happened` (n,) marks the rows that are of it.

    The intercept is fitted with the slope held at 1, which is called calibration in the large.
    A figure is None if the rows do not determine it, as when the probabilities separate the class.
    """
    log_odds = logit(stated.astype(float).clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))
    ones = np.ones((len(stated), 1))
    inside, outside = (log_odds[(happened == side) & (weights > 0)] for side in (True, False))
    fits: dict[str, Mean | None] = {"intercept": None, "slope": None}
    if len(inside) and len(outside):
        fits["intercept"] = _last_coefficient(ones, log_odds, happened, weights)
        if inside.min() < outside.max() and outside.min() < inside.max():
            fits["slope"] = _last_coefficient(np.c_[ones, log_odds], 0, happened, weights)
    found: dict[str, Any] = {}
    for name, fit in fits.items():
        found |= {name: fit and fit.value, f"{name}_interval": fit and design.estimate(fit)}
    return found


def _last_coefficient(
    columns: Array, offset: Array | float, happened: Array, weights: Array
) -> Mean | None:
    """Fits a weighted logistic regression by Newton's method, and returns its last coefficient.

    It predicts `happened` (n,) from `columns` (n, k), with a fixed `offset` added to the log odds.
    The result carries each row's influence, for a robust interval. It is None if the fit does not
    converge.
    """
    coefficients, weights = np.zeros(columns.shape[1]), weights / weights.sum()
    for _ in range(MOST_NEWTON_STEPS):
        fitted = expit(columns @ coefficients + offset)
        information = (columns.T * weights * fitted * (1 - fitted)) @ columns
        scores = columns * (weights * (happened - fitted))[:, None]
        influence = scores @ np.linalg.pinv(information)
        if (length := abs(step := influence.sum(0)).max()) < 1e-9:
            return Mean(float(coefficients[-1]), influence[:, -1], weights)
        coefficients += step * min(1, LONGEST_STEP / length)
    return None


def calibration_table(lines: dict[str, dict[str, Any]]) -> Table:
    rows: list[Row] = [
        [
            label,
            *(
                with_interval(line[key], line[f"{key}_interval"], "{:z.2f}".format)
                for key in ("slope", "intercept")
            ),
        ]
        for label, line in lines.items()
    ]
    caption = (
        "True probabilities have a slope of 1 and an intercept of 0. A slope under 1 means that"
        " they are too extreme, and an intercept above 0 that the class is commoner than the model"
        " says. Intervals are 95% ones. A dash is a figure that these cases do not determine."
    )
    header = ["probability of", "slope", "intercept"]
    return Table("calibration-lines", "Calibration slope and intercept", caption, header, rows)
