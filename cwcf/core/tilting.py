"""Reweighting class probabilities so that their mean is a given one."""

import numpy as np

from cwcf.core.arrays import Array

FITTING_STEPS = 30


def tilt_to(shares: Array, proba: Array, weights: Array | None = None) -> Array:
    """Returns (C,) class factors that make the mean of `proba` (n, C) equal `shares`.

    Each row is multiplied by the factors and renormalised. They are found by iterative proportional
    fitting.
    """
    tilt = np.ones(len(shares))
    for _ in range(FITTING_STEPS):
        mass = proba * tilt
        mean = np.average(mass / mass.sum(1, keepdims=True), 0, weights)
        tilt *= (shares + 1e-9) / (mean + 1e-9)
    return tilt
