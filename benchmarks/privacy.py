"""How well a frozen model's confidence tells its training rows from new ones: `python privacy.py`.

This is membership inference by the model's confidence in a row's true class. An AUC of 0.5 means
that training rows look like any others, and 1 that every one of them can be picked out. Each
table's rows are divided at random into training rows and as many new ones, once for each seed.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

import cwcf
from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.teacher.unrelated_classes import unrelated_classes
from shared import SEED, load

TABLES = {"yeast": (300, 3), "beans": (3000, 1)}  # training rows, and the number of seeds
METHODS = [
    "panel",
    "protocol",
    "running_score",
    "mixture",
    "cascade",
    "lookahead",
    "auto",
    "mlp_masked",
]


def frozen_fit(method: str, x: Array, y: Array) -> cwcf.CostAwareClassifier:
    """Features are cheap beside a mistake, so the model buys much and has the most to remember."""
    estimator = cwcf.CostAwareClassifier(1, 1000, method=method)
    if method == "mlp_masked":
        estimator = cwcf.MissingValueClassifier()
    with tempfile.TemporaryDirectory() as folder:
        estimator.fit(x, y).save(path := Path(folder) / "model.cwcf")
        return cwcf.load(path)


def placements(method: str, x: Array, y: Array, rows: int, seed: int) -> Array:
    """(2, rows): how each training row and each new row does against the rows of the other kind.

    Each is the share of those pairs in which the training row has the higher confidence, with ties
    as halves. The mean of either line is the AUC.
    """
    drawn = np.random.default_rng(seed).permutation(len(y))[: 2 * rows]
    x, y = x[drawn], y[drawn]
    model = frozen_fit(method, x[:rows], y[:rows])
    confidence = (model.predict_proba(x) * (model.classes_ == y[:, None])).sum(1)
    others_below = rankdata(confidence).reshape(2, rows) - rankdata(
        confidence.reshape(2, rows), axis=1
    )
    return np.array([others_below[0] / rows, 1 - others_below[1] / rows])


def auc_with_interval(placed: Array) -> str:
    """A 95% interval by DeLong's method."""
    auc, error = placed.mean(), np.sqrt(placed.var(1, ddof=1).sum() / placed.shape[1])
    return f"{auc:.2f} [{auc - 1.96 * error:.2f}, {auc + 1.96 * error:.2f}]"


def learned_by_chance(members: int, tables: int) -> int:
    """In how many tables of 500 rows a class of random `members` is taken for a real one."""
    learned = 0
    for seed in range(SEED, SEED + tables):
        x = np.random.default_rng(seed).normal(size=(500, 6))
        y = np.where(np.arange(500) < members, 2, x[:, 1] > 0)
        learned += 2 not in unrelated_classes(Rows(x, y), np.zeros(6, int))
    return learned


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, (rows, seeds) in TABLES.items():
        table = load(name)[0].train
        for method in sys.argv[1:] or METHODS:
            fits = [placements(method, table.x, table.y, rows, SEED + at) for at in range(seeds)]
            print(name, rows, method, auc_with_interval(np.hstack(fits)), sep="\t", flush=True)
    for members, tables in {5: 300, 20: 150, 50: 60}.items():
        learned = learned_by_chance(members, tables)
        print(f"A random class of {members} was learned in {learned} of {tables} tables.")
