"""Finding rows that are copies of each other, and not equal by chance."""

import numpy as np

from cwcf.core.arrays import Array

LIKELY = 0.05  # if a row expects more equal rows than this by chance, they show no copying
BEYOND_CHANCE = 3  # a table holds copies if it has this many times the equal rows due to chance
MIXED_SHARE = 0.1  # copies share their class; if more sets of equal rows do not, they are chance


def copies(x: Array, y: Array) -> Array | None:
    """Returns (n,) a group number that the copies of one row share, or None if there are none.

    Equal rows count as copies only if they are unlikely to be equal by chance, and mostly have
    equal labels `y`.
    """
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in x.T], np.uint64).T
    # Sums of random numbers hash a row, and the same row with any one column left out.
    factors = np.random.default_rng(0).integers(2**64, size=[x.shape[1]], dtype=np.uint64) | 1
    hashes = codes @ factors
    distinct, first, kinds, counts = np.unique(hashes, True, True, True)
    if len(distinct) == len(x):
        return None
    expected = _twins_by_chance(codes[first], distinct, factors)
    unlikely = expected < LIKELY
    copied = unlikely & (counts > 1)
    mixed = np.bincount(kinds, y != y[first][kinds]) > 0
    if (
        copied.sum() <= BEYOND_CHANCE * expected[unlikely].sum() / 2
        or mixed[copied].mean() > MIXED_SHARE
    ):
        return None
    return np.where(copied[kinds], kinds, len(distinct) + np.arange(len(x)))


def _twins_by_chance(codes: Array, hashes: Array, factors: Array) -> Array:
    """Estimates, for each distinct row, how many equal rows it would have by chance alone.

    It is the larger of two estimates. One takes the columns as independent. The other counts the
    rows that differ in one column only, and how often that column would have agreed too.

    `codes` (n, F) numbers each column's values. A row's hash is the sum of its codes times
    `factors` (F,), so one column can be taken out of `hashes` by subtraction.
    """
    independent, from_near_rows = np.full(len(codes), np.log(len(codes))), np.zeros(len(codes))
    for column, factor in zip(codes.T, factors, strict=True):
        share = np.bincount(column.astype(int))[column] / len(codes)
        independent += np.log(share)
        _, kinds, counts = np.unique(
            hashes - column * factor, return_inverse=True, return_counts=True
        )
        from_near_rows = np.maximum(
            from_near_rows, (counts[kinds] - 1) * share / (1 - share + 1e-9)
        )
    return np.maximum(np.exp(independent), from_near_rows)
