"""A model's plan as the JSON that `schema.json` describes."""

from cwcf.core.terms import Terms
from cwcf.errors import InputError, note
from cwcf.export.description import description, vocabulary_of
from cwcf.export.instructions import instructions
from cwcf.learners.auto.selection import Selection
from cwcf.learners.methods import candidates
from cwcf.learners.protocol.pupil import ProtocolPupil
from cwcf.plans.data import Data, to_data
from cwcf.plans.plan import Plan
from cwcf.plans.working_in import TooManySituations
from cwcf.runtime.model import Model
from cwcf.runtime.totals import has_total_cost

FORMAT = 2


def plan_of(model: Model) -> Plan:
    """Returns the model as steps that can be exported, or raises `InputError` if it has none.

    A neural network has none, for example. The error names the best method that can be exported,
    with its estimated cost.
    """
    if model.plan:
        return model.plan
    costs = _estimated_costs(model) if has_total_cost(model) else {}
    readable = [name for name, own in candidates().items() if own.readable and name in costs]
    best = min(readable, key=costs.__getitem__, default="protocol")
    estimate = ""
    if readable and model.method in costs:
        estimate = (
            f" Its total cost is estimated at {costs[best]:.4g} a case, against"
            f" {costs[model.method]:.4g} for this model."
        )
    elif has_total_cost(model):
        estimate = " This file holds no estimate of its cost, but the new fit will give one."
    raise InputError(
        "Only a protocol, a panel or a running score can be exported, and this model's method is"
        f" {model.method}. `cwcf serve` takes any model. For one that can be exported, run the same"
        f" `cwcf fit` with --method {best} (in Python, method={best!r}).{estimate}"
    )


def _estimated_costs(model: Model) -> dict[str, float]:
    """Returns the estimated total cost of each method that the fit compared.

    If the protocol (a decision tree) was not among them, it instead grows one, and returns the
    costs of that and of this model on the rows kept for comparing methods. That is possible only
    for a model of `auto` that still holds its rows.
    """
    costs = {own["method"]: own["total_cost"] for own in model.candidates}
    selection = model.planner
    if "protocol" not in costs and isinstance(selection, Selection):
        protocol = ProtocolPupil(selection.lesson).plan(model.acting_terms)
        policies = {"protocol": protocol, model.method: model.acting_policy}
        estimate = selection.lesson.holdout.estimate
        costs = {name: estimate(own, model.terms).total_cost for name, own in policies.items()}
    return {name: cost for name, cost in costs.items() if cost is not None}


def document(model: Model, name: str = "") -> Data:
    return with_plan(description(model, name), plan_of(model), model.acting_terms)


def page_document(model: Model, name: str = "") -> Data:
    """Returns the JSON data for the offline page: the model's description and its plan.

    Unlike an exported file, it has no "steps", the instructions that apply the limits and
    prerequisites. The page applies those itself, since a user may enter values that the plan did
    not ask for.
    """
    about = description(model, name)
    return {"cwcf_export": FORMAT} | about | {"plan": to_data(plan_of(model), vocabulary_of(about))}


def with_plan(about: Data, plan: Plan, terms: Terms) -> Data:
    """Returns the content of an exported JSON file: a model's description, `about`, and its plan.

    The plan is written twice. The key "plan" holds its tests and answers alone. The key "steps"
    holds instructions for a program to run, which also apply the prices, limits and prerequisites
    in `terms`. If those would have to cover too many situations, "steps" is left out with a note.
    """
    words = vocabulary_of(about)
    content = {"cwcf_export": FORMAT} | about | {"plan": to_data(plan, words)}
    try:
        return content | {"steps": instructions(plan, terms, words)}
    except TooManySituations as error:
        note(f"The file has the model's `plan`, but no `steps`. {error}")
        return content
