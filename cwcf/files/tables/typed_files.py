"""Readers for formats that store column names and types. `head` reads only the first rows."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from cwcf.files.tables.frames import as_table
from cwcf.files.tables.names import as_text
from cwcf.files.tables.table import Table, check_size

HEAD = 500_000  # cells


def read_parquet(file: IO[bytes], path: Path, head: bool) -> Table:
    import pyarrow.parquet

    parquet = pyarrow.parquet.ParquetFile(file)
    check_size(path, parquet.metadata.num_rows, columns := parquet.metadata.num_columns)
    arrow = pyarrow.table(next(parquet.iter_batches(HEAD // columns))) if head else parquet.read()
    if any(getattr(kind, "extension_name", "").startswith("pandas") for kind in arrow.schema.types):
        return typed_table(arrow.to_pandas(), path)  # intervals and periods
    # pandas stores a named RangeIndex, such as an id, in the metadata and not as a column.
    for index in (arrow.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in (None, *arrow.column_names):
            counter = np.arange(index["start"], index["stop"], index["step"])
            if len(counter) == len(arrow):
                arrow = arrow.add_column(0, str(index["name"]), [counter])
    return typed_table(arrow, path)


def read_json(text: str, path: Path) -> Table:
    """Reads JSON: a list of records, one record a line, columns by name, or pandas' forms."""
    is_lines = re.match(r"\s*\{.*\}\s*\n\s*\{", text)
    found = list(map(json.loads, re.findall(r"\S.*", text))) if is_lines else json.loads(text)
    if isinstance(found, dict):
        parts = list(found.values())
        lists = [part for part in parts if isinstance(part, list)]
        if isinstance(found.get("columns"), list) and "data" in found:
            found = [dict(zip(found["columns"], row, strict=True)) for row in found["data"]]
        elif len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict):
            found = lists[0]
        elif all(isinstance(part, dict) for part in parts):  # a value for each row's index
            # Any column may lack some rows. The fullest one says most about their order.
            rows = dict.fromkeys(row for part in [max(parts, key=len), *parts] for row in part)
            check_size(path, len(rows), len(parts))
            found = [{name: found[name].get(row) for name in found} for row in rows]
        elif len(lists) < len(parts):
            found = [found]
    if isinstance(found, list):
        if not all(isinstance(row, dict) for row in found):
            raise ValueError("a table is a list of records, each with its names")
        check_size(path, len(found), len(set().union(*found)))
    return typed_table(found, path)


def typed_table(content: object, path: Path) -> Table:
    table = as_table(content, str(path))
    check_size(path, len(table), len(table.columns))
    names = (name for name in table.columns if not str(name).startswith("__index_level_"))
    columns = {as_text(name): table.columns[name] for name in names}
    return replace(table, columns=columns, rows=range(1, len(table) + 1), typed=True)
