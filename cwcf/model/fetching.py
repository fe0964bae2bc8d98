"""Calling the user's `fetch` for values, only when they are bought."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError
from cwcf.tables.schema import Schema


@dataclass
class Fetcher:
    rows: Sequence[Any]
    fetch: Callable[[Any, list[Any]], Any]
    schema: Schema
    by_round: bool  # `fetch` takes a list of names, not one
    forgiving: bool  # a failure makes a value unavailable, and is noted in `failures`
    failures: list[tuple[Any, Any, Exception]] = field(default_factory=list)

    @staticmethod
    def checked(
        rows: Iterable[Any], fetch: Any, schema: Schema, by_round: bool, on_error: str
    ) -> "Fetcher":
        """From the arguments of `acquire_lazily`."""
        if isinstance(rows, str) or not np.iterable(rows) or not callable(fetch):
            raise InputError("Give a list of rows, then a function fetch(feature_name, rows).")
        if on_error not in ("raise", "unavailable"):
            raise InputError(f"on_error is {on_error!r}. Give 'raise' or 'unavailable'.")
        rows = [row for _, row in rows.iterrows()] if hasattr(rows, "iterrows") else list(rows)
        if not rows:
            raise InputError("There are no rows. Give at least one.")
        return Fetcher(rows, fetch, schema, by_round, on_error == "unavailable")

    def __call__(self, live: Array, asked: Array) -> Array:
        """The values (m, F) that the rows `live` (m,) have `asked` for (m, F)."""
        values = np.full(asked.shape, np.nan)
        if self.by_round:
            orders, which = np.unique(asked, axis=0, return_inverse=True)
            calls = [(np.flatnonzero(each), which.ravel() == at) for at, each in enumerate(orders)]
        else:
            calls = [(np.array([each]), asked[:, each]) for each in np.flatnonzero(asked.any(0))]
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
                return np.vstack([self._attempt(features, each[None]) for each in places])
            names = [self.schema.features[each] for each in features]
            self.failures += [(self.rows[places[0]], name, error) for name in names]
            return np.full((1, len(features)), np.nan)

    def _call(self, features: list[int], places: Array) -> Array:
        names, rows = [self.schema.features[each] for each in features], self.rows
        found = self.fetch(names if self.by_round else names[0], [rows[each] for each in places])
        columns = _by_name(found, names) if self.by_round else [found]
        encoded = [
            self.schema.encode_values(
                feature, _cells(column, name, len(places)), "What fetch returned", places
            )
            for feature, name, column in zip(features, names, columns, strict=True)
        ]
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
        or any(np.iterable(each) and not isinstance(each, str | bytes) for each in found)
    ):
        raise InputError(
            f"fetch({name!r}, rows) must return one value for each of its {rows} rows, with None"
            " where there is none."
        )
    return list(found)
