"""One sheet of an Excel or OpenDocument workbook as a grid."""

import html
import io
import re
import zipfile
from datetime import date, datetime, time
from functools import reduce
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cwcf.core.arrays import Array
from cwcf.errors import InputError, note
from cwcf.files.tables.layout import Grid
from cwcf.files.tables.names import Names, fold
from cwcf.files.tables.table import Unreadable, check_size

UNSAVED = Unreadable("it has formulas with no saved value. Open the workbook and save it.")
HIDDEN_ROW = re.compile(rb'row [^>]*(?:hidden="(?:1|true)"|visibility="(?:filter|collapse)")')
ODS_TAG = re.compile(rb"<\w+:(?:covered-)?table-(row|cell)(?=[\s/>])([^>]*)>")
ODS_COUNT = re.compile(rb"number-(\w+-(?:repeated|spanned))=.(\d+)")
FORMULA = re.compile(  # its cell's attributes, column and row, and its saved value
    rb'c ([^>]*?\br="([A-Z]+)(\d+)"[^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[\w:]+>)'
    rb"\s*(?:<(?:\w+:)?v>([^<]*))?"
)


def read_workbook(file: IO[bytes], path: Path, wanted: set[str], title: str | None) -> Grid:
    book = CalamineWorkbook.from_filelike(file)
    sheet = _sheet(book, path, wanted, title)
    check_size(path, *np.add(sheet.end or (0, 0), 1).tolist())
    cells = np.frompyfunc(_tidy, 1, 1)(np.array(sheet.to_python(False) or [[""]], object))
    merged = sheet.merged_cell_ranges
    file.seek(0)
    if file.read(2) == b"PK":  # an xls file may hold a zip too, but does not begin as one
        xml = _sheet_xml(archive := zipfile.ZipFile(file), sheet.name)
        hidden = len(HIDDEN_ROW.findall(xml))
        errors = xml.count(b' t="e"') + xml.count(b'value-type="error"')
        cells = _with_unsaved(cells, xml, archive, path)
        merged = _merged_in_ods(xml) if merged is None else merged
    else:
        worksheets = [
            own.name for own in book.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet
        ]
        hidden, errors = _hidden_and_errors_in_xls(file, worksheets.index(sheet.name))
    # calamine tells nothing of hidden rows, and gives error values as blanks.
    if hidden:
        note(f"{path} has {hidden:,} hidden rows, which are read too. Delete any that must not be.")
    if errors:
        note(f"{path} has {errors:,} error values, such as #DIV/0!. They count as missing.")
    in_use, across = (cells != "").any(1), []
    for (top, left), (bottom, right) in merged or ():
        if top < len(cells) and left < cells.shape[1]:  # copy a merged cell's value to all its rows
            rows = top + np.flatnonzero(in_use[top : bottom + 1])
            cells[rows, left] = cells[top, left]
            across += [(row, left, right) for row in rows.tolist() if right > left]
    return Grid(cells, np.arange(len(cells)) + 1, np.full(len(cells), cells.shape[1]), None, across)


def _tidy(cell: object) -> object:
    if type(cell) is float:  # a workbook holds an id of 7 as 7.0
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    if type(cell) is date:  # at midnight, so that a column's moments are of one type
        return datetime.combine(cell, time())
    return cell.strip() if isinstance(cell, str) else cell


def _sheet(book: CalamineWorkbook, path: Path, names: set[str], title: str | None) -> CalamineSheet:
    """Returns the sheet called `title`, or else the visible one with most `names` in a row."""
    if title is not None:
        return book.get_sheet_by_index(Names(book.sheet_names).place(title, f"{path} has no sheet"))
    shown, scores = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible), {}
    titles = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    for sheet in map(book.get_sheet_by_name, titles) if len(titles) > 1 else ():
        if len(top := [row for row in sheet.to_python(nrows=100) if set(row) != {""}]) > 1:
            scores[sheet.name] = max(len(names & set(map(fold, row))) for row in top)
    if len(best := [name for name, score in scores.items() if score == max(scores.values())]) > 1:
        cure = "Name that of the cases with --sheet (`sheet:` in the pipeline), or save it alone."
        raise InputError(f"{path} has tables on the sheets {best}. {cure}")
    return book.get_sheet_by_name((best or titles)[0])


