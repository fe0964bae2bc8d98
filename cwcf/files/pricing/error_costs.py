"""Error costs as users give them."""

import difflib
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError, note
from cwcf.files.pricing.listings import amount, is_path, listing, money, places
from cwcf.files.tables.columns import sample
from cwcf.files.tables.frames import as_table, is_frame, is_records
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.levels import Levels
from cwcf.files.tables.names import Names, as_text, fold
from cwcf.files.tables.numbers import is_number
from cwcf.files.tables.options import Reading
from cwcf.files.tables.table import Table

WHAT, CORNER = "The error-cost table", "true class"
SUMMARIES = {"total", "sum", "mean", "average", "index", "id", "row", "#", "unnamed: 0"}
# Words in a caption that show whether it means the true class or the predicted one.
SIDES = re.compile(
    r"(?<![^\W_])(?:(?P<truth>tru(?:e|th)|actual|real|observed|reference|gold|correct|right|wahr|"
    r"tats\u00e4chlich|r\u00e9el|vrai)|pr[e\u00e9]d|answer|decision|decid|action|classified|assigned|"
    r"guess|forecast|called|output|y_?hat|vorher(?:ge)?sag)"
)


def read_answer_costs(
    given: Any,
    classes: Sequence[Any],
    reading: Reading | None = None,
    value_of: Callable[[Any], Any] = lambda cell: cell,
) -> tuple[Array, list[Any]]:
    """Returns the (classes, answers) matrix of error costs, and the list of extra answers.

    `given` is one cost for every mistake, or a table whose rows are true classes and whose columns
    are answers. An extra answer is a column of numbers that is not named after a class, such as
    `refer`. Its column comes after those of the classes.

    `value_of` turns a cell that names a column of the cases, such as `0.6*amount`, into a number,
    and returns any other cell unchanged. `reading` holds the options for reading a file.
    """
    extra: list[Any] = []
    staked: list[Any] = []

    def value(cell: Any) -> Any:
        if (number := value_of(cell)) is not cell:
            staked.append(cell)
        return number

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
        _check_not_long(table, classes)
        _check_rows_are_the_truth(table.source, *table.axes)
        costs, extra = _from_table(_valued(table, classes, value), classes, index)
    elif not np.iterable(given):
        costs = amount(given, "The error cost") * (1 - np.eye(len(classes)))
    elif np.array(given, object).shape == (len(classes),) * 2:
        costs = np.array([[amount(value(cost), "An error cost") for cost in row] for row in given])
    else:
        raise InputError(f"{WHAT} must have a row and a column for each of {list(classes)}.")
    if not (costs - costs.min(1, keepdims=True)).any():
        raise InputError("No answer costs more than another. Give mistakes a cost above 0.")
    if not staked:  # with a stake, which answer costs more differs from case to case
        _check_not_gains(costs, list(classes))
    return costs, extra


def _check_not_gains(costs: Array, classes: list[Any]) -> None:
    """Guards against a table of gains that was given in place of the (C, A) costs.

    If some wrong answer is cheaper than the right one, it warns. If, in addition, no right answer
    is ever cheaper than a wrong one, it raises.
    """
    costs = costs[:, : len(classes)]
    right = costs.diagonal()[:, None]
    if not (dearer := np.argwhere(right > costs)).size:
        return
    true, wrong = dearer[0]
    said = (
        f"{WHAT} makes the right answer {classes[true]!r} cost {costs[true, true]:g}, and the wrong"
        f" answer {classes[wrong]!r} only {costs[true, wrong]:g}. These look like gains, and cwcf"
        " seeks the lowest. To turn gains into costs, subtract each from the largest in its row."
    )
    if not (right < costs).any():
        raise InputError(said)
    note(said)


