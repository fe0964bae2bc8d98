"""A file as a table, whatever its format."""

import contextlib
import os
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from cwcf.errors import InputError
from cwcf.limits import PastLimit
from cwcf.tables.grid import SAVE_AS
from cwcf.tables.layout import Expected, lay_out
from cwcf.tables.options import Reading
from cwcf.tables.table import Table
from cwcf.tables.text import read_text
from cwcf.tables.typed_files import read_parquet, read_stata

LARGE = 2_000_000  # bytes; a workbook of a tenth of that takes as long to read


def read_table(
    path: str | os.PathLike[str],
    expected: Expected,
    reading: Reading,
    check: Callable[[Table], object] | None = None,
) -> Table:
    """Of a large file the first rows are read first, so that one past a limit is refused at once.

    `check` is then given those rows, and may raise `PastLimit` too.
    """
    path = Path(path)
    try:
        if path.is_fifo() or path.is_char_device():
            raise InputError(f"{path} is a stream, and a table is read twice. Save it to a file.")
        with path.open("rb") as file:
            magic = file.read(11)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if path.stat().st_size > LARGE / (10 if magic.startswith((b"PK", b"PAR1")) else 1):
        with warnings.catch_warnings(action="ignore"), _only_limits():
            head = _read(path, magic, expected, reading, head=True)
            if check:
                check(head)
    return _read(path, magic, expected, reading, head=False)


@contextlib.contextmanager
def _only_limits() -> Iterator[None]:
    """Any other fault may come of the cut, and a true one is met again in the whole file."""
    try:
        yield
    except PastLimit as error:
        raise PastLimit(
            re.sub(r" has (?=[\d,]+ (classes|categories);)", " has at least ", str(error))
        ) from None
    except InputError:
        pass


def _read(path: Path, magic: bytes, expected: Expected, reading: Reading, head: bool) -> Table:
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or password-protected Excel file. {SAVE_AS}")
    if magic.startswith(b"PAR1"):
        return replace(read_parquet(path, head), stated=reading.notation)
    if magic == b"<stata_dta>" or (path.suffix.lower() == ".dta" and b"\0" in magic):
        return replace(read_stata(path, head), stated=reading.notation)
    if magic.startswith(b"PK\x03\x04"):
        from cwcf.tables.workbook import read_workbook

        grid = read_workbook(path, expected.names, reading.sheet, head)
    else:
        grid = read_text(path, expected.names, reading, head)
    return lay_out(grid, path, expected, reading)
