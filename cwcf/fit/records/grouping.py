"""Which rows belong together, what they weigh and when they were taken."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.errors import CwcfWarning, InputError, note
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table
from cwcf.fit.records.copies import copies

FEWEST_OUTSIDE = 20  # the fewest rows that must lie outside the largest group
MOST_RATIO = 10  # a tiny table may have fewer, if that group is at most this many times the rest


@dataclass(frozen=True)
class Records:
    """The groups, times and weights that a user has given for the rows of a table."""

    groups: tuple[Array, ...] = ()  # each (n,): numbers, -1 for a row that is in no group
    time: Array | None = None  # (n,)
    weights: Array | None = None  # (n,)

    @staticmethod
    def stated(rows: int, groups: Any = None, time: Any = None, weights: Any = None) -> "Records":
        """Builds the records from an estimator's `groups`, `time` and `sample_weight`."""
        return Records(
            () if groups is None else (pd.factorize(_column(groups, rows, "groups"))[0],),
            None
            if time is None
            else _moments(
                Table("time", {"time": _column(time, rows, "time")}, range(rows)), "time"
            ),
            as_weights(weights, rows),
        )

    @property
    def given(self) -> tuple[str, ...]:
        """The names of `fit`'s arguments that these records hold."""
        held = {
            "groups": bool(self.groups),
            "time": self.time is not None,
            "sample_weight": self.weights is not None,
        }
        return tuple(name for name in held if held[name])

    def weights_of(self, rows: Rows) -> Array | None:
        """Returns the stated weights, times any weights that the rows have already."""
        if self.weights is None or rows.weight is None:
            return rows.weight if self.weights is None else self.weights
        return self.weights * rows.weight

    def applied_to(self, rows: Rows, classes: Array, learning: bool = True) -> Rows:
        """Returns `rows` with their groups, times and weights, dropping those of weight 0.

        Rows that are copies of each other join one group. Pass `learning` for the rows of a fit: it
        then also checks that the groups allow the fit to be judged.
        """
        time = None if self.time is None else np.unique(self.time, return_inverse=True)[1]
        rows = replace(rows, weight=(weights := self.weights_of(rows)), time=time)
        if self.groups:
            rows = replace(rows, group=_joined(self.groups))
        rows = rows if weights is None else rows[weights > 0]
        if learning and rows.group is not None:
            _check_groups(rows, classes)
        stated = rows.independent
        if (copied := copies(rows.x, rows.y)) is not None:
            rows = replace(rows, group=_joined((rows.groups, copied)))
        if copied is not None and rows.independent < stated:
            note(
                f"{len(rows) - len(np.unique(copied)):,} of the {len(rows):,} rows are copies of"
                " others. Copies stay together in every split, and count as one in every interval."
            )
        return rows if rows.independent < len(rows) else replace(rows, group=None)


@dataclass(frozen=True)
class RecordColumns:
    """The columns of a table that hold its `Records`."""

    id: Any = None
    split_by: Any = None
    time: Any = None
    weights: Any = None

    @property
    def names(self) -> list[Any]:
        return [name for name in vars(self).values() if name is not None]

    def read(self, table: Table) -> Records:
        groups = []
        for column in (name for name in (self.id, self.split_by) if name is not None):
            codes, cells = table.distinct_codes(table.name(column))
            own = pd.factorize(np.array(cells, object))[0][codes]
            if (count := _joined((own,)).max() + 1) < len(own):
                groups.append(own)
                note(
                    f"{table.source}: the {len(own):,} rows make {count:,} groups by {column!r}."
                    " The rows of a group stay together in every split, and count as one in every"
                    " interval."
                )
        time = None if self.time is None else _moments(table, table.name(self.time))
        return Records(
            tuple(groups),
            time,
            None if self.weights is None else _weights(table, table.name(self.weights)),
        )


def as_weights(sample_weight: Any, rows: int) -> Array | None:
    if sample_weight is None:
        return None
    try:
        weights = np.array(sample_weight, float)
    except ValueError as error:
        raise InputError(f"sample_weight: {error}") from None
    if weights.shape != (rows,) or not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError(
            f"sample_weight must be {rows} finite numbers, 0 or more: one for each row."
        )
    if not weights.any():
        raise InputError("Every sample weight is zero. Give some rows a weight above zero.")
    return weights / weights.max()  # so that no sum of them can overflow


def _column(values: Any, rows: int, argument: str) -> Array:
    if isinstance(values, str) or np.shape(values) not in [(rows,), (rows, 1)]:
        raise InputError(f"{argument} must hold one value for each of the {rows} rows.")
    return np.asarray(pd.DataFrame(values).iloc[:, 0], object)


def _ordered_values(table: Table, name: Any, wanted: str) -> Array:
    schema = Schema.infer(table, [name])
    if schema.levels[0]:
        raise InputError(
            f"{table.source}: the column {name!r} holds text such as {schema.levels[0][0]!r}. Give"
            f" {wanted}."
        )
    values = schema.encode(table)[:, 0]
    if np.isnan(values).any():
        raise table.error(
            np.isnan(values).argmax(),
            name,
            f"it is blank. Give {wanted} for every row, or remove the row.",
        )
    return values


def _moments(table: Table, name: Any) -> Array:
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # it is not a feature
        moments = _ordered_values(table, name, "a date or a number")
    if not np.ptp(moments):
        raise InputError(
            f"{table.source}: every row has the same {name!r}, so none is later. Leave the time"
            " out."
        )
    return moments


def _weights(table: Table, name: Any) -> Array | None:
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):
        weights = _ordered_values(table, name, "a weight")
    if (weights < 0).any():
        raise table.error((weights < 0).argmax(), name, "it is negative. Give 0 or more.")
    return as_weights(weights, len(weights))


def _joined(groupings: tuple[Array, ...]) -> Array:
    """Returns (n,) group numbers from 0: the connected components of all the groupings."""
    count, links = len(groupings[0]), []
    for groups in groupings:
        rows = np.flatnonzero(groups >= 0)
        _, first, which = np.unique(groups[rows], return_index=True, return_inverse=True)
        links.append([rows, rows[first][which]])
    ends = np.hstack(links)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (count, count))
    return sparse.csgraph.connected_components(graph, directed=False)[1]


def _check_groups(rows: Rows, classes: Array) -> None:
    if rows.independent < 2:
        raise InputError(
            "All rows are in one group, so none can be set aside to judge the fit on. Group them by"
            " something finer, such as the person, or not at all."
        )
    largest = np.bincount(rows.groups).max()
    if len(rows) - largest < min(FEWEST_OUTSIDE, largest / MOST_RATIO):
        raise InputError(
            f"One group holds {largest:,} of the {len(rows):,} rows, so too few are left to judge"
            " the fit on. Group the rows by something finer, such as the person, or not at all."
        )
    for label in np.flatnonzero(np.bincount(rows.y) > 1):
        if len(np.unique(rows.groups[rows.y == label])) == 1:
            raise InputError(
                f"All rows of the class {classes.tolist()[label]!r} are in one group, so it cannot"
                " be both learned and judged. Add rows of it from other groups, join it to another"
                " class, or group by something finer."
            )
