"""A model's features, classes and terms as plain JSON, for exported files and the service."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from cwcf.core.conditions import Values
from cwcf.core.intervals import Intervals
from cwcf.core.loss import Stake
from cwcf.core.squared_error import SquaredError
from cwcf.files.tables.names import as_text
from cwcf.plans.data import Vocabulary
from cwcf.runtime.model import Model


def json_label(label: Any) -> Any:
    """Returns a class or an answer unchanged if JSON has its type, and otherwise as text."""
    if isinstance(label, float) and math.isfinite(label):
        return int(label) if label.is_integer() else label  # as a key, "1.0" would not match 1
    return label if isinstance(label, str | int) else as_text(label)


def feature_names(model: Model) -> list[str]:
    return [name if isinstance(name, str) else as_text(name) for name in model.features]


def vocabulary_of(about: dict[str, Any]) -> Vocabulary:
    """Returns the names of the features, categories and answers in a `description`."""
    features = about["features"]
    names, levels = [own["name"] for own in features], [own.get("categories") for own in features]
    return Vocabulary(names, levels, about["answers"], _score_in(about))


def _score_in(about: dict[str, Any]) -> SquaredError | None:
    if not (score := about.get("score")):
        return None
    intervals = Intervals(score["coverage"], np.array(score["edges"]), np.array(score["reach"]))
    amounts = np.array(about["terms"]["acting_costs"], float)
    return SquaredError(amounts, None, score["low"], score["high"], intervals)


def description(model: Model, name: str) -> dict[str, Any]:
    """Returns the model's features, answers, terms and promises as JSON data, without its plan."""
    terms, names = model.terms, feature_names(model)
    groups = zip(model.goal.prices.groups, terms.fees.tolist(), strict=True)
    return {
        "name": name,
        "about": model.about,
        "fingerprint": model.fingerprint,
        "fitted_on": model.fitted_on,
        "method": model.method,
        "written": bool(model.fitted_with.get("protocol")),
        "target": None if model.target_column is None else as_text(model.target_column),
        "features": [_feature(model, place, names) for place in range(len(names))],
        "classes": [json_label(label) for label in model.classes.tolist()],
        "answers": [json_label(label) for label in model.answers.tolist()],
        "terms": {
            "groups": [{"name": group, "fee": fee} for group, fee in groups],
            "budget": None if terms.budget == math.inf else float(terms.budget),
            "max_waits": None if terms.max_waits == math.inf else int(terms.max_waits),
            "wait_cost": float(terms.wait_cost),
            "error_costs": terms.loss.amounts.tolist(),
            "acting_costs": model.acting_costs.tolist(),
        }
        | ({"stake": _stake(terms.stake, names)} if terms.stake else {}),
        "decimal": model.schema.notation.decimal,
        "missing_codes": [x for x in model.schema.notation.missing_numbers if math.isfinite(x)],
        "promises": [promise.describe(model.classes.tolist()) for promise in model.promises],
    } | model.target.exported()


def _stake(stake: Stake, names: list[str]) -> dict[str, Any]:
    follows = stake.follows.astype(bool).tolist()
    return {"feature": names[stake.feature], "usual": stake.usual, "follows": follows}


def _feature(model: Model, place: int, names: list[str]) -> dict[str, Any]:
    schema, terms, ranges = model.schema, model.terms, model.monitor.ranges
    member = terms.members[place]

    def required(feature: int, value: float | Values | None) -> dict[str, Any]:
        if isinstance(value, Values):
            return {"value": None} | Vocabulary(names, schema.levels, ()).write_values(
                feature, value
            )
        if value is not None and schema.levels[feature]:
            return {"value": schema.show(feature, value)}
        return {"value": value}

    own = {
        "name": names[place],
        "kind": "flag" if place in schema.flags else schema.kind(place),
        "price": float(terms.prices[place]),
        "group": model.goal.prices.groups[member.argmax()] if member.any() else None,
        "delayed": place in terms.delayed,
        "mandatory": place in terms.mandatory,
        "requires": [
            {"feature": names[needed]} | required(needed, value)
            for feature, needed, value in terms.requires
            if feature == place
        ],
    }
    if place in terms.billed_if_unavailable:
        own["billed_if_unavailable"] = True
    own |= {key: words for key, words in asdict(model.wording.words(place)).items() if words}
    own |= {"whole_days": True} if place in schema.whole_days else {}
    if schema.levels[place] is not None:
        return own | {"categories": schema.levels[place]}
    low, high = float(ranges.low[place]), float(ranges.high[place])
    if not low <= high:
        return own | {"range": None, "plausible": None}
    fences = [float(fence[place]) for fence in ranges.fences]
    return own | {"range": [low, high], "plausible": fences}
