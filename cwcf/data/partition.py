"""Which rows train, which validate and which test."""

from collections.abc import Sequence

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError
from cwcf.problem.rows import stratified

THESIS_SHARES = (0.6, 0.2, 0.2)


def sized(
    rows: int, sizes: Sequence[int], test_rows: int, random: np.random.Generator
) -> list[Array]:
    """The poster's unstratified split. The last `test_rows`, if any, stay the test set."""
    order = np.concatenate(
        [random.permutation(rows - test_rows), np.arange(rows - test_rows, rows)]
    )
    train, valid, test = sizes
    rest = order[rows - test_rows :] if test_rows else order[train + valid : train + valid + test]
    return [order[:train], order[train : train + valid], random.permutation(rest)]


def draw(
    y: Array, seed: int, sizes: Sequence[int] | None, test_rows: int, max_rows: int | None
) -> list[Array]:
    """Training, validation and test rows, shrunk alike to `max_rows` in all."""
    if len(y) < max(5, sum(sizes or [])):
        raise InputError(f"{len(y)} rows are too few to split. Give more rows, or smaller `sizes`.")
    random = np.random.default_rng(seed)
    parts = (
        sized(len(y), sizes, test_rows, random) if sizes else stratified(y, THESIS_SHARES, random)
    )
    kept = min(1, (max_rows or np.inf) / sum(map(len, parts)))
    if kept == 1:
        return parts
    return [part[stratified(y[part], (kept, 1 - kept), random)[0]] for part in parts]
