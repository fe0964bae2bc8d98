"""The classifiers on all features that make up the ensemble which labels synthetic rows.

Each is fitted on complete, scaled rows, and returns a function from rows (n, D) to scores (n, C)
that are log probabilities, or roughly so. The stacking that follows calibrates them.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xgboost
from scipy.linalg import solve
from sklearn.linear_model import LogisticRegression

from cwcf.core.arrays import Array
from cwcf.learners.mixture.density import TAILS

# Boosting's learning rate, and the kernel regression's penalty. They are not tuned for each table,
# since the stacking gives a member that fits badly little weight.
RATE = 0.12
KERNEL_RIDGE = 0.5
ROUNDS, SHALLOW, DEEP, BINS = 80, 2, 6, 128  # of boosting: two depths, and bins for each input
# Each tree sees this share of the rows, and each split this share of the inputs, against
# overfitting.
SUBSAMPLING = {"subsample": 0.8, "colsample_bynode": 0.5}
# A round grows a tree for each class. Past this many classes, rounds get fewer and longer, for
# speed.
FEW_CLASSES = 4
# Added to each input's share of the trees' gain, relative to an even share, so that none is
# ignored.
LEAST_RELEVANCE = 0.05
# Inverse ridge penalties. The weak one can follow a class that is an exact threshold on a sum.
WEAK_RIDGE, STRONG_RIDGE = 3, 0.3
ABSENT_SCORE = -8.0  # a regression's score for a class that none of its rows has
# A kernel has a centre for every so many rows, within these bounds. Its time grows with their
# square.
ROWS_A_CENTRE, FEWEST_CENTRES, MOST_CENTRES = 4, 300, 1500
# The second kernel is narrower, and weights the inputs only by this power of their relevance, so
# that it still sees those that the shallow trees missed.
NARROW_WIDTH, NARROW_POWER = 0.5, 0.3
KERNEL_SLOPE = 4  # turns a probability near a half into log odds
BELL_INPUTS = 40  # inputs of the quadratic discriminant, whose work grows with their square
# That discriminant's regularisation: added to each class's variances, and to its odds.
BELL_RIDGE, BELL_FLOOR = 0.03, 0.01
Scorer = Callable[[Array], Array]


@dataclass(frozen=True)
class TrainingSet:
    inputs: Array  # (n, D): numbers, and a column for each level of a category
    y: Array
    weights: Array  # of mean 1
    classes: int
    seed: int


def boosted(examples: TrainingSet, depth: int) -> tuple[Scorer, Array]:
    """Fits gradient-boosted trees. Also returns each input's share (D,) of their gain."""
    classes, fewer = examples.classes, max(1, examples.classes / FEW_CLASSES) ** 0.5
    parameters = {
        "max_depth": depth,
        "eta": min(0.5, RATE * fewer),
        **SUBSAMPLING,
        "min_child_weight": 0.5,
        "lambda": 2,
        "max_bin": BINS,
        "nthread": 1,
        "seed": examples.seed,
    }
    if classes == 2:
        parameters |= {"objective": "binary:logistic", "base_score": 0.5}
    else:
        parameters |= {"objective": "multi:softprob", "num_class": classes}
    rows = xgboost.DMatrix(examples.inputs, examples.y, weight=examples.weights, nthread=1)
    # `xgboost.train` would give the same trees, but on a small table its callbacks and its final
    # copy add a quarter to the time.
    booster = xgboost.Booster(parameters, [rows])
    for number in range(round(ROUNDS / fewer)):
        booster.update(rows, number)
    booster = booster[:]  # the trees alone, without the memory that training used
    gains = np.zeros(examples.inputs.shape[1])
    for name, gain in booster.get_score(importance_type="total_gain").items():
        gains[int(name[1:])] = gain

    def score(inputs: Array) -> Array:
        margin = booster.inplace_predict(inputs, predict_type="margin")
        return np.column_stack([-margin / 2, margin / 2]) if classes == 2 else margin

    return score, gains / (gains.sum() or 1)


def linear(examples: TrainingSet, strength: float, scale: Array | float = 1) -> Scorer:
    """Fits a ridge logistic regression.

    `strength` is scikit-learn's `C`, so a larger one penalises less. A small `scale` (D,) shrinks
    an input's coefficient more.
    """
    slopes, biases = (
        np.zeros((examples.inputs.shape[1], examples.classes)),
        np.full(examples.classes, ABSENT_SCORE),
    )
    if len(np.unique(examples.y)) > 1:
        with warnings.catch_warnings(
            action="ignore"
        ):  # one that has not converged gets less weight
            model = LogisticRegression(C=strength, max_iter=100, tol=1e-3)
            model.fit(examples.inputs * scale, examples.y, sample_weight=examples.weights)
        signs = np.array([-0.5, 0.5]) if len(model.classes_) == 2 else 1
        slopes[:, model.classes_] = (model.coef_ * scale).T * signs
        biases[model.classes_] = model.intercept_ * signs
    return lambda inputs: inputs @ slopes.astype(np.float32) + biases


