"""One sheet of an xlsx workbook as a grid."""

import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import openpyxl
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from cwcf.errors import InputError
from cwcf.limits import check_limit
from cwcf.tables.grid import SAVE_AS, Grid, gather
from cwcf.tables.names import Names, fold
from cwcf.tables.table import Unsaved

HEAD = 50_000  # cells
MERGE = re.compile(rb'mergeCell [^>]*?ref="([A-Z]+\d+:[A-Z]+\d+)"')
FORMULA = re.compile(
    rb"<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)


def read_workbook(path: Path, wanted: set[str], sheet_name: str | None, head: bool) -> Grid:
    """If `head`, only its first rows."""
    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as file:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_limit("bytes", unpacked, f"{path}, unpacked,", "Save it as CSV or Parquet.")
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                sheet = _choose(book, path, wanted, sheet_name)
                cells, numbers, lengths = gather(_rows(sheet, HEAD if head else None), path, object)
            if head:
                return Grid(cells, numbers, lengths)
            # Read row by row, openpyxl shows neither merged cells nor formulas beside values.
            with archive.open(sheet._worksheet_path) as xml:
                merges, unsaved = _scan(
                    xml, bool(book.calculation and book.calculation.fullCalcOnLoad)
                )
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{path} is not a readable xlsx workbook ({error}). {SAVE_AS}") from None
    if unsaved:
        more = np.maximum(0, np.max(unsaved, 0) - cells.shape)
        check_limit("cells", int(np.prod(more + cells.shape)), path, "Open and save the workbook.")
        cells = np.pad(cells, [(0, each) for each in more], constant_values="")
        cells[tuple(np.array(unsaved).T - 1)] = Unsaved()
        numbers, lengths = np.arange(len(cells)) + 1, np.full(len(cells), cells.shape[1])
    return Grid(cells, numbers, lengths, merged=_fill_down(cells, merges))


def _rows(sheet: Any, most_cells: int | None) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some programs record a wrong size
    count = 0
    for number, row in enumerate(sheet.values, 1):
        yield number, [c.strip() if isinstance(c, str) else "" if c is None else c for c in row]
        if most_cells and (count := count + len(row)) > most_cells:
            return


def _choose(book: Any, path: Path, wanted: set[str], name: str | None) -> Any:
    """The named sheet, or the visible one with the most wanted names in one row."""
    if name is not None:
        titles = Names([sheet.title for sheet in book.worksheets])
        return book.worksheets[titles.place(name, f"{path} has no sheet")]
    visible, scores = [each for each in book.worksheets if each.sheet_state == "visible"], {}
    for sheet in visible if len(visible) > 1 else ():
        filled = (row for _, row in _rows(sheet, HEAD) if row.count("") < len(row))
        if len(top := list(itertools.islice(filled, 50))) > 1:
            scores[sheet.title] = max(len(wanted & set(map(fold, row))) for row in top)
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"{path} has tables on the sheets {best}. Name the sheet of cases with --sheet"
            " (`sheet:` in the pipeline), or save the right one on its own."
        )
    return book[best[0]] if best else visible[0]


def _scan(xml: IO[bytes], never_computed: bool) -> tuple[list[Any], list[tuple[int, int]]]:
    """The merged ranges, and the row and column of each formula that has no saved value."""
    merges: list[Any] = []
    unsaved, zeros = list[tuple[int, int]](), list[tuple[int, int]]()
    computed, rest = False, b""
    while part := rest + (more := xml.read(1 << 20)):
        end = part.rfind(b"row>") + 1 if more else len(part)
        part, rest = part[:end], part[end:]
        merges += [range_boundaries(each.decode()) for each in MERGE.findall(part)]
        for attributes, value in FORMULA.findall(part) if re.search(rb"[<:]f[ >/]", part) else ():
            if value not in (b"", b"0") or b't="str"' in attributes:  # that may be empty text
                computed = True
            elif spot := re.search(rb'\br="(\w+)"', attributes):
                (zeros if value else unsaved).append(coordinate_to_tuple(spot[1].decode()))
    # Some libraries write 0 for every formula, and ask the spreadsheet to compute on opening.
    return merges, unsaved + (zeros if never_computed and not computed else [])


def _fill_down(cells: Any, merges: list[Any]) -> list[tuple[int, int, int]]:
    """A merged cell holds for all its rows. Returns the spans across, which wait for the header."""
    in_use, across = (cells != "").any(1), []
    for left, top, right, bottom in merges:
        if top <= len(cells) and left <= cells.shape[1]:
            rows = top - 1 + np.flatnonzero(in_use[top - 1 : bottom])
            cells[rows, left - 1] = cells[top - 1, left - 1]
            across += [(row + 1, left - 1, right - 1) for row in rows.tolist() if right > left]
    return across
