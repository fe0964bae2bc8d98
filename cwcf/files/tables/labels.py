"""Class labels: read from a table, numbered, and kept in a model's file."""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError, note, suggest
from cwcf.files.limits import check_limit
from cwcf.files.tables.levels import Levels, in_one_spelling, real_words
from cwcf.files.tables.numbers import to_number
from cwcf.files.tables.suspicions import about_near_twins
from cwcf.files.tables.table import Table

MANY_NUMBERS = 20  # a target with more distinct numbers than this may be an amount, not classes
CUT = (
    "To estimate it, use --score in place of --target (in Python, CostAwareRegressor)."
    ' Or cut it into the classes that you would act on: with =IF(A2>100,"high","low") in a'
    " spreadsheet, or with pandas.cut."
)
# Types of label that JSON lacks and that we save as text, each with its parser. A datetime is also
# a date, so it must come first.
TEXTUAL: dict[str, Any] = {
    "datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.fromisoformat),
    "decimal": (Decimal, Decimal),
}


def _read_target(table: Table, name: Any, classes: Sequence[Any]) -> tuple[Array, Array]:
    """Each row's label as text, and whether it is missing."""
    real = real_words(table, name, is_target=True) | set(map(str, classes))
    codes, labels = table.distinct_codes(name, real - {""})
    labels = in_one_spelling(codes, labels, f"{table.source}, column {name!r},", real)
    return np.array(labels, object)[codes], np.array([label is None for label in labels])[codes]


def with_outcomes(table: Table, target: object, classes: Sequence[Any] = ()) -> Table:
    """Returns the table without the rows whose label is missing, and warns of how many there were.

    `classes` are those of a fitted model. They count as labels even if they look like a missing
    value, as NA does.
    """
    name = table.name(target)
    missing = _read_target(table, name, classes)[1]
    if missing.all():
        raise InputError(f"{table.source}, column {name!r}, is empty. Give each case its class.")
    if not missing.any():
        return table
    note(
        f"{table.source}: rows with no outcome in {name!r} are left out: {missing.sum():,} of"
        f" {len(table):,}, the first being row {table.rows[int(missing.argmax())]}."
    )
    return table.take(np.flatnonzero(~missing))


def read_labels(table: Table, target: object, classes: Sequence[Any] = ()) -> Array:
    """Returns the target column as text, and raises if a label is missing.

    `classes` are those of a fitted model, as in `with_outcomes`.
    """
    name = table.name(target)
    labels, missing = _read_target(table, name, classes)
    if missing.any():
        message = "the label is missing. Fill it in or remove the row."
        raise table.error(missing.argmax(), name, message)
    about_near_twins(sorted(set(labels.tolist())), f"{table.source}, column {name!r},")
    return labels


def check_classes(count: int, where: str) -> None:
    check_limit("classes", count, where, f"Is that the right target? If it is an amount: {CUT}")


