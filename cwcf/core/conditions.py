"""Sets of one feature's values: what a branch of a plan, or a prerequisite, asks of a result."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cwcf.core.arrays import Array


class Bound(NamedTuple):
    """A boundary on the number line: just above `value` if `after`, and otherwise just below it."""

    value: float
    after: bool = True

    @property
    def cut(self) -> float:
        """The greatest number that lies below this bound."""
        return self.value if self.after else math.nextafter(self.value, -math.inf)


NO_LOW, NO_HIGH = Bound(-math.inf), Bound(math.inf)


@dataclass(frozen=True)
class Values:
    """The numbers between two bounds, or else those that `among` lists.

    Values are encoded, so a category is its code. `Values()` is every value that is in hand:
    NaN, which stands for a missing value, belongs to no set.
    """

    low: Bound = NO_LOW
    high: Bound = NO_HIGH
    among: tuple[float, ...] | None = None

    @staticmethod
    def of(values: Iterable[float]) -> "Values":
        return Values(among=tuple(sorted(set(map(float, values)))))

    def __bool__(self) -> bool:
        return self.low < self.high if self.among is None else bool(self.among)

    def holds(self, values: Any) -> Array:
        """Which of `values`, an array or one number, are in the set."""
        if self.among is not None:
            return np.isin(values, self.among)
        return np.greater(values, self.low.cut) & np.less_equal(values, self.high.cut)

    def __and__(self, other: "Values") -> "Values":
        for listed, rest in ((self, other), (other, self)):
            if listed.among is not None:
                return Values.of(np.compress(rest.holds(listed.among), listed.among))
        return Values(max(self.low, other.low), min(self.high, other.high))

    def without(self, other: "Values") -> list["Values"]:
        """Returns the set difference, as a list of non-empty parts in ascending order."""
        if self.among is not None:
            parts = [Values.of(np.compress(~other.holds(self.among), self.among))]
        else:
            ends = [NO_LOW, *(other.bounds if other else ()), NO_HIGH]
            gaps = zip(ends[::2], ends[1::2], strict=True)
            parts = [self & Values(low, high) for low, high in gaps]
        return [part for part in parts if part]

    @property
    def bounds(self) -> list[Bound]:
        """Returns the lower and the upper bound of each range in the set, in one flat list.

        A listed value counts as a range of its own.
        """
        if self.among is None:
            return [self.low, self.high]
        return [Bound(value, after) for value in self.among for after in (False, True)]

    @property
    def example(self) -> float:
        """One value of a set that is not empty."""
        if self.among is not None:
            return self.among[0]
        if self.high != NO_HIGH:
            return self.high.cut
        return 0.0 if self.low == NO_LOW else math.nextafter(self.low.cut, math.inf)


ANY = Values()


def bands_of(cuts: Array | None, count: int) -> list[Values]:
    """Returns the `count` sets of values into which a feature is binned.

    For a number they are the intervals between the sorted `cuts`. For a category `cuts` is None,
    and each set holds one code.
    """
    if cuts is None:
        return [Values.of([code]) for code in range(count)]
    return [Values(*ends) for ends in pairwise([NO_LOW, *map(Bound, cuts.tolist()), NO_HIGH])]


def as_values(required: "float | Values | None") -> Values:
    """Converts the value that a prerequisite requires to `Values`.

    `required` is already such a set, or is one number, or is None if any value will do.
    """
    if isinstance(required, Values):
        return required
    return ANY if required is None else Values.of([required])
