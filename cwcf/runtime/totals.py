"""Whether a model has a total cost at all, and whose error cost it is counted with.

A search always needs some price for a mistake. Under a budget or `min_agreement` alone, cwcf makes
one up only to control the spending. A total that was counted with it would mean nothing to the
user.
"""

from typing import Any, Literal

from cwcf.runtime.fitted import Fitted

NO_TOTAL = "No error cost was given, so there is no total. Compare spending and mistakes."


def error_cost_source(model: Fitted) -> Literal["stated", "default"] | None:
    """Says whose error cost the total costs are counted with: "stated" by the user, or "default".

    It is None if the model has no total cost, as when only a budget or an agreement was asked for.
    """
    if model.goal.error_cost_given:
        return "stated"
    agrees = any(promise.sets_the_loss for promise in model.promises)
    return None if model.goal.error_costs is None or agrees else "default"


def has_total_cost(model: Fitted) -> bool:
    return error_cost_source(model) is not None


def about_totals(model: Fitted) -> list[str]:
    """Returns any note that a reader of the model's figures needs about its error cost."""
    if (source := error_cost_source(model)) == "default":
        return [
            f"No error cost was given, so totals count {model.target.MISTAKE} at"
            f" {model.terms.mistake:,.4g}, which is cwcf's default. Give your own with --error-cost"
            " (in Python, error_cost=)."
        ]
    return [] if source else [NO_TOTAL]


def reported_candidates(model: Fitted, table: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Returns the candidates' figures, without any total that rests on a made-up error cost.

    A mean budget scales even a stated error cost, and the candidates are compared at that.
    """
    if has_total_cost(model) and model.goal.mean_budget is None:
        return table
    return [figures | {"total_cost": None} for figures in table]
