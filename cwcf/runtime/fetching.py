"""Calling the user's `fetch` for values, only when they are bought."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.files.tables.frames import as_column
from cwcf.files.tables.schema import Schema
from cwcf.runtime.retrying import by_halving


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
    # Those that never answered, and are not asked again.
    down: dict[int, Exception] = field(default_factory=dict)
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

        A call that raises is retried on smaller parts; see `by_halving`. A feature whose vendor has
        been found to be down is not asked for again.
        """
        for feature in (feature for feature in features if feature in self.down):
            self._give_up([feature], places.tolist(), self.down[feature])
        if not (features := [feature for feature in features if feature not in self.down]):
            return
        left = by_halving(partial(fill, features), places)
        failed = [place for place, _ in left.failed]
        if left.abandoned and len(features) > 1:  # one vendor must not take the others with it
            for feature in features:
                self._fill_what_can_be(fill, [feature], np.sort([*failed, *left.abandoned]))
            return
        for place, error in left.failed:
            self._give_up(features, [place], error)
        if left.abandoned and left.last_error:
            self._give_up(features, left.abandoned, left.last_error)
            self.stopped_answering.add(features[0])
            if not left.ever_answered:  # otherwise these may only have been a run of bad rows
                self.down[features[0]] = left.last_error

    def _give_up(self, features: list[int], places: list[int], error: Exception) -> None:
        self._failed += [(place, feature, error) for place in places for feature in features]

    @property
    def failures(self) -> list[tuple[Any, Any, Exception]]:
        """The row, the feature's name and the error, for each value that could not be fetched."""
        names = self.schema.features
        return [(self.rows[place], names[feature], error) for place, feature, error in self._failed]

    @property
    def failed(self) -> Array:
        """(n, F): the same values as a mask."""
        mask = np.zeros((len(self.rows), len(self.schema.features)), bool)
        mask[[own[0] for own in self._failed], [own[1] for own in self._failed]] = True
        return mask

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
