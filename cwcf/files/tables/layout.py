"""Turns a file's raw cells into a table, by finding its header and the rows that are cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError, note
from cwcf.files.tables.extra_rows import ExtraRows
from cwcf.files.tables.header import check_is_header, find_header, first_wide, heads_a_list_of_pairs
from cwcf.files.tables.names import as_text, fold
from cwcf.files.tables.options import NO_HEADER, Reading
from cwcf.files.tables.table import Table, Unreadable, by_name

NO_ROWS = "has no rows. Give a header, and below it a row for each case."
TOP = 100  # rows among which the header is looked for


@dataclass(frozen=True)
class Grid:
    """A file's cells in rows and columns, before any is taken for the header."""

    cells: Array  # (n, W), stripped; "" is blank
    numbers: Array  # (n,) each row's number, as an editor shows it
    lengths: Array  # (n,) cells in each row before it was padded
    separator: str | None = None  # None for a workbook
    merged: Sequence[tuple[int, int, int]] = ()  # merged cells: (row, first column, last column)
    is_ragged: bool = False  # rows differ in length, so a cell beyond the header may be a slip


@dataclass(frozen=True)
class Expected:
    """What the caller expects of a table, which helps to find its header and its cases."""

    columns: Iterable[object] = ()  # names that identify the header row and the right sheet
    words: Iterable[object] = ()  # words that are data: a feature called "total" is not a total
    corner: str = ""  # names the column of row names, if that has no name of its own
    blank_cases: bool = False  # a blank row may be a case, of which nothing is known

    @cached_property
    def names(self) -> set[str]:
        return set(map(fold, self.columns))


def lay_out(grid: Grid, path: Path, expected: Expected, reading: Reading) -> Table:
    """Turns a grid into a table: finds the header, and drops the rows that are not cases."""
    filled = grid.cells != ""
    if not len(in_use := np.flatnonzero(filled.any(1))):
        raise InputError(f"{path} {NO_ROWS}")
    header, start = _header(grid, in_use, path, expected, reading)
    body = in_use[in_use > start]
    again = body[grid.cells[body, np.argmax(header != "")] == header[np.argmax(header != "")]]
    if reading.header != NO_HEADER:  # pages and pasted files repeat the header
        body = np.setdiff1d(body, again[(grid.cells[again] == header).all(1)], assume_unique=True)
    header = _with_row_names(header, grid, start, body)
    width = np.flatnonzero(header != "")[-1] + 1
    if not grid.is_ragged:  # cells right of the header are remarks, and no part of the table
        for place in width + np.flatnonzero(filled[body, width:].any(0)):
            note(f"{path}: column {place + 1} has no name and is left out.")
        filled[:, width:], grid.cells[:, width:] = False, ""
        body, in_use = body[filled[body].any(1)], in_use[filled[in_use].any(1)]
    short = grid.lengths < width if grid.separator else np.zeros(len(filled), bool)
    words = set(map(fold, expected.words))

    def is_data(cell: object) -> bool:
        return reading.notation.is_missing(cell, True) or fold(cell) in words

    cells = grid.cells[:, np.argmax((header != "") | filled[body].any(0)) :]
    extra = dict(ExtraRows(cells, body, short, is_data).find()) if len(body) else {}
    for what in dict.fromkeys(extra.values()):
        places = sorted(place for place in extra if extra[place] == what)
        text = str(next(cell for cell in grid.cells[places[0]].tolist() if cell != ""))[:40]
        note(f"{_spot(grid, places, path)}: this looks like {what} ({text!r}) and is left out.")
    body = np.setdiff1d(body, list(extra), assume_unique=True)
    # When spaces separate the cells, we cannot tell which cell a short row lacks.
    for place in body[(short[body] & (grid.separator == " ")) | filled[body, width:].any(1)][:1]:
        count = f"it has {grid.lengths[place]} cells where the header names {width}"
        cure = "Complete or remove the row, and quote any text that holds the separator."
        raise InputError(f"{_spot(grid, [place], path)}: {count}. {cure}")
    if len(cut := body[short[body]]):
        note(f"{_spot(grid, cut, path)}: the row is short, and its last cells count as blank.")
    names = _names(header[:width].tolist(), filled[body].any(0), path, expected.corner)
    if expected.blank_cases and all(fold(name) in expected.names for name in names.values()):
        body = _with_blank_cases(grid, body, in_use, start, width, path)
    if not len(body):
        raise InputError(f"{path} {NO_ROWS}")
    for row, left, right in grid.merged:
        if left in names:
            grid.cells[row, left + 1 : right + 1] = grid.cells[row, left]
    rows: Any = slice(body[0], body[-1] + 1) if np.ptp(body) < len(body) else body  # no copy
    columns = by_name((name, grid.cells[rows, place]) for place, name in names.items())
    axes = _axes(grid, start, min(names)) if expected.corner else (None, None)
    return Table(str(path), columns, grid.numbers[body], grid.separator, axes=axes)


