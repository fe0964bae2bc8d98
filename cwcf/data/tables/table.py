"""A user's table: its header found, and its columns read as numbers or as text."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cwcf.data.names import Names, as_text, fold
from cwcf.data.tables.grid import SAVE_AS, Grid, read_text, read_workbook
from cwcf.data.tables.numbers import CURRENCY, is_missing, to_number
from cwcf.errors import CwcfWarning, InputError
from cwcf.limits import check_limit

WHOLE = re.compile(r"(-?\d+)(?:[.,]00?)?")


@dataclass(frozen=True)
class Table:
    source: str  # what messages call it
    cells: pd.DataFrame  # as found; the index holds the row numbers
    separator: str | None = None
    decimal: str | None = None

    @cached_property
    def names(self) -> Names:
        return Names(list(self.cells.columns))

    def name(self, typed: object) -> Any:
        return self.cells.columns[self.names.place(typed, f"{self.source} has no column")]

    def error(self, row: object, column: object, message: str) -> InputError:
        return InputError(f"{self.source}, row {row}, column {column!r}: {message}")

    def text(self, name: Any) -> pd.Series:
        """Strings, and None where a cell is missing."""
        codes, cells = self._distinct(name)
        texts = [None if is_missing(cell) else as_text(cell) for cell in cells]
        return pd.Series(np.array([*texts, None], object)[codes], self.cells.index, object)

    def codes(self, name: Any) -> pd.Series:
        """Like `text`, but where all are numbers, 1 and 1.0 and 1,0 are the same code."""
        text = self.text(name)
        whole = {cell: WHOLE.fullmatch(cell) for cell in text.dropna().unique()}
        if not all(whole.values()):
            return text
        plain = {cell: match[1] for cell, match in whole.items() if match}
        return text.map(plain).astype(object).where(text.notna(), None)

    def holds_numbers(self, name: Any) -> bool:
        """Whether at least half of its filled cells are numbers."""
        column = self.cells[name]
        if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(column):
            return False
        if pd.api.types.is_numeric_dtype(column):
            return True
        codes, cells = self._distinct(name)
        votes = [
            (
                0
                if is_missing(cell, True)
                else -1
                if to_number(cell, ".") is to_number(cell, ",") is None
                else 1
            )
            for cell in cells[:5000]
        ]
        return bool(
            np.bincount(codes[codes >= 0], minlength=len(cells))[:5000] @ np.array(votes) >= 0
        )

    def numbers(self, name: Any, cure: str = "Correct it or leave it empty.") -> pd.Series:
        column = self.cells[name]
        if pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy(float, na_value=np.nan)
        else:
            codes, cells = self._distinct(name)
            values = np.array([*self._parse(name, codes, cells, cure), np.nan])[codes]
        if (infinite := np.isinf(values)).any():
            raise self.error(
                column.index[infinite.argmax()], name, f"the value is infinite. {cure}"
            )
        return pd.Series(values, column.index)

    def _distinct(self, name: Any) -> tuple[np.ndarray, list[Any]]:
        codes, cells = pd.factorize(self.cells[name])
        return codes, [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]

    def _parse(self, name: Any, codes: np.ndarray, cells: list[Any], cure: str) -> list[float]:
        def refuse(place: int, message: str) -> InputError:
            row = self.cells.index[(codes == place).argmax()]
            return self.error(row, name, f"{cells[place]!r} {message}")

        typed = "\n".join(cell for cell in cells if isinstance(cell, str))
        # float would read 1_2 as 12.
        if self.separator in (",", None) and self.decimal != "," and "_" not in typed:
            try:  # the common case, many times faster
                return [np.nan if cell in ("", "?", "NA") else float(cell) for cell in cells]
            except (TypeError, ValueError):
                pass
        readings = {
            mark: [np.nan if is_missing(cell, True) else to_number(cell, mark) for cell in cells]
            for mark in self.decimal or ".,"
        }
        whole: dict[str, Any] = {mark: each for mark, each in readings.items() if None not in each}
        if not whole:
            closest = min(readings.values(), key=lambda reading: reading.count(None))
            raise refuse(closest.index(None), f"is not a number like the others. {cure}")
        first, last = np.array([*whole.values()])[[0, -1]]
        if len(signs := list(dict.fromkeys(CURRENCY.findall(typed)))) > 1:
            place = next(
                at for at, cell in enumerate(cells) if signs[1] in CURRENCY.findall(str(cell))
            )
            raise refuse(place, f"mixes the currencies {signs}. Use one.")
        if "%" in typed:  # beside 5%, a bare 7 could be 7% or 700%
            for at in np.flatnonzero(abs(first) > 1).tolist():
                if "%" not in str(cells[at]):
                    raise refuse(at, "stands among percentages. Give all or none a % sign.")
        differs = (first != last) & ~np.isnan(first)
        if not differs.any():
            return first.tolist()
        # Such as 1,234 or 1.234 throughout. Other columns may settle it.
        mark = self._evident_decimal
        if mark is None and self.separator != ";" and "," not in cells[differs.argmax()]:
            mark = "."
        if mark is None:
            raise refuse(
                differs.argmax(),
                "can be read with a decimal point or a decimal comma. Say which with --decimal "
                "(`decimal:` in the pipeline), or save numbers without thousands separators.",
            )
        return whole[mark]

    @cached_property
    def _evident_decimal(self) -> str | None:
        marks = set()
        for cell in pd.unique(self.cells.head(300).to_numpy(object).ravel()):
            if isinstance(cell, str):
                possible = [mark for mark in ".," if to_number(cell, mark) is not None]
                marks |= set(possible if len(possible) == 1 else [])
        return marks.pop() if len(marks) == 1 else None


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
        return Table(str(path), _read_parquet(path), None, decimal)
    grid = read_workbook(path, wanted) if magic == b"PK\x03\x04" else read_text(path)
    return Table(str(path), _frame(grid, path, wanted, corner), grid.separator, decimal)


def _read_parquet(path: Path) -> pd.DataFrame:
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
    return frame.rename(columns=as_text).set_axis(range(1, len(frame) + 1))


def _frame(grid: Grid, path: Path, wanted: set[str], corner: str) -> pd.DataFrame:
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
    frame = pd.DataFrame(list(body.values()), list(body), dtype=object)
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
    return frame[list(names)].rename(columns=names)
