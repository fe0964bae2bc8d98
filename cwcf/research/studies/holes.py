"""The study in which agents learn from rows with missing values, and are tested on full rows."""

from dataclasses import replace

import numpy as np

from cwcf.data.split import Split
from cwcf.learners.training.task import Run
from cwcf.research.studies.job import Job, Result, figures, metrics_on, restarted, training_notes

SHARES = (0, 0.25, 0.5, 0.75)


def with_holes(split: Split, share: float, seed: int) -> Split:
    """Returns the split with each training and validation value removed with probability `share`.

    With one seed, all methods lose the same values, and a larger share loses all those that a
    smaller one does.
    """
    random = np.random.default_rng([seed, 5])
    train, valid = (
        rows.hiding(random.random(rows.x.shape) < share) for rows in (split.train, split.valid)
    )
    return replace(split, train=train, valid=valid)


def run_job(job: Job, split: Split, run: Run) -> Result:
    """Fits once for each share of missing values, and returns each fit's metrics."""
    terms = job.restrict(split.dataset.terms)
    result: Result = {"test": [], "validation": []}
    for share in SHARES:
        holed = with_holes(split, share, run.seed)
        policy = job.fit_planner(holed, terms, restarted(run, f"holes{100 * share:.0f}")).plan(
            terms
        )
        for part, rows in [("validation", holed.valid), ("test", holed.test)]:
            result[part] += figures(metrics_on(rows, policy, terms, split), missing=str(share))
    return training_notes(run) | result
