"""The paths that most cases take through a model."""

from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.runtime.model import Model


def commonest_paths(
    model: Model, outcome: Outcome, y: Array, weights: Array | None = None, most: int = 10
) -> list[dict[str, Any]]:
    """Returns the `most` commonest paths: rows with the same rounds of purchases and answer."""
    weights = np.ones(len(y)) if weights is None else weights
    outcome, y, weights = outcome[weights > 0], y[weights > 0], weights[weights > 0]
    used = np.flatnonzero(outcome.bought.any(0))
    keys = np.column_stack([outcome.step[:, used], outcome.label.astype(np.int16)])
    paths, which = np.unique(keys, axis=0, return_inverse=True)
    counts = np.bincount(which.ravel(), weights)
    found = []
    for place in np.argsort(-counts, stable=True)[:most]:
        steps, rows = paths[place, :-1], which.ravel() == place
        rounds = [used[steps == step] for step in np.unique(steps[steps >= 0])]
        found.append(
            {
                "rounds": [[str(model.features[feature]) for feature in own] for own in rounds],
                "answer": str(model.answers[paths[place, -1]]),
                "rows": round(counts[place]),
                "spent": float(outcome.spent[rows].mean()),
                "accuracy": float(np.average(outcome.label == y, weights=weights * rows)),
            }
        )
    return found
