"""Error costs as users give them."""

import difflib
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError
from cwcf.problem.listings import amount, is_path, listing, money, places
from cwcf.tables.columns import sample
from cwcf.tables.frames import as_table, is_frame, is_records
from cwcf.tables.layout import Expected
from cwcf.tables.levels import Levels
from cwcf.tables.names import Names, fold
from cwcf.tables.numbers import is_number
from cwcf.tables.options import Reading
from cwcf.tables.table import Table

WHAT, CORNER = "The error-cost table", "true class"
SUMMARIES = {"total", "sum", "mean", "average", "index", "id", "row", "#", "unnamed: 0"}


def read_answer_costs(
    given: Any,
    classes: Sequence[Any],
    reading: Reading | None = None,
    value: Callable[[Any], Any] = lambda cell: cell,
) -> tuple[Array, list[Any]]:
    """The costs (C, A) of each answer for each true class, and the answers beyond the classes.

    `given` is one number, or a table whose rows are true classes and whose columns are answers.
    A column of numbers that is no class, such as `refer`, comes after the C classes. `value`
    turns a cell that names a column of the cases into a number, and leaves the others.
    """
    extra: list[Any] = []
    given = value(given)
    if isinstance(given, Mapping) and all(hasattr(row, "keys") for row in given.values()):
        rows = [dict(row) for row in given.values()]
        own = [
            {true: 0} if Levels(list(row)).find(true) is None else {}
            for true, row in zip(given, rows, strict=True)
        ]
        table = as_table([row | zero for row, zero in zip(rows, own, strict=True)], WHAT)
        costs, extra = _from_table(_valued(table, classes, value), classes, list(given))
    elif isinstance(given, Mapping) and not all(map(np.iterable, given.values())):
        raise InputError("Give error costs by label as {true class: {answer: cost}}.")
    elif is_path(given) or is_frame(given) or is_records(given) or isinstance(given, Table):
        index = list(given.index) if hasattr(given, "iloc") else None
        table = listing(given, WHAT, Expected(classes, classes, CORNER), reading)
        costs, extra = _from_table(_valued(table, classes, value), classes, index)
    elif not np.iterable(given):
        costs = amount(given, "The error cost") * (1 - np.eye(len(classes)))
    elif np.array(given, object).shape == (len(classes),) * 2:
        costs = np.array([[amount(value(cost), "An error cost") for cost in row] for row in given])
    else:
        raise InputError(f"{WHAT} must have a row and a column for each of {list(classes)}.")
    if not (costs - costs.min(1, keepdims=True)).any():
        raise InputError("No answer costs more than another. Give mistakes a cost above 0.")
    return costs, extra


def _valued(table: Table, classes: Sequence[Any], value: Callable[[Any], Any]) -> Table:
    """With `value` applied to every cell of text that is no class's name."""
    names, columns = Names(classes), dict(table.columns)
    for name, cells in table.columns.items():
        listed = cells.tolist()
        found = [
            cell if not isinstance(cell, str) or names.find(cell) is not None else value(cell)
            for cell in listed
        ]
        if any(map(operator.is_not, found, listed)):
            columns[name] = np.array(found, object)
    return replace(table, columns=columns)


def _holds_numbers(table: Table, column: Any) -> bool:
    cells = [cell for cell in sample(table, column).elements() if not isinstance(cell, bool)]
    return 0 < len(cells) <= 2 * sum(map(is_number, cells))


def _from_table(
    table: Table, classes: Sequence[Any], index: list[Any] | None
) -> tuple[Array, list[Any]]:
    """The true classes stand in the column that names most of them, or in `index`."""
    names = Levels(classes)
    # Where every class has a column by its very name, one called "true" is not the class 1.
    heads = Names(classes) if all(table.names.find(name) is not None for name in classes) else names
    others = [column for column in table.columns if heads.find(column) is None]
    others.sort(key=lambda column: column == CORNER)  # last, as it may only count the rows
    choices: list[Any] = [table.text(column) for column in others]
    if index is not None:  # last, because a default index 0, 1, ... can pass for labels
        choices.append(index)
    if not choices:
        raise InputError(f"{table.source} has no column of true classes. Add one on the left.")
    found = [{names.find(label) for label in labels} - {None} for labels in choices]
    best = max(range(len(choices)), key=lambda choice: len(found[choice]))
    spot = (lambda row: table.spot(row, others[best])) if best < len(others) else None
    rows = places(choices[best], names, table.source, "true class", spot=spot)
    # Text is a remark, but numbers under an unknown name are costs that must not go unread.
    extra = [
        column
        for column in others[:best] + others[best + 1 :]
        if column != CORNER and _holds_numbers(table, column)
    ]
    answers = [column for column in table.columns if column not in others]
    if len(answers) < len(classes):
        folded = [fold(label) for label in classes]
        answers += [name for name in extra if difflib.get_close_matches(fold(name), folded)]
    for column in (column for column in extra if fold(column) in SUMMARIES):
        raise InputError(
            f"{table.source} has a column {column!r}, which would be one more answer. Remove it."
        )
    columns = [answers[place] for place in places(answers, names, table.source, "answer")] + extra
    costs = np.column_stack([money(table, column)[rows] for column in columns])
    np.fill_diagonal(costs, np.nan_to_num(costs.diagonal()))
    for row, column in np.argwhere(np.isnan(costs))[:1]:
        raise table.error(rows[row], columns[column], "the cost is missing. Fill it in.")
    return costs, extra
