"""A user's table, as NumPy columns of the cells that were found."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError
from cwcf.tables.dates import ORDERS, to_days
from cwcf.tables.names import Names, as_text
from cwcf.tables.notation import Notation
from cwcf.tables.numbers import to_number

WHOLE = re.compile(r"(-?\d+)(?:[.,]00?)?")
WIDE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # East Asian forms of ASCII
NESTED = (dict, list, set, tuple, complex, np.ndarray)


class UnusableCell(InputError, TypeError):
    """scikit-learn expects a TypeError here."""


class Unsaved:
    """A formula that has no saved value. It is an error only in a column that is used."""

    PROBLEM = "it has formulas with no saved value. Open the workbook in a spreadsheet and save it."

    def __str__(self) -> str:
        return "=..."


@dataclass(frozen=True, eq=False)
class Table:
    source: str  # what messages call it
    columns: dict[Any, Array]  # each (n,): numbers, text or objects
    rows: Sequence[Any] | Array  # what messages call each row: in a file, its number
    separator: str | None = None
    categorical: frozenset[Any] = frozenset()  # the columns that their source marks so
    stated: Notation = field(default_factory=Notation)  # what the user said of this table
    usual: Notation = field(default_factory=Notation)  # a model's; it settles what is left open
    # A fit reads each column several times. By id: the column itself, and what it was parsed to.
    parsed: dict[int, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def names(self) -> Names:
        return Names(list(self.columns))

    def name(self, typed: object) -> Any:
        return self.names.names[self.names.place(typed, f"{self.source} has no column")]

    def select(self, names: Iterable[Any]) -> "Table":
        return replace(self, columns={name: self.columns[name] for name in names})

    def take(self, places: Array) -> "Table":
        columns = {name: cells[places] for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=np.asarray(self.rows)[places])

    def spot(self, place: Any, column: object) -> str:
        """Where a cell stands, for a message. `place` counts rows from 0."""
        return f"{self.source}, row {self.rows[place]}, column {column!r}"

    def error(self, place: Any, column: object, message: str) -> InputError:
        return InputError(f"{self.spot(place, column)}: {message}")

    def distinct(self, name: Any) -> tuple[Array, list[Any]]:
        """Each row's place among the column's distinct cells, and those cells."""
        column = self.columns[name]
        if column.dtype.kind in "biuf":
            values, codes = np.unique(column, return_inverse=True)
            return codes, values.tolist()
        cells = column.tolist()
        for kind in set(map(type, cells)) if column.dtype == object else ():
            if kind is Unsaved:
                raise self.error(list(map(type, cells)).index(kind), name, Unsaved.PROBLEM)
            if issubclass(kind, NESTED) and kind is not type(np.ma.masked):
                raise UnusableCell(
                    f"{self.source}, column {name!r}, holds a {kind.__name__}: each argument must"
                    " be a string or a real number. Convert the column or leave it out."
                )
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
        return codes, [plain(cell) for cell in places]

    def text(self, name: Any) -> Array:
        """Strings, and None where a cell is missing."""
        codes, texts = self._distinct_text(name)
        return np.array(texts, object)[codes]

    def distinct_codes(self, name: Any) -> tuple[Array, list[str | None]]:
        """Like `distinct`, as text in which 1 and 1.0 and 1,0 are the same code."""
        codes, texts = self._distinct_text(name)
        whole = {text: found[1] for text in texts if text and (found := WHOLE.fullmatch(text))}
        if len(whole) < len(present := set(texts) - {None}):
            whole = {text: short for text, short in whole.items() if short in present}
        return codes, [text and whole.get(text, text) for text in texts]

    def codes(self, name: Any) -> Array:
        codes, texts = self.distinct_codes(name)
        return np.array(texts, object)[codes]

    def _distinct_text(self, name: Any) -> tuple[Array, list[str | None]]:
        codes, cells = self.distinct(name)
        texts = [None if self.is_missing(cell) else as_text(cell) for cell in cells]
        # Texts that look alike, but for a no-break space or a wide letter, take one spelling.
        looks = {text: _look(text) for text in texts if text}
        spelling = {looks[text]: text for text in sorted(looks, reverse=True)}
        return codes, [text and spelling[looks[text]] for text in texts]

    @cached_property
    def missing(self) -> Notation:
        """The table's own missing codes, and the model's."""
        codes = dict.fromkeys(self.stated.missing + self.usual.missing)
        return Notation(self.stated.decimal or self.usual.decimal, tuple(codes))

    def is_missing(self, cell: Any, among_numbers: bool = False) -> bool:
        return self.missing.is_missing(cell, among_numbers)

    @cached_property
    def notation(self) -> Notation:
        """What the user said, or else what the cells show, or else what the model remembers."""
        texts = [each for each in self.columns.values() if each.dtype.kind in "OTU"]
        top = max(5, min(300, 30_000 // max(1, len(texts))))
        cells = {cell for each in texts for cell in each[:top].tolist() if isinstance(cell, str)}
        return Notation(
            self.stated.decimal or _evident(cells, to_number, ".,") or self.usual.decimal,
            self.missing.missing,
            self.stated.date_order or _evident(cells, to_days, ORDERS) or self.usual.date_order,
        )


def _look(text: str) -> str:
    return " ".join(text.translate(WIDE).split())


def _evident(cells: set[str], read: Callable[[str, str], Any], ways: Sequence[str]) -> str | None:
    """The way of reading that some cell needs, if no cell needs the other."""
    needed = set()
    for cell in cells:
        possible = [way for way in ways if read(cell, way) is not None]
        needed.update(possible if len(possible) == 1 else [])
    return needed.pop() if len(needed) == 1 else None


def plain(cell: Any) -> Any:
    """A NumPy scalar as Python's own, and bytes as text."""
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = cell.astype(f"{cell.dtype.kind}8[us]")  # finer units would come out as integers
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return cell.decode(errors="replace") if isinstance(cell, bytes) else cell
