"""A baseline that the papers lack: one feature subset for all rows, by forward selection."""

from itertools import islice

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.forward_selection import forward_selection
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
    """Returns a smoothed validation error cost of k nearest neighbours on `features`.

    Instead of taking the best answer alone, it weights each answer by how close its expected cost
    is to the least, so that subsets seldom tie.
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
    """Runs forward selection, and fits the best of a few classical models on each subset.

    The policy that it returns holds all those subsets, and uses the one with the least total cost.
    """
    terms, train = task.terms, task.train.at_most(settings.rows, task.classes)
    few = train.at_most(settings.selection_rows, task.classes)
    valid = task.valid.at_most(settings.selection_rows // 2, task.classes)
    estimators = [SVC(C=10), KNeighborsClassifier(min(7, len(train))), LogisticRegression(C=10)]
    if len(train) > 1000:
        estimators.append(boosted_trees(60, run.seed, 15))
    subsets, worth_trying = (
        [Subset.nothing(task)],
        candidates(task, few, settings.candidates, run.seed),
    )

    def cost(chosen: list[int]) -> float:
        price = price_of(features := np.array(chosen), terms)
        # A subset that costs more than the best one's total cannot win, even with no mistake.
        if price >= min(subset.total_cost(terms) for subset in subsets):
            return np.inf
        return price + smooth_cost(features, few, valid, task)

    for chosen, total in islice(forward_selection(worth_trying, cost), settings.most_features):
        if total == np.inf:
            break
        subsets.append(best_of(estimators, np.array(chosen), train, task))
        run.on_progress(len(subsets) / (settings.most_features + 1))
    return SubsetPolicy(subsets)
