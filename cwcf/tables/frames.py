"""Arrays, lists, dicts and any library's dataframes as a table."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError
from cwcf.tables.table import Table


def is_frame(X: Any) -> bool:
    return hasattr(type(X), "columns")  # asked of the type, as a lazy frame would compute them


def is_records(X: Any) -> bool:
    """A dict of columns, or a list of dicts. One of SciPy's sparse matrices is a dict too."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    return isinstance(first, Mapping) and not hasattr(X, "nnz")


def has_names(table: Table) -> bool:
    """A DataFrame's default columns 0, 1, 2, ... are positions."""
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
    """Numbers stay an array of numbers; all else is kept as the objects that it is."""
    if not isinstance(values, np.ndarray) or values.ndim != 1:
        return np.fromiter(values, object)
    if np.ma.isMaskedArray(values):
        return np.fromiter(values.tolist(), object)
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[us]")
    return values if values.dtype.kind in "biufO" else values.astype(object)


def _as_matrix(X: Any, source: str) -> Array:
    if isinstance(X, str | os.PathLike):
        raise InputError(
            f"{source} is a {type(X).__name__} where a table is needed. Give an array, a list of"
            " dicts or a DataFrame, such as pandas.read_csv(path)."
        )
    if hasattr(X, "nnz"):
        raise InputError(f"{source} is sparse, and dense data is required. Give X.toarray().")
    try:
        matrix = X if np.ma.isMaskedArray(X) else np.asarray(X)
        if isinstance(X, list | tuple) and matrix.dtype.kind in "US":
            matrix = np.array(X, object)  # or NumPy would turn its numbers and its NaN into text
    except ValueError:
        raise InputError(
            f"{source} has rows of different lengths. Give each every value."
        ) from None
    if matrix.dtype.kind == "c":
        raise InputError(f"{source}: Complex data not supported. Give real numbers.")
    if matrix.ndim != 2:
        raise InputError(
            f"{source}: Expected 2D array, got {matrix.ndim}D array instead. Reshape your data to"
            " a row for each case and a column for each feature."
        )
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
            raise InputError(
                f"{source}[{name!r}] is {cells!r} where a column is needed. Give a list for each"
                " name, or a list of dicts, one for each row."
            )
    columns = {name: as_column(cells) for name, cells in X.items()}
    if len(lengths := sorted({len(cells) for cells in columns.values()})) > 1:
        raise InputError(f"{source} has columns of the lengths {lengths}. Give each every row.")
    return Table(source, columns, range(max(lengths, default=0)))


def _from_frame(X: Any, source: str) -> Table:
    import narwhals as nw

    if hasattr(X, "iloc") or hasattr(X, "column_names"):  # only pandas and Arrow allow twins
        names = X.columns if hasattr(X, "iloc") else X.column_names
        for name in (name for name, count in Counter(names).items() if count > 1):
            raise InputError(f"{source} has two columns named {name!r}. Rename one.")
    try:
        frame = nw.from_native(X)
    except TypeError:
        raise InputError(f"{source} is a {type(X).__name__}. Give a DataFrame.") from None
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    columns, categorical = {}, set()
    for series in frame.iter_columns():
        kind = series.dtype
        # With a hole, whole numbers become floats, which would round a long identifier.
        if kind.is_float() or (
            (kind.is_integer() or kind == nw.Boolean) and not series.null_count()
        ):
            cells = series.to_numpy()
        else:
            cells = series.to_list()
        columns[series.name] = as_column(cells)
        if kind in (nw.Categorical, nw.Enum):
            categorical.add(series.name)
    index = nw.maybe_get_index(frame)
    rows = range(len(frame)) if index is None else index
    return Table(source, columns, rows, categorical=frozenset(categorical))
