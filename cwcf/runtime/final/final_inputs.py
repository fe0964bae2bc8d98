"""Rows as a user's own classifier takes them: its columns, in its order and of its types."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import FinalModelError
from cwcf.files.tables.frames import as_table, has_names, is_records
from cwcf.files.tables.levels import Levels
from cwcf.files.tables.names import as_text
from cwcf.files.tables.numbers import to_flag_or_number
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table

Cells = Mapping[int, Array]  # by feature: (n,) values as the user gave them
NUMERIC, MILLISECONDS_A_DAY = ("int", "uint", "float", "bool"), 86_400_000


@dataclass(frozen=True)
class Column:
    """How one feature is presented to the user's classifier, as it was in the training table."""

    STORED_AS: ClassVar[str] = "final_column"

    feature: int
    dtype: str  # its type in the training table; for a pandas category, that of its values
    # The categories of a pandas category. To withhold rare ones, a saved file holds an empty list,
    # or None in their places if the classifier reads the codes.
    categories: list[Any] | None = None
    ordered: bool = False
    name: str | None = None  # the classifier's name for it, if that is not the feature's
    words: list[str] = field(default_factory=list)  # cells such as N/A that it takes as values
    spellings: list[Any] | None = None  # the common cells of the fit, the commonest first
    blank_is_none: bool = False  # the fit's blanks were None, which encoders tell from NaN
    common: list[float] = field(default_factory=list)  # common values, if the numbers may be codes

    def with_categories(self, convert: Callable[[Any], Any]) -> "Column":
        return replace(self, categories=self.categories and list(map(convert, self.categories)))

    def spelt(self, given: Any, level: str, schema: Schema) -> Any:
        """Returns a live case's value as the user's classifier saw it spelt in training.

        `given` is the value as typed, such as "YES", and `level` the category that it was matched
        to.
        """
        if not (levels := schema.levels[self.feature]) or given in (self.spellings or ()):
            return given
        if self.spellings is None:
            return level if isinstance(given, str) else given
        same = Levels(levels)
        return next((own for own in self.spellings if same.find(own) == same.find(level)), level)

    def values(self, numbers: Array, cells: Array | None, schema: Schema) -> Array:
        """Returns this column's (n,) values in the form that the user's classifier takes.

        `numbers` are the encoded values, and `cells` the raw ones that the user gave. A value whose
        number is NaN is not in hand, and is passed on as a blank.
        """
        there, kind = ~np.isnan(numbers), schema.kind(self.feature)
        if self.dtype.startswith("datetime") and kind == "date":
            return (numbers * MILLISECONDS_A_DAY).round().astype("datetime64[ms]")
        if self.is_numeric and (cells is None or kind == "number"):
            return numbers
        cells = np.full(len(numbers), None) if cells is None else np.asarray(cells, object)
        if not self.is_numeric:
            if self.words:
                there |= [isinstance(cell, str) and cell in self.words for cell in cells]
            return np.where(there, cells, np.array(None if self.blank_is_none else np.nan))
        codes = np.full(len(numbers), np.nan)
        codes[there] = [to_flag_or_number(cell, ".") for cell in cells[there].tolist()]
        return codes

    @property
    def is_numeric(self) -> bool:
        return self.dtype.lower().startswith(NUMERIC) and not self.dtype.startswith("interval")

    def series(self, values: Array, cells: Array | None, name: Any) -> Any:
        """Returns `values` as a pandas Series of the training type. `cells` are their originals."""
        import pandas as pd

        series = pd.Series(values, dtype=values.dtype)
        if self.dtype.startswith("datetime") and "," in self.dtype:  # it names a time zone
            series = series.dt.tz_localize("UTC")
        with suppress(TypeError, ValueError):  # integers stay floats if one is blank
            typed = series.astype(self.dtype)
            if not self.is_numeric or "float" in self.dtype.lower() or (typed == series).all():
                series = typed
        if self.categories is None:
            return series
        listed = self._restored(list(getattr(cells, "categories", ())))
        by_text = {as_text(own): own for own in listed if own is not None}
        if typed_in := {
            own for own in set(series.dropna()) - set(listed) if as_text(own) in by_text
        }:
            series = series.map(lambda own: by_text[as_text(own)] if own in typed_in else own)
        new = sorted(set(series.dropna()) - set(listed), key=str)
        if new and None in listed:
            raise FinalModelError(
                f"final_model reads the codes of {name!r}, and a saved file does not say which"
                " code a rare category has. Give a DataFrame whose column has the categories of"
                " the fit, or let final_model list them itself, with astype(CategoricalDtype(...))."
            )
        listed = [f"(withheld {at})" if own is None else own for at, own in enumerate(listed)]
        return series.astype(pd.CategoricalDtype([*listed, *new], self.ordered))

    def _restored(self, given: list[Any]) -> list[Any]:
        """Returns the column's categories, with those that a saved file left out filled in again.

        `given` are the categories of the user's new column. They are used only if they agree with
        every category that the file does name.
        """
        listed = self.categories or []
        fits = len(given) == len(listed) and all(
            own is None or own == other for own, other in zip(listed, given, strict=True)
        )
        return given if fits and None in listed else listed


def as_given(columns: list[Column], x: Array, cells: Cells, schema: Schema, as_frame: bool) -> Any:
    """Returns the rows `x` (n, F) as the DataFrame or array that the user's classifier takes."""
    values = [own.values(x[:, own.feature], cells.get(own.feature), schema) for own in columns]
    if not as_frame:
        matrix = np.column_stack(values)
        with suppress(TypeError, ValueError), np.errstate(invalid="ignore"):
            if ((typed := matrix.astype(columns[0].dtype)) == matrix).all():
                return typed
        return matrix
    import pandas as pd

    frame = {}
    for own, found in zip(columns, values, strict=True):
        name = schema.features[own.feature] if own.name is None else own.name
        frame[name] = own.series(found, cells.get(own.feature), name)
    return pd.DataFrame(frame)


def cells_of(rows: Any, schema: Schema, named: bool) -> dict[int, Array]:
    """A table's columns by feature, matched as `Schema.encode_rows` matches them."""
    table = as_table(rows)
    columns = dict(table.columns)
    if hasattr(rows, "iloc"):  # a pandas category keeps its list, which a saved file may lack
        columns |= {name: own.array for name, own in rows.items() if own.dtype == "category"}
    found = {
        feature: columns[table.name(name)]
        for feature, name in enumerate(schema.features)
        if table.names.find(name) is not None
    }
    by_name = has_names(table) and (named or len(found) == len(schema.features))
    if by_name or isinstance(rows, Table) or is_records(rows):
        return found
    return dict(enumerate(columns.values()))
