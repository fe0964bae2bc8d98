"""The difference between two policies' costs, on the real rows that both were judged on."""

import math
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.teacher.soft_rows import Estimate, SoftRows


class Judged(NamedTuple):
    rows: SoftRows
    estimate: Estimate

    @property
    def standard_error(self) -> float:
        return _error(_each(self), self.rows.mass.sum(1))


def shared_rows(first: SoftRows, second: SoftRows) -> tuple[Array, Array]:
    """Returns the indices, in each of the two, of the rows with equal values and class in both."""
    places = {key: place for place, key in enumerate(_keys(second))}
    found = np.array([places.get(key, -1) for key in _keys(first)], int)
    return np.flatnonzero(found >= 0), found[found >= 0]


def difference(first: Judged, second: Judged) -> tuple[float, float]:
    """Returns the first policy's total cost less the second's, and its standard error.

    If they were judged on mostly the same rows, the difference is paired, so most of the noise
    cancels. Those rows are weighted back to the classes' shares, so every class must be among them.
    Otherwise the two estimates are treated as independent.
    """
    here, there = shared_rows(first.rows, second.rows)
    weights, classes = first.rows.mass.sum(1), first.rows.mass.argmax(1)
    whole = np.bincount(classes, weights)
    shared = np.bincount(classes[here], weights[here], len(whole))
    fewest = min(len(first.rows.x), len(second.rows.x))
    if 2 * len(here) < fewest or (shared[whole > 0] == 0).any():
        error = math.hypot(first.standard_error, second.standard_error)
        return first.estimate.total_cost - second.estimate.total_cost, error
    gaps = _each(first)[here] - _each(second)[there]
    weights = weights[here] * (whole / shared.clip(1e-300))[classes[here]]
    return float(weights @ gaps), _error(gaps, weights)


def _keys(rows: SoftRows) -> list[bytes]:
    """Returns a key for each row. Equal rows are numbered, so that copies pair up one to one."""
    table = np.column_stack([np.nan_to_num(rows.x, nan=np.inf), rows.mass.argmax(1)])
    copies: dict[bytes, int] = {}
    keys = []
    for key in (row.tobytes() for row in table):
        copies[key] = copies.get(key, 0) + 1
        keys.append(key + copies[key].to_bytes(4))
    return keys


def _each(judged: Judged) -> Array:
    """Returns (m,) each row's own total cost, unweighted."""
    return judged.estimate.by_row / judged.rows.mass.sum(1).clip(1e-300)


def _error(costs: Array, weights: Array) -> float:
    return float(np.linalg.norm(weights * (costs - weights @ costs)))
