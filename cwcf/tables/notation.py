"""How a table spells its numbers, dates and missing values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.errors import InputError
from cwcf.tables.names import fold
from cwcf.tables.numbers import is_missing, to_number


def is_null(cell: Any) -> bool:
    """None, NaN, NaT and pandas' NA, told without importing pandas."""
    if cell is None or cell is np.ma.masked or type(cell).__name__ == "NAType":
        return True
    return bool(cell != cell)


@dataclass(frozen=True)
class Notation:
    decimal: str | None = None  # "." or ","
    missing: tuple[str, ...] = ()  # the user's codes, beside the usual ones
    date_order: str | None = None  # "dmy" or "mdy"

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is {self.decimal!r}. Give '.' or ','.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"The date order is {self.date_order!r}. Give dmy or mdy.")

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The code -999 also stands for -999.0."""
        numbers = (to_number(code, self.decimal or ".") for code in self.missing)
        return [number for number in numbers if number is not None]

    @cached_property
    def _missing_words(self) -> set[str]:
        return {fold(code) for code in self.missing}

    def is_missing(self, cell: Any, among_numbers: bool = False) -> bool:
        if is_null(cell) or is_missing(cell, among_numbers):
            return True
        if not self.missing or isinstance(cell, bool):
            return False
        if fold(cell) in self._missing_words:
            return True
        readings = (to_number(cell, mark) for mark in self.decimal or ".,")
        return bool(self.missing_numbers) and (
            next((each for each in readings if each is not None), None) in self.missing_numbers
        )
