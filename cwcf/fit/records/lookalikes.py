"""Warns of rows that seem to be one person's, though the user has not grouped them."""

import re

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.errors import note
from cwcf.files.tables.schema import Schema

ID_WORDS = r"[cpsu]?id|mrn|patient|person|subject|customer|client|user|participant|household|family"
ID_NAME = re.compile(rf"(.*[\W_])?({ID_WORDS})([\W_]?(id|no|nr|number|code|key))?", re.IGNORECASE)
CAMEL_CASE_ID = re.compile(r".*[a-z]I[Dd]")
FEWEST_IDS, MANY_VALUES = 15, 20  # the fewest distinct values of an id, and of a measurement
MOST_DISTINCT = 0.9  # of the rows: an id with more distinct values than that hardly repeats
FEWEST_MEASUREMENTS = 3  # in fewer columns, different people are often close by chance
ALIKE = 0.6  # the share of a measurement's variance that lies between ids
QUERIES, MOST_ROWS, MOST_COLUMNS = 300, 50_000, 30
SCANNED_COLUMNS = 300  # the first ones, among which measurements are sought, for speed
NEAR, FAR = 20, 60  # neighbours whose distances tell how crowded a row's surroundings are
FEWEST_GROUPS = 1.3 * FAR  # with fewer, a row's far neighbours are nearly the whole table
# A neighbour that would be so close with less than this chance is a near copy. We warn if more than
# this share of the rows have one.
UNLIKELY, NEAR_COPIES = 0.03, 0.2
FEW_HOLES = 0.1  # of a column's values, if near copies are to be sought in it
CURE = "in Python, groups=; else the figures are too good"


def note_lookalikes(rows: Rows, schema: Schema) -> None:
    """Warns if a column looks like a repeating id, or if many rows have a near copy.

    The order of the rows does not matter.
    """
    measured = [
        feature
        for feature, column in enumerate(rows.x.T[:SCANNED_COLUMNS])
        if not schema.levels[feature] and len(np.unique(column)) > MANY_VALUES
    ][:MOST_COLUMNS]
    ranks = _ranks(rows.x[:, measured])
    for feature, name in enumerate(schema.features):
        others = ranks[:, np.array(measured, int) != feature]
        if feature not in schema.dates and is_repeating_id(name, rows.x[:, feature], others):
            note_repeating_id(name)
            return
    # Rows that lack the same values would look alike for that reason alone.
    ranks = ranks[:, np.isnan(rows.x[:, measured]).mean(0) <= FEW_HOLES]
    if ranks.shape[1] < FEWEST_MEASUREMENTS:
        return
    if (share := _near_copies(ranks, rows.groups)) > NEAR_COPIES:
        note(
            f"About {share:.0%} of the rows have a near copy, as when one person is measured twice."
            f" Name the column that says which belong together with --id or --split-by ({CURE})."
        )


def note_repeating_id(name: object) -> None:
    note(
        f"The column {name!r} looks like an id whose values repeat. If so, name it with --id so"
        f" that its rows stay together in every split ({CURE})."
    )


def named_like_an_id(name: object) -> bool:
    return bool(ID_NAME.fullmatch(str(name)) or CAMEL_CASE_ID.fullmatch(str(name)))


def is_repeating_id(name: object, column: Array, measurements: Array) -> bool:
    """Tells whether a column of repeating whole numbers looks like an id.

    It does if its `name` says so, or if rows that share a value are alike in the other columns,
    `measurements` (n, m).
    """
    there = ~np.isnan(column)
    values, ids, sizes = np.unique(column[there], return_inverse=True, return_counts=True)
    if not FEWEST_IDS <= len(values) < MOST_DISTINCT * there.sum() or (values % 1).any():
        return False
    if named_like_an_id(name):
        return True
    if not measurements.shape[1] or sizes.mean() > len(values):
        return False
    own = measurements[there]
    means = np.column_stack([np.bincount(ids, column) / sizes for column in own.T])
    within = np.square(own - means[ids]).sum(0) / (len(ids) - len(values))
    steps = np.square(np.diff(means, axis=0)).mean(0) / 2  # small if the column is a measurement
    return bool(np.median(np.minimum(own.var(0), steps) * (1 - ALIKE) - within) > 0)


def _ranks(x: Array) -> Array:
    """Returns each column's ranks, scaled from -0.5 to 0.5. A missing value gets 0."""
    ranks = np.zeros(x.shape, np.float32)
    for feature, column in enumerate(x.T):
        ordered = np.sort(column[~np.isnan(column)])
        middle = ordered.searchsorted(column) + ordered.searchsorted(column, "right")
        ranks[:, feature] = np.where(np.isnan(column), 0, middle / (2 * len(ordered)) - 0.5)
    return ranks


def _near_copies(points: Array, groups: Array) -> float:
    """Returns the share of rows whose nearest row in another group is too near to be chance."""
    points, first = np.unique(points, axis=0, return_index=True)
    points, groups = points[:MOST_ROWS].astype(float), groups[first][:MOST_ROWS]
    if len(np.unique(groups)) <= FEWEST_GROUPS:
        return 0.0
    asked = np.arange(0, len(points), 1 + len(points) // QUERIES)
    squares = np.vecdot(points, points)
    distances = (squares[asked, None] + squares - 2 * points[asked] @ points.T).clip(1e-12) ** 0.5
    distances[groups[asked, None] == groups] = np.inf
    first, near, far = np.partition(distances, [0, NEAR, FAR], 1)[:, [0, NEAR, FAR]].T
    # The count of rows within a distance grows with its power `dimensions`.
    dimensions = np.log(FAR / NEAR) / max(np.median(np.log(far / near)), 1e-3)
    return float(np.mean(NEAR * (first / near) ** dimensions < UNLIKELY))
