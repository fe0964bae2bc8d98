"""How the result moves if the stated error costs are wrong."""

from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay_rows
from cwcf.core.rows import Rows
from cwcf.core.sweep import Sweep
from cwcf.evidence.rivals import NOTHING, OWN
from cwcf.fit.records.audit_log import Weigher
from cwcf.runtime.model import Model

FACTOR = 3


def scenarios(model: Model) -> dict[str, Array]:
    """Returns each scenario's factors (C, 1) on the error costs of the true classes.

    A scenario multiplies or divides by 3 the costs of all classes, or only those of the class that
    is costliest to miss.
    """
    if model.goal.loss:  # it has one amount
        factors = {"as stated": 1, f"÷ {FACTOR}": 1 / FACTOR, f"× {FACTOR}": FACTOR}  # noqa: RUF001
        return {name: np.full((1, 1), own) for name, own in factors.items()}
    misses = model.terms.loss.misses[:, None]
    everyone, answered = np.ones_like(misses), model.usual_answers  # None in the oldest files
    prior = everyone[:, 0] if answered is None else answered[: len(misses)]
    dearest = np.lexsort((prior, -misses[:, 0]))[0]  # of equals, the one that is answered least
    one, name = np.arange(len(misses))[:, None] == dearest, model.classes[dearest]
    return {
        "as stated": everyone,
        f"all ÷ {FACTOR}": everyone / FACTOR,
        f"all × {FACTOR}": everyone * FACTOR,  # noqa: RUF001
        f"missing {name} ÷ {FACTOR}": np.where(one, 1 / FACTOR, 1),
        f"missing {name} × {FACTOR}": np.where(one, FACTOR, 1),  # noqa: RUF001
    }


def sensitivity(
    model: Model, rows: Rows, outcomes: dict[str, Outcome], remake: bool
) -> list[dict[str, Any]]:
    """Returns what the policies would cost in each scenario of other true error costs.

    For each scenario it gives the total cost of every policy's `outcomes`, as they are. With
    `remake`, and if the model has a planner, "remade" holds the figures of a policy that is planned
    for that scenario's costs, and the share of answers that then change.
    """
    weigher, found = Weigher.of(model, rows), []
    weighted = {who: weigher.weighting(outcome) for who, outcome in outcomes.items()}
    for name, factors in scenarios(model).items():
        true = model.terms.scaled(factors)
        totals = {
            who: means["total_cost"]
            for who, outcome in outcomes.items()
            if who != NOTHING and (means := weighted[who].metrics(outcome, rows.y, true))
        }
        found.append({"scenario": name, "total_costs": totals, "remade": None})
        if remake and model.planner:
            own = outcomes[OWN]
            new = (
                own
                if (factors == 1).all()
                else replay_rows(
                    Sweep(model.planner, model.terms, rows.x).at(factors).policy, true, rows
                )
            )
            remade = weigher.weighting(new)
            if means := remade.metrics(new, rows.y, true):
                changed = float(np.average(new.label != own.label, weights=remade.weights))
                found[-1]["remade"] = means | {"changed": changed}
    if not all(
        scenario["remade"] for scenario in found
    ):  # the table has that column for all or none
        return [scenario | {"remade": None} for scenario in found]
    return found
