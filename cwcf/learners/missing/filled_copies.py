"""Imputed copies of the training rows, for a network whose rows have missing values."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.missing.filling import filled
from cwcf.learners.missing.row_model import shows_the_class

# The most imputed copies of a table, and the most cells in all of them, for memory.
MOST_COPIES, MOST_CELLS = 16, 4_000_000
MOST_ROUTINE = 60  # the most complete columns on which the missingness is regressed
LEAST_SHARE = 0.02  # of the values: fewer holes leave rows enough that are nearly complete


def with_filled_copies(rows: Rows, categories: Array, seed: int) -> Rows:
    """Returns the scaled `rows`, plus imputed copies that together weigh as much as they do.

    Otherwise a network would never see some values together that it gets together in use. No copies
    are added if few values are missing. Nor are they if the pattern of missing values predicts the
    class, beyond what the complete columns do, since copies would blur that signal.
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
    """Returns (F,) how much each feature's share of missing values differs between classes.

    It is the largest share less the smallest, or 0 if that could be chance. What a linear
    regression on the complete columns explains does not count. `rows` must be scaled.
    """
    holes = np.isnan(rows.x)
    routine = np.column_stack([np.ones(len(rows)), rows.x[:, ~holes.any(0)][:, :MOST_ROUTINE]])
    unexplained = (holes - routine @ np.linalg.lstsq(routine, 1.0 * holes)[0]).round(6)
    numbers = np.zeros(holes.shape[1], int)
    beyond_chance = shows_the_class(Rows(unexplained, rows.y, group=rows.group), numbers)
    shares = [unexplained[rows.y == label].mean(0) for label in np.unique(rows.y)]
    return beyond_chance * np.ptp(shares, axis=0)
