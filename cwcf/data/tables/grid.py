"""A file as rows of cells, whatever its format, encoding and separator."""

import codecs
import csv
import io
import itertools
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cwcf.data.names import fold
from cwcf.errors import InputError
from cwcf.limits import check_limit

SEPARATORS = "\t;|,"  # a tie goes to the earlier: commas also stand in numbers
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
SAVE_AS = "Save it as CSV, xlsx or Parquet."


@dataclass(frozen=True)
class Grid:
    rows: dict[int, list[Any]]  # by the number that an editor shows; blank rows are left out
    separator: str | None  # None for a workbook, whose numbers are numbers already


def _filled(rows: Iterable[tuple[int, Iterable[Any]]], path: Path) -> dict[int, list[Any]]:
    kept, cells = {}, 0
    for number, row in rows:
        row = [
            cell.strip() if isinstance(cell, str) else "" if cell is None else cell for cell in row
        ]
        cells += len(row)
        check_limit("cells", cells, path, "Use a sample of its rows.")
        if row.count("") < len(row):
            kept[number] = row
    return kept


def decode(raw: bytes, path: Path) -> str:
    encodings = [name for mark, name in MARKS.items() if raw.startswith(mark)][:1]
    if not encodings and raw[:200].count(0) > 2:  # UTF-16 with no mark, not a stray NUL
        encodings = ["utf-16-be" if raw[0] == 0 else "utf-16-le"]
    for encoding in encodings or ["utf-8-sig", "cp1252", "latin-1"]:
        try:
            text = raw.decode(encoding).rstrip("\x1a\0")
        except UnicodeError:
            continue
        if not re.search("[\0-\x08]", text):
            return re.sub("[\ufeff\u200b]", "", text)
    raise InputError(f"{path} is not a text table. {SAVE_AS}")


def _records(text: str, separator: str, strict: bool) -> Any:
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def guess_separator(text: str) -> str:
    """The one that cuts the most lines into the same number of cells."""

    def agreement(separator: str) -> int:
        try:
            sample = list(itertools.islice(_records(text[:100_000], separator, False), 200))
        except csv.Error:
            return 0
        return max(Counter(len(row) for row in sample if len(row) > 1).values(), default=0)

    return max(SEPARATORS, key=agreement)


def read_text(path: Path) -> Grid:
    check_limit("bytes", path.stat().st_size, path, "Use a sample of its rows.")
    text = decode(path.read_bytes(), path)
    if declared := re.match(r'"?sep=(.)"?[ ,;]*(?=[\r\n])', text):  # Excel's hint
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = guess_separator(text)

    def numbered() -> Iterator[tuple[int, list[str]]]:
        # Spaces after a closing quote are harmless; any other slip in quoting would swallow rows.
        tidy = re.sub(rf'" +(?={re.escape(separator)}|\r|\n|$)', '"', text)
        records, start = _records(tidy, separator, True), 1
        try:
            for record in records:
                yield start, record
                start = records.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, row {start}: {error}. Check the quotes in that row."
            ) from None

    return Grid(_filled(numbered(), path), separator)


def read_workbook(path: Path, wanted: set[str]) -> Grid:
    """The visible sheet that holds the table: the only one, or the only one with a wanted name."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_limit("bytes", unpacked, f"{path}, unpacked,", "Save the table as CSV or Parquet.")
        sheets = {}
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size
                if sheet.sheet_state == "visible":
                    sheets[sheet.title] = _filled(enumerate(sheet.values, 1), path)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{path} is not a readable xlsx workbook ({error}). {SAVE_AS}") from None

    def matches(rows: dict[int, list[Any]]) -> int:
        top = itertools.islice(rows.values(), 50)
        return max(len(wanted & {fold(cell) for cell in row}) for row in top)

    scores = {title: matches(rows) for title, rows in sheets.items() if len(rows) > 1}
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise InputError(f"{path} has tables on the sheets {best}. Save the right one on its own.")
    return Grid(sheets[best[0]] if best else {}, None)
