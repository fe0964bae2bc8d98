"""What the training scripts share: a lock, a device, a checkpoint and a record."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from attempts import counted_attempt
from cwcf.data.split import Split
from cwcf.files.atomic import RUN_FORMAT, write_json, write_text
from cwcf.learners.methods import methods
from cwcf.learners.training.task import Run
from cwcf.research.records import Training
from cwcf.research.studies import record
from cwcf.research.studies.job import Job, Result
from gpus import borrowed_device

Study = Callable[[Job, Split, Run], Result]
STARTED = time.monotonic()


def train(
    study: Study,
    about: Training,
    key: str,
    data: str,
    normalised: str,
    scratch: str,
    gpu: bool,
    attempt: int,
    output: str,
    is_private: bool = False,
) -> None:
    """Runs `study` for the training that `about` describes, and writes its record to `output`.

    The record of a user's table, which `is_private`, holds no row and no row's values.
    """
    folder = Path(scratch)
    # Snakemake deletes the output of a job that ends just as its time is up. This copy spares the
    # retry a second training.
    copy = folder / "record.json"
    # If only Snakemake was killed, the same job from that run may still be at work.
    with FileLock(f"{scratch}.lock"):
        if Path(output).exists():
            return
        if attempt == 1:
            copy.unlink(missing_ok=True)
        if copy.exists():
            print("Resumed after the end: an earlier attempt had finished.")
        else:
            with counted_attempt(folder, attempt), borrowed_device(gpu) as device:
                result = _result(study, about, Split.load(data, normalised), device, folder)
            if is_private:
                result.pop("cases", None)
            write_json(copy, {"format": RUN_FORMAT, "key": key, **about, **result})
        write_text(output, copy.read_text())
        for checkpoint in folder.glob("*.npz"):
            checkpoint.unlink()


def _result(study: Study, about: Training, split: Split, device: str, folder: Path) -> Result:
    job = Job(about["method"], about["settings"], about["lambdas"], about["budget"])
    seconds = float(os.environ.get("CWCF_CHECKPOINT_SECONDS", 60))
    run = Run(about["seed"], device, folder / "checkpoint.npz", seconds, report_progress)
    result: Result
    if methods()[job.method].two_classes_only and len(split.dataset.classes) > 2:
        result = {"test": [], "validation": [], "does_not_apply": "it takes two classes"}
    else:
        result = study(job, split, run)
    result |= record.circumstances(device) | {"seconds": time.monotonic() - STARTED}
    return {"data": record.describe(split)} | result


def report_progress(share: float) -> None:
    print(f"{time.strftime('%H:%M:%S')} {share:.0%} done", flush=True)
