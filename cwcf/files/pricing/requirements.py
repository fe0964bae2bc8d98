"""The `requires` column of a price table: `scan`, `sex=0`, or several joined by `;`."""

import graphlib
import math
from collections.abc import Sequence
from typing import Any

from cwcf.errors import InputError, suggest
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table

Requirement = tuple[int, int, float | None]  # a feature, the one it needs, and that one's value


def read_requirements(
    table: Table, column: Any, rows: Sequence[int], schema: Schema
) -> tuple[Requirement, ...]:
    """`rows` holds each feature's row in the table."""
    cells = table.text(column)
    found: dict[tuple[int, int], float | None] = {}
    for feature, row in enumerate(rows):
        try:
            for needed, value in _parse(cells[row] or "", schema):
                earlier = found.get((feature, needed))
                if None not in (earlier, value) and earlier != value:
                    name = schema.features[needed]
                    raise InputError(f"{name!r} cannot have two values at once. Keep one.")
                found[feature, needed] = earlier if value is None else value
        except InputError as error:
            raise table.error(row, column, str(error)) from None
    graph = graphlib.TopologicalSorter[int]()
    for feature, needed in found:
        graph.add(feature, needed)
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        chain = " requires ".join(repr(schema.features[feature]) for feature in cycle)
        message = f"{chain}, so it could never be asked. Remove one of these requirements."
        raise table.error(rows[cycle[0]], column, message) from None
    return tuple((feature, needed, value) for (feature, needed), value in found.items())


def _parse(text: str, schema: Schema) -> list[tuple[int, float | None]]:
    if schema.names.find(text) is None and text.casefold() in ("-", "none", "no", "\u2013"):
        return []
    parts = [text] if schema.names.find(text) is not None else text.split(";")
    return [_parse_one(part.strip(), schema) for part in parts if part.strip()]


def _parse_one(text: str, schema: Schema) -> tuple[int, float | None]:
    """A name or a category may hold an = of its own, so each is tried as the cut."""
    if (needed := schema.names.find(text)) is not None:
        return needed, None
    for cut in (place for place, letter in enumerate(text) if letter == "="):
        if (needed := schema.names.find(text[:cut])) is not None:
            typed = text[cut + 1 :].strip()
            if schema.kind(needed) != "category":
                typed = typed.removeprefix("=")
            if math.isnan(value := schema.encode_value(needed, typed)):
                raise InputError(f"{text!r} gives no value that the feature can have. Give one.")
            return needed, value
    name = text.partition("=")[0].strip()
    raise InputError(
        f"{name!r} is no feature. Write a name or name=value, and join several with ';'."
        f" {suggest(name, schema.features)}"
    )


def write_requirements(requires: Sequence[Requirement], schema: Schema) -> list[str | None]:
    """Each feature's cell, as `read_requirements` takes it."""
    parts: list[list[str]] = [[] for _ in schema.features]
    for feature, needed, value in requires:
        text = str(schema.features[needed])
        if value is not None:
            shown = schema.show(needed, value)
            exact = schema.encode_value(needed, shown) == value
            text += f"={shown}" if exact else f"={value:.17e}"
        parts[feature].append(text)
    return [";".join(needs) or None for needs in parts]
