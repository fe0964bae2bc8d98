"""What goes into a model's file. `loading.py` is its mirror."""

import os
from dataclasses import asdict
from numbers import Integral
from typing import Any

import numpy as np

from cwcf.api import model_file
from cwcf.arrays import Array
from cwcf.errors import InputError


def _plain(value: Any) -> Any:
    """A name, label or number as JSON holds it, in its own type."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is not None and not isinstance(value, str | int | float):
        raise InputError(
            f"{value!r} cannot be saved. Use text or numbers as column names and labels."
        )
    return value


def _save(
    model: Any,
    path: Any,
    about: dict[str, Any],
    network: Any,
    scaler: Any,
    arrays: dict[str, Array],
) -> None:
    schema = model._schema
    common = {
        "estimator": about.pop("estimator"),
        "method": model.method,
        "effort": _plain(model.effort),
        "random_state": int(model.random_state)
        if isinstance(model.random_state, Integral)
        else None,
        "features": [_plain(name) for name in schema.features],
        "levels": schema.levels,
        "named": model._named,
        "classes": [_plain(label) for label in model.classes_],
        "class_type": model.classes_.dtype.str,
        "id_column": getattr(model, "_id_column", None),
        "target_column": getattr(model, "_target_column", None),
    }
    # Weights were trained in single precision, so nothing is lost by storing them so.
    state = {
        name: each.float() if each.is_floating_point() else each
        for name, each in network.state_dict().items()
    }
    weights = {f"network/{name}": each.numpy() for name, each in state.items()}
    model_file.write(
        path, common | about, arrays | weights | {"knots": scaler.knots, "scores": scaler.scores}
    )


def save_cost_aware(model: Any, path: str | os.PathLike[str]) -> None:
    policy, goal = model._fitted, model._goal
    about = {
        "estimator": "CostAwareClassifier",
        "shape": asdict(policy.networks.shape),
        "temperature": policy.temperature,
        "budget": _plain(goal.budget),
        "mean_budget": _plain(goal.mean_budget),
        "error_cost_given": model.error_cost is not None,
    }
    arrays = {name: vars(goal.prices)[name] for name in ("prices", "members", "fees")} | {
        "prior": policy.prior,
        "sample": model._sample,
        "acting_costs": model._terms.error_costs,
    }
    if goal.error_costs is not None:
        arrays["error_costs"] = goal.error_costs
    _save(model, path, about, policy.networks, policy.scaler, arrays)


def save_missing_value(model: Any, path: str | os.PathLike[str]) -> None:
    network = model._fitted.network
    about = {"estimator": "MissingValueClassifier", "shape": network.shape}
    _save(model, path, about, network, model._fitted.scale, {"prior": model._prior})
