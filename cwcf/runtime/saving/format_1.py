"""Reading saved format 1, whose arrays are the state dict of a torch module."""

from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.planner import SamePolicy
from cwcf.files.pricing.goal import Goal
from cwcf.files.pricing.price_list import PriceList, read_prices
from cwcf.files.tables.labels import labels_from_json
from cwcf.files.tables.schema import Schema
from cwcf.learners.lookahead.policy import LookaheadPolicy
from cwcf.learners.missing.policy import EverythingPolicy, MaskedClassifier
from cwcf.learners.networks.rank_scaler import KNOTS, RankScaler
from cwcf.runtime.drift.drift_monitor import DriftMonitor

RENAMED = {"planner": "value_network", "heed": "prototype_weight"}  # modules, then and now


def model_fields(about: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    schema, shape = Schema(about["features"], about["levels"]), about["shape"]
    classes = labels_from_json({"type": about["class_type"], "values": about["classes"]})
    weights = {}
    for name in (name for name in arrays if name.startswith("network/")):
        module, dot, rest = name.removeprefix("network/").partition(".")
        weights[RENAMED.get(module, module) + dot + rest] = arrays[name]
    if not all(np.isfinite(each).all() for each in weights.values()):
        raise ValueError("a weight is not finite")
    if schema.categories.tolist() != shape["categories"] or len(classes) != shape["classes"]:
        raise ValueError("its parts do not fit together")
    if not arrays["knots"].shape == arrays["scores"].shape == (len(schema.features), KNOTS):
        raise ValueError("its scaling does not fit its features")
    scaler = RankScaler(arrays["knots"], arrays["scores"], schema.categories)
    fields = {key: about[key] for key in ("named", "id_column", "target_column")} | {
        "schema": schema,
        "classes": classes,
        "fitted_with": {
            key: about[key] for key in ("estimator", "method", "effort", "random_state")
        },
        "sample": arrays.get("sample"),
        "monitor": _guard(scaler, schema, arrays.get("sample")),
    }
    if about["estimator"] == "MissingValueClassifier":
        classifier = MaskedClassifier.from_weights(weights, scaler)
        policy = EverythingPolicy(weights["learnable"], classifier, arrays["prior"])
        goal = Goal(read_prices(0, schema), 1 - np.eye(len(classes)))
        return fields | {
            "policy": policy,
            "goal": goal,
            "acting_loss": goal.terms(len(classes)).loss,
        }
    agent = LookaheadPolicy.from_weights(weights, scaler, arrays["prior"])
    if len(agent.predictor.bias) != shape["width"]:
        raise ValueError("its sizes do not fit its weights")
    goal = Goal(
        PriceList(arrays["prices"], arrays["members"], arrays["fees"]),
        arrays.get("error_costs"),
        about["budget"],
        about["mean_budget"],
        error_cost_given=about["error_cost_given"],
    )
    agent = replace(agent, temperature=about["temperature"])
    planner = SamePolicy(agent) if "sample" in arrays else None
    return fields | {
        "policy": agent,
        "goal": goal,
        "acting_loss": ErrorMatrix(arrays["acting_costs"]),
        "planner": planner,
    }


def _guard(scaler: RankScaler, schema: Schema, sample: Array | None) -> DriftMonitor:
    """Builds the drift monitor that format 1 lacks, from the scaler's knots.

    The knots are evenly spaced training values, so they stand in for the training rows. `sample` is
    the file's sample of those rows, if any. Only its length is used, as a guess at their number.
    """
    rows = KNOTS if sample is None else min(KNOTS, len(sample))  # the true number was not saved
    values = scaler.knots.T[np.linspace(0, KNOTS - 1, rows).round().astype(int)]
    return DriftMonitor.of(np.where(scaler.knots.any(1), values, np.nan), schema)
