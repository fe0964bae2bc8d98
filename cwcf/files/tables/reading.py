"""A file as a table, whatever its format."""

import contextlib
import importlib
import io
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from cwcf.errors import InputError
from cwcf.files.limits import LIMITS, PastLimit, check_limit
from cwcf.files.tables import statistics_files, typed_files
from cwcf.files.tables.arff import read_arff
from cwcf.files.tables.layout import Expected, Grid, lay_out
from cwcf.files.tables.options import Reading
from cwcf.files.tables.table import Table, check_size
from cwcf.files.tables.text import SAVE_AS, decode, read_delimited

LARGE, HEAD = 2_000_000, 1 << 20  # bytes: when a file counts as large, and how much to preview
SIGNATURES = {  # how a file of each kind begins
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY",
    "lzma": rb"\xfd7zXZ",
    "xlsx, ods or zip": rb"PK\x03\x04",
    "Excel": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1",
    "Stata": rb"<stata_dta>|[f-s][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}",
    "text": rb"",
}
STRUCTURED_TEXT = {
    "JSON": (r'((```|//).*)?\s*((\[\s*)?\{\s*"|\[\s*(\[\s*["\d]|\]\s*$))', typed_files.read_json),
    "ARFF": (r"(?i)(?:\s*%[^\n]*\n)*\s*@relation\s", read_arff),
}
WORKBOOKS = ("xlsx, ods or zip", "Excel")
COUNT = re.compile(r"has (?=[\d,]+ (classes|categories);)")
NO_TABLE = re.compile(r"(?i)(^|/)(\.|__MACOSX|readme|licen[cs]e)|(/|\.md|\.pdf|\.names)$")


def read_table(
    path: str | os.PathLike[str],
    expected: Expected,
    reading: Reading,
    check: Callable[[Table], object] = lambda head: None,
) -> Table:
    """Reads a file of any supported format into a `Table`.

    The first rows of a large file are read beforehand, so that a file past a size limit is refused
    quickly. `check` is called with those rows, and may raise `PastLimit` too.
    """
    path = Path(path)
    if path.is_fifo() or path.is_char_device():
        raise InputError(f"{path} is a stream, and a table is read twice. Save it to a file.")
    try:
        packed = path.open("rb")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None

    def read(head: bool) -> Table:
        found = _read(file, path, expected.names, reading, head)
        table = found if isinstance(found, Table) else lay_out(found, path, expected, reading)
        return replace(table, stated=reading.notation)

    with packed:
        with _reading_as(_kind(packed), path):
            file = _unpacked(packed, path)
        kind, size = _kind(file), file.seek(0, os.SEEK_END)
        check_limit("bytes", size * (kind != "Parquet"), path, "Use a sample of its rows.")
        try:
            if size > LARGE / (10 if kind == "Parquet" else 1) and kind not in WORKBOOKS:
                with warnings.catch_warnings(action="ignore"):
                    check(read(head=True))
        except InputError as error:  # other errors may be due to truncation; real ones recur below
            if isinstance(error, PastLimit):
                raise PastLimit(COUNT.sub("has at least ", str(error))) from None
        return read(head=False)


@contextlib.contextmanager
def _reading_as(kind: str, path: Path) -> Iterator[None]:
    """Whatever a format's library raises, a panic in Rust included, becomes an `InputError`."""
    try:
        yield
    except (InputError, Warning, ImportError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(f"{path} is not a readable {kind} file ({error}). {SAVE_AS}") from None


def _kind(file: IO[bytes]) -> str:
    file.seek(0)
    start, _ = file.read(32), file.seek(0)
    return next(kind for kind, signature in SIGNATURES.items() if re.match(signature, start))


def _unpacked(file: IO[bytes], path: Path) -> IO[bytes]:
    """Decompresses a file after checking its unpacked size.

    Other files are returned as they are.
    """
    where, cure = f"{path}, unpacked,", "Use a sample of its rows, or Parquet."
    if (kind := _kind(file)) in ("gzip", "bz2", "lzma"):
        stream = importlib.import_module(kind).open(file)
        check_limit("bytes", stream.seek(LIMITS["bytes"] + 1), where, cure, counted=False)
        stream.seek(0)  # seeking has kept nothing in memory
        return _unpacked(io.BytesIO(stream.read()), path)
    if kind != WORKBOOKS[0]:
        return file
    archive = zipfile.ZipFile(file)
    check_limit("bytes", sum(member.file_size for member in archive.infolist()), where, cure)
    names = [name for name in archive.namelist() if not NO_TABLE.search(name)]
    if {"[Content_Types].xml", "content.xml"} & set(names):  # a workbook
        return file
    if len(names) != 1:
        raise InputError(f"{path} holds the files {names[:10]}. Unpack the one with the cases.")
    return _unpacked(io.BytesIO(archive.open(names[0]).read(LIMITS["bytes"])), path)


def _read(file: IO[bytes], path: Path, names: set[str], how: Reading, head: bool) -> Table | Grid:
    with _reading_as(kind := _kind(file), path):
        if kind == "Parquet":
            return typed_files.read_parquet(file, path, head)
        if kind in statistics_files.KINDS:
            return statistics_files.read_statistics(file, path, kind, how.encoding, head)
        if kind in WORKBOOKS:
            from cwcf.files.tables.workbook import read_workbook

            return read_workbook(file, path, names, how.sheet)
    text = decode(file.read(HEAD if head else -1), path, how)
    text = (text.rpartition("\n")[0] or text) if head else text  # the last line is cut short
    for kind, (start, read) in STRUCTURED_TEXT.items():
        if re.match(start, text):
            with _reading_as(kind, path):
                return read(text, path)
    grid = read_delimited(text, path, names, strict=not head)
    if head and grid.numbers[-1] == len(grid.numbers):  # so no quoted cell spans lines
        lines = sum(part.count(b"\n") for part in iter(lambda: file.read(HEAD), b""))
        check_size(path, len(grid.cells) + lines, grid.cells.shape[1], counted=False)
    return grid
