"""Train and test one agent of the holes study."""

from typing import Any

from cwcf.research.studies.holes import run_job
from training import train


def main(**job: Any) -> None:
    train(run_job, **job)
