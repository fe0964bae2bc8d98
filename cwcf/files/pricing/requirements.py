"""The `requires` column of a price table: `scan`, `sex=f`, `age>55`, or several joined by `;`."""

import graphlib
import math
from collections.abc import Sequence
from typing import Any

from cwcf.core.conditions import ANY, Bound, Values, as_values
from cwcf.core.terms import Prerequisite as Requirement
from cwcf.errors import InputError
from cwcf.files.pricing.comparisons import read_condition, write_comparisons
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table


def read_requirements(
    table: Table, column: Any, rows: Sequence[int], schema: Schema
) -> tuple[Requirement, ...]:
    """Parses the `requires` column, and refuses contradictory or circular prerequisites.

    `rows` holds each feature's row in the table.
    """
    cells = table.text(column)
    found: dict[tuple[int, int], Values] = {}
    for feature, row in enumerate(rows):
        try:
            for needed, values in _parse(cells[row] or "", schema):
                found[feature, needed] = found.get((feature, needed), ANY) & values
                if not found[feature, needed]:
                    name = schema.features[needed]
                    raise InputError(
                        f"{name!r} cannot have two values at once. Keep one condition."
                    )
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
    return tuple((*pair, _simplest(values)) for pair, values in found.items())


def _simplest(values: Values) -> float | Values | None:
    """Returns None if any value will do, the value if only one will, and otherwise `values`."""
    return None if values == ANY else values.example if len(values.among or ()) == 1 else values


def _parse(text: str, schema: Schema) -> list[tuple[int, Values]]:
    if schema.names.find(text) is None and text.casefold() in ("-", "none", "no", "\u2013"):
        return []
    parts = [text] if schema.names.find(text) is not None else text.split(";")
    found = []
    for part in filter(None, map(str.strip, parts)):
        if (needed := schema.names.find(part)) is not None:
            found.append((needed, ANY))
            continue
        first, *others = read_condition(part, schema)
        if others:
            raise InputError(
                f"{part!r} has an `or`, and a test needs all that it requires. For several values"
                " of one feature, write `name in [a, b]`."
            )
        found += first
    return found


def write_requirements(requires: Sequence[Requirement], schema: Schema) -> list[str | None]:
    """Returns each feature's `requires` cell, in the form that `read_requirements` parses."""
    parts: list[list[str]] = [[] for _ in schema.features]
    for feature, needed, value in requires:
        texts = write_comparisons(needed, as_values(value), schema, space="")
        parts[feature] += [str(schema.features[needed])] if value is None else texts
    return [";".join(needs) or None for needs in parts]


def to_json(requires: Sequence[Requirement]) -> list[list[Any]]:
    def saved(values: Values) -> dict[str, Any]:
        ends = {"low": values.low, "high": values.high}.items()
        finite = {key: list(end) for key, end in ends if math.isfinite(end.value)}
        return finite if values.among is None else {"among": list(values.among)}

    return [[*pair, saved(own) if isinstance(own, Values) else own] for *pair, own in requires]


def from_json(saved: list[list[Any]]) -> tuple[Requirement, ...]:
    def read(own: dict[str, Any]) -> Values:
        if "among" in own:
            return Values.of(own["among"])
        return Values(
            *(Bound(*own.get(key, end)) for key, end in (("low", ANY.low), ("high", ANY.high)))
        )

    return tuple((a, b, read(own) if isinstance(own, dict) else own) for a, b, own in saved)
