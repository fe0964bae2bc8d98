"""scikit-learn's classifiers, wrapped to take NaN and give calibrated probabilities."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.svm import SVC

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.training.calibration import best_temperature, tempered
from cwcf.learners.training.scaling import z_scaler
from cwcf.learners.training.subsets import Subset, columns
from cwcf.learners.training.task import Task

SVM_CELLS = 300_000  # an SVM's time grows with the square of the rows


@contextmanager
def quietly() -> Iterator[None]:
    """Hides warnings. A candidate that does not converge simply loses on validation."""
    with warnings.catch_warnings(action="ignore"):
        yield


class Calibrated:
    """A scikit-learn classifier fitted on `train`, with a temperature fitted on `valid`.

    It standardises its inputs, takes NaN as the mean, and has a column for every class.
    """

    def __init__(self, estimator: Any, train: Rows, valid: Rows, classes: int) -> None:
        self.scale, self.classes = z_scaler(train.x), classes
        with quietly():
            self.estimator = clone(estimator).fit(self._inputs(train.x), train.y)
        # The estimator saw the rows unweighted: shift its odds to the weighted prior.
        seen = np.bincount(train.y, minlength=classes) / len(train)
        self.offset = np.log((train.prior(classes) + 1e-12) / (seen + 1e-12))
        scores = self._scores(valid.x)
        self.temperature = best_temperature(scores, valid.y, valid.weights, self.offset)

    def _inputs(self, x: Array) -> Array:
        return np.nan_to_num(self.scale(x))

    def _scores(self, x: Array) -> Array:
        """Returns (n, C) logits. A class that training lacked gets one far below the others."""
        if isinstance(self.estimator, SVC):
            found = 2 * self.estimator.decision_function(self._inputs(x))
            found = np.column_stack([0 * found, found]) if found.ndim == 1 else found
        else:
            found = np.log(self.estimator.predict_proba(self._inputs(x)) + 1e-4)
        scores = np.repeat(found.min(1, keepdims=True) - 50, self.classes, 1)
        scores[:, self.estimator.classes_] = found
        return scores

    def predict_proba(self, x: Array) -> Array:
        return tempered(self._scores(x), self.temperature, self.offset)


def boosted_trees(rounds: int, seed: int, leaves: int = 31) -> Any:
    return HistGradientBoostingClassifier(
        max_iter=rounds, max_leaf_nodes=leaves, l2_regularization=1, early_stopping=False,
        random_state=seed,
    )  # fmt: skip


def best_of(estimators: list[Any], features: Array, train: Rows, task: Task) -> Subset:
    """Fits each scikit-learn estimator on these `features` of `train`, and returns the best.

    The best has the least error cost on the task's validation rows. Holes are filled with the mean,
    and probabilities are calibrated.
    """
    if not len(features):
        return Subset.nothing(task)
    train, valid = columns(train, features), columns(task.validation_sample, features)
    models = [Calibrated(estimator, train, valid, task.classes) for estimator in estimators]
    subsets = [Subset.validated(features, model, task) for model in models]
    return min(subsets, key=lambda subset: subset.total_cost(task.terms))


def too_large_for_svm(train: Rows) -> bool:
    return len(train) * max(16, train.x.shape[1]) > SVM_CELLS


def strong_estimators(train: Rows, seed: int) -> list[Any]:
    """Returns estimators to choose among: an RBF SVM at three values of C, as in the poster.

    If `train` is so large that an SVM would take hours, the list holds only boosted trees.
    """
    if too_large_for_svm(train):
        return [boosted_trees(100 if train.x.shape[1] > 100 else 300, seed, 63)]
    return [SVC(C=strength) for strength in (1, 10, 100)]
