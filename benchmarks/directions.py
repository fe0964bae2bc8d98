"""What it costs to hold features to a direction, on made-up loans where that direction is true.

    python benchmarks/directions.py [SEED]

The rival is a logistic regression, which is monotonic by nature, on the best fixed set of features.
"""

import sys
from itertools import combinations

import numpy as np
from sklearn.linear_model import LogisticRegression

import cwcf
from cwcf.core.arrays import Array

PRICES, ERROR_COST, ROWS, EFFORT = np.array([0.5, 1, 3, 5, 8]), 150, 2000, 0.3
SLOPES = np.array([2, -1.2, 1.5, 1.5, 1])
CONSTRAINTS = {"free": None, "two directions": [1, -1, 0, 0, 0], "all five": np.sign(SLOPES)}


def loans(rows: int, random: np.random.Generator) -> tuple[Array, Array]:
    x = random.normal(size=(rows, len(SLOPES)))
    return x, x @ SLOPES + random.logistic(size=rows) > 1.5


def best_regression(x: Array, y: Array, new_x: Array, new_y: Array) -> float:
    """Its set of features is chosen on the new rows, which favours it."""
    sets = [list(own) for size in range(1, 6) for own in combinations(range(5), size)]
    accuracies = [
        LogisticRegression().fit(x[:, own], y).score(new_x[:, own], new_y) for own in sets
    ]
    return min(
        PRICES[own].sum() + ERROR_COST * (1 - right)
        for own, right in zip(sets, accuracies, strict=True)
    )


if __name__ == "__main__":
    random = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    past, new = loans(ROWS, random), loans(20_000, random)
    print(f"logistic regression: {best_regression(*past, *new):.1f}")
    for method in ("protocol", "running_score"):
        for name, signs in CONSTRAINTS.items():
            model = cwcf.CostAwareClassifier(
                PRICES, ERROR_COST, method=method, effort=EFFORT, monotonic_cst=signs
            )
            print(f"{method}, {name}: {-cwcf.cost_scorer(model.fit(*past), *new):.1f}", flush=True)
