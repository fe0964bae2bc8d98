"""Calling the user's `fetch` for values, only when they are bought."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.files.tables.frames import as_column
from cwcf.files.tables.schema import Schema
from cwcf.runtime.retrying import FAILURES_BEFORE_PROBING, Leftovers, by_halving


@dataclass
class Fetcher:
    rows: Sequence[Any]
    fetch: Callable[[Any, list[Any]], Any]
    schema: Schema
    by_round: bool  # `fetch` takes a list of names, not one
    forgiving: bool  # a failure makes a value unavailable, and is noted in `failures`
    index: Any = None  # of the rows, if they came in a pandas object
    cells: dict[int, Array] = field(default_factory=dict)  # by feature: (n,) as they were fetched
    # Features for which some rows were given up.
    stopped_answering: set[int] = field(default_factory=set)
    # By feature: the failed calls since its vendor last answered.
    _in_a_row: Counter[int] = field(default_factory=Counter)
    _unreadable: list[tuple[int, int, Exception]] = field(default_factory=list)  # as `_failed`
    _failed: list[tuple[int, int, Exception]] = field(default_factory=list)  # row, feature, error

    @staticmethod
    def checked(
        rows: Iterable[Any], fetch: Any, schema: Schema, by_round: bool, on_error: str
    ) -> "Fetcher":
        """Checks the arguments of `acquire_lazily`, and returns their fetcher."""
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
        """Fetches (m, F) the values that the rows `live` (m,), sorted, have `asked` for (m, F)."""
        values = np.full(asked.shape, np.nan)

        def fill(features: list[int], places: Array) -> None:
            values[live.searchsorted(places)[:, None], features] = self._call(features, places)

        if self.by_round:
            orders, which = np.unique(asked, axis=0, return_inverse=True)
            calls = [
                (np.flatnonzero(order).tolist(), live[which.ravel() == at])
                for at, order in enumerate(orders)
            ]
        else:
            wanted = np.flatnonzero(asked.any(0)).tolist()
            calls = [([feature], live[asked[:, feature]]) for feature in wanted]
        for features, places in calls:
            if self.forgiving:
                self._fill_what_can_be(fill, features, places)
            else:
                fill(features, places)
        return values

    def _fill_what_can_be(
        self, fill: Callable[[list[int], Array], None], features: list[int], places: Array
    ) -> None:
        """Fetches `features` for the rows at `places` by calling `fill`, and records any failures.

        Rows that fail for several features together are tried again for each alone, so that one
        vendor does not take the others with it. A vendor that keeps failing is asked alone at once.
        """
        sound = [own for own in features if self._in_a_row[own] < FAILURES_BEFORE_PROBING]
        alone = dict.fromkeys(features, places)
        if len(sound) > 1:
            left = by_halving(partial(fill, sound), places)
            if left.ever_answered and not left.abandoned:  # the rows are bad, and no vendor is down
                for feature in sound:
                    del alone[feature]
                    self._in_a_row[feature] = 0
                    if left.failed:
                        self._list(feature, by_halving(partial(fill, [feature]), left.rows))
            else:
                alone |= dict.fromkeys(sound, left.rows)
        for feature, rows in alone.items():
            left = by_halving(partial(fill, [feature]), rows, self._in_a_row[feature])
            self._list(feature, left)
            self._in_a_row[feature] = 0 if left.ever_answered else left.in_a_row
            if left.abandoned:
                self.stopped_answering.add(feature)

    def _list(self, feature: int, left: Leftovers) -> None:
        self._failed += [(place, feature, error) for place, error in left.failed]
        if left.last_error is not None:
            self._failed += [(place, feature, left.last_error) for place in left.abandoned]

    @property
    def failures(self) -> list[tuple[Any, Any, Exception]]:
        """The row, the feature's name and the error, for each value that could not be fetched."""
        names, failed = self.schema.features, self._failed + self._unreadable
        return [(self.rows[place], names[feature], error) for place, feature, error in failed]

    @property
    def failed(self) -> Array:
        """(n, F): the values for which a call failed, or was never made."""
        mask = np.zeros((len(self.rows), len(self.schema.features)), bool)
        mask[[own[0] for own in self._failed], [own[1] for own in self._failed]] = True
        return mask

    def _call(self, features: list[int], places: Array) -> Array:
        names, rows = [self.schema.features[feature] for feature in features], self.rows
        found = self.fetch(names if self.by_round else names[0], [rows[place] for place in places])
        columns = _by_name(found, names) if self.by_round else [found]
        columns = [_cells(own, name, len(places)) for own, name in zip(columns, names, strict=True)]
        pairs = zip(features, columns, strict=True)
        return np.column_stack([self._read(feature, column, places) for feature, column in pairs])

    def _read(self, feature: int, column: list[Any], places: Array) -> Array:
        """Encodes the `column` of values fetched for the rows at `places`, and keeps the raw ones.

        If failures are forgiven, an unreadable value becomes NaN and is recorded. We find it by
        bisecting the column, and not by fetching again, as the vendor would bill for the others
        twice.
        """
        try:
            values = self.schema.encode_values(feature, column, "What fetch returned", places)
        except InputError as error:
            if not self.forgiving:
                raise
            if not (half := len(column) // 2):
                self._unreadable.append((int(places[0]), feature, error))
                return np.full(1, np.nan)
        else:
            if feature not in self.cells:
                self.cells[feature] = np.full(len(self.rows), None)
            self.cells[feature][places] = as_column(column)
            return values
        halves = slice(half), slice(half, None)
        return np.concatenate([self._read(feature, column[at], places[at]) for at in halves])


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
