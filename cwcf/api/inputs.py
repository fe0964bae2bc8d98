"""Arrays and DataFrames as both estimators take them."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from cwcf.arrays import Array
from cwcf.data.names import Names
from cwcf.data.rows import Rows
from cwcf.data.schema import Schema
from cwcf.data.tables.table import Table
from cwcf.errors import CwcfWarning, InputError, suggest


@contextmanager
def blaming(argument: str) -> Iterator[None]:
    """What scikit-learn or numpy finds wrong with an argument, as an `InputError`."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{argument}: {error}") from None


def has_names(X: Any) -> bool:
    """A DataFrame's default columns 0, 1, 2, ... are positions."""
    if isinstance(X, Table):
        return True
    return isinstance(X, pd.DataFrame) and list(X.columns) != list(range(X.shape[1]))


def as_table(X: Any) -> Table:
    if isinstance(X, Table):
        return X
    if not isinstance(X, pd.DataFrame):
        first = X[0] if isinstance(X, list | tuple) and X else X
        if isinstance(X, str | os.PathLike) or (
            isinstance(first, Mapping) and not sparse.issparse(X)
        ):
            raise InputError(
                f"X is a {type(X).__name__} where a table is needed. Give an array or a DataFrame:"
                " pandas.read_csv(path), or pandas.DataFrame(list_of_dicts)."
            )
        with blaming("X"):
            if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
                X = np.array(X, object)  # or numpy would turn its numbers and its NaN into text
            X = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False), copy=False)
    if X.empty:
        raise InputError(f"X has shape {X.shape}. Give at least one row and one feature.")
    if X.columns.has_duplicates:
        raise InputError(
            f"X has two columns named {X.columns[X.columns.duplicated()][0]!r}. Rename one."
        )
    for name in (
        name for name, kind in X.dtypes.items() if kind == np.dtype(object) or kind.kind in "cmM"
    ):
        for cell in X[name]:
            if isinstance(
                cell, dict | list | set | complex | pd.Timestamp | pd.Timedelta | np.ndarray
            ):
                raise UnusableCell(
                    f"X, column {name!r}, holds a {type(cell).__name__}: each argument must be a"
                    " string or a real number. Convert the column or leave it out."
                )
    return Table("X", X)


class UnusableCell(InputError, TypeError):
    """scikit-learn expects a TypeError here."""


def aligned(X: Any, schema: Schema, by_name: bool, estimator: str) -> Table:
    """`X` with the model's columns: found by name if both have names, else by position."""
    table = as_table(X)
    if isinstance(X, Table) or (by_name and has_names(X)):
        return table
    if (
        not by_name
        and has_names(X)
        and all(table.names.find(name) is not None for name in schema.features)
    ):
        return table
    if table.cells.shape[1] != len(schema.features):
        raise InputError(
            f"X has {table.cells.shape[1]} features, but {estimator} is expecting "
            f"{len(schema.features)} features as input. Give the columns that it was fitted on."
        )
    return Table("X", table.cells.set_axis(schema.features, axis=1))


def as_labels(y: Any, rows: int) -> Array:
    if y is None:
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise InputError(
            f"y is the text {y!r}. Give the labels themselves, and leave them out of X."
        )
    if not isinstance(y, pd.Series):
        with blaming("y"):
            if isinstance(y, list) and pd.isna(np.array(y, object)).any():
                y = np.array(y, object)
            y = column_or_1d(y, warn=True)
    if (missing := np.asarray(pd.isna(y))).any():
        raise InputError(
            f"y is missing (NaN) in row {missing.argmax()}. Fill it in or remove the row."
        )
    labels = np.asarray(y)
    if labels.dtype == object and not all(isinstance(each, str) for each in labels):
        if any(isinstance(each, str) for each in labels):
            raise InputError("y mixes text and numbers. Give all labels as one or the other.")
        labels = np.array(labels.tolist())
    if len(labels) != rows:
        raise InputError(f"X has {rows} rows and y has {len(labels)}. Give one label a row.")
    with blaming("y"):
        check_classification_targets(labels)
    return labels


def class_numbers(labels: Array, classes: Array, lenient: bool = False) -> Array:
    """If `lenient`, an unknown label is -1, as long as some label is known."""
    codes, distinct = pd.factorize(labels)
    names = Names(classes.tolist())
    places = [names.find(label) for label in distinct.tolist()]
    if None in places and not (lenient and set(places) != {None}):
        label = distinct.tolist()[places.index(None)]
        raise InputError(f"The model knows no class {label!r}. {suggest(label, classes)}")
    return np.array([-1 if place is None else place for place in places])[codes]


def declared_columns(categorical: Any, features: list[Any]) -> list[Any]:
    """The names of columns that are given by name, by position or by a mask."""
    if categorical is None:
        return []
    given = list(categorical) if pd.api.types.is_list_like(categorical) else [categorical]
    if any(isinstance(each, bool | np.bool_) for each in given):
        if len(given) != len(features):
            raise InputError(
                f"categorical is a mask of {len(given)} values for {len(features)} features."
                " Give one each, or name the columns."
            )
        return [name for name, chosen in zip(features, given, strict=True) if chosen]
    places = dict(enumerate(features))
    return [each if each in features else places.get(each, each) for each in given]


def as_weights(sample_weight: Any, rows: int) -> Array | None:
    if sample_weight is None:
        return None
    with blaming("sample_weight"):
        weights = np.array(sample_weight, float)
    if weights.shape != (rows,) or not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError(
            f"sample_weight must be {rows} finite numbers, 0 or more: one for each row."
        )
    if not weights.any():
        raise InputError("Every sample weight is zero. Give some rows a weight above zero.")
    return weights


def warn_if_holes_tell(rows: Rows, features: list[Any], classes: int) -> None:
    """A chi-squared test of each column's holes against the label, at 0.1% over all columns."""
    holes, telling = np.isnan(rows.x), []
    sizes = np.bincount(rows.y, minlength=classes)
    partly = np.flatnonzero(holes.any(0) & ~holes.all(0))
    for feature in partly:
        missing = np.bincount(rows.y[holes[:, feature]], minlength=classes)
        test = stats.chi2_contingency(np.array([missing, sizes - missing])[:, sizes > 0])
        if test.pvalue < 1e-3 / len(partly) and test.statistic / len(rows) > 0.01:
            telling.append(features[feature])
    if telling:
        warnings.warn(
            f"Whether {', '.join(map(repr, telling[:10]))} is missing predicts the label. If"
            " someone chose what to measure by what they suspected, the model learns from biased"
            " values, and figures on these rows will not hold where everything can be measured.",
            CwcfWarning,
            stacklevel=4,
        )
