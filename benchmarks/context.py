"""A cheap category says which sensors matter: `python context.py [FIRST_SEED]`.

There are 4 classes. Each kind of machine has 3 sensors of its own, two of which carry the class.
The rival asks for the kind, and then follows a protocol that was fitted to that kind alone.
"""

import sys
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import cwcf

KIND_PRICE, SENSOR_PRICE, ERROR_COST = 0.5, 3, 100


def machines(random: np.random.Generator, rows: int, kinds: int) -> tuple[pd.DataFrame, np.ndarray]:
    kind, y = random.integers(kinds, size=rows), random.integers(4, size=rows)
    x = random.normal(0.5, 0.5, size=(rows, 3 * kinds))
    for bit in (0, 1):
        x[np.arange(rows), 3 * kind + bit] = (y >> bit & 1) + random.normal(0, 0.3, rows)
    return pd.DataFrame(x).add_prefix("sensor ").assign(kind=[f"kind {own}" for own in kind]), y


def total_cost(
    method: str, past: tuple[pd.DataFrame, np.ndarray], new: tuple[pd.DataFrame, np.ndarray]
) -> float:
    prices = dict.fromkeys(past[0], SENSOR_PRICE) | {"kind": KIND_PRICE}
    return -cwcf.cost_scorer(
        cwcf.CostAwareClassifier(prices, ERROR_COST, method=method).fit(*past), *new
    )


if __name__ == "__main__":
    threadpool_limits(1)
    random = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    for kinds, rows in [(5, 1000), (8, 1000), (5, 4000), (8, 4000)]:
        both = machines(random, rows, kinds), machines(random, 20_000, kinds)
        by_hand = KIND_PRICE + np.mean(
            [
                total_cost(
                    "protocol", *((X[X["kind"] == kind], y[X["kind"] == kind]) for X, y in both)
                )
                for kind in both[0][0]["kind"].unique()
            ]
        )
        start = time.process_time()
        print(
            f"{kinds} kinds, {rows} rows: auto {total_cost('auto', *both):.1f} in"
            f" {time.process_time() - start:.0f} s; by hand {by_hand:.1f}",
            flush=True,
        )
