"""The poster's high-performance classifier, which an agent may call by buying all that is left."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import stratified
from cwcf.learners.training.sklearn_classifiers import Calibrated, best_of, strong_estimators
from cwcf.learners.training.subsets import Classifier
from cwcf.learners.training.task import Task

FOLDS = 3


def fit_hpc(task: Task, seed: int) -> tuple[Classifier, Array]:
    """Returns a strong classifier fitted on all features, and its labels for the training rows.

    It is an SVM, or boosted trees on a large table. The labels are out-of-fold predictions, so that
    the agent does not learn to overrate it.
    """
    train = task.train
    model = best_of(strong_estimators(train, seed), np.arange(task.features), train, task).model
    assert isinstance(model, Calibrated)
    answers = np.zeros(len(train), int)
    for fold in stratified(train.y, [1 / FOLDS] * FOLDS, np.random.default_rng(seed)):
        others = train[np.setdiff1d(np.arange(len(train)), fold)]
        if len(fold) and len(np.unique(others.y)) > 1:
            held_out = Calibrated(model.estimator, others, task.validation_sample, task.classes)
            answers[fold] = task.terms.answer(held_out.predict_proba(train.x[fold]))
    return model, answers
