"""Each feature's range in training, and warnings about values far outside it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough, range_of_people
from cwcf.files.tables.schema import Schema

# A value is "far" if it lies beyond the training range by a margin, in widths of that range. The
# margin shrinks with the square root of the rows, since few rows show less of the true range.
LEAST_MARGIN, MARGIN_OF_ONE_ROW = 0.25, 15.0
ROWS_TO_TRUST_THE_SIGN, FAR_SMALLER = 200, 10
MANY_SHARE, MANY = 0.03, 3  # this many far values in a batch draw a warning
# Margins added for each training table's worth of new values, whose extremes may pass its own.
MARGINS_A_TABLE = 3


@dataclass(frozen=True, eq=False)
class Ranges:
    STORED_AS: ClassVar[str] = "ranges"

    low: Array  # (F,), rounded outwards; NaN for a category, or a feature that few people have
    high: Array
    rows: Array  # (F,): how many values each range rests on

    @staticmethod
    def of(x: Array, persons: Array, schema: Schema) -> "Ranges":
        low, high = np.full((2, x.shape[1]), np.nan)
        for feature, column in enumerate(x.T):
            there = ~np.isnan(column)
            if feature in schema.flags and there.any():
                low[feature], high[feature] = 0, 1
            elif schema.levels[feature] is None and are_enough(persons[there]):
                low[feature], high[feature] = range_of_people(column[there], persons[there])
        return Ranges(low, high, (~np.isnan(x)).sum(0))

    @cached_property
    def _margin(self) -> Array:
        width = np.where(self.high > self.low, self.high - self.low, np.abs(self.high))
        return width * np.maximum(LEAST_MARGIN, MARGIN_OF_ONE_ROW / np.sqrt(self.rows.clip(1)))

    @cached_property
    def fences(self) -> tuple[Array, Array]:
        """The lower and upper limits (F,), beyond which a single value draws a warning."""
        low = self.low - self._margin
        # A skewed measurement given in too large a unit (g for mg) is close to its range in
        # absolute terms, yet many times too small. So we also check the ratio.
        never_negative = (self.low >= 0) & (self.rows >= ROWS_TO_TRUST_THE_SIGN)
        low = np.where(never_negative, np.maximum(low, self.low / FAR_SMALLER), low)
        return low, self.high + self._margin

    def about_value(self, feature: int, value: float, schema: Schema) -> str | None:
        """A warning if this one value is far outside the range."""
        if not (value < self.fences[0][feature] or value > self.fences[1][feature]):
            return None
        name = schema.features[feature]
        return f"{name!r} is {schema.show(feature, value)}, {self._outside(feature, schema)}"

    def about_values(
        self, feature: int, values: Array, schema: Schema, quoting: bool
    ) -> str | None:
        """A warning if many of a batch's values (m,) are far outside the range, or one very far."""
        far = values[(values < self.fences[0][feature]) | (values > self.fences[1][feature])]
        if not len(far):
            return None
        if len(values) == 1 and quoting:
            return self.about_value(feature, far[0], schema)
        beyond = np.maximum(self.low[feature] - far, far - self.high[feature])
        # The largest of many ordinary values lies further out than a single one does.
        widening = 1 + math.log10(len(values)) + MARGINS_A_TABLE * len(values) / self.rows[feature]
        many = len(far) >= max(MANY_SHARE * len(values), min(MANY, len(values) / 2))
        if not many and beyond.max() <= widening * self._margin[feature]:
            return None
        example = f", such as {schema.show(feature, far[beyond.argmax()])}," if quoting else ""
        return (
            f"{len(far):,} of the {len(values):,} values of {schema.features[feature]!r}{example}"
            f" {'lies' if len(far) == 1 else 'lie'} {self._outside(feature, schema)}"
        )

    def _outside(self, feature: int, schema: Schema) -> str:
        low, high = (schema.show(feature, end[feature]) for end in (self.low, self.high))
        return f"far outside its training range of {low} to {high}. Check the value and its unit."
