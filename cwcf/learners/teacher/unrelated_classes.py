"""Finding the small classes that the features do not predict, by a permutation test.

A flexible model can always fence in five rows, and would then give those five people away. So a
small class is learned only if its members stand out more than random sets of as many people do.
"""

from collections.abc import Callable
from functools import cache
from statistics import NormalDist

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.core.unrelated import SMALL_SHARE
from cwcf.learners.teacher.neighbours import BLOCK, nearest

DRAWS = 1000  # random sets of people that a class is compared with
# Chance patterns expose the members of a small class most, so it needs the strongest evidence. Its
# p-value must be under the cube of its relative size, which is 1 at LARGE people or at SMALL_SHARE
# of all people, whichever is fewer.
LARGE, SIZE_POWER = 100, 3
# The random rows that the sets are drawn from, capped for speed, and the nearest neighbours that
# are counted to see if a class's members cluster.
OTHER_ROWS, NEIGHBOURS = 2000, 8
# The cells of a number and of a category, in which we look for a crowd of a class's members.
BINS, MOST_LEVELS = 16, 64
# A floor on the standard deviation that scales an input, or a rare level or flag would dominate.
LEAST_SPREAD = 0.2


def unrelated_classes(rows: Rows, categories: Array) -> list[int]:
    """Returns the small classes that the features do not predict, by a permutation test.

    Their members look like random people, so a model could learn them only by memorising. The
    largest class is never among them.
    """
    persons, classes = rows.persons, int(rows.y.max()) + 1
    sizes = np.bincount(np.unique(persons * classes + rows.y) % classes)
    relative_size = sizes / min(LARGE, SMALL_SHARE * (persons.max() + 1))
    small = np.isin(np.arange(classes), rows.classes) & (relative_size < 1)
    small[sizes.argmax()] = False
    if not small.any():
        return []
    random = np.random.default_rng(0)
    shuffled = random.permutation(len(rows))
    everyone = np.union1d(shuffled[:OTHER_ROWS], _one_row_each(shuffled, persons)[:LARGE])
    members = {
        label: _one_row_each(shuffled[rows.y[shuffled] == label], persons)
        for label in np.flatnonzero(small).tolist()
    }
    used = np.unique(np.concatenate([everyone, *members.values()]))
    statistics = _statistics(rows.x[used], persons[used], categories, random)
    most = sizes[small].max()
    drawn = np.array([_random_people(everyone, most, persons, random) for _ in range(DRAWS)])

    @cache
    def by_chance(size: int) -> Array:
        return statistics(used.searchsorted(drawn[:, :size]))

    def p_value(own: Array) -> float:
        """Returns the smallest p-value among the four statistics."""
        found = statistics(used.searchsorted(own)[None])
        return float((by_chance(len(own)) > found * (1 + 1e-5)).mean(0).min())

    return [
        label
        for label, own in members.items()
        if p_value(own) >= relative_size[label] ** SIZE_POWER
    ]


def _one_row_each(rows: Array, persons: Array) -> Array:
    """Returns the first of these `rows` of each person."""
    return rows[np.sort(np.unique(persons[rows], return_index=True)[1])]


def _random_people(pool: Array, count: int, persons: Array, random: np.random.Generator) -> Array:
    """Draws `count` rows of the `pool`, each of a different person."""
    drawn = _one_row_each(random.choice(pool, min(len(pool), 3 * count), replace=False), persons)
    if len(drawn) < count:  # a few people have most of the rows
        drawn = _one_row_each(random.permutation(pool), persons)
    return drawn[:count]


def _statistics(
    x: Array, persons: Array, categories: Array, random: np.random.Generator
) -> Callable[[Array], Array]:
    """Returns a function from sets (S, k) of row numbers to four test statistics (S, 4).

    They are the largest shift in one feature, the shifts in all features together, the most
    crowded bin or level, and how many of the rows are each other's nearest neighbours.
    """
    ranks = np.nan_to_num((rankdata(x, axis=0, nan_policy="omit") - 0.5) / _known(x), nan=0.5)
    cells = _cells(x, ranks, categories)
    normal = np.vectorize(NormalDist().inv_cdf)(np.linspace(1e-4, 1 - 1e-4, 5000))
    numbers = normal[(ranks[:, categories == 0] * len(normal)).astype(int)]
    levels = cells[:, np.repeat(categories > 0, _widths(categories))].toarray()
    points = np.hstack([numbers, levels]).astype(np.float32)
    centred = points - points.mean(0)
    standard = centred / centred.std(0).clip(LEAST_SPREAD)
    near = np.empty((len(x), NEIGHBOURS), int)
    for block in np.array_split(random.permutation(len(x)), 1 + len(x) // (2 * BLOCK)):
        same = persons[block, None] == persons[block]
        near[block] = block[nearest(points[block], points[block], NEIGHBOURS, same)]
    neighbours, shares = _indicators(near, len(x)), cells.mean(0)

    def measures(sets: Array) -> Array:
        chosen, size = _indicators(sets, len(x)), sets.shape[1]
        shifts = np.square(chosen @ standard)
        counts = (chosen @ cells).tocoo()
        expected = size * shares[counts.col]
        surprise = counts.data * np.log(counts.data / expected).clip(0) - (
            counts.data - expected
        ).clip(0)
        crowding = np.zeros(len(sets))
        np.maximum.at(crowding, counts.row, surprise)
        pairs = (chosen @ neighbours).multiply(chosen).sum(1)
        # Counts tie often. Adding a little of the shifts breaks the ties without reordering them.
        total = shifts.sum(1)
        tie_break = 1e-2 * total / (total + size * standard.shape[1])
        return np.column_stack([shifts.max(1), total, crowding + tie_break, pairs + tie_break])

    return measures


def _known(x: Array) -> Array:
    return (~np.isnan(x)).sum(0).clip(1)


def _widths(categories: Array) -> Array:
    return np.where(categories > 0, categories.clip(max=MOST_LEVELS), BINS)


def _cells(x: Array, ranks: Array, categories: Array) -> sparse.csr_array:
    """Returns (n, cells) indicators of each row's bin or level in each feature.

    A blank has none.
    """
    widths = _widths(categories)
    codes = np.where(categories > 0, np.nan_to_num(x) % MOST_LEVELS, ranks * BINS).astype(int)
    row, feature = np.nonzero(~np.isnan(x))
    column = (widths.cumsum() - widths)[feature] + codes[row, feature]
    return sparse.csr_array((np.ones(len(row)), (row, column)), (len(x), widths.sum()))


def _indicators(sets: Array, width: int) -> sparse.csr_array:
    """Returns (S, width) indicators, with ones at the places (S, k) of each set."""
    starts = np.arange(len(sets) + 1) * sets.shape[1]
    ones = np.ones(sets.size, np.float32)
    return sparse.csr_array((ones, sets.ravel(), starts), (len(sets), width))
