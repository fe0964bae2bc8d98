"""Imputed copies of the training rows, for a network whose rows have missing values."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.missing.filling import filled
from cwcf.learners.missing.row_model import shows_the_class

MOST_COPIES, MOST_CELLS = 16, 4_000_000
MOST_ROUTINE = 60  # columns with no hole, by which the holes are explained
LEAST_SHARE = 0.02  # of the values: fewer holes leave rows enough that are nearly complete


def with_filled_copies(rows: Rows, categories: Array, seed: int) -> Rows:
    """Returns the scaled `rows`, plus imputed copies that together weigh as much as they do.

    Otherwise a network would never see some values together that it gets together in use. But if
    the places of the holes tell the class, beyond what the columns with no hole do, copies would
    blur that, and there are none.
    """
    holes = np.isnan(rows.x)
    if holes[:, rows.measured].mean() < LEAST_SHARE:
        return rows
    if class_gaps_in_holes(rows).any():
        return rows
    copies = int(np.clip(MOST_CELLS // holes.size, 1, MOST_COPIES))
    whole = filled(rows.x, rows, categories, np.random.default_rng(seed), copies)
    weights = np.r_[rows.weights, np.tile(rows.weights / copies, copies)]
    return Rows(np.vstack([rows.x, whole]), np.tile(rows.y, copies + 1), weights)


def class_gaps_in_holes(rows: Rows) -> Array:
    """Returns (F,) by how much the classes differ in their shares of holes, or 0 if by chance.

    What the columns with no hole explain does not count. `rows` must be scaled.
    """
    holes = np.isnan(rows.x)
    routine = np.column_stack([np.ones(len(rows)), rows.x[:, ~holes.any(0)][:, :MOST_ROUTINE]])
    unexplained = (holes - routine @ np.linalg.lstsq(routine, 1.0 * holes)[0]).round(6)
    numbers = np.zeros(holes.shape[1], int)
    beyond_chance = shows_the_class(Rows(unexplained, rows.y, group=rows.group), numbers)
    shares = [unexplained[rows.y == label].mean(0) for label in np.unique(rows.y)]
    return beyond_chance * np.ptp(shares, axis=0)
