"""Buy everything and ask an RBF SVM: the poster's second reference line.

On large tables boosted trees take the SVM's place, as they do for the agents' HPC.
"""

from cwcf.learners.training.sklearn_classifiers import best_of, strong_estimators, too_large_for_svm
from cwcf.learners.training.subsets import SubsetPolicy, everything
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.reference import SvmSettings as Settings


def fit(task: Task, settings: Settings, run: Run) -> SubsetPolicy:
    """The best of `strong_estimators` on all features that the budget pays for."""
    train = task.train.at_most(settings.rows, task.classes)
    subset = best_of(strong_estimators(train, run.seed), everything(task), train, task)
    return SubsetPolicy([subset], "boosted trees" if too_large_for_svm(train) else None)
