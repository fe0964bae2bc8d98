"""Decides which levels of a category have enough rows to be modelled singly, or to be named."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS

STANDARD_ERRORS = 3


def class_agreement(codes: Array, y: Array, among: Array) -> float:
    """Measures how much more often than by chance two rows of the same level share their class.

    The result is a lower confidence bound on the intraclass correlation, from 0 (chance) to 1
    (always). Only the levels marked in the mask `among` (levels,) count. `codes` (n,) is each row's
    level, and `y` (n,) its class.
    """
    shares = np.bincount(y) / len(y)
    codes, y = codes[among[codes]], y[among[codes]]
    sizes = np.bincount(codes)
    pairs, others = sizes @ (sizes - 1) / 2, np.count_nonzero(shares) - 1
    if not pairs or not others:
        return 0.0
    cells, counts = np.unique(codes * len(shares) + y, return_counts=True)
    # By chance, a pair scores 1 on average, with a variance of `others`.
    score = counts * (counts - 1) / 2 @ (1 / shares[cells % len(shares)]) / pairs
    return float(np.clip((score - 1 - STANDARD_ERRORS * (others / pairs) ** 0.5) / others, 0, 1))


def _coded(column: Array, y: Array, levels: int) -> tuple[Array, Array, Array]:
    """The codes and classes of the rows that have a value, and each level's number of rows."""
    there = ~np.isnan(column)
    codes = column[there].astype(int)
    return codes, y[there], np.bincount(codes, minlength=levels)


def safe_to_name(column: Array, y: Array, levels: int) -> Array:
    """Returns a (levels,) mask of the levels that a saved model may name.

    A level with fewer than `FEW_ROWS` rows could identify a person. It is named only if the rare
    levels clearly predict the class, and it has at least two rows, all of one class.
    """
    codes, y, sizes = _coded(column, y, levels)
    rare = sizes < FEW_ROWS
    if not class_agreement(codes, y, rare):
        return ~rare
    classes_met = np.bincount(np.unique([codes, y], axis=1)[0], minlength=levels)
    return ~rare | ((sizes > 1) & (classes_met == 1))


def told_apart(column: Array, y: Array, levels: int, always: int) -> Array:
    """Returns the codes of the levels that a model may treat singly, commonest first.

    `column` (n,) holds a categorical feature with this many `levels`, and `y` the classes. The
    `always` commonest levels are always returned. A rarer one is returned only if it has so many
    rows that their class shares are a better estimate than those of all rows. Giving every level
    its own branch would over-fit.
    """
    codes, y, sizes = _coded(column, y, levels)
    ranked = np.argsort(-sizes, stable=True)[: np.count_nonzero(sizes)]
    common = np.isin(np.arange(levels), ranked[:always])
    agreement = class_agreement(codes, y, ~common)
    return ranked[(common | (sizes * agreement > 1 - agreement))[ranked]]
