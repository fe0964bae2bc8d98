"""Train one agent, and score it with the shared predictor too."""

from typing import Any

from cwcf.data.split import Split, load_arrays
from cwcf.learners.training.task import Run
from cwcf.research.studies.job import Job, Result, task_of
from cwcf.research.studies.shared import run_job
from training import train


def main(predictor: str, **arguments: Any) -> None:
    def study(job: Job, split: Split, run: Run) -> Result:
        from cwcf.research.shared_predictor import SharedPredictor  # torch, once its GPU is chosen

        task = task_of(split, split.dataset.terms)
        return run_job(job, split, run, SharedPredictor.restored(task, load_arrays(predictor)))

    train(study, **arguments)
