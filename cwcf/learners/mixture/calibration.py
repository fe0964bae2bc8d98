"""Calibrates the mixture's class probabilities on held-out rows, by logistic regression."""

from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.networks.fitted import softmax

USUAL_SLOPE = 0.8  # the prior mean of a slope; under 1, since a mixture is overconfident
SLOPE_PRIOR, BIAS_PRIOR = 4.0, 20.0  # precisions of the normal priors on the slopes and the biases
# That on the gap between the two slopes. Where few rows have just one value, noise would otherwise
# set the slope of all cases that are left with one because another test is unavailable.
GAP_PRIOR = 16.0
# The largest slope that is accepted, and the most iterations of Newton's method.
STEEPEST, NEWTON_STEPS = 3.0, 12
CLEAR_GAIN = 4.0  # in nats: a likelihood-ratio test of the slopes and a bias, at about 5%


class Calibration(NamedTuple):
    slopes: Array  # (2,)
    bias: Array  # (C,)
    log_loss: float  # of all rows together


def calibration(
    evidence: Array, counts: Array, mass: Array, misses: Array, rival: Calibration | None = None
) -> Calibration:
    """Fits two slopes and a bias for each class that turn the mixture's evidence into log odds.

    `evidence` (n, C) is the log of each class's posterior over its prior, and `mass` (n, C) holds
    the rows' weighted true classes. `counts` (n,) is each row's number of known values. The second
    slope applies to a row with one value, and gives way to the first as the count grows.

    The classes are weighted by the cost of missing them, `misses` (C,), so that it fits best where
    the answer is in doubt. A `rival` calibration, from other rows, is returned instead unless it
    fits these rows clearly worse.
    """
    classes, mass = mass.shape[1], mass * misses.clip(1e-6 * misses.max() + 1e-300)
    weights = mass.sum(1)
    mass = mass * weights.sum() / (weights @ weights)  # it adds up to the effective sample size
    weights, offset = mass.sum(1), np.log(mass.sum(0) + 1e-9)
    share = 1 / counts.clip(1)[:, None]
    inputs = np.stack([evidence * (1 - share), evidence * share], 2)  # (n, C, 2)
    usual = np.r_[USUAL_SLOPE, USUAL_SLOPE, np.zeros(classes)]
    precision = np.diag(np.r_[SLOPE_PRIOR, SLOPE_PRIOR, np.full(classes, BIAS_PRIOR)])
    precision[:2, :2] += GAP_PRIOR * np.array([[1, -1], [-1, 1]])

    def loss(point: Array) -> tuple[float, Array]:
        proba = softmax(offset + inputs @ point[:2] + point[2:])
        penalty = (point - usual) @ precision @ (point - usual) / 2
        return penalty - np.vdot(mass, np.log(proba + 1e-12)), proba

    point = usual / 2  # Newton's method is safer from below
    value, proba = loss(point)
    for _ in range(NEWTON_STEPS):
        expected = proba * weights[:, None]
        flat, means = inputs.reshape(-1, 2), np.hstack([(proba[:, None] @ inputs)[:, 0], proba])
        gradient = np.r_[(expected - mass).ravel() @ flat, (expected - mass).sum(0)]
        cross = np.einsum("nc,ncs->sc", expected, inputs)
        squares = np.block(
            [[(flat.T * expected.ravel()) @ flat, cross], [cross.T, np.diag(expected.sum(0))]]
        )
        curvature = squares - (means.T * weights) @ means + precision
        step = np.linalg.solve(curvature, gradient + precision @ (point - usual))
        while (after := loss(point - step))[0] > value + 1e-9:
            step /= 2
        point, (value, proba) = point - step, after
        if abs(step).max() < 0.02:
            break
    if rival and loss(np.r_[rival.slopes, rival.bias])[0] < value + CLEAR_GAIN:
        return rival
    return Calibration(point[:2].clip(0, STEEPEST), point[2:], value)
