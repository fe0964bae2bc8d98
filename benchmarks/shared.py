"""What the benchmarks share: real tasks, and ratios timed in one run on one thread."""

import importlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import yaml
from threadpoolctl import threadpool_limits

from cwcf.core.rows import Rows
from cwcf.data import partition
from cwcf.data.download import Downloader
from cwcf.data.source import sources
from cwcf.data.split import PARTS, Split, normalisation
from cwcf.learners.training.task import Task

SEED = 100  # a development seed
ROOT = Path(__file__).parent.parent
PRESETS = yaml.safe_load((ROOT / "config.yaml").read_text())["presets"]
threadpool_limits(1)
torch.set_num_threads(1)


def load(name: str, poster_split: bool = False, seed: int = SEED) -> tuple[Task, Rows]:
    """A task at the thesis's terms, and its test rows."""
    source = sources()[name]
    dataset = importlib.import_module(source.module).read(name, Downloader().locate(name))
    parts = partition.draw(
        dataset.y, seed, source.poster_sizes if poster_split else None, dataset.test_rows, None
    )
    split = Split.of(dataset, normalisation(dataset, dict(zip(PARTS, parts, strict=True))))
    return Task(split.train, split.valid, dataset.terms, dataset.categories), split.test


def seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(
    title: str, first: Callable[[], Any], second: Callable[[], Any], turns: int = 5
) -> None:
    """They take turns, so that both meet the same machine; each one's best turn counts."""
    times = [(seconds(first), seconds(second)) for _ in range(turns)]
    best = [min(each) for each in zip(*times, strict=True)]
    print(f"{title}: {best[0] / best[1]:.2f} ({best[0]:.3f} s against {best[1]:.3f} s)", flush=True)
