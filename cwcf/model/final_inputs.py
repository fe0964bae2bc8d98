"""Rows as a user's own classifier takes them: its columns, in its order and of its types."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.tables.frames import as_table, has_names, is_records
from cwcf.tables.names import as_text
from cwcf.tables.numbers import to_flag_or_number
from cwcf.tables.schema import Schema
from cwcf.tables.table import Table

NUMERIC, MILLISECONDS_A_DAY = ("int", "uint", "float", "bool"), 86_400_000


@dataclass(frozen=True)
class Column:
    STORED_AS: ClassVar[str] = "final_column"

    feature: int
    dtype: str  # in the table of the fit; of a pandas category, that of its values
    categories: list[Any] | None = None  # of a pandas category; empty if a file withholds them
    ordered: bool = False

    def among(self, levels: list[str] | None) -> "Column":
        """With its categories only if all are among the `levels`, which are safe to name."""
        if not self.categories or set(map(as_text, self.categories)) <= set(levels or ()):
            return self
        return replace(self, categories=[])

    def values(self, numbers: Array, cells: Array | None, schema: Schema) -> Array:
        """(n,), from the encoded `numbers` and the user's `cells`. NaN is not in hand."""
        there, kind = ~np.isnan(numbers), schema.kind(self.feature)
        if self.dtype.startswith("datetime") and kind == "date":
            return (numbers * MILLISECONDS_A_DAY).round().astype("datetime64[ms]")
        if cells is None or (kind == "number" and self.is_numeric):
            return numbers
        if not self.is_numeric:
            return np.where(there, cells.astype(object), np.nan)
        codes = np.full(len(numbers), np.nan)
        codes[there] = [to_flag_or_number(cell, ".") for cell in cells[there].tolist()]
        return codes

    @property
    def is_numeric(self) -> bool:
        return self.dtype.lower().startswith(NUMERIC)

    def series(self, values: Array) -> Any:
        import pandas as pd

        series = pd.Series(values)
        if self.dtype.startswith("datetime") and "," in self.dtype:  # it names a time zone
            series = series.dt.tz_localize("UTC")
        with suppress(TypeError, ValueError):  # whole numbers stay floats around a blank
            typed = series.astype(self.dtype)
            if not self.is_numeric or "float" in self.dtype.lower() or (typed == series).all():
                series = typed
        if self.categories is None:
            return series
        new = sorted(set(series.dropna()) - set(self.categories), key=str)
        return series.astype(pd.CategoricalDtype([*self.categories, *new], self.ordered))


def as_given(
    columns: list[Column], x: Array, cells: Mapping[int, Array], schema: Schema, as_frame: bool
) -> Any:
    """A DataFrame or an array of the rows `x` (n, F)."""
    values = [own.values(x[:, own.feature], cells.get(own.feature), schema) for own in columns]
    if not as_frame:
        matrix = np.column_stack(values)
        with suppress(TypeError, ValueError), np.errstate(invalid="ignore"):
            if ((typed := matrix.astype(columns[0].dtype)) == matrix).all():
                return typed
        return matrix
    import pandas as pd

    pairs = zip(columns, values, strict=True)
    return pd.DataFrame({schema.features[own.feature]: own.series(found) for own, found in pairs})


def cells_of(rows: Any, schema: Schema, named: bool) -> dict[int, Array]:
    """A table's columns by feature, matched as `Schema.encode_rows` matches them."""
    table = as_table(rows)
    found = {
        feature: table.columns[table.name(name)]
        for feature, name in enumerate(schema.features)
        if table.names.find(name) is not None
    }
    by_name = has_names(table) and (named or len(found) == len(schema.features))
    if by_name or isinstance(rows, Table) or is_records(rows):
        return found
    return dict(enumerate(table.columns.values()))
