"""Calling the user's `fetch` for values, only when they are bought."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.files.tables.frames import as_column
from cwcf.files.tables.schema import Schema


@dataclass
class Fetcher:
    rows: Sequence[Any]
    fetch: Callable[[Any, list[Any]], Any]
    schema: Schema
    by_round: bool  # `fetch` takes a list of names, not one
    forgiving: bool  # a failure makes a value unavailable, and is noted in `failures`
    index: Any = None  # of the rows, if they came in a pandas object
    failures: list[tuple[Any, Any, Exception]] = field(default_factory=list)
    cells: dict[int, Array] = field(default_factory=dict)  # by feature: (n,) as they were fetched

    @staticmethod
    def checked(
        rows: Iterable[Any], fetch: Any, schema: Schema, by_round: bool, on_error: str
    ) -> "Fetcher":
        """From the arguments of `acquire_lazily`."""
        if isinstance(rows, str) or not np.iterable(rows) or not callable(fetch):
            raise InputError("Give a list of rows, then a function fetch(feature_name, rows).")
        if on_error not in ("raise", "unavailable"):
            raise InputError(f"on_error is {on_error!r}. Give 'raise' or 'unavailable'.")
        index = rows.index if hasattr(rows, "iloc") and hasattr(rows, "index") else None
        rows = [row for _, row in rows.iterrows()] if hasattr(rows, "iterrows") else list(rows)
        if not rows:
            raise InputError("There are no rows. Give at least one.")
        return Fetcher(rows, fetch, schema, by_round, on_error == "unavailable", index)

    def __call__(self, live: Array, asked: Array) -> Array:
        """The values (m, F) that the rows `live` (m,) have `asked` for (m, F)."""
        values = np.full(asked.shape, np.nan)
        if self.by_round:
            orders, which = np.unique(asked, axis=0, return_inverse=True)
            calls = [
                (np.flatnonzero(order), which.ravel() == at) for at, order in enumerate(orders)
            ]
        else:
            calls = [
                (np.array([feature]), asked[:, feature]) for feature in np.flatnonzero(asked.any(0))
            ]
        for features, wanting in calls:
            values[np.ix_(wanting, features)] = self._attempt(features.tolist(), live[wanting])
        return values

    def _attempt(self, features: list[int], places: Array) -> Array:
        try:
            return self._call(features, places)
        except Exception as error:
            if not self.forgiving:
                raise
            if len(places) > 1:  # find out whose fault it was
                return np.vstack([self._attempt(features, place[None]) for place in places])
            names = [self.schema.features[feature] for feature in features]
            self.failures += [(self.rows[places[0]], name, error) for name in names]
            return np.full((1, len(features)), np.nan)

    def _call(self, features: list[int], places: Array) -> Array:
        names, rows = [self.schema.features[feature] for feature in features], self.rows
        found = self.fetch(names if self.by_round else names[0], [rows[place] for place in places])
        columns = _by_name(found, names) if self.by_round else [found]
        columns = [_cells(own, name, len(places)) for own, name in zip(columns, names, strict=True)]
        encoded = [
            self.schema.encode_values(feature, column, "What fetch returned", places)
            for feature, column in zip(features, columns, strict=True)
        ]
        for feature, column in zip(features, columns, strict=True):
            if feature not in self.cells:
                self.cells[feature] = np.full(len(rows), None)
            self.cells[feature][places] = as_column(column)
        return np.column_stack(encoded)


def _by_name(found: Any, names: list[Any]) -> list[Any]:
    try:
        if isinstance(found, list) and all(isinstance(row, Mapping) for row in found):
            return [[row[name] for row in found] for name in names]
        if isinstance(found, list | np.ndarray):
            return list(np.array(found, object).reshape(-1, len(names)).T)
        return [found[name] for name in names]
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"fetch({names!r}, rows) must return a table with those columns, such as"
            " {feature: [a value for each row]}."
        ) from None


def _cells(found: Any, name: Any, rows: int) -> list[Any]:
    if getattr(found, "shape", None) == (rows, 1):
        found = np.asarray(found)[:, 0]
    if (
        isinstance(found, str | dict | set)
        or hasattr(found, "columns")
        or not np.iterable(found)
        or len(found := list(found)) != rows
        or any(np.iterable(cell) and not isinstance(cell, str | bytes) for cell in found)
    ):
        raise InputError(
            f"fetch({name!r}, rows) must return one value for each of its {rows} rows, with None"
            " where there is none."
        )
    return list(found)
