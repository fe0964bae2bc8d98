"""Intervals and promises where a strong test was seldom ordered: `python seldom.py SEED COUNT`.

Each sample is simulated, and its model is judged on new, complete rows.
"""

import sys
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from threadpoolctl import threadpool_limits

import cwcf

NEW_ROWS, RECALL = 4000, 0.9
PRICES = {"hint": 1, "scan": 6, "assay": 2, "smear": 2, "noise": 1}


def scored(random: Generator, count: int) -> tuple[pd.DataFrame, np.ndarray]:
    kind, size = random.integers(4, size=count), random.normal(size=count)
    amount = random.exponential(2, count) * (random.random(count) < 0.3)
    X = pd.DataFrame({"size": size, "kind": np.array(list("wxyz"), object)[kind], "amount": amount})
    return X, size + np.array([0, 3, -2, 1])[kind] + amount + 0.5 * random.normal(size=count)


def of_a_score(random: Generator, gappy: str) -> dict[str, float]:
    """The column `gappy` lacks 60% of its 800 values. With none lacking, the error is 0.5."""
    (X, y), (new, truth) = scored(random, 800), scored(random, NEW_ROWS)
    X.loc[random.random(len(X)) < 0.6, gappy] = np.nan
    out = cwcf.CostAwareRegressor(0.05, 4, method="running_score").fit(X, y).model_.acquire(new)
    covered = np.mean((out.low <= truth) & (truth <= out.high))
    return {"covered": float(covered), "error": np.mean((out.value - truth) ** 2) ** 0.5}


def patients(random: Generator, count: int) -> tuple[pd.DataFrame, np.ndarray]:
    ill = 1 * (random.random(count) < 0.3)
    x = np.outer(ill, [0.8, 2.5, 1.2, 1.2, 0]) + random.normal(size=(count, 5))
    return pd.DataFrame(x, columns=list(PRICES)), ill


def of_a_promise(random: Generator, rows: int, lacking: float, blanks: str) -> dict[str, float]:
    """Where the hint was low, the share `lacking` had neither the scan nor the assay."""
    (X, y), (new, truth) = patients(random, rows), patients(random, NEW_ROWS)
    X.loc[(X["hint"] < 0.3) & (random.random(rows) < lacking), ["scan", "assay"]] = np.nan
    estimator = cwcf.CostAwareClassifier(
        PRICES, 40, method="mixture", min_recall={1: RECALL}, blanks=blanks, effort=0.05
    )
    out = estimator.fit(X, y).model_.acquire(new)
    return {
        "promise_held": float(out.label[truth == 1].mean() >= RECALL),
        "one_answer": float(out.label.all()),
        "total_cost": np.mean(out.spent + 40 * (out.label != truth)),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    first, count = map(int, sys.argv[1:])
    cases: list[tuple[Callable[..., dict[str, float]], tuple[object, ...]]]
    cases = [(of_a_score, (column,)) for column in ("kind", "amount")]
    settings = [(700, 0.7), (700, 0.9), (2500, 0.9)]
    for blanks in ("unmeasured", "extrapolated"):
        cases += [(of_a_promise, (*setting, blanks)) for setting in settings]
    for measure, arguments in cases:
        randoms = map(np.random.default_rng, range(first, first + count))
        means = pd.DataFrame(measure(random, *arguments) for random in randoms).mean()
        print(measure.__name__, *arguments, means.round(3).to_dict(), flush=True)
