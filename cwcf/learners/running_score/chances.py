"""From the totals at each stage to probabilities: softmax(offsets + scale * totals)."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.running_score.stopping import POINTS

NEWTON_STEPS = 6  # a fixed few suffice, as a stage has only a scale and an offset for each class
PASSING, STOPPED = 0.1, 0.005  # the weights of a row that goes on, and of one that has stopped
PULL = 1e-4  # a ridge on Newton's step, for a stage that hardly any row of some class reaches


def softmax(logits: Array) -> Array:
    """Returns the softmax over the classes, which are the last axis but one."""
    odds = np.exp(logits - logits.max(-2, keepdims=True))
    return np.divide(odds, odds.sum(-2, keepdims=True), out=odds)


def priors_and_scales(
    totals: Array, start: Array, mass: Array, prior: Array, stops: Array, alive: Array
) -> tuple[Array, Array]:
    """Fits each stage's `prior` and `scale`, which turn its totals into probabilities.

    `totals` (stages, C, n) are the rows' points, which begin at `start`, and `mass` their true
    classes. `alive` and `stops` (stages, n) mark the rows that reach a stage and that would stop
    there. Those that end at a stage count most in its fit.
    """
    weights = np.where(alive, np.where(stops, 1, PASSING), STOPPED)
    gained = (totals - start[:, None].astype(np.float32)) / POINTS
    scales, offsets = scales_and_offsets(gained, mass, weights, np.log(prior))
    logs = offsets - scales[:, None] * start / POINTS
    return softmax(logs.T.astype(float)).T.clip(1e-300), POINTS / scales.astype(float)


def scales_and_offsets(
    totals: Array, targets: Array, weights: Array, offsets: Array | float = 0
) -> tuple[Array, Array]:
    """Fits the scales (stages,) and offsets (stages, C) of least log loss, by Newton's method.

    `totals` (stages, C, n) are roughly log odds, `targets` (C, n) are the rows' weighted classes,
    and `weights` (stages, n) say how much each row counts at each stage. `offsets` (C,) are a first
    guess. `targets` may also differ by stage, as (stages, C, n).
    """
    stages, classes, _ = totals.shape
    targets = targets * weights[:, None].astype(np.float32)
    targets /= targets.sum((1, 2), keepdims=True)
    rows = targets.sum(1)
    wanted = np.column_stack([np.vecdot(totals, targets).sum(1), targets.sum(2)])
    fit, each = np.zeros((stages, 1 + classes), np.float32), np.arange(1, classes + 1)
    fit[:, 0], fit[:, 1:] = 0.5, offsets  # from below, Newton's method does not overshoot
    for _ in range(NEWTON_STEPS):
        proba = softmax(fit[:, :1, None] * totals + fit[:, 1:, None])
        scored = proba * totals
        means = np.concatenate([scored.sum(1, keepdims=True), proba], 1)  # (stages, 1 + C, n)
        expected = np.vecdot(means, rows[:, None])
        curve = -(means * rows[:, None]) @ means.transpose(0, 2, 1).astype(float)
        curve[:, 0, 0] += np.vecdot((scored * totals).sum(1), rows)
        curve[:, 0, 1:] = curve[:, 1:, 0] = curve[:, 0, 1:] + np.vecdot(scored, rows[:, None])
        curve[:, each, each] += expected[:, 1:]
        step = np.linalg.solve(curve + PULL * np.eye(1 + classes), (wanted - expected)[..., None])
        fit += step[..., 0] / abs(step).max(1).clip(1)
        fit[:, 0] = fit[:, 0].clip(0.02)
    return fit[:, 0], fit[:, 1:] - fit[:, 1:].mean(1, keepdims=True)
