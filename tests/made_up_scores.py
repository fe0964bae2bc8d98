"""A made-up score with a known truth, and models of it that several test files share."""

from functools import cache

import numpy as np
import pandas as pd

import cwcf

NOISE = 0.5


def table(rows, seed=100, floor=False):
    """The score is 3a + 2b + c + 2 for the ward "x", plus noise. `idle` tells nothing."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 4)).round(3), columns=["a", "b", "c", "idle"])
    X["ward"] = random.choice(list("xyz"), rows)
    score = 3 * X.a + 2 * X.b + X.c + 2 * (X.ward == "x") + NOISE * random.normal(size=rows)
    return X, (score.clip(0) if floor else score).to_numpy()


@cache
def fitted(method, floor=True):
    """With a floor at 0, low cases can stop early."""
    estimator = cwcf.CostAwareRegressor(error_cost=4, method=method, effort=0.1)
    return estimator.fit(*table(1500, floor=floor))