def _sheet_xml(archive: zipfile.ZipFile, title: str) -> bytes:
    """Returns the raw XML of one sheet of an xlsx or ods file."""
    if "xl/workbook.xml" not in (members := archive.namelist()):
        parts = archive.read("content.xml").split(b":table ") if "content.xml" in members else []
        starts = (html.unescape(xml[:400].decode(errors="ignore")) for xml in parts)
        named = (
            xml for xml, start in zip(parts, starts, strict=True) if f'name="{title}"' in start
        )
        return next(named, b"")
    sheets = ElementTree.XML(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = next(sheet.attrib for sheet in sheets if sheet.get("name") == title)
    links = ElementTree.XML(archive.read("xl/_rels/workbook.xml.rels"))
    key = next(value for name, value in ids.items() if name.endswith("}id"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _merged_in_ods(xml: bytes) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and last (row, column) of each merged cell. calamine gives them for Excel only."""
    ranges, row, next_row, column = [], 0, 0, 0
    for tag, attributes in ODS_TAG.findall(xml) if b"-spanned=" in xml else ():
        count = {key: int(number) for key, number in ODS_COUNT.findall(attributes)}
        if tag == b"row":
            row, next_row, column = next_row, next_row + count.get(b"rows-repeated", 1), 0
            continue
        down, across = count.get(b"rows-spanned", 1), count.get(b"columns-spanned", 1)
        if down * across > 1:  # a row that is repeated repeats its merged cells too
            ranges.append(((row, column), (max(row + down, next_row) - 1, column + across - 1)))
        column += count.get(b"columns-repeated", 1)
    return ranges


def _hidden_and_errors_in_xls(file: IO[bytes], place: int) -> tuple[int, int]:
    """How many rows of the sheet are hidden, and how many cells hold an error value."""
    import xlrd

    file.seek(0)
    sheet = xlrd.open_workbook(
        file_contents=file.read(),
        logfile=io.StringIO(),
        encoding_override="latin-1",  # its text is not used
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
    ).sheet_by_index(place)
    errors = sum(sheet.row_types(row).count(xlrd.XL_CELL_ERROR) for row in range(sheet.nrows))
    return sum(row.hidden for row in sheet.rowinfo_map.values()), errors


def _with_unsaved(cells: Array, xml: bytes, archive: zipfile.ZipFile, path: Path) -> Array:
    """Returns a sheet's `cells` with `UNSAVED` for each formula that has no stored result.

    The reader, calamine, gives those as blanks, which would pass for missing values. `xml` is the
    sheet's raw XML within the workbook `archive`.
    """
    formulas = FORMULA.findall(xml) if re.search(rb"f[ >/]", xml) else []
    doubtful = [f[1:] for f in formulas if f[3] in (b"", b"0") and b't="str"' not in f[0]]
    # Some libraries write 0 for every formula, and ask the spreadsheet to compute on opening.
    all_zero = 0 < len(doubtful) == len(formulas)
    stale = all_zero and re.search(rb'fullCalcOnLoad="[1t]', archive.read("xl/workbook.xml"))
    spots = [(row, letters) for letters, row, value in doubtful if stale or not value]
    unsaved = [(int(row), reduce(lambda n, c: 26 * n + c - 64, at, 0)) for row, at in spots]
    check_size(path, *(shape := np.max([cells.shape, *unsaved], 0)).tolist())
    cells = np.pad(cells, [(0, more) for more in shape - cells.shape], constant_values="")
    cells[tuple(np.array(unsaved, int).reshape(-1, 2).T - 1)] = UNSAVED
    return cells
