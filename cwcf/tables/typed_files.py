"""Formats that hold their own column names and types: Parquet and Stata."""

from dataclasses import replace
from pathlib import Path

from cwcf.errors import InputError
from cwcf.limits import check_limit
from cwcf.tables.frames import as_table
from cwcf.tables.grid import FEWER_COLUMNS, FEWER_ROWS
from cwcf.tables.names import as_text
from cwcf.tables.table import Table

HEAD = 500_000  # cells


def read_parquet(path: Path, head: bool) -> Table:
    """If `head`, only its first rows."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows, columns = file.metadata.num_rows, file.metadata.num_columns
            _check_size(path, rows, columns)
            if head:
                arrow = pyarrow.table(next(file.iter_batches(HEAD // columns, use_threads=False)))
            else:
                arrow = file.read()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({error}). Export it again.") from None
    if any(getattr(kind, "extension_name", "").startswith("pandas") for kind in arrow.schema.types):
        return _numbered(as_table(arrow.to_pandas(), str(path)))  # intervals and periods
    table = as_table(arrow, str(path))
    # pandas keeps a plain counter with a name, such as an id, in the metadata alone.
    for index in (arrow.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] is not None and not head:
            counter = as_table({index["name"]: range(index["start"], index["stop"], index["step"])})
            if len(counter) == len(table):
                table = replace(table, columns=counter.columns | table.columns)
    return _numbered(table)


def read_stata(path: Path, head: bool) -> Table:
    import pandas as pd

    check_limit("bytes", path.stat().st_size, path, FEWER_ROWS)
    try:
        with pd.read_stata(path, iterator=True) as reader:
            columns = len(reader.variable_labels())
            _check_size(path, reader._nobs, columns)  # pandas has no public count of rows
            frame = reader.read(HEAD // columns if head else None)
    except InputError:
        raise
    except Exception as error:  # pandas passes on whatever unpacking raises
        cause = " ".join(str(error).split())
        raise InputError(
            f"{path} is not a readable Stata file ({cause}). Export it again."
        ) from None
    table = as_table(frame, str(path))
    # A measurement may have labels for a few codes only, such as -9 for "refused".
    coded = (
        name for name in table.categorical if frame[name].cat.categories.inferred_type == "string"
    )
    return _numbered(replace(table, categorical=frozenset(coded)))


def _check_size(path: Path, rows: int, columns: int) -> None:
    check_limit("columns", columns, path, FEWER_COLUMNS)
    check_limit("cells", rows * columns, path, FEWER_ROWS)
    if not rows * columns:
        raise InputError(f"{path} has no rows. Give a table with a row for each case.")


def _numbered(table: Table) -> Table:
    columns = {
        as_text(name): cells
        for name, cells in table.columns.items()
        if not str(name).startswith("__index_level_")
    }
    return replace(table, columns=columns, rows=range(1, len(table) + 1))
