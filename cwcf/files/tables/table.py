"""A user's table, as NumPy columns of the cells that were found."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError, note
from cwcf.files.limits import check_limit
from cwcf.files.tables.dates import ORDERS, to_days
from cwcf.files.tables.names import Names, as_text
from cwcf.files.tables.notation import Notation
from cwcf.files.tables.numbers import TWO_NUMBERS, is_sheet_error, to_number

WHOLE = re.compile(r"(-?\d+)(?:[.,]00?)?")
WIDE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # East Asian forms of ASCII
NESTED = (dict, list, set, tuple, complex, np.ndarray)


class UnusableCell(InputError, TypeError):
    """A cell holds a list, a dict or the like. scikit-learn expects a TypeError for that."""


@dataclass(frozen=True)
class Unreadable:
    """Stands in for a cell that cannot be read. It is an error only in a column that is used."""

    problem: str


@dataclass(frozen=True, eq=False)
class Table:
    source: str  # what messages call it
    columns: dict[Any, Array]  # each (n,): numbers, text or objects
    rows: Sequence[Any] | Array  # what messages call each row: in a file, its number
    separator: str | None = None
    categorical: frozenset[Any] = frozenset()  # the columns that their source marks so
    stated: Notation = field(default_factory=Notation)  # what the user said of this table
    usual: Notation = field(default_factory=Notation)  # the fitted model's, used as a fallback
    typed: bool = False  # the format has real nulls, so a category such as NA is not missing
    value_labels: dict[Any, dict[Any, str]] = field(default_factory=dict)  # by column and value
    scales: dict[Any, list[Any]] = field(default_factory=dict)  # ordered categories, low to high
    axes: tuple[Any, Any] = (None, None)  # the captions of the row axis and of the column axis
    # A fit reads each column several times. This holds what `once` has computed.
    parsed: dict[object, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def names(self) -> Names:
        return Names(list(self.columns))

    def name(self, typed: object) -> Any:
        """Returns the table's own spelling of a typed column name, or raises."""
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

    def once(self, name: Any, compute: Callable[["Table", Any], Any]) -> Any:
        """Returns `compute(self, name)`, cached for as long as the column is the same array."""
        if (key := (compute, id(column := self.columns[name]))) not in self.parsed:
            # Keep the column, so its id stays unique.
            self.parsed[key] = column, compute(self, name)
        return self.parsed[key][1]

    def distinct(self, name: Any) -> tuple[Array, list[Any]]:
        """Returns each row's index among the column's distinct cells, and those cells."""
        if (column := self.columns[name]).dtype.kind in "biuf":
            values, codes = np.unique(column, return_inverse=True)
            return codes, values.tolist()
        return self.once(name, Table._factorize)

    def _factorize(self, name: Any) -> tuple[Array, list[Any]]:
        cells, are_objects = self.columns[name].tolist(), self.columns[name].dtype == object
        for kind in set(map(type, cells)) if are_objects else ():
            if kind is Unreadable:
                row = list(map(type, cells)).index(kind)
                raise self.error(row, name, cells[row].problem)
            if issubclass(kind, NESTED) and kind is not type(np.ma.masked):
                problem = f"{self.source}, column {name!r}, holds a {kind.__name__}: each argument"
                raise UnusableCell(f"{problem} must be a string or a real number. Leave it out.")
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        if error := next(filter(is_sheet_error, places), None):
            where = self.spot(cells.index(error), name)
            note(f"{where}: a spreadsheet's error values, such as {error}, count as missing.")
        codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
        return codes, list(map(plain, places) if are_objects else places)

    def text(self, name: Any) -> Array:
        """Returns a column as (n,) strings, with None where a cell is missing."""
        codes, texts = self.distinct_codes(name)
        return np.array(texts, object)[codes]

    def distinct_codes(self, name: Any, real: Container[str] = ()) -> tuple[Array, list[Any]]:
        """Like `distinct`, but returns the cells as text, in which 1, 1.0 and 1,0 are the same.

        A missing cell is None. `real` lists the categories that only look missing, such as NA.
        """
        (codes, cells), labels = self.distinct(name), self.value_labels.get(name, {})
        texts = [self._as_code(cell, labels.get(cell, cell), real) for cell in cells]
        # Texts that look alike, but for a no-break space or a wide letter, take one spelling.
        looks = {text: " ".join(text.translate(WIDE).split()) for text in texts if text}
        spelling = {looks[text]: text for text in sorted(looks, reverse=True)}
        whole = {look: found[1] for look in spelling if (found := WHOLE.fullmatch(look))}
        if len(whole) < len(spelling):
            whole = {look: spelling[short] for look, short in whole.items() if short in spelling}
        return codes, [text and whole.get(looks[text], spelling[looks[text]]) for text in texts]

    def _as_code(self, cell: object, shown: object, real: Container[str]) -> str | None:
        is_hole = self.is_missing(shown) and not (isinstance(shown, str) and shown.strip() in real)
        is_named = any(map(self.missing.is_missing_code, (cell, shown)))
        return None if is_hole or is_named else as_text(shown)

    @cached_property
    def missing(self) -> Notation:
        """A notation that holds both the table's missing-value codes and the model's."""
        codes = dict.fromkeys(self.stated.missing + self.usual.missing)
        return Notation(self.stated.decimal or self.usual.decimal, tuple(codes))

    def is_missing(self, cell: Any, among_numbers: bool = False) -> bool:
        return self.missing.is_missing(cell, among_numbers)

    @cached_property
    def notation(self) -> Notation:
        """The decimal mark and date order to read this table with.

        Each is what the user stated, or else what the cells prove, or else what the model saw in
        training.
        """
        texts = [column for column in self.columns.values() if column.dtype.kind in "OTU"]
        top = max(5, min(300, 30_000 // max(1, len(texts))))
        cells = {cell for column in texts for cell in column[:top] if isinstance(cell, str)}
        cells = {cell for cell in cells if not TWO_NUMBERS.fullmatch(cell)}
        decimal = self.stated.decimal or _evident(cells, to_number, ".,") or self.usual.decimal
        order = self.stated.date_order or _evident(cells, to_days, ORDERS) or self.usual.date_order
        return Notation(decimal, self.missing.missing, order)


def _evident(cells: set[str], read: Callable[[str, str], Any], ways: Sequence[str]) -> str | None:
    """Returns the way of parsing that the cells prove, as 31/01/2024 proves day before month.

    It returns None if no cell decides it, or if cells contradict each other.
    """
    possible = ([way for way in ways if read(cell, way) is not None] for cell in cells)
    needed = {found[0] for found in possible if len(found) == 1}
    return needed.pop() if len(needed) == 1 else None


def check_size(path: object, rows: int, columns: int, counted: bool = True) -> None:
    check_limit("columns", columns, path, "Keep the columns that you need.", counted)
    check_limit("cells", rows * columns, path, "Use a sample of its rows.", counted)


def by_name(pairs: Iterable[tuple[Any, Array]]) -> dict[Any, Array]:
    """Collects (name, cells) pairs in a dict.

    Columns that share a name become one `Unreadable` column, which is an error only if it is used.
    """
    columns: dict[Any, Array] = {}
    for name, cells in pairs:
        twin = f"two columns are named {name!r}. Rename one, or leave both out with --ignore."
        columns[name] = np.full(len(cells), Unreadable(twin)) if name in columns else cells
    return columns


def plain(cell: Any) -> Any:
    """A NumPy scalar as Python's own, and bytes as text."""
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = cell.astype(f"{cell.dtype.kind}8[us]")  # finer units would come out as integers
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return cell.decode(errors="replace") if isinstance(cell, bytes) else cell
