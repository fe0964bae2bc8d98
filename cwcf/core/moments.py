"""Encodes a number as three values, a "mass", that learners can add up like class counts.

A value u on a scale from 0 to 1 has the mass ((1 - u)^2, 2u(1 - u), u^2). These three sum to 1, and
u and u^2 are both linear in them. So the sum of some rows' masses holds their weight, their mean
and their variance exactly. Nothing is rounded, and a value beyond the scale is carried as well.
"""

import numpy as np

from cwcf.core.arrays import Array

MASSES = 3


def as_mass(mean: Array, variance: Array | float = 0) -> Array:
    """Returns the mass (..., 3) of a distribution with this mean and variance. It sums to 1."""
    square = mean**2 + variance
    return np.stack([1 - 2 * mean + square, 2 * (mean - square), square], -1)


def mean_and_variance(mass: Array) -> tuple[Array, Array]:
    """Returns the mean and the variance (...,) of the rows whose masses sum to `mass` (..., 3)."""
    low, middle, high = np.moveaxis(np.asarray(mass, float), -1, 0)
    weight = np.maximum(low + middle + high, 1e-300)
    mean = (middle / 2 + high) / weight
    return mean, np.maximum(high / weight - mean**2, 0)


def sum_of_squares(mass: Array) -> Array:
    """Returns (...,) the sum of squared deviations from the mean, for a group of rows.

    `mass` (..., 3) is the sum of their `as_mass` encodings. The closed form is for inner loops.
    """
    low, middle, high = mass[..., 0], mass[..., 1], mass[..., 2]
    return np.maximum(low * high - middle * middle / 4, 0) / np.maximum(low + middle + high, 1e-30)
