"""A table's features, and their values as floats."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError, note, suggest
from cwcf.limits import check_limit
from cwcf.tables import columns, labels, suspicions
from cwcf.tables.dates import ORDERS, show_days, to_days
from cwcf.tables.frames import as_column, as_table, has_names, is_records
from cwcf.tables.levels import Levels
from cwcf.tables.names import Names
from cwcf.tables.notation import Notation
from cwcf.tables.numbers import to_flag, to_measurement
from cwcf.tables.table import Table, plain

OTHER = "(any other)"  # as a feature's last level, it stands for every category that is not listed


@dataclass(frozen=True)
class Schema:
    """A category is encoded as its place in `levels`, a date as days since 1970, missing as NaN."""

    features: list[Any]  # as the user typed them
    levels: list[list[str] | None]  # None for a number or a date; empty if never filled
    dates: tuple[int, ...] = ()  # places of features
    flags: tuple[int, ...] = ()  # places of the numbers that were only ever 0 or 1
    notation: Notation = field(default_factory=Notation)  # of the training table

    @staticmethod
    def infer(table: Table, features: list[Any], categorical: Iterable[Any] = ()) -> "Schema":
        check_limit("columns", len(features), table.source, "Keep the columns that you need.")
        if not features:
            raise InputError(
                f"{table.source} has no feature column. Check its separator and header."
            )
        declared = {table.name(name) for name in categorical}
        levels: list[list[str] | None] = [None] * len(features)
        dates, flags = [], []
        for place, name in enumerate(features):
            kind = "category" if name in declared else columns.kind_of(table, name)
            if kind == "category":
                levels[place] = found = read_levels(table, name)
                suspicions.about_categories(table, name, found, name in declared)
            elif kind == "date":
                dates.append(place)
            else:
                values = columns.numbers(table, name)
                suspicions.about_numbers(table, name, values)
                if ((values == 0) | (values == 1) | np.isnan(values)).all():
                    flags.append(place)
        return Schema(features, levels, tuple(dates), tuple(flags), table.notation)

    @cached_property
    def names(self) -> Names:
        return Names(self.features)

    @cached_property
    def _levels(self) -> list[Levels | None]:
        return [None if levels is None else Levels(levels) for levels in self.levels]

    @property
    def categories(self) -> Array:
        return np.array([len(levels or ()) for levels in self.levels])

    def other_level(self, place: int) -> int | None:
        """The code of a feature's unlisted categories, if the model withholds some names."""
        levels = self.levels[place]
        return len(levels) - 1 if levels and levels[-1] == OTHER else None

    def kind(self, place: int) -> str:
        """ "number", "category" or "date"."""
        if self.levels[place] is not None:
            return "category"
        return "date" if place in self.dates else "number"

    def show(self, place: int, number: float) -> str:
        """An encoded value or threshold in the user's units."""
        if math.isnan(number):
            return "missing"
        if levels := self.levels[place]:
            return levels[int(number)]
        if place in self.dates:
            return show_days(number)
        return f"{number:.0f}" if 1e6 <= abs(number) < 1e15 else f"{number + 0.0:.6g}"

    def to_json(self) -> dict[str, Any]:
        return {
            "features": [labels.to_json(name) for name in self.features],
            "levels": self.levels,
            "dates": list(self.dates),
            "flags": list(self.flags),
            "notation": asdict(self.notation) | {"missing": list(self.notation.missing)},
        }

    @staticmethod
    def from_json(saved: dict[str, Any]) -> "Schema":
        """Only `features` and `levels` are required, which is all that format 1 has."""
        features, notation = (
            list(map(labels.from_json, saved["features"])),
            saved.get("notation", {}),
        )
        if len(features) != len(saved["levels"]):
            raise ValueError("its categories do not fit its features")
        notation = Notation(**notation | {"missing": tuple(notation.get("missing", ()))})
        dates, flags = (tuple(saved.get(key, ())) for key in ("dates", "flags"))
        return Schema(features, saved["levels"], dates, flags, notation)

    def encode_rows(self, X: Any, named: bool, who: str, strict: bool = False) -> Array:
        """(n, F) from any kind of table: by name if both it and the training table had names."""
        if type(X) is np.ndarray and self._are_plain_numbers(X):
            return X.astype(float)
        table = as_table(X)
        by_name = isinstance(X, Table) or is_records(X)
        if not by_name and has_names(table):
            by_name = named or all(table.names.find(name) is not None for name in self.features)
        if by_name:
            return self.encode(table, strict)
        if len(table.columns) != len(self.features):
            raise InputError(
                f"X has {len(table.columns)} features, but {who} is expecting "
                f"{len(self.features)} features as input. Give the columns that it was fitted on."
            )
        renamed = dict(zip(self.features, table.columns.values(), strict=True))
        return self.encode(replace(table, columns=renamed), strict)

    def _are_plain_numbers(self, X: Array) -> bool:
        fits = X.dtype.kind in "biuf" and X.shape[1:] == (len(self.features),) and len(X) > 0
        coded = self.dates or self.notation.missing or any(each is not None for each in self.levels)
        return fits and not coded and not np.isinf(X).any()

    def encode(self, table: Table, strict: bool = False) -> Array:
        """(n, F), the columns found by name. `strict` refuses an unseen category."""
        table = replace(table, usual=self.notation)
        x = np.empty((len(table), len(self.features)))
        for place, name in enumerate(self.features):
            x[:, place] = self._encode_column(place, table, table.name(name), strict)
        return x

    def encode_values(self, place: int, values: Any, source: str, rows: Any = None) -> Array:
        """(m,) for one feature. `source` and `rows` name the values in messages."""
        name, cells = self.features[place], as_column(values)
        rows = range(len(cells)) if rows is None else rows
        table = Table(source, {name: cells}, rows, usual=self.notation)
        return self._encode_column(place, table, name, False)

    def _encode_column(self, place: int, table: Table, name: Any, strict: bool) -> Array:
        if (known := self._levels[place]) is None:
            if place in self.dates:
                return columns.dates(table, name)
            return (columns.flags if place in self.flags else columns.numbers)(table, name)
        codes, cells = table.distinct_codes(name)
        found = [np.nan if cell is None or not known.names else known.find(cell) for cell in cells]
        if (other := self.other_level(place)) is not None:
            found = [other if code is None else code for code in found]
        if None in found:
            row = np.array([code is None for code in found])[codes].argmax()
            problem = f"{cells[codes[row]]!r} was not seen in training"
            if strict:
                raise table.error(
                    row, name, f"{problem}. {suggest(cells[codes[row]], known.names)}"
                )
            note(f"{table.spot(row, name)}: {problem}, and counts as unavailable.")
        return np.array(found, float)[codes]

    def encode_value(self, place: int, value: Any) -> float:
        """One value of a live case. What cannot be read raises `InputError`."""
        known, name = self._levels[place], self.features[place]
        if known is None and isinstance(value, float) and math.isfinite(value):
            if not self.notation.missing and place not in self.dates:
                return float(value)
        elif not isinstance(value, str | bytes) and np.iterable(value):
            raise InputError(f"{name!r} takes one value, not {value!r}.")
        value = plain(value)
        if self.notation.is_missing(value, among_numbers=known is None):
            return np.nan
        if known is not None:
            code = known.find(value) if known.names else np.nan
            if code is None and (code := self.other_level(place)):  # 0: no name is listed
                note(
                    f"{name!r} is {value!r}, which counts as {OTHER}. {suggest(value, known.names)}"
                )
            if code is None:
                raise InputError(f"{name!r} cannot be {value!r}. {suggest(value, known.names)}")
            return float(code)
        if place in self.flags and (flag := to_flag(value)) is not None:
            return flag
        if place in self.dates:
            readings = {order: to_days(value, order) for order in ORDERS}
            way, wanted = self.notation.date_order, "a date such as 2024-03-31"
        else:
            readings = {mark: to_measurement(value, mark) for mark in ".,"}
            way = self.notation.decimal or (None if "," in str(value) else ".")
            wanted = "a number such as 1234.5"
        possible = {each for each in readings.values() if each is not None and math.isfinite(each)}
        if len(possible) > 1 and way:
            possible &= {readings[way]}
        if len(possible) != 1:
            raise InputError(f"{name!r} takes {wanted}, not {value!r}.")
        return possible.pop()


def read_levels(table: Table, name: Any) -> list[str]:
    levels = {level for level in table.distinct_codes(name)[1] if level is not None}
    where = f"{table.source}, column {name!r},"
    check_limit("categories", len(levels), where, "If it is an identifier, leave it out.")
    return sorted(levels)
