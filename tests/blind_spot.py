"""A table on which a cheap model is right for men, and misses half of the ill women."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import cwcf
from cwcf.learners.protocol.policy import LEAF, ProtocolTree
from sizes import sizes

PRICES = {"pain": 1, "scan": 20}
COSTS = {"ill": {"well": 400}, "well": {"ill": 100}}


def cases(rows=320):
    """A quarter of each sex is ill, and the scan shows it. Half of the ill women have no pain."""
    row = np.arange(rows)
    ill, woman = row % 4 == 0, row // 4 % 2 == 0
    pain = ill & ~(woman & (row // 8 % 2 == 0))
    X = pd.DataFrame({"pain": pain.astype(int), "scan": ill + row / 10_000})
    X = X.assign(sex=np.where(woman, "f", "m"), age=20 + row * 60 // rows)
    return X, np.where(ill, "ill", "well")


@cache
@sizes("teacher")
def fitted():
    X, y = cases()
    estimator = cwcf.CostAwareClassifier(PRICES, COSTS, method="protocol", effort=0.05)
    return estimator.fit(X[list(PRICES)], y).model_


def asking(feature, model=None):
    """It gets one test, and answers by it."""
    model = model or fitted()
    place, features = model.features.index(feature), len(model.features)
    tree = ProtocolTree(
        feature=np.array([place, LEAF, LEAF, LEAF]),
        threshold=np.array([0.5, np.inf, np.inf, np.inf]),
        children=np.array([[1, 2, 3], *[[0, 0, 0]] * 3]),
        share=np.array([1, 0.8, 0.2, 0]),
        low_levels=np.zeros((4, 1), bool),
        order=np.arange(features) == np.array([[place], [-1], [-1], [-1]]),
        proba=np.array([[0.25, 0.75], [0.1, 0.9], [0.9, 0.1], [0.1, 0.9]]),
        saving=np.ones(4),
        categories=model.schema.categories,
    )
    return replace(model, policy=tree)
