"""How a fit's time and memory grow with the table. Each fit has a process of its own."""

import multiprocessing
import resource
from functools import partial

from sklearn.datasets import make_classification

import cwcf
from shared import seconds

SHAPES = [(300, 10), (3000, 10), (30_000, 10), (300, 100)]


def measured(method: str, rows: int, features: int) -> tuple[float, float]:
    """CPU seconds, and the peak of the whole process in MB."""
    x, y = make_classification(
        rows, features, n_informative=6, n_classes=4, class_sep=2, random_state=0
    )
    took = seconds(partial(cwcf.CostAwareClassifier(method=method).fit, x, y))
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for method in ("protocol", "auto"):
            for shape in SHAPES:
                took, peak = pool.apply(measured, (method, *shape))
                print(f"{method}, {shape[0]} x {shape[1]}: {took:.1f} s, {peak:.0f} MB", flush=True)
