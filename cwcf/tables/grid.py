"""A file's cells in rows and columns, before any is taken for the header."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.limits import check_limit

SAVE_AS = "Save it as CSV, xlsx or Parquet."
FEWER_ROWS, FEWER_COLUMNS = "Use a sample of its rows.", "Keep the columns that you need."
BATCH = 500  # rows that are held as Python objects at one time


@dataclass(frozen=True)
class Grid:
    cells: Array  # (n, W), stripped; "" is blank
    numbers: Array  # (n,) as an editor shows them
    lengths: Array  # (n,) cells in each row before it was padded
    separator: str | None = None  # None for a workbook
    merged: Sequence[tuple[int, int, int]] = ()  # a row's number, the first and last column's place
    categorical: frozenset[str] = frozenset()


def gather(
    rows: Iterable[tuple[int, Sequence[Any]]], path: Path, kind: Any
) -> tuple[Array, Array, Array]:
    """Numbered rows as a grid's first three fields. The limits are checked as the rows come."""
    blocks, numbers, lengths, width = [], [], [], 1

    def checked() -> Iterable[Sequence[Any]]:
        nonlocal width
        for number, row in rows:
            if len(row) > width:
                row = row[
                    : max(width, _used(row))
                ]  # spreadsheets pad rows with thousands of blanks
                width = len(row)
                check_limit("columns", width, path, FEWER_COLUMNS, counted=False)
            numbers.append(number)
            lengths.append(len(row))
            yield row

    source = iter(checked())
    while batch := list(itertools.islice(source, BATCH)):
        check_limit("cells", len(numbers) * width, path, FEWER_ROWS, counted=False)
        padded = [row if len(row) == width else [*row, *[""] * (width - len(row))] for row in batch]
        block = np.array(padded, kind)
        blocks.append(block if block.dtype == object else np.strings.strip(block))
    cells = np.empty((len(numbers), width), kind)  # text starts as ""
    if cells.dtype == object:
        cells.fill("")
    while blocks:  # each is let go once it is copied
        block, start = blocks.pop(), len(blocks) * BATCH
        cells[start : start + BATCH, : block.shape[1]] = block
    return cells, np.array(numbers, int), np.array(lengths, int)


def _used(row: Sequence[Any]) -> int:
    return len(row) - sum(1 for _ in itertools.takewhile(lambda cell: cell == "", reversed(row)))
