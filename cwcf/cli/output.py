"""A command's table of results, as CSV, TSV, xlsx or Parquet."""

import io
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, BinaryIO

from cwcf.errors import InputError, note
from cwcf.files.atomic import atomic, check_writable
from cwcf.files.spreadsheet import csv_line
from cwcf.files.tables.names import as_text

INPUTS = ("table", "model", "prices", "error_cost", "validation", "training", "protocol")
OTHER_FORMATS = [
    *[".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".feather", ".arrow"],
    *[".dta", ".sav", ".arff", ".gz", ".zip"],
]
MOST_SHEET_ROWS, MOST_SHEET_DIGITS = 1_048_576, 15
Columns = list[tuple[str, list[Any]]]  # names and cells; None is blank


def check_output(path: str | None, options: Namespace) -> None:
    """Raises an error if `path` is an input or cannot be written.

    Call it before any work, so that neither an input nor a long fit is lost.
    """
    if path is None:
        return
    given = [Path(typed) for name in INPUTS if (typed := vars(options).get(name))]
    given += map(Path, vars(options).get("compare", ()))
    if Path(path).exists() and any(file.exists() and file.samefile(path) for file in given):
        raise InputError(f"{path} is one of the inputs. Give the output another name.")
    check_writable(path)


def check_table_output(path: str | None, options: Namespace) -> None:
    check_output(path, options)
    if path and (ending := Path(path).suffix.lower()) in OTHER_FORMATS:
        # Not an error, as scripts may have such a name and read the file as CSV.
        note(f"{path} will hold CSV, not {ending}. The other formats are .tsv, .xlsx and .parquet.")


def write_table(path: str | None, columns: Columns) -> None:
    """Writes the format that the ending of `path` names. Without a path, it prints CSV."""
    ending = Path(path or "").suffix.lower()
    if path and ending in (".xlsx", ".parquet"):
        with atomic(path) as file:
            (_write_workbook if ending == ".xlsx" else _write_parquet)(file, columns)
        return
    separator = "\t" if ending in (".tsv", ".tab") else ","
    rows = zip(*([name, *map(_text, cells)] for name, cells in columns), strict=True)
    text = "".join(csv_line(row, separator) for row in rows)
    if path:
        with atomic(path) as file:
            file.write(text.encode())
        return
    encoding = sys.stdout.encoding or "utf-8"
    if text.encode(encoding, "replace").decode(encoding) != text:
        note(f"Letters that {encoding} lacks are shown as escapes. To keep them, write with -o.")
    sys.stdout.write(text)


def _text(cell: Any) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else as_text(cell)


def _write_workbook(file: BinaryIO, columns: Columns) -> None:
    import xlsxwriter

    if len(columns[0][1]) >= MOST_SHEET_ROWS:
        raise InputError(f"A sheet holds {MOST_SHEET_ROWS:,} rows. Write .csv or .parquet instead.")
    # The book is built in memory, so that only the final write can meet a full disk, and no
    # temporary file is left.
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("answers")
        for column, (name, cells) in enumerate(columns):
            for row, cell in enumerate([name, *cells]):
                if isinstance(cell, int | float) and abs(cell) < 10**MOST_SHEET_DIGITS:
                    sheet.write(row, column, cell)
                elif text := _text(cell):
                    sheet.write_string(row, column, text)  # or =1+1 would be a formula
    file.write(content.getbuffer())


def _write_parquet(file: BinaryIO, columns: Columns) -> None:
    import pyarrow
    import pyarrow.parquet

    def array(cells: list[Any]) -> Any:
        try:
            return pyarrow.array(cells)
        except (pyarrow.ArrowException, OverflowError):  # such as numbers beside text
            return pyarrow.array([None if cell is None else _text(cell) for cell in cells])

    arrays, names = [array(cells) for _, cells in columns], [name for name, _ in columns]
    pyarrow.parquet.write_table(pyarrow.table(arrays, names), file)
