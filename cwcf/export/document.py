"""A protocol or a panel as the JSON that `schema.json` describes."""

from typing import Any

import numpy as np

from cwcf.errors import InputError
from cwcf.export.description import description, feature_names, json_label
from cwcf.learners.auto.selection import Selection
from cwcf.learners.panel.policy import POINTS, Panel, Scorecard
from cwcf.learners.protocol.policy import LEAF, LOW, ProtocolTree
from cwcf.runtime.model import Model
from cwcf.runtime.totals import has_total_cost

FORMAT = 1


def exportable_policy(model: Model) -> ProtocolTree | Panel:
    """The policy that acts. Any other kind raises an error that says how to get a protocol."""
    if isinstance(model.acting_policy, ProtocolTree | Panel):
        return model.acting_policy
    cost = f" {_cost_of_a_protocol(model)}" if has_total_cost(model) else ""
    raise InputError(
        f"Only a protocol or a panel can be exported, and this model's method is {model.method}."
        " `cwcf serve` takes any model. For a protocol, run the same `cwcf fit` with"
        f" --method protocol (in Python, method='protocol').{cost}"
    )


def _cost_of_a_protocol(model: Model) -> str:
    costs = {own["method"]: own["total_cost"] for own in model.candidates}
    selection = model.planner
    if "protocol" not in costs and isinstance(selection, Selection):
        protocol = selection.search(model.acting_terms).best("protocol")
        policies = {"protocol": protocol, model.method: model.acting_policy}
        estimate = selection.holdout.estimate
        costs = {name: estimate(own, model.terms).total_cost for name, own in policies.items()}
    if costs.get("protocol") is None or costs.get(model.method) is None:
        return "This file holds no estimate of what that would cost, but the new fit will give one."
    return (
        f"A protocol's total cost is estimated at {costs['protocol']:.4g} a case, against"
        f" {costs[model.method]:.4g} for this model."
    )


def document(model: Model, name: str = "") -> dict[str, Any]:
    policy, names = exportable_policy(model), feature_names(model)
    content = {"cwcf_export": FORMAT} | description(model, name)
    if isinstance(policy, Panel):
        content["panel"] = [names[feature] for feature in np.flatnonzero(policy.features)]
    classifier = policy.classifier if isinstance(policy, Panel) else policy
    if isinstance(classifier, Scorecard):
        return content | {"scorecard": _scorecard(classifier, model, names)}
    nodes = range(len(classifier.feature))
    return content | {"nodes": [_node(classifier, node, model, names) for node in nodes]}


def _node(tree: ProtocolTree, node: int, model: Model, names: list[str]) -> dict[str, Any]:
    own = {
        "answer": json_label(model.wording.answers[tree.answer(node, model.acting_terms)]),
        "proba": tree.proba[node].tolist(),
        "share": float(tree.share[node]),
    }
    if (feature := int(tree.feature[node])) == LEAF:
        return own
    own["order"] = [names[at] for at in sorted({feature, *np.flatnonzero(tree.order[node])})]
    own["feature"] = names[feature]
    if levels := model.schema.levels[feature]:
        sides = tree.branch(np.full(len(levels), node), np.arange(len(levels), dtype=float))
        own["among"] = [level for level, side in zip(levels, sides, strict=True) if side == LOW]
    elif np.isfinite(tree.threshold[node]):
        own["at_most"] = float(tree.threshold[node])
    branches = zip(("low", "high", "unavailable"), tree.children[node].tolist(), strict=True)
    return own | dict(branches)


def _scorecard(card: Scorecard, model: Model, names: list[str]) -> dict[str, Any]:
    items = []
    for feature, cuts, points in zip(card.features, card.cuts, card.points, strict=True):
        levels = model.schema.levels[feature]
        if levels and cuts is not None:  # an ordered category, whose levels are listed like any
            points = points[cuts.searchsorted(np.arange(len(levels)))]
        bands = {"categories": levels} if levels or cuts is None else {"cuts": cuts.tolist()}
        items.append({"feature": names[feature], **bands, "points": points.tolist()})
    return {
        "items": items,
        "prior": card.prior.tolist(),
        "scale": POINTS,
        "costs": model.acting_terms.error_costs.T.tolist(),
    }
