"""Delimited text as a grid, whatever its encoding and separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice
from operator import not_
from pathlib import Path

import numpy as np

from cwcf.errors import InputError, note
from cwcf.files.tables.layout import Grid
from cwcf.files.tables.names import fold
from cwcf.files.tables.options import Reading
from cwcf.files.tables.table import check_size

SEPARATORS = "\t;|,"  # a tie goes to the earlier: commas also stand in numbers
BATCH = 500  # rows that are held as Python objects at one time
SAVE_AS = "Save it as CSV, xlsx or Parquet."
NAME_ENCODING = "Name its encoding with --encoding (`encoding:` in the pipeline), such as cp1251."
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def decode(raw: bytes, path: Path, reading: Reading) -> str:
    """Decodes a text file in the stated or detected encoding, and normalises its line endings."""
    from chardet import detect

    found = detect(raw, max_bytes=len(raw) + 1, include_encodings=ENCODINGS)["encoding"]
    is_legacy = found == "Windows-1252"
    encoding = reading.encoding or (is_legacy and reading.legacy_encoding) or found or "utf-8"
    try:
        text = raw.decode(encoding).rstrip("\x1a\0").replace("\ufeff", "").replace("\u200b", "")
    except UnicodeError as error:
        problem = f"{encoding} ({error}). {NAME_ENCODING}" if found else f"a text table. {SAVE_AS}"
        raise InputError(f"{path} is not {problem}") from None
    if any(chr(code) in text for code in range(9)):
        raise InputError(f"{path} is not a text table. {SAVE_AS}")
    if is_legacy and encoding == found and (word := re.search(r"[^\0-\x7f]\w{0,20}", text)):
        said = f"{path} is not Unicode, and is read as Windows-1252, with {word[0]!r} in it."
        note(f"{said} Does that look wrong? {NAME_ENCODING}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _rows(text: str, separator: str, path: Path | None = None) -> Iterator[tuple[int, list[str]]]:
    """Yields each row with its line number. Bad quoting is an error only if `path` is given."""
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))  # a list would take much memory
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    spaced, number = separator != "\t", 1
    records = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=bool(path))
    try:
        for record in records:
            yield number, record
            number = records.line_num + 1
    except csv.Error as error:
        if path:
            raise InputError(f"{path}, row {number}: {error}. Check that row's quotes.") from None


def guess_separator(text: str, wanted: set[str]) -> str:
    """Guesses the separator of a delimited text.

    It prefers one that splits out a `wanted` column name, and then the one that gives the most
    lines the same number of cells.
    """

    def merit(separator: str) -> tuple[bool, int]:
        rows = [row for _, row in islice(_rows(text[:100_000], separator), 200)]
        named = any(fold(cell) in wanted for row in rows[:20] for cell in row if cell[:1])
        return named, max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    merits = {separator: merit(separator) for separator in SEPARATORS + " "}
    best = max(SEPARATORS, key=lambda separator: (merits[separator][1] > 1, merits[separator]))
    # Spaces occur in ordinary text too, so they are chosen only if no other separator fits.
    (named, agreeing), (named_by_spaces, spaced) = merits[best], merits[" "]
    least = agreeing if named_by_spaces else 2 * agreeing + 2
    return " " if not named and spaced >= least else best


def read_delimited(text: str, path: Path, wanted: set[str], strict: bool) -> Grid:
    """Parses delimited text into a grid, checking the size limits as the rows are read."""
    hint = re.match(r'"?sep=(.)"?[ ,;]*(?=\n)', text)  # Excel's first line, such as sep=;
    separator = hint[1] if hint else guess_separator(text, wanted)
    text = text.removeprefix(hint[0]) if hint else text
    # Spaces after a closing quote are harmless; any other slip in quoting would swallow rows.
    text = re.sub(rf'" +(?={re.escape(separator)}|\n|$)', '"', text) if '" ' in text else text
    source, width = _rows(text, separator, path if strict else None), 1
    blocks, numbers, lengths, sizes = [], list[int](), list[int](), set[int]()
    while batch := dict(islice(source, BATCH)):
        for row in batch.values():
            if len(row) > width:  # spreadsheets pad rows with thousands of blanks
                width = max(width, len(list(dropwhile(not_, reversed(row)))))
            lengths.append(min(len(row), width))
        numbers += batch
        sizes.update(map(len, filter(None, batch.values())))
        check_size(path, len(numbers), width, counted=False)
        rows = [r if len(r) == width else (r + [""] * width)[:width] for r in batch.values()]
        blocks.append(np.strings.strip(np.array(rows, np.dtypes.StringDType())))
    cells = np.empty((len(numbers), width), np.dtypes.StringDType())  # text starts as ""
    while blocks:  # each is let go once it is copied
        block, start = blocks.pop(), len(blocks) * BATCH
        cells[start : start + BATCH, : block.shape[1]] = block
    return Grid(
        cells, np.array(numbers, int), np.array(lengths, int), separator, is_ragged=len(sizes) > 1
    )
