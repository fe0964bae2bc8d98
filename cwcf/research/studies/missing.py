"""The study of the thesis's chapter 4: one classifier, tested with various values hidden."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.data.split import Split
from cwcf.learners.methods import methods
from cwcf.learners.training.missing_task import MissingTask
from cwcf.learners.training.task import Run
from cwcf.research.studies.job import Job, Result, figures, training_notes


def run_job(
    job: Job, split: Split, run: Run, masks: dict[str, Array], imputer: dict[str, Array] | None
) -> Result:
    """Fits, then gives the accuracy on the validation rows and under each test mask."""
    dataset, valid = split.dataset, split.valid.hiding(masks["valid"])
    task = MissingTask(
        split.train, masks["static"], valid, len(dataset.classes), dataset.categories, imputer
    )
    model = methods()[job.method].fit(task, job.settings, run)
    result: Result = training_notes(run) | {"test": [], "validation": []}
    sets = [("validation", "random", valid)] + [
        ("test", name, split.test[: len(holes)].hiding(holes))
        for name, holes in masks.items()
        if name not in ("static", "valid")
    ]
    for part, name, rows in sets:
        accuracy = np.average(model.predict_proba(rows.x).argmax(1) == rows.y, weights=rows.weight)
        result[part] += figures({"accuracy": float(accuracy)}, missing=name)
    return result
