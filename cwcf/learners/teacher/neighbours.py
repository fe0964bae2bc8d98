"""Each row's nearest neighbours."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import FEW_GROUPS, Rows

BLOCK = 2000  # neighbours are sought within blocks, so that the time is linear in the rows


def people(rows: Rows) -> int:
    """Returns the number of independent cases: the groups if there are many, or else the rows."""
    return rows.independent if rows.independent >= FEW_GROUPS else len(rows)


def nearest(points: Array, among: Array, count: int, barred: Array | bool = False) -> Array:
    """Returns the indices (n, count) of the rows of `among` that are nearest to each of `points`.

    They are repeated if `among` has fewer than `count` rows. A pair that the mask `barred` (n, m)
    marks counts as infinitely far apart.
    """
    distances = np.where(barred, 1e30, np.vecdot(among, among) - 2 * points @ among.T)
    if len(among) <= count:
        return distances.argsort(1)[:, np.arange(count) % len(among)]
    return distances.argpartition(count - 1, 1)[:, :count]


def classmates(points: Array, rows: Rows, count: int, random: np.random.Generator) -> Array:
    """Returns (n, count) each row's nearest neighbours in its class, itself included.

    Neighbours are sought within random blocks of rows. If the rows are grouped, each other group
    offers only one row, since otherwise a few people would be all of a row's neighbours.
    """
    found, groups = np.zeros((len(rows), count), int), rows.groups
    for label in np.unique(rows.y):
        members = random.permutation(np.flatnonzero(rows.y == label))
        for block in np.array_split(members, 1 + len(members) // BLOCK):
            offered = block[np.sort(np.unique(groups[block], return_index=True)[1])]
            if rows.group is None or len(offered) < FEW_GROUPS:
                found[block] = block[nearest(points[block], points[block], count)]
                continue
            own = groups[block, None] == groups[offered]
            others = offered[nearest(points[block], points[offered], count - 1, own)]
            found[block] = np.column_stack([block, others])
    return found
