"""The metadata of a stored run: its data's sizes, commit, library versions and hardware."""

import ctypes
import platform
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

import cwcf
from cwcf.data.split import Split
from cwcf.research.records import LIBRARIES, DatasetFacts


def describe(split: Split) -> DatasetFacts:
    """The sizes of the data, and the accuracy of always answering the commonest class."""
    dataset = split.dataset
    majority = np.bincount(split.train.y, split.train.weight).argmax()
    return {
        "rows": len(dataset.y),
        "features": len(dataset.features),
        "classes": len(dataset.classes),
        "sizes": [len(split.train), len(split.valid), len(split.test)],
        "own_terms": dataset.own_terms is not None,
        "uneven_prices": dataset.own_terms is not None or dataset.poster_prices is not None,
        "majority": float(np.average(split.test.y == majority, weights=split.test.weight)),
        "validation_majority": float(
            np.average(split.valid.y == majority, weights=split.valid.weight)
        ),
    }


def circumstances(device: str) -> dict[str, object]:
    """The code, libraries and hardware of this process, and what it has used so far."""
    versions = {
        name: sys.modules[module].__version__
        for module, name in LIBRARIES.items()
        if module in sys.modules
    }
    return {
        "commit": commit(),
        "versions": {"python": platform.python_version(), "cwcf": cwcf.__version__} | versions,
        "device": sys.modules["torch"].cuda.get_device_name() if device == "cuda" else "cpu",
        "processor": processor(),
        "cpu_seconds": time.process_time(),
        "memory_mb": round(peak_memory_bytes() / 2**20),
    }


def commit() -> str | None:
    """The checkout's commit, with "+" if the code differs from it. None outside a checkout."""
    root = Path(cwcf.__file__).parent.parent
    if not (root / ".git").exists():
        return None
    git = ["git", "--no-optional-locks", "-C", str(root)]
    head = _output_of(*git, "rev-parse", "--short", "HEAD")
    edited = _output_of(*git, "status", "--porcelain", "cwcf", "workflow_scripts")
    return head and head + "+" * bool(edited)


def processor() -> str:
    """The CPU's model name, marked if MKL was made to use its AVX-512: see docs/pipeline.md."""
    if sys.platform == "darwin":
        return _output_of("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine()
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    if not names:
        return platform.processor() or platform.machine()
    has_avx_512 = any("avx512f" in line for line in lines)
    is_preloaded = hasattr(ctypes.CDLL(None), "mkl_serv_intel_cpu_true")
    return names[0] + " (MKL on AVX-512)" * (has_avx_512 and is_preloaded)


def peak_memory_bytes() -> int:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def _output_of(*command: str) -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return None
