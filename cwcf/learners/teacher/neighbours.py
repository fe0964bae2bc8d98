"""Each row's nearest neighbours, and filling holes with their values."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import FEW_GROUPS, Rows
from cwcf.learners.teacher.encoding import Encoding

BLOCK = 2000  # neighbours are sought within blocks, so that the time is linear in the rows
DONORS, FEWEST_DONORS, JUDGED_DONORS = 5, 5, 1000
BEYOND_CHANCE = 1.645  # standard errors: a one-sided test at 5%


def people(rows: Rows) -> int:
    """The number of independent cases: the groups if there are many, and else the rows."""
    return rows.independent if rows.independent >= FEW_GROUPS else len(rows)


def nearest(points: Array, among: Array, count: int, barred: Array | bool = False) -> Array:
    """(n, count): the rows of `among` that are nearest to each of `points`; repeated if too few.

    Those that are `barred` (n, m) come last.
    """
    distances = np.where(barred, 1e30, np.vecdot(among, among) - 2 * points @ among.T)
    if len(among) <= count:
        return distances.argsort(1)[:, np.arange(count) % len(among)]
    return distances.argpartition(count - 1, 1)[:, :count]


def classmates(points: Array, rows: Rows, count: int, random: np.random.Generator) -> Array:
    """(n, count): each row's nearest neighbours of its class: itself, and rows of other groups.

    Each group offers a block only one of its rows, or a few people would be all the neighbours.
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


def filled(z: Array, rows: Rows, encoding: Encoding, random: np.random.Generator) -> Array:
    """Hot-deck imputation: a copy of `z`, the scaled `rows`, with each NaN from a near row.

    Features that are missing together come from one donor, those with fewest holes first, so that
    they keep their dependence. The donor is of the row's own class with probability `class_effect`:
    if it always were, chance differences among a few values would be copied into a strong signal.
    For the same reason it is any row, and not a near one, unless `nearness_tells`.
    """
    holes, z, y = np.isnan(z), z.copy(), rows.y
    together: dict[bytes, list[int]] = {}
    for feature in np.argsort(holes.sum(0), stable=True).tolist():
        if holes[:, feature].any():
            together.setdefault(holes[:, feature].tobytes(), []).append(feature)
    points, used = encoding.inputs(z), holes.sum(0) == 0
    for features in together.values():
        empty, there = (np.flatnonzero(holes[:, features[0]] == side) for side in (True, False))
        if not len(there):
            z[:, features] = 0
            continue
        effect = max(
            class_effect(points[there][:, encoding.owners == own], y[there]) for own in features
        )
        by_class = random.random(len(empty)) < effect
        by_class &= np.bincount(y[there], minlength=y.max() + 1)[y[empty]] >= FEWEST_DONORS
        kinds, inputs = np.where(by_class, y[empty], -1), points[:, used[encoding.owners]]
        for kind in np.unique(kinds):
            donors = random.permutation(there if kind < 0 else there[y[there] == kind])[:BLOCK]
            count = max(DONORS, len(donors) // 10, min(len(donors), 20))
            all_takers, some = empty[kinds == kind], donors[:JUDGED_DONORS]
            values = [points[some][:, encoding.owners == own] for own in features]
            by_nearness = nearness_tells(inputs[some], values)
            for takers in np.array_split(all_takers, 1 + len(all_takers) // BLOCK):
                picks = random.integers(len(donors), size=len(takers))
                if by_nearness:
                    near = nearest(inputs[takers], inputs[donors], count)
                    picks = near[np.arange(len(takers)), random.integers(count, size=len(takers))]
                z[takers[:, None], features] = z[donors[picks, None], features]
        points[empty], used[features] = encoding.inputs(z[empty]), True
    return z


def nearness_tells(inputs: Array, features: list[Array]) -> bool:
    """Whether rows with near `inputs` (n, k) agree beyond chance in one of the `features` (n, d).

    Each row is set against the mean of the nearest tenth of the others.
    """
    if not inputs.size or len(inputs) < 2:
        return False
    near = nearest(inputs, inputs, max(1, len(inputs) // 10), np.eye(len(inputs), dtype=bool))
    shares = np.zeros((len(inputs),) * 2)  # of each row in the mean of another's neighbours
    np.put_along_axis(shares, near, 1 / near.shape[1], 1)
    for values in features:
        values = values - values.mean(0)
        products = np.vecdot(values, shares @ values)  # of mean 0, if nearness tells nothing
        # Two rows are mostly each other's neighbours, so that only half the products are new.
        if products.sum() > BEYOND_CHANCE * np.sqrt(2 * products.var() * len(products)):
            return True
    return False


def class_effect(values: Array, y: Array) -> float:
    """From 0 to 1: how much of the classes' difference in `values` (n, d) is beyond chance."""
    labels, groups, sizes = np.unique(y, return_inverse=True, return_counts=True)
    if len(labels) < 2 or len(y) <= len(labels):
        return 0.0
    means = np.eye(len(labels))[groups].T @ values / sizes[:, None]
    between = sizes @ np.square(means - values.mean(0)).sum(1) / (len(labels) - 1)
    within = np.square(values - means[groups]).sum() / (len(y) - len(labels))
    return float(max(0, 1 - 3 * within / (between + 1e-12)))
