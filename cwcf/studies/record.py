"""What a stored run says of itself besides its figures."""

import platform
import resource
import sys
import time
from typing import Any

import numpy as np

from cwcf.data.split import Split

LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "torch": "torch",
    "sklearn": "scikit-learn",
    "xgboost": "xgboost",
}


def describe(split: Split) -> dict[str, Any]:
    dataset = split.dataset
    majority = np.bincount(split.train.y).argmax()
    return {
        "rows": len(dataset.y),
        "features": len(dataset.features),
        "classes": len(dataset.classes),
        "sizes": [len(split.train), len(split.valid), len(split.test)],
        "own_terms": dataset.own_terms is not None,
        "uneven_prices": dataset.own_terms is not None or dataset.poster_prices is not None,
        "majority": float((split.test.y == majority).mean()),
        "validation_majority": float((split.valid.y == majority).mean()),
    }


def circumstances(device: str) -> dict[str, Any]:
    versions = {
        name: sys.modules[module].__version__
        for module, name in LIBRARIES.items()
        if module in sys.modules
    }
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "versions": {"python": platform.python_version()} | versions,
        "device": sys.modules["torch"].cuda.get_device_name() if device == "cuda" else "cpu",
        "cpu_seconds": time.process_time(),
        "memory_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
    }
