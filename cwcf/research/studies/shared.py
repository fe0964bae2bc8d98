"""Each agent's purchases, scored with its own answers and with those of one shared predictor.

That shows whether an agent is ahead because it buys better features, or only classifies better.
"""

from dataclasses import replace

import numpy as np

from cwcf.core.evaluator import replay
from cwcf.data.split import Split
from cwcf.learners.training.subsets import Classifier
from cwcf.learners.training.task import Run
from cwcf.research.studies.job import Job, Result, figures, metrics_of, training_notes


def run_job(job: Job, split: Split, run: Run, predictor: Classifier) -> Result:
    """Fits, and gives each metric twice. The shared predictor's names begin with "shared_"."""
    terms = job.restrict(split.dataset.terms)
    policy, result = job.fit_planner(split, terms, run).plan(terms), training_notes(run)
    for part, rows in [("validation", split.valid), ("test", split.test)]:
        outcome = replay(policy, terms, rows.x)
        proba = predictor.predict_proba(np.where(outcome.bought, rows.x, np.nan))
        shared = metrics_of(
            replace(outcome, label=terms.answer(proba), proba=proba), rows, terms, split
        )
        own = metrics_of(outcome, rows, terms, split)
        result[part] = figures(own | {f"shared_{name}": value for name, value in shared.items()})
    return result
