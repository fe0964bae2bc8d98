"""Outcomes as numbers with 95% intervals, in plain dicts and lists."""

from typing import Any

import numpy as np
from scipy import stats

from cwcf.arrays import Array
from cwcf.model.model import Model
from cwcf.model.promise import Promise
from cwcf.problem.evaluator import Outcome
from cwcf.stats import bca

Interval = list[float] | None  # None where one row, or none, is all there is


def share_interval(count: int, rows: int) -> Interval:
    """Wilson's."""
    if not rows:
        return None
    interval = stats.binomtest(int(count), int(rows)).proportion_ci(method="wilson")
    return [float(interval.low), float(interval.high)]


def cost_interval(costs: Array) -> Interval:
    """By the BCa bootstrap, since a few dear mistakes make costs very skewed."""
    estimate = bca(costs)
    return None if estimate.low is None or estimate.high is None else [estimate.low, estimate.high]


def mean_interval(values: Array) -> Interval:
    """Student's, for what cannot be negative."""
    if len(values) < 2:
        return None
    half = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
    return [max(0.0, float(values.mean() - half)), float(values.mean() + half)]


def summary(model: Model, outcome: Outcome, y: Array) -> dict[str, Any]:
    """The means for one row, their `intervals`, and how each class and each promise fares."""
    means = outcome.metrics(y, model.terms)
    intervals = {
        "accuracy": share_interval((outcome.label == y).sum(), len(y)),
        "spent": mean_interval(outcome.spent),
        "features": mean_interval(outcome.bought.sum(1)),
        "total_cost": cost_interval(outcome.total_costs(y, model.terms)),
        "waits": mean_interval(outcome.waits),
    }
    return means | {
        "intervals": {name: intervals[name] for name in means},
        "classes": by_class(confusion(model, outcome, y), model.classes.tolist()),
        "promises": [_promised(each, model, outcome, y) for each in model.promises],
    }


def confusion(model: Model, outcome: Outcome, y: Array) -> Array:
    """(C, A): true classes by answers."""
    classes, answers = model.terms.error_costs.shape
    return np.bincount(y * answers + outcome.label, minlength=classes * answers).reshape(
        -1, answers
    )


def by_class(counts: Array, classes: list[Any]) -> dict[str, dict[str, Any]]:
    """Recall and precision; None where no row has the class, or none was given it."""
    return {
        str(label): {
            "rows": int(true),
            "recall": float(right / true) if true else None,
            "precision": float(right / answered) if answered else None,
            "recall_interval": share_interval(right, true),
        }
        for label, right, true, answered in zip(
            classes, counts.diagonal(), counts.sum(1), counts.sum(0)[: len(classes)], strict=True
        )
    }


def _promised(promise: Promise, model: Model, outcome: Outcome, y: Array) -> dict[str, Any]:
    here = promise.tested(y, outcome.label, model.terms.error_costs.shape)
    return {
        "classes": promise.name(model.classes.tolist()),
        "min_recall": promise.recall,
        "confidence": promise.confidence,
        "rows": here.rows,
        "misses": here.misses,
        "recall": 1 - here.misses / here.rows if here.rows else None,
        "recall_interval": share_interval(here.rows - here.misses, here.rows),
    }


def difference(model: Model, own: Outcome, rival: Outcome, y: Array) -> dict[str, Any]:
    """The model's total cost less the rival's, paired by row. Below zero, the model is cheaper."""
    gaps = own.total_costs(y, model.terms) - rival.total_costs(y, model.terms)
    interval = cost_interval(gaps)
    verdict = "no clear difference" if gaps.any() else "the same"
    if interval and (interval[1] < 0 or interval[0] > 0):
        verdict = "the model costs less" if interval[1] < 0 else "the model costs more"
    return {"difference": float(gaps.mean()), "difference_interval": interval, "verdict": verdict}


def usually_bought(model: Model, outcome: Outcome) -> list[str]:
    return [str(model.features[each]) for each in np.flatnonzero(outcome.bought.mean(0) >= 0.5)]


def commonest_paths(
    model: Model, outcome: Outcome, y: Array, most: int = 10
) -> list[dict[str, Any]]:
    """Rows that bought the same features in the same rounds, and got the same answer."""
    used = np.flatnonzero(outcome.bought.any(0))
    keys = np.column_stack([outcome.step[:, used], outcome.label.astype(np.int16)])
    paths, which, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    found = []
    for place in np.argsort(-counts, stable=True)[:most]:
        steps, rows = paths[place, :-1], which.ravel() == place
        rounds = [used[steps == step] for step in np.unique(steps[steps >= 0])]
        found.append(
            {
                "rounds": [[str(model.features[each]) for each in own] for own in rounds],
                "answer": str(model.answers[paths[place, -1]]),
                "rows": int(counts[place]),
                "spent": float(outcome.spent[rows].mean()),
                "accuracy": float((outcome.label == y)[rows].mean()),
            }
        )
    return found
