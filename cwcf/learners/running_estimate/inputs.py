"""How features enter the regression, and how its coefficients become points."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough

MOST_LEVELS = 64  # this many of a category's commonest levels get points of their own
FEWEST_LACKING = 30  # with this many rows lacking a result, that gets points of its own
DIGITS = 4  # significant digits of points; fewer would add a visible error to a close fit


@dataclass(frozen=True, eq=False)
class Points:
    """What one feature adds to the total."""

    STORED_AS: ClassVar[str] = "estimate_points"

    feature: int
    slope: float  # for each unit of a number
    by_level: Array  # (levels,) for a category; empty for a number
    unavailable: float
    variance: float  # of the points, and so of the error that an unavailable result adds

    def of(self, x: Array) -> Array:
        """Returns (n,) the points of rows (n, F)."""
        lacking = np.isnan(column := x[:, self.feature])
        column = np.where(lacking, 0, column)
        points = self.by_level[column.astype(int)] if len(self.by_level) else self.slope * column
        return np.where(lacking, self.unavailable, points)


class Input:
    """One feature's columns. A number is standardised, and a category has an indicator a level.

    A missing result counts as the mean. If many rows lack it, a last column marks those.
    """

    def __init__(self, x: Array, feature: int, levels: int, persons: Array) -> None:
        there = ~np.isnan(column := x[:, feature])
        self.feature, self.levels = feature, levels
        values, counts = np.unique(column[there], return_counts=True)
        ranked = values[np.argsort(-counts, stable=True)]
        self.named = [
            own
            for own in ranked[: MOST_LEVELS * bool(levels)]
            if are_enough(persons[column == own])
        ]
        # The coefficient of a value that only a few people have would tell of their targets.
        self.is_usable = len(values) > 1 and are_enough(persons[there & (column != ranked[0])])
        self.is_usable &= bool(self.named) or not levels
        self.marks_lacking = min((~there).sum(), there.sum()) >= FEWEST_LACKING
        self.means, self.scale = np.zeros(0), 1.0
        if self.is_usable:
            largest = float(abs(values).max())  # so that no square overflows
            self.scale = 1.0 if levels else largest * float((column[there] / largest).std())
            self.means = self._raw(column[there]).mean(0)

    def _raw(self, column: Array) -> Array:
        return column[:, None] == self.named if self.levels else column[:, None] / self.scale

    def columns(self, x: Array) -> Array:
        """Returns (n, width) the feature's columns, for rows (n, F)."""
        lacking = np.isnan(column := x[:, self.feature])[:, None]
        centred = np.where(lacking, 0, self._raw(column) - self.means)
        return np.hstack([centred, lacking]) if self.marks_lacking else centred

    def points(self, coefficients: Array, x: Array) -> Points:
        """Converts its columns' coefficients into points, such that a value of 0 gets none."""
        own = coefficients[: len(self.means)]
        unavailable = float(own @ self.means + (coefficients[-1] if self.marks_lacking else 0))
        by_level, slope = np.zeros(self.levels), 0.0
        if self.levels:
            by_level[np.array(self.named, int)] = [rounded(points) for points in own]
        else:
            slope = rounded(own[0] / self.scale)
            unavailable += (slope * self.scale - own[0]) * self.means[0]
        found = Points(self.feature, slope, by_level, 0, 0)
        variance = float(found.of(x[~np.isnan(x[:, self.feature])]).var()) if len(x) else 0.0
        unavailable = rounded(unavailable, beside=variance**0.5)
        return Points(self.feature, slope, by_level, unavailable, rounded(variance))


def rounded(number: float, beside: float | None = None) -> float:
    """Rounds to `DIGITS` significant digits: its own, or those of the spread `beside` if given.

    A position on the score's scale needs `beside`, since its own leading digits may be all offset.
    """
    if beside == 0:
        return float(f"{number:.15g}")
    size = beside or abs(number)
    return round(float(number), DIGITS - 1 - int(np.floor(np.log10(size)))) + 0.0 if size else 0.0