def _axes(grid: Grid, start: int, corner: int) -> tuple[Any, Any]:
    """Returns a matrix's captions: the text left of its row names, and above its column names.

    They may say which way round it is, as "actual" and "predicted" do. Each is None if absent.
    `start` is the header's row in the grid, and `corner` the column of the row names.
    """
    margins = grid.cells[start:, :corner], grid.cells[max(0, start - 1) : start, corner + 1 :]
    left, above = (next(filter(None, cells.ravel().tolist()), None) for cells in margins)
    return left, above


def _header(
    grid: Grid, in_use: Array, path: Path, expected: Expected, reading: Reading
) -> tuple[Array, int]:
    """Returns the header's cells, and the index of the grid row after which the cases begin."""
    top = grid.cells[in_use[: max(20, min(TOP, 50_000 // grid.cells.shape[1]))]].tolist()
    if reading.header == NO_HEADER:
        # Only a row with one filled cell counts as a title here, since the first case may have many
        # blanks.
        first = next((at for at, row in enumerate(top) if len(row) - row.count("") > 1), 0)
        first = min(first, first_wide(top))
        header = np.full(grid.cells.shape[1], "", grid.cells.dtype)
        left = 0 if grid.separator else (grid.cells != "").any(0).argmax()
        header[left:] = [str(place + 1) for place in range(len(header) - left)]
        return header, in_use[first] - 1
    if reading.header is not None:
        if not len(places := in_use[grid.numbers[in_use] == reading.header]):
            raise InputError(f"{path}, row {reading.header}, is blank. Give the header's row.")
        return grid.cells[places[0]], places[0]
    place = find_header(top, expected.names)
    if expected.corner and heads_a_list_of_pairs(top, expected.names):
        place = first_wide(top)
    if not expected.corner:
        check_is_header(top[place:], expected.names, path, grid.numbers[in_use[place]])
    return grid.cells[in_use[place]], in_use[place]


def _with_row_names(header: Array, grid: Grid, start: int, body: Array) -> Array:
    """Shifts the header right by one if it comes from R, which puts no name above row names."""
    length = grid.lengths[start]
    are_longer = grid.separator and len(body) and (grid.lengths[body] == length + 1).all()
    are_names = are_longer and header[-1] == "" and len(set(grid.cells[body, 0])) == len(body)
    return np.concatenate([header[-1:], header[:-1]]) if are_names else header


def _spot(grid: Grid, places: Array | list[int], path: Path) -> str:
    more = f" and {len(places) - 10:,} more" * (len(places) > 10)
    return f"{path}, row {', '.join(map(str, grid.numbers[places[:10]]))}{more}"


def _with_blank_cases(
    grid: Grid, body: Array, in_use: Array, start: int, width: int, path: Path
) -> Array:
    """Returns the row indices `body`, plus the blank rows that are cases with no value yet.

    This applies where no column identifies the cases. A row of bare separators is such a case. An
    empty line is not, except within a table of one column. `in_use` are the rows that are not
    blank, `start` is the header's row, and `width` its number of columns.
    """
    blank = np.setdiff1d(np.arange(start + 1, len(grid.cells)), in_use)
    inner = blank < body.max(initial=0)
    if grid.separator:
        real = (grid.lengths[blank] >= width) | (inner & (width == 1))
        blank, inner = blank[real], inner[real]
    if len(body) and (~inner).sum() > (1 if grid.separator else 0):
        if grid.separator:  # spreadsheets leave such rows below a table
            note(f"{path}: the {(~inner).sum()} blank rows at its end are left out.")
        blank = blank[inner]
    return np.union1d(body, blank)


def _names(header: list[Any], has_cells: Array, path: Path, corner: str) -> dict[int, str]:
    """Maps each named column's position to its name, and warns of unnamed ones that hold data.

    `has_cells` marks the columns that hold data. For a matrix, `corner` is the name to give its
    column of row names, if that has no heading.
    """
    names: dict[int, str] = {}
    for cell in (cell for cell in header if isinstance(cell, Unreadable)):
        raise InputError(f"{path}, in its header: {cell.problem}")
    leftmost = next(place for place, cell in enumerate(header) if cell != "")
    unnamed = [place for place, cell in enumerate(header) if cell == "" and has_cells[place]]
    if corner and (before := [place for place in unnamed if place < leftmost]):
        header[before[-1]] = corner
    for place, cell in enumerate(header):
        if name := " ".join(as_text(cell).split()):
            names[place] = name
        elif has_cells[place]:
            note(f"{path}: column {place + 1} has no name and is left out.")
    return names
