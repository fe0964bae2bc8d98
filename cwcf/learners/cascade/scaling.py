"""Recalibrating probabilities by one factor on their logarithms, and a bias for each class."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.networks.fitted import softmax

# Ridge penalties. It is stronger for labels, which are noisy, than for a model's probabilities.
FOR_LABELS, FOR_PROBABILITIES = 3.0, 0.3
# Newton's method: the most iterations, and a cap on one step that keeps it from overshooting.
NEWTON_STEPS, LONGEST_STEP = 25, 0.7
SETTLED = 1e-4  # it stops at a step that is shorter than this


def unscaled(classes: int) -> Array:
    """Returns the calibration that changes nothing: a factor of 1, then a 0 for each class."""
    return np.r_[1.0, np.zeros(classes)]


def scaled(proba: Array, scaling: Array) -> Array:
    return softmax(scaling[0] * np.log(proba + 1e-12) + scaling[1:])


def scaling_for(proba: Array, counts: Array, ridge: float) -> Array:
    """Fits (1 + C,) a factor on the log of `proba` (n, C) and a bias for each class, by log loss.

    `counts` (n, C) are the rows' weighted true classes. `ridge` shrinks the result towards no
    change, which matters where there are few rows.
    """
    logs, sizes = np.log(proba + 1e-12), counts.sum(1, keepdims=True)
    scaling = none = unscaled(proba.shape[1])
    for _ in range(NEWTON_STEPS):
        now = scaled(proba, scaling)
        centred, expected = logs - (now * logs).sum(1, keepdims=True), now * sizes
        gradient = np.r_[((expected - counts) * logs).sum(), (expected - counts).sum(0)]
        hessian = ridge * np.eye(len(none))
        hessian[0, 0] += (expected * centred**2).sum()
        hessian[0, 1:] = hessian[1:, 0] = (expected * centred).sum(0)
        hessian[1:, 1:] += np.diag(expected.sum(0)) - expected.T @ now
        step = np.linalg.solve(hessian, gradient + ridge * (scaling - none))
        scaling = scaling - step / max(1, abs(step).max() / LONGEST_STEP)
        if abs(step).max() < SETTLED:
            break
    return scaling
