"""Our control: forward selection of one subset, with a strong classical model."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.training.sklearn_classifiers import Calibrated, best_of, boosted_trees
from cwcf.learners.training.subsets import Subset, SubsetPolicy, columns, price_of
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.reference import GreedySubsetSettings as Settings


def candidates(task: Task, train: Rows, count: int, seed: int) -> list[int]:
    """The features worth trying: all, or the `count` that a forest finds most important."""
    usable = np.flatnonzero(task.learnable)
    if len(usable) > count:
        forest = ExtraTreesClassifier(50, random_state=seed).fit(train.x[:, usable], train.y)
        usable = usable[np.argsort(-forest.feature_importances_)[:count]]
    return usable.tolist()


def smooth_cost(features: Array, train: Rows, valid: Rows, task: Task) -> float:
    """The validation error cost of k nearest neighbours on `features`.

    Each answer counts by how near it is to the best one, so that subsets seldom tie.
    """
    neighbours = KNeighborsClassifier(min(len(train), 15, int(len(train) ** 0.5)))
    valid = columns(valid, features)
    proba = Calibrated(neighbours, columns(train, features), valid, task.classes).predict_proba(
        valid.x
    )
    costs = task.terms.error_costs
    expected = proba @ costs + 1e-9 * task.terms.mistake
    answers = (expected.min(1, keepdims=True) / expected) ** 3
    return float(
        np.average((answers * costs[valid.y]).sum(1) / answers.sum(1), weights=valid.weight)
    )


def fit(task: Task, settings: Settings, run: Run) -> SubsetPolicy:
    """Adds one feature at a time, fits each subset on the way, and returns them all."""
    terms, train = task.terms, task.train.at_most(settings.rows, task.classes)
    few = train.at_most(settings.selection_rows, task.classes)
    valid = task.valid.at_most(settings.selection_rows // 2, task.classes)
    estimators = [SVC(C=10), KNeighborsClassifier(min(7, len(train))), LogisticRegression(C=10)]
    if len(train) > 1000:
        estimators.append(boosted_trees(60, run.seed, 15))
    subsets, left = [Subset.nothing(task)], candidates(task, few, settings.candidates, run.seed)
    while len(subsets) <= settings.most_features:
        options = [np.append(subsets[-1].features, feature) for feature in left]
        # A subset that costs more than the best one's total cannot win, even with no mistake.
        limit = min(subset.total_cost(terms) for subset in subsets)
        options = [option for option in options if price_of(option, terms) < limit]
        if not options:
            break
        chosen = min(
            options,
            key=lambda option: price_of(option, terms) + smooth_cost(option, few, valid, task),
        )
        left.remove(chosen[-1])
        subsets.append(best_of(estimators, chosen, train, task))
        run.on_progress(len(subsets) / (settings.most_features + 1))
    return SubsetPolicy(subsets)