def _check_rows_are_the_truth(source: str, rows: Any, columns: Any = None) -> None:
    """Raises if the table's captions say that its rows are predictions or its columns the truth.

    `rows` and `columns` are those captions. A corner cell may name both, rows first. A corner that
    says only "predicted" could mean either, so we refuse such a table rather than transpose it.
    """
    for label, must_be_truth in ((rows, True), (columns, False)):
        if (side := SIDES.search(fold(label))) and bool(side["truth"]) != must_be_truth:
            raise InputError(
                f"{source} calls its {'rows' if must_be_truth else 'columns'} {label!r}, but its"
                " rows must be the true classes and its columns the answers. Swap the rows and the"
                " columns, or, if they are right as they stand, call the rows 'true class' and"
                " the columns 'answer'."
            )


def _valued(table: Table, classes: Sequence[Any], value: Callable[[Any], Any]) -> Table:
    """Returns the table with `value` applied to every text cell that is not a class's name.

    `value` turns a cell such as `0.6*amount` into a number, and returns other text unchanged.
    """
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
    """Tells whether at least half of the column's distinct filled cells are numbers."""
    cells = [cell for cell in sample(table, column).elements() if not isinstance(cell, bool)]
    return 0 < len(cells) <= 2 * sum(map(is_number, cells))


def _about_other_classes(table: Table, classes: Sequence[Any]) -> str:
    """Builds the error message for a table in which no column is named after a class."""
    named = [column for column in table.columns if _holds_numbers(table, column)]
    said = (
        f"{table.source} has the columns {named[:10]}, but the classes are {list(classes)[:10]}."
        " Head a column with each class, spelt as the labels spell it."
    )
    if list(map(as_text, classes)) != list(map(str, range(len(classes)))):
        return said
    return (
        f"{said} scikit-learn's cross_val_predict and VotingClassifier turn labels into 0, 1, ..."
        " in their sorted order; there, give the costs under those numbers."
    )


def _check_not_long(table: Table, classes: Sequence[Any]) -> None:
    """Refuses a table that lists pairs of a true class and an answer, one pair in each row."""
    names = Levels(classes)
    if len(table.columns) < 3 or len(set(map(names.find, table.columns)) - {None}) == len(classes):
        return
    labels = [
        column
        for column in table.columns
        if 2 * sum(names.find(cell) is not None for cell in table.text(column)) > len(table)
    ]
    costs = [own for own in table.columns if own not in labels[:2] and _holds_numbers(table, own)]
    if len(labels) > 1 and costs:
        header = ",".join(map(as_text, [CORNER, *classes[:10]]))
        raise InputError(
            f"{table.source} seems to be in long form, with a row for each pair of"
            f" {labels[0]!r} and {labels[1]!r}. Give it one row for each true class and one column"
            f" for each answer, under the header {header!r}. In pandas, pivot does that."
        )


def _from_table(
    table: Table, classes: Sequence[Any], index: list[Any] | None
) -> tuple[Array, list[Any]]:
    """Returns the (classes, answers) costs in the order of `classes`, and the extra answers.

    Extra answers, such as `refer`, are the numeric columns that are not named after a class. The
    true class of each row is taken from the column that names the most classes, or from the row
    labels `index`. A blank cost of a right answer is 0.
    """
    names = Levels(classes)
    # If every class has a column under its own name, match names strictly, so that a column called
    # "true" is not taken for the class 1.
    heads = Names(classes) if all(table.names.find(name) is not None for name in classes) else names
    others = [column for column in table.columns if heads.find(column) is None]
    others.sort(key=lambda column: column == CORNER)  # last, as it may hold only row numbers
    choices: list[Any] = [table.text(column) for column in others]
    if index is not None:  # last, because a default index 0, 1, ... can pass for labels
        choices.append(index)
    if not choices:
        raise InputError(f"{table.source} has no column of true classes. Add one on the left.")
    if len(others) == len(table.columns):
        raise InputError(_about_other_classes(table, classes))
    found = [{names.find(label) for label in labels} - {None} for labels in choices]
    best = max(range(len(choices)), key=lambda choice: len(found[choice]))
    if best < len(others):
        _check_rows_are_the_truth(table.source, others[best])
    spot = (lambda row: table.spot(row, others[best])) if best < len(others) else None
    rows = places(choices[best], names, table.source, "true class", spot=spot)
    # Any other column of text is a remark. One of numbers is an extra answer, so that costs are
    # never silently ignored.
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
