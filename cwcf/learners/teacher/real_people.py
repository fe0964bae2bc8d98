"""The real people who reach a node of a tree that is grown on synthetic rows.

A node may hold thousands of synthetic rows that were all drawn around one person. So a tree sends
the real rows down beside them, and makes no branch that fewer than five people take.
"""

from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough
from cwcf.core.rounding import FEW_ROWS
from cwcf.learners.teacher.row_cache import RowCache

BLANK = np.iinfo(np.uint16).max  # the bin of a row that has no value


class People(NamedTuple):
    columns: Array  # (F, n): the bins of all real rows
    persons: Array  # (n,): whose row each is
    rows: Array  # those that get here
    cache: RowCache

    @property
    def are_enough(self) -> bool:
        return self.cache.get(self.rows, "enough", lambda: are_enough(self.persons.take(self.rows)))

    def split(self, feature: int, low: Array) -> list["People"]:
        """Returns the people on each side of a split on `feature`, the low side first.

        `low` is a mask of the bins on the low side. If it marks every bin, only that side is
        returned. A row with no value for the feature is on neither side.
        """
        columns, persons, rows, cache = self
        sides = cache.get(rows, (feature, low.tobytes()), lambda: self._sides(feature, low))
        return [People(columns, persons, side, cache) for side in sides]

    def _sides(self, feature: int, low: Array) -> list[Array]:
        bins = self.columns[feature].take(self.rows)
        is_low, there = low.take(bins, mode="clip"), bins != BLANK
        sides = [is_low] if low.all() else [is_low, ~is_low]
        return [self.rows.compress(side & there) for side in sides]

    def cuts_allowed(self, feature: int) -> tuple[float, float]:
        """Returns the first cut with five people below it, and the last with five above.

        A cut is the last bin of the low side. If there is no such cut, it is infinite.
        """
        return self.cache.get(self.rows, feature, lambda: self._cuts_allowed(feature))

    def _cuts_allowed(self, feature: int) -> tuple[float, float]:
        bins = self.columns[feature].take(self.rows)
        there = bins != BLANK
        bins, persons = bins[there], self.persons.take(self.rows[there])
        if not are_enough(persons):
            return np.inf, -np.inf
        order = bins.argsort(stable=True)
        bins, persons = bins.take(order), persons.take(order).tolist()
        return int(bins[_fifth_person(persons)]), int(bins[-1 - _fifth_person(persons[::-1])]) - 1


def _fifth_person(persons: list[int]) -> int:
    """Returns the place at which the list has first named five different people."""
    seen, place = set[int](), -1
    while len(seen) < FEW_ROWS:
        seen.add(persons[place := place + 1])
    return place
