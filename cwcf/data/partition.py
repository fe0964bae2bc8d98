"""Which rows train, which validate and which test."""

from collections.abc import Sequence

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows, stratified
from cwcf.errors import InputError

THESIS_SHARES = (0.6, 0.2, 0.2)


def sized(
    rows: int, sizes: Sequence[int], test_rows: int, random: np.random.Generator
) -> list[Array]:
    """Returns the training, validation and test row indices of the poster's unstratified split.

    `rows` is the number of rows, and `sizes` are those of the three parts. If `test_rows` is not 0,
    that many rows at the table's end are the publisher's test set, and stay so.
    """
    order = np.concatenate(
        [random.permutation(rows - test_rows), np.arange(rows - test_rows, rows)]
    )
    train, valid, test = sizes
    rest = order[rows - test_rows :] if test_rows else order[train + valid : train + valid + test]
    return [order[:train], order[train : train + valid], random.permutation(rest)]


def draw(
    y: Array,
    seed: int,
    sizes: Sequence[int] | None,
    test_rows: int,
    max_rows: int | None,
    group: Array | None = None,
    time: Array | None = None,
) -> list[Array]:
    """Returns the indices of the training, validation and test rows for one seed.

    `sizes` are the three parts' numbers of rows; None gives a stratified 60/20/20 split. The last
    `test_rows` rows, if any, are the publisher's test set. With `group` or `time`, `sizes` give
    only proportions: groups stay whole, and the test rows are the latest. If the parts exceed
    `max_rows` in all, each is subsampled by the same factor.
    """
    rows = Rows(np.empty((len(y), 0)), y, group=group, time=time)
    if len(y) < max(5, sum(sizes or [])):
        raise InputError(f"{len(y)} rows are too few to split. Give more rows, or smaller `sizes`.")
    random = np.random.default_rng(seed)
    if sizes and group is None and time is None:
        parts = sized(len(y), sizes, test_rows, random)
    else:
        parts = rows.split(
            [size / sum(sizes) for size in sizes] if sizes else THESIS_SHARES, random
        )
    if not all(map(len, parts)):
        raise InputError(
            f"{rows.independent} groups are too few to fill training, validation and test rows."
            " Group the rows by something finer."
        )
    kept = min(1, (max_rows or np.inf) / sum(map(len, parts)))
    if kept == 1:
        return parts
    return [part[stratified(y[part], (kept, 1 - kept), random)[0]] for part in parts]
