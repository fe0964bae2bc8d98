"""What a policy does, beyond how well: what it buys and when, and some cases in full."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome

STEPS, FEATURES = 10, 16


def purchases(
    outcome: Outcome, features: Sequence[Any], weights: Array | None = None
) -> dict[str, Any]:
    """Returns, for the features bought most, the share of rows that buy each at each step.

    The last step also counts all later ones.
    """
    top = np.argsort(-outcome.bought.sum(0), stable=True)[:FEATURES]
    top = top[outcome.bought[:, top].any(0)]
    step = outcome.step[:, top].clip(max=STEPS - 1)
    shares = [
        np.average(step == at, 0, weights).round(4).tolist()
        for at in range(step.max(initial=-1) + 1)
    ]
    return {"features": [str(features[feature]) for feature in top], "by_step": shares}


def histogram(outcome: Outcome, weights: Array | None = None) -> list[int]:
    """Returns how many rows buy 0, 1, 2, ... features."""
    return np.bincount(outcome.bought.sum(1), weights).round().astype(int).tolist()


def worked_cases(
    outcome: Outcome,
    x: Array,
    y: Array,
    features: Sequence[Any],
    levels: Sequence[Sequence[str] | None],
    classes: Sequence[Any],
    show: Callable[[int, float], str] | None = None,
) -> list[dict[str, Any]]:
    """Returns a few rows in full: what each bought, its answer, its true class and its spending.

    They are the rows at the 5th, 50th and 95th percentiles of spending, and the first mistake.
    `show(feature, value)` formats a value. Without it, categories are named by `levels`.
    """

    def shown(row: int, feature: int) -> str:
        if show:
            return show(feature, float(x[row, feature]))
        names = levels[feature]
        return names[int(x[row, feature])] if names else f"{x[row, feature]:.6g}"

    def probability(row: int) -> float | None:
        is_class = outcome.label[row] < outcome.proba.shape[1]
        return float(outcome.proba[row, outcome.label[row]]) if is_class else None

    by_spending = np.argsort(outcome.spent, stable=True)
    rows = [by_spending[int(share * (len(y) - 1))] for share in (0.05, 0.5, 0.95)]
    return [
        {
            "bought": [[str(features[own]), shown(row, own)] for own in outcome.order(row)],
            "answer": str(classes[outcome.label[row]]),
            "truth": str(classes[y[row]]),
            "probability": probability(row),
            "spent": float(outcome.spent[row]),
        }
        for row in dict.fromkeys([*rows, *np.flatnonzero(outcome.label != y)[:1]])
    ]
