"""How a fitted model does on labelled rows, beside the two plain alternatives."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cwcf.arrays import Array
from cwcf.data.rows import Rows
from cwcf.problem.evaluator import replay
from cwcf.problem.policy import Answer, Policy, State
from cwcf.problem.terms import Terms


@dataclass(frozen=True)
class Extreme:
    """Buys all features or none, and answers with another policy's predictor."""

    predictor: Policy
    everything: bool

    def choose(self, state: State, terms: Terms) -> Array:
        return state.for_sale(terms) & self.everything

    def classify(self, state: State, terms: Terms) -> Answer:
        return self.predictor.classify(state, terms)


def against_extremes(model: Any, rows: Rows) -> pd.DataFrame:
    policy, unlimited = model.acting_policy, replace(model.acting_terms, budget=np.inf)
    outcomes = {
        "this model": model.replay(rows.x),
        "buying everything": replay(Extreme(policy, True), unlimited, rows.x),
        "buying nothing": replay(Extreme(policy, False), unlimited, rows.x),
    }
    return pd.DataFrame(
        {name: each.metrics(rows.y, model.terms) for name, each in outcomes.items()}
    ).T


def confusion(truth: Array, answers: Array, classes: int) -> Array:
    return np.bincount(truth * classes + answers, minlength=classes**2).reshape(classes, classes)


def by_class(counts: Array, classes: list[Any]) -> dict[str, dict[str, Any]]:
    """Recall and precision; None where no row has the class, or none was given it."""
    return {
        str(label): {
            "rows": int(true),
            "recall": float(right / true) if true else None,
            "precision": float(right / answered) if answered else None,
        }
        for label, right, true, answered in zip(
            classes, counts.diagonal(), counts.sum(1), counts.sum(0), strict=True
        )
    }
