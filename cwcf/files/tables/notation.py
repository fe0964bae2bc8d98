"""How a table spells its numbers, dates and missing values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cwcf.errors import InputError
from cwcf.files.tables.names import fold
from cwcf.files.tables.numbers import first_number, is_missing, to_number


def is_null(cell: object) -> bool:
    """Tells whether a cell is None, NaN, NaT, masked or pandas' NA, without importing pandas."""
    is_marker = cell is None or cell is np.ma.masked or type(cell).__name__ == "NAType"
    return is_marker or bool(cell != cell)


@dataclass(frozen=True)
class Notation:
    decimal: str | None = None  # "." or ","
    missing: tuple[str, ...] = ()  # the user's codes, beside the usual ones
    date_order: str | None = None  # "dmy" or "mdy"
    blank_is_no: tuple[str, ...] = ()  # columns in which an empty cell is an unticked box
    past_years: bool = True  # a date with a two-digit year is never in the future

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is {self.decimal!r}. Give '.' or ','.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"The date order is {self.date_order!r}. Give dmy or mdy.")

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The missing-value codes that are numbers, as floats, so that -999 also matches -999.0."""
        numbers = (to_number(code, self.decimal or ".") for code in self.missing)
        return [number for number in numbers if number is not None]

    def is_missing(self, cell: object, among_numbers: bool = False) -> bool:
        return is_null(cell) or is_missing(cell, among_numbers) or self.is_missing_code(cell)

    def is_missing_code(self, cell: object) -> bool:
        if not self.missing or isinstance(cell, bool):
            return False
        number = first_number(cell, self.decimal or ".,")
        return fold(cell) in map(fold, self.missing) or number in self.missing_numbers
