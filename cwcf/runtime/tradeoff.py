"""The curve of spending against mistakes.

Each point is the model that `with_terms` gives for that point's terms, so that whoever takes the
terms of a point gets exactly its model.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.errors import CwcfWarning, InputError
from cwcf.files.pricing.stake_column import as_stated
from cwcf.runtime import extras, new_terms
from cwcf.runtime.fitted import Fitted, SomeFitted, Training
from cwcf.runtime.totals import has_total_cost

FACTORS = 2.0 ** np.arange(-3, 5)  # on the error costs, from 1/8 to 16
BUDGET_FACTORS = (FACTORS / 2) ** 0.5  # from 1/4 to 2.8


class Step(NamedTuple):
    """One point of the curve."""

    terms: dict[str, Any]  # the arguments of `with_terms`
    error_scale: float | None = None  # the factor on the error costs, if those are what varies


def steps(model: Fitted) -> list[Step]:
    """Returns the changes of terms at which the curve is measured, cheapest first.

    They vary the mean budget if the model has one. Otherwise they vary the error costs or, if it
    has none, a budget.
    """
    goal, full_price = model.goal, model.terms.full_price
    if goal.mean_budget is not None:
        return list(_budgets(model, "mean_budget", goal.mean_budget))
    if has_total_cost(model):
        return [Step({"error_cost": _scaled_costs(model, by)}, by) for by in FACTORS.tolist()]
    if goal.budget is not None:
        return list(_budgets(model, "budget", min(goal.budget, full_price)))
    return list(_budgets(model, "mean_budget", full_price / BUDGET_FACTORS[-1]))


def _scaled_costs(model: Fitted, factor: float) -> Any:
    """Returns the error costs times `factor`, in a form that `with_terms` takes."""
    cost = as_stated(model.terms.scaled(factor), model.schema, model.answers.tolist())
    return float(f"{cost:.6g}") if isinstance(cost, float) else cost


def _budgets(model: Fitted, name: str, middle: float) -> Iterator[Step]:
    for budget in dict.fromkeys(float(f"{middle * by:.3g}") for by in BUDGET_FACTORS):
        with suppress(InputError):  # one that the mandatory tests exceed gives no model
            model.goal.changed(model.schema, model.classes, **{name: budget})
            yield Step({name: budget})


def points(
    model: SomeFitted,
    rows_of: Callable[[SomeFitted], Rows],
    training: Training | None = None,
) -> list[dict[str, Any]]:
    """Returns the trade-off curve: for each error cost or budget, a dict of mean figures.

    The figures are the spending, the quality and the total cost. One is NaN if the rows lack too
    many tests to support it. `rows_of(model)` returns the rows to judge on, as that model encodes
    them. They are encoded anew for each point, since a refit knows categories that a saved file
    leaves out. `training` holds the rows of the fit, for a model that was saved without them.
    """
    found, counted = [], has_total_cost(model)
    means_of = _judge(model, rows_of(model))
    loss, some = model.terms.loss, np.zeros(1)
    quality = [*loss.quality(some, some, None), *loss.measures(some, np.zeros(loss.classes))]
    for step in steps(model):
        # These models are only compared.
        with warnings.catch_warnings(action="ignore", category=CwcfWarning):
            other = new_terms.changed(model, step.terms, training)
        rows = rows_of(other)
        means = means_of(other.replay(rows.x).with_final_answers(rows))
        cost = step.terms.get("error_cost")
        is_plain = isinstance(cost, float)
        point = {"error_cost": model.terms.mistake * (step.error_scale or 1) if counted else np.nan}
        point |= {name: value for name, value in step.terms.items() if isinstance(value, float)}
        point |= {name: means.get(name, np.nan) for name in ("spent", *quality)}
        point["total_cost"] = means.get("total_cost", np.nan) if counted else np.nan
        found.append(point if is_plain else point | {"terms": step.terms})
    return found


def labelled(model: Fitted, table: Any, labels: Any) -> Rows:
    """Encodes a user's table and labels as `Rows`, on which to judge `model`.

    If the model ends in the user's own classifier, the rows also hold that classifier's answers.
    """
    x, final = model.encode(table), model.final_model
    if labels is not None or final is None:
        labels = _one_a_row(labels, len(x))
    if model.schema.boxes.any():  # in the model's own log, a blank box may not have been ordered
        return extras.labelled_rows(model, table, labels)
    if final is None:
        return model.target.rows(x, labels)
    # The final model must not be asked about rows with unmeasured tests, and its answers may
    # replace the labels. Both need the fitting code.
    if np.isnan(x).any() or final.labels_to_use(labels) is None:
        return extras.labelled_rows(model, table, labels)
    answers, proba = final.answer(x, model.cells(table), model.schema, model.classes)
    return replace(model.target.rows(x, labels), final=answers, final_proba=proba)


def _one_a_row(labels: Any, rows: int) -> Any:
    """Checks that there is one label for each row, and flattens a table of one column."""
    if (shape := np.shape(labels)) == (rows, 1):
        return np.asarray(labels)[:, 0]
    if shape != (rows,):
        raise InputError(f"There are {rows} rows, and labels of shape {shape}. Give one a row.")
    return labels


def _judge(model: Fitted, rows: Rows) -> Callable[[Outcome], dict[str, float]]:
    """Returns a function that gives an outcome's mean figures on `rows`, as `evaluate` would.

    That function returns {} if the rows lack too many of the tests that were ordered.
    """
    if not np.isnan(rows.x).any():  # complete rows need none of the training code
        return lambda outcome: outcome.metrics(rows.truth, model.terms, rows.weights)
    weigher = extras.weigher(model, rows)
    return lambda outcome: (
        weigher.weighting(outcome).metrics(outcome, rows.truth, model.terms) or {}
    )