def _check_no_amount(labels: Array, sizes: Array, where: str, warn: bool) -> None:
    """Raises or warns if the labels look like measurements rather than classes.

    Many distinct numbers draw a warning, and an error if at least 5% of them occur only once. Whole
    numbers that count up from about 0 and recur are accepted as class codes.
    """
    readings = ([to_number(label, mark) for label in labels.tolist()] for mark in ".,")
    values = np.array(next((found for found in readings if None not in found), []))
    are_whole = np.array_equal(values, np.floor(values))
    if len(values) <= (MANY_NUMBERS if are_whole else MANY_NUMBERS // 2):
        return
    if are_whole and values.min() >= 0 and values.max() < 1.2 * len(values) and sizes.mean() >= 1.5:
        return
    said = f"{where} has {len(values)} different numbers, from {values.min():g} to {values.max():g}"
    if (sizes == 1).mean() >= 0.05:
        raise InputError(
            f"{said}, so it holds an amount, and not classes. {CUT} If the numbers are the codes"
            " of classes, put a letter before each."
        )
    if warn:
        note(f"{said}, and each is taken for a class. Is it an amount? {CUT}")


def number_classes(labels: Array, where: str, warn: bool = True) -> tuple[Array, Array]:
    """Returns the sorted classes, and the (n,) index of each row's class among them.

    It refuses labels with one class or too many, and with `warn` it notes very small classes.
    `where` names the labels in those messages.
    """
    codes, distinct = _factorize(labels)
    check_classes(len(distinct), where)
    if len(distinct) < 2:
        raise InputError(f"{where} has only one class. Give rows of at least two.")
    _check_no_amount(distinct, np.bincount(codes), where, warn)
    try:
        order = distinct.argsort()
    except TypeError:  # such as the members of an Enum
        order = np.array([str(label) for label in distinct]).argsort()
    classes, y = distinct[order], order.argsort()[codes]
    if warn and (rare := classes[np.bincount(y) < 5].tolist()):
        note(f"{where}: the classes {rare[:10]} have under 5 rows, too few to learn or judge well.")
    return classes, y


def class_numbers(labels: Array, classes: Array, lenient: bool = False) -> Array:
    """Returns each label's index in `classes`, and raises for an unknown label.

    If `lenient`, an unknown label gets -1 instead, provided that at least one label is known.
    """
    codes, distinct = _factorize(np.asarray(labels))
    if distinct.dtype.kind in "mM" and classes.dtype.kind == distinct.dtype.kind:
        distinct = distinct.astype(classes.dtype)
    known = Levels(classes.tolist())
    places = [known.find(label) for label in distinct.tolist()]
    if None in places and not (lenient and set(places) != {None}):
        label = distinct.tolist()[places.index(None)]
        raise InputError(f"The model knows no class {label!r}. {suggest(label, classes)}")
    return np.array([-1 if place is None else place for place in places])[codes]


def _factorize(labels: Array) -> tuple[Array, Array]:
    if labels.dtype != object:
        distinct, codes = np.unique(labels, return_inverse=True)
        return codes, distinct
    places = {label: place for place, label in enumerate(dict.fromkeys(labels.tolist()))}
    codes = np.fromiter(map(places.__getitem__, labels.tolist()), np.intp, len(labels))
    return codes, np.fromiter(places, object)


def labels_to_json(classes: Array) -> dict[str, Any]:
    values = classes.astype(np.int64) if classes.dtype.kind in "mM" else classes
    return {"type": classes.dtype.str, "values": [to_json(label) for label in values.tolist()]}


def labels_from_json(saved: dict[str, Any]) -> Array:
    """Restores the classes that `labels_to_json` saved.

    For a file of format 1, pass `{"type": class_type, "values": classes}`.
    """
    values, kind = [from_json(label) for label in saved["values"]], np.dtype(saved["type"])
    if kind.kind == "O":
        return np.fromiter(values, object)
    if kind.kind not in "biufmMSU":
        raise ValueError(f"labels cannot be of type {kind}")
    return np.array(values, kind.kind if kind.kind in "SU" else kind)  # as wide as the text needs


def to_json(value: Any) -> Any:
    """Converts a label or a column's name to JSON data. An Enum member is saved as its value."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Enum):
        return to_json(value.value)
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, tuple):
        return {"tuple": [to_json(part) for part in value]}
    if type(value).__name__ == "Interval":
        return {"interval": [to_json(value.left), to_json(value.right), value.closed]}
    for name, (kind, _) in TEXTUAL.items():
        if isinstance(value, kind):
            return {name: str(value)}
    raise InputError(f"{value!r} cannot be saved. Use text or numbers as column names and labels.")


def from_json(saved: Any) -> Any:
    if not isinstance(saved, dict):
        return saved
    ((kind, content),) = saved.items()
    if kind == "tuple":
        return tuple(map(from_json, content))
    if kind == "interval":
        return _interval(*map(from_json, content))
    if kind == "bytes":
        return bytes.fromhex(content)
    return float(content) if kind == "float" else TEXTUAL[kind][1](content)


def _interval(left: Any, right: Any, closed: str) -> Any:
    """Restores a pandas Interval or, if pandas is not installed, the text that it would print."""
    try:
        import pandas as pd
    except ImportError:
        opening, closing = "(["[closed in ("left", "both")], ")]"[closed in ("right", "both")]
        return f"{opening}{left}, {right}{closing}"
    ends = [pd.Timestamp(end) if isinstance(end, datetime.date) else end for end in (left, right)]
    return pd.Interval(*ends, closed)
