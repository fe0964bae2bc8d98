"""The teacher: several all-features classifiers, weighted by how they do out of fold."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from cwcf.arrays import Array
from cwcf.networks.fitted import softmax
from cwcf.problem.rows import stratified
from cwcf.teacher.members import Scorer, TrainingSet, fit_members

PULL = 30  # rows' worth of loss, on the members' weights being unequal
FOLDS, ENOUGH_HELD_OUT = 4, 1000  # folds are run until this many rows have been held out
BLOCK = 2000  # rows at a time


@dataclass(frozen=True)
class Teacher:
    members: list[tuple[float, Scorer]]  # with their weights
    bias: Array  # (C,)

    def predict_proba(self, inputs: Array) -> Array:
        """(n, C), for classes as frequent as the examples's weights made them."""
        logits = np.tile(self.bias, (len(inputs), 1))
        for start in range(0, len(inputs), BLOCK):
            for weight, score in self.members:
                logits[start : start + BLOCK] += weight * score(inputs[start : start + BLOCK])
        return softmax(logits)


def fit_teacher(examples: TrainingSet) -> Teacher:
    rows, scores, held_out = np.arange(len(examples.y)), [], []
    folds = stratified(examples.y, [1 / FOLDS] * FOLDS, np.random.default_rng(examples.seed))
    for fold in filter(len, folds[::-1]):  # the first fold holds a class's only row
        kept = np.setdiff1d(rows, fold)
        part = replace(
            examples,
            inputs=examples.inputs[kept],
            y=examples.y[kept],
            weights=examples.weights[kept],
        )
        scores.append(np.array([make()(examples.inputs[fold]) for make in fit_members(part)]))
        held_out.append(fold)
        if sum(map(len, held_out)) >= ENOUGH_HELD_OUT:
            break
    rows = np.concatenate(held_out)
    weights, bias = _stack(np.concatenate(scores, 1), examples.y[rows], examples.weights[rows])
    makers = fit_members(examples)
    members = [
        (weight, make()) for weight, make in zip(weights, makers, strict=True) if weight > 0.01
    ]
    return Teacher(members, bias)


def _stack(scores: Array, y: Array, weights: Array) -> tuple[Array, Array]:
    """The members' weights and the classes' biases of least log loss, from `scores` (M, n, C).

    The weights are pulled towards each other, as a few hundred rows cannot tell good members apart.
    """
    members, _, classes = scores.shape
    truth = np.eye(classes)[y]

    def loss(parameters: Array) -> tuple[float, Array]:
        mix, bias = parameters[:members], parameters[members:]
        proba = softmax(np.tensordot(mix, scores, 1) + bias)
        slope, apart = (proba - truth) * weights[:, None], mix - mix.mean()
        pull = PULL
        value = -weights @ np.log(proba[truth > 0] + 1e-300)
        value += pull * apart @ apart + 0.1 * (mix @ mix + bias @ bias)
        by_mix = (scores * slope).sum((1, 2)) + 2 * pull * apart + 0.2 * mix
        return float(value), np.concatenate([by_mix, slope.sum(0) + 0.2 * bias])

    start = np.concatenate([np.full(members, 1 / members), np.zeros(classes)])
    bounds = [(0, 4)] * members + [(None, None)] * classes
    best = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 60}).x
    return best[:members], best[members:]