def kernel(examples: TrainingSet, scale: Array, width: float) -> Scorer:
    """Fits a kernel ridge regression to the one-hot classes, with RBF centres at some rows.

    `scale` (D,) weights the inputs in the distance. The kernel's squared bandwidth is `width` times
    the total variance of the weighted inputs.
    """
    points = examples.inputs * scale
    count = int(np.clip(len(points) / ROWS_A_CENTRE, FEWEST_CENTRES, MOST_CENTRES))
    centres = points[np.random.default_rng(examples.seed).permutation(len(points))[:count]]
    factor = np.float32((width * points.var(0).sum() + 1e-9) ** -0.5)
    centres, scale = (centres * factor).astype(np.float32), (scale * factor).astype(np.float32)

    def bumps(inputs: Array, scale: Array | float = scale) -> Array:
        inputs = inputs * scale
        closeness = inputs @ (2 * centres.T)
        closeness -= np.vecdot(centres, centres)
        closeness -= np.vecdot(inputs, inputs)[:, None]
        return np.exp(np.maximum(closeness, -30, out=closeness), out=closeness)

    near, root = bumps(examples.inputs).astype(float), examples.weights[:, None] ** 0.5
    truth = np.eye(examples.classes)[examples.y]
    mean = np.average(truth, 0, examples.weights)
    near *= root
    system = near.T @ near + KERNEL_RIDGE * (bumps(centres, 1) + 1e-3 * np.eye(len(centres)))
    heights = solve(system, near.T @ ((truth - mean) * root), assume_a="pos").astype(np.float32)
    return lambda inputs: KERNEL_SLOPE * (bumps(inputs) @ heights + mean)


def bell_curves(examples: TrainingSet, relevance: Array) -> Scorer:
    """Quadratic discriminant analysis on the inputs of most `relevance` (D,).

    Each class is one multivariate Student's t. It sees what the other members need many more rows
    for: classes that differ in their spreads and correlations.
    """
    used = np.argsort(-relevance, stable=True)[:BELL_INPUTS]
    points, count = examples.inputs[:, used].astype(float), len(used)
    members = examples.y == np.arange(examples.classes)[:, None]
    means = members @ points / members.sum(1, keepdims=True).clip(1)
    offsets = points - means[examples.y]
    pooled = offsets.T @ offsets / len(offsets)
    scatters = [
        (offsets[own].T @ offsets[own] + count * pooled) / (own.sum() + count) for own in members
    ]
    roots = np.linalg.cholesky(scatters + BELL_RIDGE * np.eye(count))
    whitening = np.linalg.inv(roots).astype(np.float32)
    volumes = np.where(members.any(1), np.log(roots.diagonal(0, 1, 2)).sum(1), np.inf)
    centres = means.astype(np.float32)

    def score(inputs: Array) -> Array:
        inputs = inputs[:, used]
        whitened = (
            (inputs - centre) @ own.T for centre, own in zip(centres, whitening, strict=True)
        )
        distances = np.column_stack([np.vecdot(own, own) for own in whitened])
        logs = -(count + TAILS) / 2 * np.log1p(distances / TAILS) - volumes
        # Such a model is far too sure of itself, so its log odds are halved and bounded.
        return np.log(np.exp((logs - logs.max(1, keepdims=True)) / 2) + BELL_FLOOR)

    return score


def fit_members(examples: TrainingSet) -> list[Callable[[], Scorer]]:
    """Returns a function to fit each member of the ensemble, so that unused ones can be skipped.

    Shallow boosted trees are fitted at once, since their gains weight the inputs of some others.
    """
    shallow, gains = boosted(examples, SHALLOW)
    relevance = (gains + LEAST_RELEVANCE / len(gains)) ** 0.5
    relevance /= np.sqrt(np.mean(relevance**2))
    return [
        lambda: shallow,
        lambda: boosted(examples, DEEP)[0],
        lambda: linear(examples, WEAK_RIDGE),
        lambda: linear(examples, STRONG_RIDGE, relevance),
        lambda: kernel(examples, relevance, 1),
        lambda: kernel(examples, relevance**NARROW_POWER, NARROW_WIDTH),
        lambda: bell_curves(examples, relevance),
    ]
