"""Assigns GPUs to jobs. On a single machine Snakemake counts GPUs, but does not assign them."""

import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cwcf.errors import CwcfWarning


@contextmanager
def slot() -> Iterator[None]:
    """Waits for a free GPU slot, and makes only its GPU visible.

    CWCF_GPU_SLOTS lists each GPU once for every job that may share it.
    """
    slots = os.environ.get("CWCF_GPU_SLOTS")
    if not slots:  # no GPU, or a cluster that has assigned one
        yield
        return
    while True:
        for number, gpu in enumerate(slots.split(",")):
            try:
                held = FileLock(Path(".snakemake") / f"gpu-slot-{number}.lock").acquire(
                    blocking=False
                )
            except Timeout:
                continue
            with held:
                os.environ["CUDA_VISIBLE_DEVICES"] = gpu
                yield
                return
        time.sleep(1)


@contextmanager
def borrowed_device(wanted: bool) -> Iterator[str]:
    """Gives "cuda" if a GPU is wanted and works, and else "cpu"."""
    if not wanted:
        yield "cpu"
        return
    with slot():
        from cwcf.learners.training.device import (
            gpu_fault,  # imports torch, so only once its GPU is chosen
        )

        fault = gpu_fault()
        if fault and os.environ.get("CUDA_VISIBLE_DEVICES"):  # one was handed to this job
            warnings.warn(f"Training on the CPU, as {fault}.", CwcfWarning, stacklevel=1)
        yield "cpu" if fault else "cuda"
