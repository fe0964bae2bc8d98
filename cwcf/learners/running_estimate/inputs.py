"""How features enter the regression, and how its coefficients become points."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough
from cwcf.learners.running_estimate.gates import Exemption, Gate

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
    exemption: Exemption | None = None

    def of(self, x: Array) -> Array:
        """Returns (n,) the points of rows (n, F)."""
        lacking = np.isnan(column := x[:, self.feature])
        column = np.where(lacking, 0, column)
        points = self.by_level[column.astype(int)] if len(self.by_level) else self.slope * column
        points = np.where(lacking, self.unavailable, points)
        if not (own := self.exemption):
            return points
        return points + own.points * own.gate.rules_out(x) + own.if_unknown * own.gate.is_unknown(x)

    def doubt(self, x: Array) -> Array:
        """Returns (n,) the variance that the feature's unavailable results add to the error."""
        doubt = self.variance * np.isnan(x[:, self.feature])
        if not (own := self.exemption):
            return doubt
        return doubt * ~own.gate.rules_out(x) + own.doubt_if_unknown * own.gate.is_unknown(x)


class Input:
    """The columns of the regression's design matrix that one feature gives.

    A number is standardised, and a category has an indicator for each level. A missing result
    counts as the mean. If many rows lack it, one more column marks those. If the test has a
    prerequisite (`gate`), a last column marks the rows to which it does not apply.
    """

    def __init__(
        self, x: Array, feature: int, levels: int, persons: Array, gate: Gate | None = None
    ) -> None:
        there = ~np.isnan(column := x[:, feature])
        self.feature, self.levels, self.gate = feature, levels, gate
        self.exempt_share = float(gate.rules_out(x)[~gate.is_unknown(x)].mean()) if gate else 0.0
        values, counts = np.unique(column[there], return_counts=True)
        ranked = values[np.argsort(-counts, stable=True)]
        self.named = [
            own
            for own in ranked[: MOST_LEVELS * bool(levels)]
            if are_enough(persons[column == own])
        ]
        # The coefficient of a value that only a few people have would reveal their targets.
        self.is_usable = len(values) > 1 and are_enough(persons[there & (column != ranked[0])])
        self.is_usable &= bool(self.named) or not levels
        # Levels with no indicator share the remaining points, which must not be a few people's.
        self.hides_rest = bool(levels) and not are_enough(
            persons[there & ~np.isin(column, self.named)]
        )
        lacking = self._is_unavailable(x)
        self.marks_lacking = min(lacking.sum(), there.sum()) >= FEWEST_LACKING
        self.marks_lacking &= are_enough(persons[lacking])
        self.means, self.scale = np.zeros(0), 1.0
        if self.is_usable:
            largest = float(abs(values).max())  # so that no square overflows
            self.scale = 1.0 if levels else largest * float((column[there] / largest).std())
            self.means = self._raw(column[self._is_told(column)]).mean(0)

    def _is_told(self, column: Array) -> Array:
        """Returns a mask of the values in `column` (n,) that get points of their own.

        Any other value is scored as if it were the feature's mean.
        """
        return np.isin(column, self.named) if self.hides_rest else ~np.isnan(column)

    def _raw(self, column: Array) -> Array:
        return column[:, None] == self.named if self.levels else column[:, None] / self.scale

    def _is_unavailable(self, x: Array) -> Array:
        lacking = np.isnan(x[:, self.feature])
        return lacking & ~self.gate.rules_out(x) if self.gate else lacking

    def columns(self, x: Array) -> Array:
        """Returns (n, width) the feature's columns, for rows (n, F)."""
        column = x[:, self.feature]
        centred = np.where(self._is_told(column)[:, None], self._raw(column) - self.means, 0)
        marks = [self._is_unavailable(x)] if self.marks_lacking else []
        if gate := self.gate:
            marks.append(np.where(gate.is_unknown(x), self.exempt_share, gate.rules_out(x)))
        return np.column_stack([centred, *marks])

    def points(self, coefficients: Array, x: Array) -> Points:
        """Converts the feature's regression `coefficients` into rounded points on the user's scale.

        A numeric value of 0 gets no points. The rows `x` (n, F) give the variance of the points.
        """
        own = coefficients[: len(self.means)]
        lacking = coefficients[len(own)] if self.marks_lacking else 0
        unavailable = float(own @ self.means + lacking)
        by_level, slope = np.zeros(self.levels), 0.0
        if self.levels:
            by_level += rounded(float(own @ self.means)) * self.hides_rest
            by_level[np.array(self.named, int)] = [rounded(points) for points in own]
        else:
            slope = rounded(own[0] / self.scale)
            unavailable += (slope * self.scale - own[0]) * self.means[0]
        found = Points(self.feature, slope, by_level, 0, 0)
        variance = float(found.of(x[~np.isnan(x[:, self.feature])]).var()) if len(x) else 0.0
        unavailable = rounded(unavailable, beside=variance**0.5)
        found = replace(found, unavailable=unavailable, variance=rounded(variance))
        if not self.gate:
            return found
        exempt, share = float(coefficients[-1]), self.exempt_share
        doubt = share * (1 - share) * exempt**2 - share * found.variance
        amounts = map(rounded, (exempt - lacking, share * exempt, doubt))
        return replace(found, exemption=Exemption(self.gate, *amounts))


def rounded(number: float, beside: float | None = None) -> float:
    """Rounds to `DIGITS` significant digits, or to the same decimal place as `beside` would be.

    Pass a spread as `beside` for a number such as an intercept. With 1000000.37, its own four
    leading digits would lose all that matters.
    """
    if beside == 0:
        return float(f"{number:.15g}")
    size = beside or abs(number)
    return round(float(number), DIGITS - 1 - int(np.floor(np.log10(size)))) + 0.0 if size else 0.0
