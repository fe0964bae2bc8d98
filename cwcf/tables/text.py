"""A text file as a grid, whatever its encoding and separator."""

import csv
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cwcf.errors import InputError, note
from cwcf.limits import LIMITS, check_limit
from cwcf.tables.grid import FEWER_ROWS, SAVE_AS, Grid, gather
from cwcf.tables.names import fold
from cwcf.tables.options import Reading

SEPARATORS = "\t;|,"  # a tie goes to the earlier: commas also stand in numbers
HEAD = 1 << 20  # bytes
NAME_ENCODING = "Name its encoding with --encoding (`encoding:` in the pipeline), such as cp1251."
ARFF = re.compile(r"(?:\s*%[^\n]*\n)*\s*@relation\s", re.I)
ATTRIBUTE = re.compile(r"""^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{)?""", re.I | re.M)


def decode(raw: bytes, path: Path, reading: Reading) -> str:
    encoding, legacy = reading.encoding, reading.legacy_encoding or "cp1252"
    try:
        from bs4.dammit import UnicodeDammit
    except ImportError:  # a model that is served with NumPy alone
        encoding = encoding or "utf-8"
    if encoding:
        try:
            text = raw.decode(encoding)
        except UnicodeError as error:
            raise InputError(f"{path} is not {encoding} ({error}). {NAME_ENCODING}") from None
    else:
        found = UnicodeDammit(raw, user_encodings=[json.detect_encoding(raw), legacy, "latin-1"])
        text, encoding = found.unicode_markup or "", found.original_encoding or "utf"
    text = text.rstrip("\x1a\0").replace("\ufeff", "").replace("\u200b", "")
    if any(chr(code) in text for code in range(9)):
        raise InputError(f"{path} is not a text table. {SAVE_AS}")
    if not (reading.encoding or reading.legacy_encoding or encoding.startswith("utf")):
        word = re.search(r"[^\0-\x7f]\w{0,20}", text)
        note(
            f"{path} is not Unicode, and is read as Windows-1252, with {word and word[0]!r} in it."
            f" Does that look wrong? {NAME_ENCODING}"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _lines(text: str) -> Iterator[str]:
    """A part at a time, as a list of all lines would take several times the text's memory."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + HEAD) + 1 or len(text)
        yield from (f"{line}\n" for line in text[start:end].removesuffix("\n").split("\n"))
        start = end


def _records(lines: Iterable[str], separator: str, strict: bool, **dialect: Any) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    spaced = separator != "\t"
    return csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=strict, **dialect)


def guess_separator(text: str, wanted: set[str]) -> str:
    """The one that sets wanted names apart, and cuts the most lines into equally many cells."""

    def merit(separator: str) -> tuple[bool, int]:
        try:
            rows = list(itertools.islice(_records(_lines(text[:100_000]), separator, False), 200))
        except csv.Error:
            return False, 0
        named = any(fold(cell) in wanted for row in rows[:20] for cell in row if cell[:1])
        return named, max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    merits = {separator: merit(separator) for separator in SEPARATORS + " "}
    best = max(SEPARATORS, key=lambda separator: (merits[separator][1] > 1, merits[separator]))
    # Spaces stand in any text, so they separate only where nothing else does.
    (named, agreeing), (named_by_spaces, spaced) = merits[best], merits[" "]
    return (
        " " if not named and spaced >= (agreeing if named_by_spaces else 2 * agreeing + 2) else best
    )


def _numbered(records: Any, path: Path, start: int = 1) -> Iterator[tuple[int, list[str]]]:
    number = start
    try:
        for record in records:
            yield number, record
            number = start + records.line_num
    except csv.Error as error:
        raise InputError(f"{path}, row {number}: {error}. Check the quotes in that row.") from None


def read_text(path: Path, wanted: set[str], reading: Reading, head: bool) -> Grid:
    """If `head`, only the whole rows in the first megabyte."""
    check_limit("bytes", path.stat().st_size, path, FEWER_ROWS)
    with path.open("rb") as file:
        text = decode(file.read(HEAD if head else -1), path, reading)
    if ARFF.match(text):
        return _read_arff(text, path)
    if declared := re.match(r'"?sep=(.)"?[ ,;]*(?=\n)', text):  # Excel's hint
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = guess_separator(text, wanted)
    # Spaces after a closing quote are harmless; any other slip in quoting would swallow rows.
    text = re.sub(rf'" +(?={re.escape(separator)}|\n|$)', '"', text) if '" ' in text else text
    rows: Any = _numbered(_records(_lines(text), separator, strict=not head), path)
    if head:
        rows = list(rows)
        rows = rows[:-1] or rows  # the last is cut short
    grid = Grid(*gather(rows, path, np.dtypes.StringDType()), separator)
    if head and grid.numbers[-1] == len(grid.numbers):  # or quoted text holds line breaks
        _check_cells(path, grid.cells.shape[1])
    return grid


def _check_cells(path: Path, width: int) -> None:
    """By counting line breaks, which is a hundred times faster than reading the rows."""
    if path.stat().st_size > LIMITS["cells"]:
        lines = 0
        with path.open("rb") as file:
            while part := file.read(HEAD):
                lines += int(np.count_nonzero(np.frombuffer(part, np.uint8) == ord("\n")))
                check_limit("cells", lines * width, path, FEWER_ROWS, counted=False)


def _read_arff(text: str, path: Path) -> Grid:
    if not (mark := re.search(r"^\s*@data[ \t]*$", text, re.I | re.M)):
        raise InputError(f"{path} is an ARFF file with no @data line. Export it again.")
    top, body = text[: mark.end()], re.sub(r"(?m)^[ \t]*%.*", "", text[mark.end() + 1 :])
    if body.lstrip().startswith("{"):
        raise InputError(f"{path} is a sparse ARFF file. {SAVE_AS}")
    nominal = {"".join(found[:3]): bool(found[3]) for found in ATTRIBUTE.findall(top)}
    quote = re.search(r"""(?m)(?:^|,) *(["'])""", body)
    dialect = {"quotechar": quote[1] if quote else "'", "escapechar": "\\"}
    separator = "," if "," in body[:HEAD] else " "
    records, line = _records(_lines(body), separator, True, **dialect), top.count("\n") + 1
    rows = itertools.chain([(line, list(nominal))], _numbered(records, path, line + 1))
    grid = Grid(*gather(rows, path, np.dtypes.StringDType()), ",")
    return replace(grid, categorical=frozenset(name for name in nominal if nominal[name]))
