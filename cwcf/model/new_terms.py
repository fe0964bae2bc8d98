"""A model under other terms than those of its fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import note
from cwcf.model.mean_budget import aimed_at
from cwcf.problem.capabilities import HasPriceRange, adapted
from cwcf.problem.evaluator import replay

MOST_STRAIN = 1.5


def changed(model: Any, changes: dict[str, Any]) -> Any:
    """The model for the arguments of `with_terms` that were given."""
    goal = model.goal.changed(model.schema, model.classes, **changes)
    if model.promises:
        if goal.to_json() == model.goal.to_json():
            return model
        note(
            "The promise of min_recall no longer holds: it was tested under the old terms. This"
            " model minimises total cost alone. To have the promise, fit with the new terms."
        )
    terms = goal.terms(len(model.classes))
    if goal.mean_budget is None:
        policy = adapted(model.policy, terms)
    else:
        policy, terms = aimed_at(goal.mean_budget, model.policy, terms, model.sample)
    model = replace(model, goal=goal, policy=policy, acting_costs=terms.error_costs, promises=[])
    acting = model.acting_policy
    strain = acting.strain(terms) if isinstance(acting, HasPriceRange) else 1
    if strain > MOST_STRAIN and not goal.only_capped:
        note(
            f"Against the error cost, these prices lie {strain:.3g} times beyond the range that"
            " the model was trained for. It may buy badly: fit one for these terms."
        )
    return model


def tradeoff(model: Any, x: Array, y: Array) -> list[dict[str, float]]:
    points = []
    top = 0 if model.goal.only_capped else 4  # with only a budget, it sits at the curve's top
    for factor in 2.0 ** np.arange(top - 7, top + 1):
        terms = model.acting_terms.scaled(factor)
        policy = model.policy if factor == 1 else adapted(model.policy, terms)
        metrics = replay(policy, terms, x).metrics(y, model.terms)
        shown = {name: metrics[name] for name in ("spent", "accuracy", "total_cost")}
        points.append({"error_cost": terms.mistake} | shown)
    return points
