"""A classifier that gets only a few rows of a table, and may pretrain on other tables."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.data.split import Split
from cwcf.learners.methods import methods
from cwcf.learners.training.missing_task import MissingTask, SourceTable, at_random
from cwcf.learners.training.task import Run
from cwcf.research.studies.job import Job, Result, figures, restarted, training_notes

SIZES = (32, 128)  # rows of the table that a method gets; a quarter of them validate
MASKS = 10  # a small table's rows are scored under this many masks, to quiet the masks' noise


def under_masks(rows: Rows, random: np.random.Generator) -> Rows:
    """Returns `MASKS` copies of the rows, each with its own holes, drawn as in chapter 4."""
    copies = rows[np.tile(np.arange(len(rows)), MASKS)]
    return copies.hiding(at_random(copies.x.shape, random))


def run_job(
    job: Job, split: Split, run: Run, title_vectors: Array, sources: tuple[SourceTable, ...]
) -> Result:
    """Fits on each number of training rows, and returns the accuracy on rows with hidden values.

    With one seed, all methods get the same rows and masks. `title_vectors` embed the names of the
    features, and `sources` are the other tables that a method may pretrain on.
    """
    dataset, random = split.dataset, np.random.default_rng([run.seed, 6])
    parts = {
        "validation": under_masks(split.valid, random),
        "test": under_masks(split.test, random),
    }
    result: Result = {part: [] for part in parts}
    for size in SIZES:
        given = split.train[random.permutation(len(split.train))[:size]]
        train, valid = (given[part] for part in given.split((0.75, 0.25), random))
        task = MissingTask(
            train, at_random(train.x.shape, random), under_masks(valid, random),
            len(dataset.classes), dataset.categories, None, title_vectors, sources,
        )  # fmt: skip
        model = methods()[job.method].fit(task, job.settings, restarted(run, f"rows{size}"))
        for part, rows in parts.items():
            is_right = model.predict_proba(rows.x).argmax(1) == rows.y
            accuracy = float(np.average(is_right, weights=rows.weight))
            result[part] += figures({"accuracy": accuracy}, variant=str(size))
    return training_notes(run) | result
