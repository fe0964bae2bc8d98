"""What the three training scripts share: a lock, a device, a checkpoint and a record."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from attempts import counted_attempt
from cwcf.data.split import Split
from cwcf.files import RUN_FORMAT, write_json
from cwcf.methods import methods
from cwcf.studies import record
from cwcf.studies.job import Job, Result
from cwcf.training.task import Run
from gpus import borrowed_device


def train(
    study: Callable[[Job, Split, Run], Result],
    about: dict[str, Any],
    key: str,
    data: str,
    normalised: str,
    scratch: str,
    gpu: bool,
    attempt: int,
    output: str,
) -> None:
    """Runs `study` for the training that `about` describes, and writes its record to `output`."""
    started, checkpoint = time.monotonic(), Path(scratch) / "checkpoint.npz"
    # If only Snakemake was killed, this job's twin from that run may still be at work.
    with FileLock(f"{scratch}.lock"):
        if not Path(output).exists():
            job = Job(about["method"], about["settings"], about["lambdas"], about["budget"])
            with counted_attempt(checkpoint.parent, attempt), borrowed_device(gpu) as device:
                split = Split.load(data, normalised)
                seconds = float(os.environ.get("CWCF_CHECKPOINT_SECONDS", 60))
                run = Run(about["seed"], device, checkpoint, seconds, report_progress)
                result: Result
                if methods()[job.method].two_classes_only and len(split.dataset.classes) > 2:
                    result = {
                        "test": [],
                        "validation": [],
                        "does_not_apply": "it takes two classes",
                    }
                else:
                    result = study(job, split, run)
            result |= record.circumstances(device) | {"seconds": time.monotonic() - started}
            heading = {"format": RUN_FORMAT, "key": key, **about, "data": record.describe(split)}
            write_json(output, heading | result)
        shutil.rmtree(scratch, ignore_errors=True)


def report_progress(share: float) -> None:
    print(f"{time.strftime('%H:%M:%S')} {share:.0%} done", flush=True)
