"""The ensemble: several all-features classifiers, weighted by how they do out of fold."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows, stratified
from cwcf.learners.networks.fitted import softmax
from cwcf.learners.teacher.members import Scorer, TrainingSet, fit_members

# The penalty, in rows, on differences between the members' weights. It is meant for very few rows,
# or few of a class: from 300 rows of common classes, it was measured to make no difference.
PULL = 8
# Each fold refits every member, so there are few, and a large table runs only some of them.
FOLDS = 4
STRONG_BOOST = 30  # past this ratio of class weights, the members are stacked without them
ENOUGH_HELD_OUT, ENOUGH_OF_A_CLASS = 1000, 25  # folds are run until so many rows are held out
# A slight ridge and a cap keep the weights finite where the members separate the classes perfectly.
RIDGE, MOST_WEIGHT = 0.1, 4
LEAST_WEIGHT = 0.01  # a member with less is not refitted on all rows, for speed
MOST_STEPS = 60  # of L-BFGS


@dataclass(frozen=True)
class Ensemble:
    members: list[tuple[float, Scorer]]  # with their weights
    bias: Array  # (C,)

    def predict_proba(self, inputs: Array) -> Array:
        """Returns (n, C) probabilities, under the class weights of the training set."""
        return softmax(sum(weight * score(inputs) for weight, score in self.members) + self.bias)


def held_out_folds(rows: Rows, seed: int) -> list[Array]:
    """Returns the held-out row indices of each cross-validation fold.

    Only as many of the `FOLDS` are returned as it takes to hold out enough rows of every class. If
    the rows have times, the latest fold comes first.
    """
    folds = rows.split([1 / FOLDS] * FOLDS, np.random.default_rng(seed))
    if sum(map(bool, map(len, folds))) < 2:  # one group leaves nothing to learn from
        folds = stratified(rows.y, [1 / FOLDS] * FOLDS, np.random.default_rng(seed))
    folds = list(filter(len, folds[::-1]))  # the first fold holds a class's only row
    held = np.cumsum([np.bincount(rows.y[fold], minlength=rows.y.max() + 1) for fold in folds], 0)
    enough = (held.sum(1) >= ENOUGH_HELD_OUT) & (held[:, held[-1] > 0].min(1) >= ENOUGH_OF_A_CLASS)
    return folds[: 1 + np.count_nonzero(~enough)]


def fit_ensemble(
    examples: TrainingSet, folds: list[Array], boost: Array
) -> tuple[Ensemble, list[Ensemble]]:
    """Returns the ensemble of all rows, and for each of `folds` one that has not seen its rows.

    `boost` (C,) says how much more than its share each class weighs in the `examples`.
    """
    by_fold, scorers = [], []
    for fold in folds:
        kept = np.setdiff1d(np.arange(len(examples.y)), fold)
        part = replace(
            examples,
            inputs=examples.inputs[kept],
            y=examples.y[kept],
            weights=examples.weights[kept],
        )
        scorers.append([make() for make in fit_members(part)])
        by_fold.append(np.array([score(examples.inputs[fold]) for score in scorers[-1]]))
    rows, scores = np.concatenate(folds), np.concatenate(by_fold, 1)
    # With a rare class boosted, its few rows would count as thousands, and the common rows that
    # look like it as nearly nothing. The ensemble would then be far too sure of that class.
    undone = boost if boost.max() > STRONG_BOOST * boost.min() else np.ones(len(boost))
    counts = examples.weights / undone[examples.y]
    weights, bias = _stack(scores, examples.y[rows], counts[rows] / counts.mean(), -np.log(undone))
    used = np.flatnonzero(weights > min(LEAST_WEIGHT, weights.max() - 1e-9)).tolist()
    makers = fit_members(examples)
    whole = Ensemble([(weights[at], makers[at]()) for at in used], bias)
    return whole, [Ensemble([(weights[at], own[at]) for at in used], bias) for own in scorers]


def _stack(scores: Array, y: Array, weights: Array, offset: Array) -> tuple[Array, Array]:
    """Returns the members' weights and class biases of least log loss, for `scores` (M, n, C).

    The weights are pulled towards each other, since very few rows cannot rank good members.
    `offset` (C,) is added to the log odds in this fit only.
    """
    members, _, classes = scores.shape
    truth = np.eye(classes)[y]

    def loss(parameters: Array) -> tuple[float, Array]:
        mix, bias = parameters[:members], parameters[members:]
        proba = softmax(np.tensordot(mix, scores, 1) + bias + offset)
        slope, apart = (proba - truth) * weights[:, None], mix - mix.mean()
        value = -weights @ np.log(proba[truth > 0] + 1e-300)
        value += PULL * apart @ apart + RIDGE * (mix @ mix + bias @ bias)
        by_mix = (scores * slope).sum((1, 2)) + 2 * PULL * apart + 2 * RIDGE * mix
        return float(value), np.concatenate([by_mix, slope.sum(0) + 2 * RIDGE * bias])

    start = np.concatenate([np.full(members, 1 / members), np.zeros(classes)])
    bounds = [(0, MOST_WEIGHT)] * members + [(None, None)] * classes
    best = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": MOST_STEPS}).x
    return best[:members], best[members:]
