"""Formats that hold their own column names and types. With `head`, only first rows are read."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from cwcf.limits import LIMITS
from cwcf.tables.frames import as_table
from cwcf.tables.names import as_text
from cwcf.tables.table import Table, check_size

HEAD = 500_000  # cells
STATISTICS = {"Stata": "dta", "SPSS": "sav", "SAS": "sas7bdat", "SAS transport": "xport"}


def read_parquet(file: IO[bytes], path: Path, head: bool) -> Table:
    import pyarrow.parquet

    parquet = pyarrow.parquet.ParquetFile(file)
    check_size(path, parquet.metadata.num_rows, columns := parquet.metadata.num_columns)
    arrow = pyarrow.table(next(parquet.iter_batches(HEAD // columns))) if head else parquet.read()
    if any(getattr(kind, "extension_name", "").startswith("pandas") for kind in arrow.schema.types):
        return _typed(arrow.to_pandas(), path)  # intervals and periods
    # pandas keeps a plain counter with a name, such as an id, in the metadata alone.
    for index in (arrow.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in (None, *arrow.column_names):
            counter = np.arange(index["start"], index["stop"], index["step"])
            if len(counter) == len(arrow):
                arrow = arrow.add_column(0, str(index["name"]), [counter])
    return _typed(arrow, path)


def read_statistics(file: IO[bytes], path: Path, kind: str, head: bool) -> Table:
    """Value labels make categories of a column only if every value has one."""
    import pandas as pd
    import pyreadstat

    read = getattr(pyreadstat, f"read_{STATISTICS[kind]}")
    about = read(file, metadataonly=True)[1]
    check_size(path, about.number_rows or 0, about.number_columns)  # not all state their rows
    most = (HEAD if head else LIMITS["cells"]) // about.number_columns + 1
    file.seek(0)
    if kind == "Stata":  # pandas knows more of its formats of dates
        with pd.read_stata(file, convert_categoricals=False, iterator=True) as reader:
            frame = reader.read(most)
    else:
        frame = read(file, row_limit=most)[0]
    labels = about.variable_value_labels
    coded = (name for name in labels if frame[name].dropna().isin(list(labels[name])).all())
    return replace(_typed(frame, path), categorical=frozenset(coded), value_labels=labels)


def read_json(text: str, path: Path) -> Table:
    """Records in a list or one on each line, or columns by name; also as pandas writes them."""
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
            found = [{name: found[name].get(row) for name in found} for row in parts[0]]
        elif len(lists) < len(parts):
            found = [found]
    if isinstance(found, list):
        if not all(isinstance(row, dict) for row in found):
            raise ValueError("a table is a list of records, each with its names")
        check_size(path, len(found), len(set().union(*found)))
    return _typed(found, path)


def _typed(content: object, path: Path) -> Table:
    table = as_table(content, str(path))
    check_size(path, len(table), len(table.columns))
    names = (name for name in table.columns if not str(name).startswith("__index_level_"))
    columns = {as_text(name): table.columns[name] for name in names}
    return replace(table, columns=columns, rows=range(1, len(table) + 1), typed=True)
