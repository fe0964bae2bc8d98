"""Matching a value to one of a feature's categories, or to a class."""

from functools import cached_property
from typing import Any

from cwcf.tables.columns import zero_led
from cwcf.tables.names import Names
from cwcf.tables.numbers import to_flag, to_number


def _number(value: Any) -> float | None:
    return next((each for mark in ".," if (each := to_number(value, mark)) is not None), None)


class Levels(Names):
    """Like `Names`; also 2 finds 2.0, and 1 or yes finds True. 0389 does not find 389."""

    @cached_property
    def _by_value(self) -> dict[float | None, int | None]:
        flags = [to_flag(name) for name in self.names]
        places: dict[float | None, int | None] = {}
        for place, value in enumerate(map(_number, self.names) if None in flags else flags):
            places[value] = None if value in places else place
        return places | {None: None}

    def find(self, name: object) -> int | None:
        place = super().find(name)
        if place is None and not zero_led([name]):
            only_flags = self._by_value.keys() <= {0, 1, None}
            place = self._by_value.get(to_flag(name) if only_flags else _number(name))
        return place
