"""Each row's nearest neighbours, and filling holes with their values."""

import numpy as np

from cwcf.arrays import Array
from cwcf.teacher.encoding import Encoding

BLOCK = 2000  # neighbours are sought within blocks, so that the time is linear in the rows
DONORS, FEWEST_DONORS = 5, 5


def nearest(points: Array, among: Array, count: int) -> Array:
    """(n, count): the rows of `among` that are nearest to each of `points`; repeated if too few."""
    distances = np.vecdot(among, among) - 2 * points @ among.T
    if len(among) <= count:
        return distances.argsort(1)[:, np.arange(count) % len(among)]
    return distances.argpartition(count - 1, 1)[:, :count]


def classmates(points: Array, y: Array, count: int, random: np.random.Generator) -> Array:
    """(n, count): each row's nearest neighbours of its own class, itself among them."""
    found = np.zeros((len(y), count), int)
    for label in np.unique(y):
        members = random.permutation(np.flatnonzero(y == label))
        for block in np.array_split(members, 1 + len(members) // BLOCK):
            found[block] = block[nearest(points[block], points[block], count)]
    return found


def filled(z: Array, y: Array, encoding: Encoding, random: np.random.Generator) -> Array:
    """`z` with each hole given the value of a near row, so that no hole can be read as evidence.

    The donor is of the row's own class as far as the values that are there differ by class. With
    no such limit, three values of noise would be copied into a strong sign.
    """
    holes, z = np.isnan(z), z.copy()
    points = encoding.inputs(z)
    for feature in np.flatnonzero(holes.any(0)):
        empty, there = np.flatnonzero(holes[:, feature]), np.flatnonzero(~holes[:, feature])
        if not len(there):
            z[:, feature] = 0
            continue
        own = encoding.owners == feature
        by_class = random.random(len(empty)) < class_effect(points[there][:, own], y[there])
        by_class &= np.bincount(y[there], minlength=y.max() + 1)[y[empty]] >= FEWEST_DONORS
        groups = np.where(by_class, y[empty], -1)
        for group in np.unique(groups):
            takers = empty[groups == group]
            donors = random.permutation(there if group < 0 else there[y[there] == group])[:BLOCK]
            count = max(DONORS, len(donors) // 10, min(len(donors), 20))
            near = nearest(points[takers][:, ~own], points[donors][:, ~own], count)
            picks = near[np.arange(len(takers)), random.integers(count, size=len(takers))]
            z[takers, feature] = z[donors[picks], feature]
    return z


def class_effect(values: Array, y: Array) -> float:
    """From 0 to 1: how much of the classes' difference in `values` (n, d) is beyond chance."""
    labels, groups, sizes = np.unique(y, return_inverse=True, return_counts=True)
    if len(labels) < 2 or len(y) <= len(labels):
        return 0.0
    means = np.eye(len(labels))[groups].T @ values / sizes[:, None]
    between = sizes @ np.square(means - values.mean(0)).sum(1) / (len(labels) - 1)
    within = np.square(values - means[groups]).sum() / (len(y) - len(labels))
    return float(max(0, 1 - 3 * within / (between + 1e-12)))
