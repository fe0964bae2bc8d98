"""Which of a grid's first rows is the header."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from cwcf.errors import InputError
from cwcf.files.tables.names import fold
from cwcf.files.tables.numbers import is_missing, is_number

NONE = "With no header, give --header none (`header: none` in the pipeline): columns are 1, 2, ..."


def _filled(row: list[Any]) -> int:
    return len(row) - row.count("")


def first_wide(top: list[list[Any]]) -> int:
    """Returns the index of the first row with about as many filled cells as the fullest row.

    That skips the titles and comments above a table. `top` are the file's first rows.
    """
    counts = [0 if str(row[0]).startswith("# ") else _filled(row) for row in top]
    least = max(max(counts) - 1, min(max(counts), 2))
    return next(place for place, count in enumerate(counts) if count >= least)


def find_header(top: list[list[Any]], wanted: set[str]) -> int:
    """Returns the index of the header among `top`, the first rows that are not blank.

    It prefers the row that holds the most of the `wanted` column names.
    """
    most, first = max(map(_filled, top)), first_wide(top)
    named = [len(wanted & set(map(fold, row))) for row in top]
    # A row of data may hold a wanted name by chance, so a header must hold at least half of those
    # that fit in a row.
    least = max(1, min(len(wanted), most)) / 2
    places = [place for place, count in enumerate(named) if count >= least]
    left = min(next(place for place, cell in enumerate(row) if cell != "") for row in top)

    def has_values(row: list[Any]) -> bool:
        return any(is_number(cell) and fold(cell) not in wanted for cell in row)

    def merit(place: int) -> tuple[int, int]:
        row = top[place]  # a header's corner may be blank, above the names of the rows
        return named[place], 0 if has_values(row) else _filled(row) + (row[left] == "")

    best = max(places, key=merit, default=first)
    below_its_like = best > first and has_values(top[best]) and _filled(top[first]) >= most
    return first if below_its_like and named[best] < max(2, len(wanted)) else best


def heads_a_list_of_pairs(top: list[list[Any]], wanted: set[str]) -> bool:
    """Tells whether a table of error costs is in long form: true class, answer, cost.

    `top` are its first rows, and `wanted` the class names. Each row below the header then holds two
    class names and a number, and so could be mistaken for the header of a matrix.
    """
    header, *rows = ([cell for cell in row if cell != ""] for row in top[first_wide(top) :])
    return not wanted <= set(map(fold, header)) and all(
        len(row) == len(header) == 3
        and sum(fold(cell) in wanted for cell in row) >= 2
        and all(fold(cell) in wanted or is_number(cell) for cell in row)
        for row in rows
    )


def check_is_header(top: list[list[Any]], wanted: set[str], path: Path, number: int) -> None:
    """Raises if the supposed header, `top[0]`, looks like the rows of data below it.

    The file then probably has no header, and its first case would be lost as column names. `wanted`
    are the column names that the caller expects, and `number` is the header's row in the file.
    """
    header, *below = top
    if len(wanted) == 1 and (name := min(wanted)).isdecimal() and name not in map(fold, header):
        raise InputError(f"{path} has no column {name!r}. Name one that it has. {NONE}")
    like, named = [], 0
    for cell, column in zip(header, zip(*below, strict=True), strict=False):
        values = [value for value in column if not is_missing(value, True)]
        if cell == "" or not values:
            continue
        numeric = all(map(is_number, values[:10]))
        like.append(is_number(cell) or is_missing(cell, True) if numeric else cell in values)
        if fold(cell) in wanted:
            named += 1
            if not like[-1]:
                return
    counting = [int(cell) for cell in map(str, header) if cell.isdecimal()]
    counts_columns = len(counting) > 2 and all(b == a + 1 for a, b in pairwise(counting))
    if like and sum(like) >= 0.7 * len(like) and not counts_columns and named < max(2, len(wanted)):
        problem = f"{path}, row {number}: it looks like a case, not like column names"
        raise InputError(f"{problem}. If it is the header, give --header {number}. {NONE}")
