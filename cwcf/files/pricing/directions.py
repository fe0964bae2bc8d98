"""Monotonic constraints as users give them: `monotonic_cst`, and a price table's `direction`."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from cwcf.core.directions import gated
from cwcf.core.terms import Terms
from cwcf.errors import InputError, suggest
from cwcf.files.tables.levels import Levels
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table

DIRECTION = re.compile(r"\s*(higher|lower)\s+is\s+(.*\S)\s*", re.IGNORECASE | re.DOTALL)
Directions = tuple[tuple[int, int], ...]  # pairs of a feature's index and its sign, 1 or -1


def read_direction_column(table: Table, column: Any, rows: list[int]) -> list[str | None]:
    """Returns each feature's `direction` cell, such as "higher is ill", or None if it is blank.

    Only the form is checked here. `read_directions` looks up the class, once the classes are known.
    """
    cells = table.text(column)
    for row in (row for row in rows if cells[row] and not DIRECTION.fullmatch(cells[row])):
        message = f"{cells[row]!r} is not a direction. Write 'higher is CLASS' or 'lower is CLASS'."
        raise table.error(row, column, message)
    return [cells[row] or None for row in rows]


def read_directions(
    cells: Sequence[str | None], monotonic_cst: Any, schema: Schema, classes: list[Any]
) -> dict[int, int]:
    """Merges a price table's `direction` cells and `monotonic_cst` into a sign for each feature.

    The result maps a feature's index to 1 if higher values favour the second class, and to -1 if
    they favour the first. Unconstrained features are left out.
    """
    signs = _from_argument(monotonic_cst, schema)
    if (signs or any(cells)) and len(classes) != 2:
        raise InputError(
            "A feature can be held to one direction only if there are two classes. Join classes,"
            " or leave out monotonic_cst and the price table's column 'direction'. A score cannot"
            " be held to one."
        )
    for feature, cell in enumerate(cells):
        if cell and (parts := DIRECTION.fullmatch(cell)):
            name, label = schema.features[feature], Levels(classes).find(parts[2])
            if label is None:
                raise InputError(
                    f"The direction of {name!r} names no class: {parts[2]!r}."
                    f" {suggest(parts[2], classes)}"
                )
            sign = 1 if (parts[1].lower() == "higher") == (label == 1) else -1
            if signs.setdefault(feature, sign) != sign:
                raise InputError(
                    f"The price table says of {name!r} that {cell}, and monotonic_cst says the"
                    f" opposite: there 1 means that higher is {classes[1]}. Change one of them."
                )
    for feature in (own for own in signs if schema.levels[own] and own not in schema.ordered):
        raise InputError(
            f"{schema.features[feature]!r} is a category with no order, so it has no direction."
            " Give it as numbers, such as 0 and 1, or as an ordered category."
        )
    return signs


def _from_argument(given: Any, schema: Schema) -> dict[int, int]:
    if given is None:
        return {}
    if hasattr(given, "keys"):
        complaint = "monotonic_cst: there is no feature"
        signs = {schema.names.place(name, complaint): sign for name, sign in given.items()}
    elif np.shape(given) == (len(schema.features),):
        signs = dict(enumerate(given))
    else:
        raise InputError(
            "monotonic_cst must map features to 1, -1 or 0, or list one of those for each of the"
            f" {len(schema.features)} features."
        )
    for feature, sign in signs.items():
        if not np.isscalar(sign) or sign not in (1, 0, -1):
            raise InputError(
                f"monotonic_cst is {sign!r} for {schema.features[feature]!r}. Give 1 if a higher"
                " value speaks for the second class, -1 if for the first, or 0."
            )
    return {feature: int(sign) for feature, sign in signs.items() if sign}


def check_can_be_kept(terms: Terms, names: Sequence[Any]) -> None:
    """Raises if the monotonic constraints cannot be guaranteed under these prices and limits.

    That happens when a mandatory test has a prerequisite on a constrained feature, and there is a
    budget or a cap on waits. A higher value could then trigger the mandatory test, and so change
    which other tests the case can still get. `names` are the features' names, for the message.
    """
    limited = terms.budget < np.inf or (terms.delayed and terms.max_waits < np.inf)
    for feature in (own for own in terms.mandatory if limited and gated(terms)[own]):
        raise InputError(
            f"{names[feature]!r} is mandatory only for some values of a feature with a direction."
            " Under a budget or a cap on waits that changes what else a case can get, so the"
            " direction cannot be guaranteed. Leave out the limit, the condition or the direction."
        )
