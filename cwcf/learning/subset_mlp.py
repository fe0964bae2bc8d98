"""The thesis's baseline network on a fixed subset of the features."""

from collections.abc import Sequence

from cwcf.arrays import Array
from cwcf.learning.plain_mlp import fit_mlp
from cwcf.learning.subsets import Classifier, Subset, columns
from cwcf.learning.supervised import validation_loss
from cwcf.learning.task import Run, Task


def mlp_on(features: Array, task: Task, hidden: Sequence[int], steps: int, run: Run) -> Subset:
    if not len(features):
        return Subset.nothing(task)
    valid = columns(task.judge, features)

    def validate(model: Classifier) -> float:
        return validation_loss(model.predict_proba(valid.x), valid)

    model = fit_mlp(columns(task.train, features), task.classes, hidden, steps, validate, run)
    return Subset.judged(features, model, task)
