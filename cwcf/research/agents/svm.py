"""Buys every feature and classifies with an RBF SVM: the poster's second baseline.

On large tables, where an SVM would be too slow, boosted trees take its place.
"""

from cwcf.learners.training.sklearn_classifiers import best_of, strong_estimators, too_large_for_svm
from cwcf.learners.training.subsets import SubsetPolicy, everything
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.reference import SvmSettings as Settings


def fit(task: Task, settings: Settings, run: Run) -> SubsetPolicy:
    """Fits the SVM or boosted trees on all features, or on those that fit within the budget.

    Of the settings that are tried, the best on validation rows is kept.
    """
    train = task.train.at_most(settings.rows, task.classes)
    subset = best_of(strong_estimators(train, run.seed), everything(task), train, task)
    return SubsetPolicy([subset], "boosted trees" if too_large_for_svm(train) else None)
