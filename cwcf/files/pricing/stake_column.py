"""Error costs that come from a column, as in `amount` or `0.6*amount`. Nothing is run as code."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.loss import Stake
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.files.pricing.error_costs import read_answer_costs
from cwcf.files.tables.frames import as_table
from cwcf.files.tables.numbers import to_number
from cwcf.files.tables.options import Reading
from cwcf.files.tables.schema import Schema


def read_error_cost(
    given: Any, schema: Schema, classes: list[Any] | None, reading: Reading | None = None
) -> tuple[Array, list[Any], Stake | None]:
    """Reads the user's error costs, which may be multiples of one column, as in `0.6*amount`.

    That column is called the stake. Returns the (classes, answers) costs for a case whose stake is
    1, the answers that are not classes (such as `refer`), and a `Stake` that says which costs scale
    with which column, or None if no cell names a column.

    Pass None for `classes` if the loss has a single cost, as squared error does. The costs are then
    (1, 1).
    """
    if classes is None:
        return _read_amount(given, schema)
    named: set[int] = set()

    def at(stake: float) -> Callable[[Any], Any]:
        def value(cell: Any) -> Any:
            if (found := multiple(cell, schema)) is None:
                return cell
            named.add(found[0])
            return found[1] * stake

        return value

    costs, extra = read_answer_costs(given, classes, reading, at(1))
    if not named:
        return costs, extra, None
    names = [repr(schema.features[feature]) for feature in sorted(named)]
    if len(named) > 1:
        raise InputError(
            f"The error costs name {' and '.join(names)}. They can rest on one column."
        )
    if schema.kind(feature := min(named)) != "number":
        raise InputError(f"The error cost {names[0]} is a column that does not hold numbers.")
    slopes = read_answer_costs(given, classes, reading, at(2))[0] - costs
    return costs, extra, Stake(feature, 1.0, (slopes > 0).astype(float))


def _read_amount(given: Any, schema: Schema) -> tuple[Array, list[Any], Stake | None]:
    """Reads the error cost of a loss that has a single amount: a number, or a column."""
    is_text = (
        isinstance(given, str) and not multiple(given, schema) and to_number(given, ".") is None
    )
    if (
        is_text
        or isinstance(given, os.PathLike)
        or (np.iterable(given) and not isinstance(given, str))
    ):
        raise InputError(
            "For a score or the Brier loss, the error cost is one number, or a column of the cases"
            f" such as '0.1*amount'.{f' There is no column {given!r}.' * is_text} A table of costs"
            " by class has no meaning there."
        )
    costs, _, stake = read_error_cost(given, schema, [0, 1])
    return costs[:1, 1:], [], stake and stake._replace(follows=stake.follows[:1, 1:])


def multiple(cell: Any, schema: Schema) -> tuple[int, float] | None:
    """Parses a cell such as `0.6*amount` into (feature index, factor). Others give None."""
    if not isinstance(cell, str) or to_number(cell, ".") is not None:
        return None
    (factor, _, name), (first, _, last) = cell.partition("*"), cell.rpartition("*")
    for column, times in [(cell, "1"), (name, factor), (first, last)]:
        number = to_number(times.strip(), "," if "," in times else ".")
        if column and number is not None and (feature := schema.names.find(column)) is not None:
            return feature, number
    return None


def written(costs: Array, stake: Stake | None, schema: Schema) -> list[list[float | str]]:
    """Returns the (classes, answers) cells of a cost table that `read_error_cost` can read back.

    A cost that is proportional to the `stake` column is written as text, such as `0.6*amount`.
    """
    if stake is None:
        return costs.tolist()

    def cell(cost: float, follows: float) -> float | str:
        factor = f"{cost / stake.usual:.12g}*"
        name = schema.features[stake.feature]
        return f"{factor * (factor != '1*')}{name}" if follows else cost

    return [list(map(cell, *rows)) for rows in zip(costs.tolist(), stake.follows, strict=True)]


def as_stated(terms: Terms, schema: Schema, answers: list[Any]) -> Any:
    """Returns the error costs in the form of the estimator's `error_cost` argument.

    That is one cost if all mistakes cost the same, and otherwise {true class: {answer: cost}}.
    """
    cells = written(terms.error_costs, terms.stake, schema)
    if len(cells) == 1:
        return cells[0][0]
    size = range(len(cells))
    if cells == [[0 if true == said else cells[0][1] for said in size] for true in size]:
        return cells[0][1]
    return {
        true: dict(zip(answers, row, strict=True))
        for true, row in zip(answers, cells, strict=False)
    }


def check_stakes(
    stakes: Array, name: Any, spot: Callable[[int], str] = lambda _: "The case"
) -> None:
    """Raises for the first blank or negative value in the column that error costs scale with.

    `stakes` (n,) are its values, `name` is its name, and `spot` describes a row for the message.
    """
    for row in np.flatnonzero(~(stakes >= 0))[:1]:
        fault = "blank" if np.isnan(stakes[row]) else "negative"
        raise InputError(
            f"{spot(int(row))}: {name!r} is {fault}, and it sets what a mistake costs."
            " Give 0 or more."
        )


def check_stakes_of(rows: Any, x: Array, stake: Stake | None, schema: Schema) -> None:
    """Raises if the column that error costs scale with is blank or negative in some row.

    `rows` is the user's table, used to name that row, and `x` (n, F) is the same table encoded.
    """
    if stake and not (x[:, stake.feature] >= 0).all():
        table, name = as_table(rows), schema.features[stake.feature]
        check_stakes(
            x[:, stake.feature], name, lambda row: f"{table.source}, row {table.rows[row]}"
        )
