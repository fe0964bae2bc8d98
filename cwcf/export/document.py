"""A model's plan as the JSON that `schema.json` describes."""

from cwcf.core.terms import Terms
from cwcf.errors import InputError, note
from cwcf.export.description import description, vocabulary_of
from cwcf.learners.auto.selection import Selection
from cwcf.plans.data import Data, to_data
from cwcf.plans.plan import Plan
from cwcf.plans.working_in import TooManySituations, worked_in
from cwcf.runtime.model import Model
from cwcf.runtime.totals import has_total_cost

FORMAT = 2


def plan_of(model: Model) -> Plan:
    """A model that has no plan raises an error that says how to get one, and at what cost."""
    if model.plan:
        return model.plan
    cost = f" {_cost_of_a_protocol(model)}" if has_total_cost(model) else ""
    raise InputError(
        "Only a protocol, a panel or a running score can be exported, and this model's method is"
        f" {model.method}. `cwcf serve` takes any model. For a protocol, run the same `cwcf fit`"
        f" with --method protocol (in Python, method='protocol').{cost}"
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


def document(model: Model, name: str = "") -> Data:
    return with_plan(description(model, name), plan_of(model), model.acting_terms)


def page_document(model: Model, name: str = "") -> Data:
    """The page applies the terms itself, as its cases may have values that were not asked for."""
    about = description(model, name)
    return {"cwcf_export": FORMAT} | about | {"plan": to_data(plan_of(model), vocabulary_of(about))}


def with_plan(about: Data, plan: Plan, terms: Terms) -> Data:
    """A whole file, from the description of a model and its plan."""
    words = vocabulary_of(about)
    content = {"cwcf_export": FORMAT} | about | {"plan": to_data(plan, words)}
    try:
        return content | {"steps": to_data(worked_in(plan, terms), words)}
    except TooManySituations as error:
        note(f"The file has the model's `plan`, but no `steps`. {error}")
        return content
