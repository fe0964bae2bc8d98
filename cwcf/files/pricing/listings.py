"""Helpers that price tables and error-cost tables share: reading amounts and matching names."""

import os
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.files.tables.columns import numbers
from cwcf.files.tables.frames import as_table
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.names import Names
from cwcf.files.tables.notation import is_null
from cwcf.files.tables.numbers import to_number
from cwcf.files.tables.options import Reading
from cwcf.files.tables.reading import read_table
from cwcf.files.tables.table import Table


def amount(value: Any, what: str) -> float:
    """Returns `value` as a float, or raises unless it is a finite number, 0 or more.

    `what` names the value in the error, as in "The error cost".
    """
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{what} is {value!r}. Give a finite number, 0 or more.")
    return float(value)


def money(table: Table, column: Any) -> Array:
    """Reads a column of amounts. A blank is NaN, and a negative amount is an error."""
    values = numbers(table, column, to_number, "Give a number.")
    if (values < 0).any():
        raise table.error((values < 0).argmax(), column, "it is negative. Give 0 or more.")
    return values


def is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def listing(given: Any, what: str, expected: Expected, reading: Reading | None) -> Table:
    """Returns a price table or an error-cost table, from a path or from data in memory.

    `what` names it in errors. `expected` helps to find a file's header, and `reading` holds the
    user's options for reading it.
    """
    reading = reading or Reading()
    return read_table(given, expected, reading) if is_path(given) else as_table(given, what)


def places(
    given: Sequence[Any] | Array,
    wanted: Names,
    where: str,
    kind: str,
    spare: Sequence[Any] = (),
    spot: Callable[[int], str] | None = None,
    optional: int | None = None,
) -> list[int]:
    """Returns the position in `given` of each name in `wanted`.

    Each wanted name must occur exactly once, and any other name must be one of `spare`, which are
    ignored. The wanted name with the index `optional` may be absent, and then gets -1. `spot`
    describes a position of `given` for error messages. In those, `where` names the input, and
    `kind` says what the names are, such as "feature".
    """
    ignored = Names(spare)
    found: dict[int, int] = {}
    for position, name in enumerate(given):
        if wanted.find(name) is None and ignored.find(name) is not None:
            continue
        here = f"{spot(position)}," if spot else where
        if wanted.find(name) is None and (is_null(name) or name == ""):
            raise InputError(f"{here} names no {kind}. Fill it in or remove the row.")
        place = wanted.place(name, f"{here} names an unknown {kind},")
        if found.setdefault(place, position) != position:
            raise InputError(f"{here} names the {kind} {name!r} twice. Keep one.")
    if optional is not None:
        found.setdefault(optional, -1)
    if absent := [name for place, name in enumerate(wanted.names) if place not in found]:
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        raise InputError(
            f"{where} lacks the {kind} {', '.join(map(repr, absent[:5]))}{more}. Add it."
        )
    return [found[place] for place in range(len(wanted.names))]
