"""Train and test one classifier of the missing study."""

from functools import partial
from typing import Any

from cwcf.data.split import load_arrays
from cwcf.research.studies.missing import run_job
from training import train


def main(masks: str, imputer: str | None = None, **job: Any) -> None:
    fitted = load_arrays(imputer) if imputer else None
    train(partial(run_job, masks=load_arrays(masks), imputer=fitted), **job)
