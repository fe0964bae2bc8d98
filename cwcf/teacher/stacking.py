"""The ensemble: several all-features classifiers, weighted by how they do out of fold."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from cwcf.arrays import Array
from cwcf.networks.fitted import softmax
from cwcf.problem.rows import stratified
from cwcf.teacher.members import Scorer, TrainingSet, fit_members

PULL = 30  # rows' worth of loss, on the members' weights being unequal
FOLDS, ENOUGH_HELD_OUT = 4, 1000  # folds are run until this many rows have been held out


@dataclass(frozen=True)
class Ensemble:
    members: list[tuple[float, Scorer]]  # with their weights
    bias: Array  # (C,)

    def predict_proba(self, inputs: Array) -> Array:
        """(n, C), for classes as frequent as the training set's weights made them."""
        return softmax(sum(weight * score(inputs) for weight, score in self.members) + self.bias)


def held_out_folds(y: Array, seed: int) -> list[Array]:
    """As many folds as it takes to hold out enough rows."""
    folds = stratified(y, [1 / FOLDS] * FOLDS, np.random.default_rng(seed))
    folds = list(filter(len, folds[::-1]))  # the first fold holds a class's only row
    return folds[: 1 + np.searchsorted(np.cumsum(list(map(len, folds))), ENOUGH_HELD_OUT)]


def fit_ensemble(examples: TrainingSet, folds: list[Array]) -> tuple[Ensemble, Array]:
    """Also returns its out-of-fold probabilities (n, C) for the rows of `folds`, in their order."""
    by_fold = []
    for fold in folds:
        kept = np.setdiff1d(np.arange(len(examples.y)), fold)
        part = replace(
            examples,
            inputs=examples.inputs[kept],
            y=examples.y[kept],
            weights=examples.weights[kept],
        )
        by_fold.append(np.array([make()(examples.inputs[fold]) for make in fit_members(part)]))
    rows, scores = np.concatenate(folds), np.concatenate(by_fold, 1)
    weights, bias = _stack(scores, examples.y[rows], examples.weights[rows])
    makers = zip(weights, fit_members(examples), strict=True)
    members = [
        (weight, make()) for weight, make in makers if weight > min(0.01, weights.max() - 1e-9)
    ]
    return Ensemble(members, bias), softmax(np.tensordot(weights, scores, 1) + bias)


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
        value = -weights @ np.log(proba[truth > 0] + 1e-300)
        value += PULL * apart @ apart + 0.1 * (mix @ mix + bias @ bias)
        by_mix = (scores * slope).sum((1, 2)) + 2 * PULL * apart + 0.2 * mix
        return float(value), np.concatenate([by_mix, slope.sum(0) + 0.2 * bias])

    start = np.concatenate([np.full(members, 1 / members), np.zeros(classes)])
    bounds = [(0, 4)] * members + [(None, None)] * classes
    best = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 60}).x
    return best[:members], best[members:]
