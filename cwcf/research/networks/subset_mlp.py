"""The thesis's baseline network on a fixed subset of the features."""

from collections.abc import Sequence

from cwcf.core.arrays import Array
from cwcf.learners.training.subsets import Classifier, Subset, columns
from cwcf.learners.training.supervised import validation_loss
from cwcf.learners.training.task import Run, Task
from cwcf.research.networks.plain_mlp import fit_mlp


def mlp_on(features: Array, task: Task, hidden: Sequence[int], steps: int, run: Run) -> Subset:
    """Trains an MLP on these features alone, and returns it with its validation results."""
    if not len(features):
        return Subset.nothing(task)
    valid = columns(task.validation_sample, features)

    def validate(model: Classifier) -> float:
        return validation_loss(model.predict_proba(valid.x), valid)

    model = fit_mlp(columns(task.train, features), task.classes, hidden, steps, validate, run)
    return Subset.validated(features, model, task)
