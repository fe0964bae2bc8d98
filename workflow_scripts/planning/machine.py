"""This machine: its cores, its GPUs, its speed, and one run at a time in a results folder."""

import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from cwcf.errors import InputError

PROBE_SECONDS = 300  # importing torch from a network drive can take minutes
REFERENCE_GFLOPS = 60  # of one core of the machine on which workload.py was fitted
# By default glibc returns a step's freed tensors to the system, and pays page faults to get the
# memory back for the next. That can take a quarter of a training. Other allocators ignore these
# variables.
KEEP_FREED_MEMORY = {"MALLOC_TOP_PAD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}


def cpus() -> int:
    """Returns the number of cores that this process may use, allowing for a container's quota."""
    count = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.exists() else ("max", "1")
    return count if quota == "max" else max(1, min(count, round(int(quota) / int(period))))


def listed_gpus() -> list[str]:
    """The visible NVIDIA GPUs, found without importing torch."""
    if not shutil.which("nvidia-smi"):
        return []
    try:
        listing = subprocess.run(
            ["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    found, visible = (
        re.findall(r"^GPU (\d+):", listing, re.M),
        os.environ.get("CUDA_VISIBLE_DEVICES"),
    )
    if visible is None or not found:
        return found
    return [gpu for gpu in visible.replace(" ", "").split(",") if gpu and not gpu.startswith("-")]


def gpu_faults(gpus: list[str], probe: list[str]) -> dict[str, str]:
    """Returns the reason for each GPU that cannot train.

    `probe` is a command that fails with it.
    """

    def fault(gpu: str) -> str | None:
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": gpu}
        try:
            done = subprocess.run(
                probe, env=environment, capture_output=True, text=True, timeout=PROBE_SECONDS
            )
        except subprocess.TimeoutExpired:
            return "it does not answer"
        return (done.stderr.strip().splitlines() or ["it crashed"])[-1] if done.returncode else None

    with ThreadPoolExecutor() as pool:
        return {gpu: why for gpu, why in zip(gpus, pool.map(fault, gpus), strict=True) if why}


def slowness() -> float:
    """How many times longer than the reference machine this one takes."""
    matrix, best = np.ones((256, 256), np.float32), np.inf
    for _ in range(30):
        start = time.perf_counter()
        matrix @ matrix
        best = min(best, time.perf_counter() - start)
    # The root, as only part of a job is matrix products.
    return float(REFERENCE_GFLOPS / (2e-9 * 256**3 / best)) ** 0.5


def claim(folder: Path) -> FileLock:
    """Locks the results folder, or raises if another run holds it.

    The lock is released when the process ends, however it ends, so unlike Snakemake's it is never
    stale.
    """
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is at work in {folder}. Wait for it, or give this one its own"
            " results_dir."
        ) from None
    return lock
