"""Train and test one agent of the costly study."""

from functools import partial
from typing import Any

from cwcf.research.studies.costly import run_job
from training import train


def main(**job: Any) -> None:
    train(partial(run_job, synthetic=job["about"]["dataset"] == "synthetic"), **job)
