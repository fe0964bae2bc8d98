"""A file as a table."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cwcf.data.names import as_text, fold
from cwcf.data.tables.frames import as_table
from cwcf.data.tables.grid import SAVE_AS, Grid, read_text, read_workbook
from cwcf.data.tables.notation import Notation
from cwcf.data.tables.table import Table
from cwcf.errors import CwcfWarning, InputError
from cwcf.limits import check_limit


def read_table(
    path: str | Path, expected: Iterable[object] = (), decimal: str | None = None, corner: str = ""
) -> Table:
    """`expected` column names help to tell the header from a title, and one sheet from another.

    `corner` names a first column that has no name of its own.
    """
    path, wanted = Path(path), {fold(name) for name in expected}
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} is an old or password-protected Excel file. {SAVE_AS}")
    if magic == b"PAR1":
        return replace(_read_parquet(path), stated=Notation(decimal))
    grid = read_workbook(path, wanted) if magic == b"PK\x03\x04" else read_text(path)
    return replace(_frame(grid, path, wanted, corner), stated=Notation(decimal))


def _read_parquet(path: Path) -> Table:
    import pandas as pd
    import pyarrow
    import pyarrow.parquet

    try:
        size = pyarrow.parquet.read_metadata(path)
        check_limit("columns", size.num_columns, path, "Keep the columns that you need.")
        check_limit("cells", size.num_rows * size.num_columns, path, "Use a sample of its rows.")
        frame = pd.read_parquet(path)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}). Export it again.") from None
    if frame.empty:
        raise InputError(f"{path} has no rows. Give a table with a row for each case.")
    frame = frame.reset_index(drop=frame.index.names == [None])
    return as_table(frame.rename(columns=as_text).set_axis(range(1, len(frame) + 1)), str(path))


def _frame(grid: Grid, path: Path, wanted: set[str], corner: str) -> Table:
    top = {number: grid.rows[number] for number in list(grid.rows)[:100]}
    filled = {number: len(row) - row.count("") for number, row in top.items()}
    most = max(filled.values(), default=0)
    wide = [number for number in top if filled[number] >= max(most - 1, min(most, 2))]
    named = {number: len(wanted & set(map(fold, row))) for number, row in top.items()}
    # A row of data may hold a wanted name too, but not half of those that it could.
    headers = [number for number in top if 2 * named[number] >= max(1, min(len(wanted), most))]
    start = max(
        headers, key=lambda number: (named[number], filled[number]), default=min(wide, default=0)
    )
    header = top.get(start, [])
    check_limit("columns", len(header), path, "Keep the columns that you need.")
    width = max((place + 1 for place, cell in enumerate(header) if cell != ""), default=0)
    body = {}
    for number, row in grid.rows.items():
        if number <= start or row[:width] == header[:width]:
            continue
        if (grid.separator and len(row) < width) or any(cell != "" for cell in row[width:]):
            raise InputError(
                f"{path}, row {number}: it has {len(row)} cells where the header (row {start})"
                f" names {width}. Complete or remove the row, and quote any text that holds the"
                " separator."
            )
        body[number] = row[:width] + [""] * (width - len(row))
    if not body:
        raise InputError(f"{path} has no rows. Give a header, and below it a row for each case.")
    frame = np.array(list(body.values()), object).T
    names: dict[int, str] = {}
    for place, cell in enumerate(header[:width]):
        name = " ".join(as_text(cell).split()) or (corner if place == 0 else "")
        if name in names.values():
            raise InputError(f"{path}, row {start}: two columns are named {name!r}. Rename one.")
        if name:
            names[place] = name
        elif (frame[place] != "").any():
            message = f"{path}: column {place + 1} has no name and is left out."
            warnings.warn(message, CwcfWarning, stacklevel=2)
    columns = {name: frame[place] for place, name in names.items()}
    return Table(str(path), columns, list(body), grid.separator)
