"""The real people who reach a node of a tree that is grown on synthetic rows.

A node may hold thousands of synthetic rows that were all drawn around one person. So a tree sends
the real rows down beside them, and makes no branch that fewer than five people take.
"""

from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough, lowest_of_each
from cwcf.core.rounding import FEW_ROWS

BLANK = np.iinfo(np.uint16).max  # the bin of a row that has no value


class People(NamedTuple):
    columns: Array  # (F, n): the bins of all real rows
    persons: Array  # (n,): whose row each is
    rows: Array  # those that get here

    @property
    def are_enough(self) -> bool:
        return are_enough(self.persons.take(self.rows))

    def split(self, feature: int, low: Array) -> list["People"]:
        """Returns the people on each side of a split on `feature`, the low side first.

        `low` is a mask of the bins on the low side. If it marks every bin, only that side is
        returned. A row with no value for the feature is on neither side.
        """
        bins = self.columns[feature].take(self.rows)
        is_low, there = low.take(bins, mode="clip"), bins != BLANK
        sides = [is_low] if low.all() else [is_low, ~is_low]
        return [self._replace(rows=self.rows.compress(side & there)) for side in sides]

    def cuts_allowed(self, feature: int) -> tuple[float, float]:
        """Returns the first cut with five people below it, and the last with five above.

        A cut is the last bin of the low side. If there is no such cut, it is infinite.
        """
        bins = self.columns[feature].take(self.rows).astype(int)
        bins, persons = bins[bins != BLANK], self.persons.take(self.rows[bins != BLANK])
        if not are_enough(persons):
            return np.inf, -np.inf
        first, last = (lowest_of_each(sign * bins, persons)[FEW_ROWS - 1] for sign in (1, -1))
        return first, -last - 1
