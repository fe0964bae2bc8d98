"""Converts arrays, lists, dicts and any library's dataframes to a `Table`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.files.tables.table import Table, by_name


def is_frame(X: Any) -> bool:
    return hasattr(type(X), "columns")  # asked of the type, as a lazy frame would compute them


def is_records(X: Any) -> bool:
    """Tells whether `X` is a dict of columns or a list of dicts.

    One of SciPy's sparse formats is a dict too, and does not count.
    """
    first = X[0] if isinstance(X, list | tuple) and X else X
    return isinstance(first, Mapping) and not hasattr(X, "nnz")


def has_names(table: Table) -> bool:
    """Tells whether the columns have real names, rather than the default 0, 1, 2, ..."""
    return list(table.columns) != list(range(len(table.columns)))


def as_table(X: Any, source: str = "X") -> Table:
    if isinstance(X, Table):
        return X
    if is_frame(X):
        table = _from_frame(X, source)
    elif is_records(X):
        table = _from_records(X, source)
    elif isinstance(X, np.ndarray) and X.dtype.names:
        table = _from_records({name: X[name] for name in X.dtype.names}, source)
    else:
        matrix = _as_matrix(X, source)
        table = Table(source, dict(enumerate(map(as_column, matrix.T))), range(len(matrix)))
    if 0 in (shape := (len(table), len(table.columns))):
        lacking = "feature" if shape[0] else "sample"
        raise InputError(
            f"{source} has 0 {lacking}(s) (shape={shape}) while a minimum of 1 is required."
            " Give at least one row and one feature."
        )
    return table


def as_column(values: Any) -> Array:
    """Returns the values as an (n,) array: numeric if they came as one, or else of objects."""
    if not isinstance(values, np.ndarray) or values.ndim != 1 or np.ma.isMaskedArray(values):
        return np.fromiter(values.tolist() if np.ma.isMaskedArray(values) else values, object)
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[us]")
    return values if values.dtype.kind in "biufO" else values.astype(object)


def _as_matrix(X: Any, source: str) -> Array:
    if isinstance(X, str | os.PathLike):
        cure = "Give an array, a list of dicts or a DataFrame, such as pandas.read_csv(path)."
        raise InputError(f"{source} is a {type(X).__name__} where a table is needed. {cure}")
    if hasattr(X, "nnz"):
        raise InputError(f"{source} is sparse, and dense data is required. Give X.toarray().")
    try:
        matrix = X if np.ma.isMaskedArray(X) else np.asarray(X)
        if isinstance(X, list | tuple) and matrix.dtype.kind in "US":
            matrix = np.array(X, object)  # or NumPy would turn its numbers and its NaN into text
    except ValueError:
        raise InputError(f"{source} has rows of different lengths. Fill them up.") from None
    if matrix.dtype.kind == "c":
        raise InputError(f"{source}: Complex data not supported. Give real numbers.")
    if matrix.ndim != 2:
        cure = "Reshape your data to a row for each case and a column for each feature."
        raise InputError(f"{source}: Expected 2D array, got {matrix.ndim}D array instead. {cure}")
    return matrix


def _from_records(X: Any, source: str) -> Table:
    if not isinstance(X, Mapping):
        if not all(isinstance(row, Mapping) for row in X):
            raise InputError(f"{source} mixes dicts with other rows. Give every row as a dict.")
        names = dict.fromkeys(name for row in X for name in row)
        columns = {name: as_column(row.get(name) for row in X) for name in names}
        return Table(source, columns, range(len(X)))
    for name, cells in X.items():
        if isinstance(cells, str | bytes | Mapping | set) or not np.iterable(cells):
            cure = "Give a list for each name, or a list of dicts, one for each row."
            raise InputError(f"{source}[{name!r}] is {cells!r} where a column is needed. {cure}")
    columns = {name: as_column(cells) for name, cells in X.items()}
    if len(lengths := sorted({len(cells) for cells in columns.values()})) > 1:
        raise InputError(f"{source} has columns of the lengths {lengths}. Give each every row.")
    return Table(source, columns, range(max(lengths, default=0)))


def _from_frame(X: Any, source: str) -> Table:
    import narwhals as nw

    if hasattr(type(X), "mapInArrow"):  # it would be collected whole, and in no fixed order
        raise InputError(
            f"{source} is a Spark DataFrame. To answer its rows, use `acquire_on_spark`. To fit or"
            " evaluate, give a sample of it, such as frame.sample(0.01, seed=0).toPandas()."
        )
    names = []  # pandas and Arrow allow two columns of one name, and Narwhals does not
    axes = None, None
    if hasattr(X, "iloc"):
        axes = X.index.name, X.columns.name
        names, X = list(X.columns), X.set_axis(range(X.shape[1]), axis=1)
    elif hasattr(X, "column_names"):
        names, X = X.column_names, X.rename_columns(list(map(str, range(X.num_columns))))
    try:
        frame = nw.from_native(X)
    except TypeError:
        raise InputError(f"{source} is a {type(X).__name__}. Give a DataFrame.") from None
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    columns, categorical, scales = [], set(), {}
    for name, series in zip(names or frame.columns, frame.iter_columns(), strict=True):
        kind = series.dtype
        # With a missing value, `to_numpy` turns integers into floats and rounds long identifiers.
        is_whole = (kind.is_integer() or kind == nw.Boolean) and not series.null_count()
        cells = series.to_numpy() if kind.is_float() or is_whole else series.to_list()
        columns.append((name, as_column(cells)))
        if kind in (nw.Categorical, nw.Enum):
            categorical.add(name)
        if isinstance(kind, nw.Enum):  # as Narwhals also calls pandas' ordered categories
            scales[name] = list(kind.categories)
        elif kind == nw.Categorical and _is_ordered_in_arrow(series.to_native()):
            scales[name] = series.to_arrow().dictionary.to_pylist()
    rows = range(len(frame)) if (index := nw.maybe_get_index(frame)) is None else index
    table = Table(source, by_name(columns), rows, categorical=frozenset(categorical))
    return replace(table, scales=scales, axes=axes)


def _is_ordered_in_arrow(column: Any) -> bool:
    """Tells whether an Arrow column, or a pandas column backed by Arrow, has ordered categories."""
    kind = (
        column.type if hasattr(column, "chunks") else getattr(column.dtype, "pyarrow_dtype", None)
    )
    return getattr(kind, "ordered", False)
