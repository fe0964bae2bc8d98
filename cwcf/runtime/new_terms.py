"""Adapts a fitted model to other prices, error costs or limits, for `Model.with_terms`."""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.capabilities import HasPriceRange
from cwcf.core.price_profile import PriceProfile
from cwcf.core.sweep import Sweep
from cwcf.errors import InputError, note
from cwcf.files.pricing.own_words import OwnWords
from cwcf.files.pricing.price_list import read_prices
from cwcf.learners.methods import methods
from cwcf.runtime import extras
from cwcf.runtime.fitted import Fitted, SomeFitted, Training
from cwcf.runtime.intervals import with_intervals
from cwcf.runtime.mean_budget import solved
from cwcf.runtime.monotonicity import check_written_protocol

MOST_EXTRAPOLATION = 1.5
NEEDS_ROWS = (
    "This model is frozen, so other terms need the rows of its fit. Give them with --training TABLE"
    " (in Python, training=(X, y)), or fit with --no-frozen (in Python, save with frozen=False)."
)
NEEDS_ROWS_FOR_STAKES = (
    "To take the error cost from a column, or no longer from it, the model needs the rows of its"
    " fit. Give them with --training TABLE (in Python, training=(X, y))."
)
NEEDS_ROWS_FOR_DIRECTIONS = (
    "To take a new direction, the model needs the rows of its fit. Give them with --training TABLE"
    " (in Python, training=(X, y))."
)
ENDS_PROMISE = (
    "The promise of {} no longer holds: it was tested under the old terms. This model"
    " minimises total cost alone. To have the promise, fit with the new terms."
)


def _refitted(model: SomeFitted, training: Training | None, changes: dict[str, Any]) -> SomeFitted:
    if training is None:
        raise InputError(NEEDS_ROWS)
    return extras.refitted(model, training, changes)


def _takes_any_terms(method: str) -> bool:
    return method in methods() and methods()[method].any_terms


def check_training_size(model: Fitted, rows: int) -> None:
    if model.training_rows not in (None, rows):
        note(
            f"The model was fitted to {model.training_rows:,} rows, and is now fitted again to"
            f" {rows:,}. Check that this is its training table."
        )


def _same_terms(model: Fitted, changes: dict[str, Any]) -> bool:
    goal = model.goal.changed(model.schema, model.classes, **changes)
    if goal.stake and model.goal.stake and "error_cost" in changes:
        goal = goal.at_mean_stake(np.full((1, len(model.features)), model.goal.stake.usual))
    return goal.to_json() == model.goal.to_json()


def _changes_the_stake(model: Fitted, changes: dict[str, Any]) -> bool:
    stakes = model.goal.stake, model.goal.changed(model.schema, model.classes, **changes).stake
    return len({stake and stake.feature for stake in stakes}) > 1


def _changes_the_directions(model: Fitted, changes: dict[str, Any]) -> bool:
    """Whether the monotonic constraints change. Not all methods keep them, so it must refit."""
    goal = model.goal.changed(model.schema, model.classes, **changes)
    return goal.directions != model.goal.directions


def _needs_other_panels(model: Fitted, changes: dict[str, Any]) -> bool:
    """Whether the model is a cascade whose sets of tests were chosen for quite different prices."""
    terms = model.goal.changed(model.schema, model.classes, **changes).terms(len(model.classes))
    return model.method == "cascade" and not PriceProfile.of(model.terms).suits(terms)


def with_words(model: SomeFitted, words: tuple[OwnWords, ...]) -> SomeFitted:
    if words == model.goal.prices.words:
        return model
    return replace(model, goal=replace(model.goal, prices=replace(model.goal.prices, words=words)))


def changed(model: SomeFitted, changes: dict[str, Any], training: Training | None) -> SomeFitted:
    """Returns the model under `changes`, which are the arguments given to `with_terms`.

    `training` holds the rows of the fit, or None. They are needed if the change takes a refit.
    """
    if model.planner is None and not _takes_any_terms(method := model.fitted_with["method"]):
        raise InputError(
            f"The method {method!r} cannot change its terms without a refit. Use the default"
            " method."
        )
    own, changes = model.goal.prices, dict(changes)
    words = own.words
    if "prices" in changes:  # new words alone need no rows
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            stated = read_prices(changes["prices"], model.schema)  # its errors are raised below
            if replace(stated, words=words).to_json() == own.to_json():
                words = stated.words or words
                del changes["prices"]
    new = _under(model, changes, training)
    stated_anew = new.goal.prices.words if "prices" in changes else ()
    return with_words(new, stated_anew or words)


def _under(model: SomeFitted, changes: dict[str, Any], training: Training | None) -> SomeFitted:
    # Raised again below, unless the training rows supply a missing category.
    with suppress(InputError):
        if (model.promises or (model.frozen and training is None)) and _same_terms(model, changes):
            return model
    other_stake = not model.frozen and _changes_the_stake(model, changes)
    if other_stake and training is None:
        raise InputError(NEEDS_ROWS_FOR_STAKES)
    other_directions = not model.frozen and _changes_the_directions(model, changes)
    if other_directions and training is None:
        raise InputError(NEEDS_ROWS_FOR_DIRECTIONS)
    anew = (
        model.frozen
        or other_stake
        or other_directions
        or (training is not None and _needs_other_panels(model, changes))
    )
    new = _refitted(model, training, changes) if anew else searched_anew(model, changes)
    if model.promises:
        note(ENDS_PROMISE.format(model.promises[0].argument))
    return new


def searched_anew(model: SomeFitted, changes: dict[str, Any]) -> SomeFitted:
    """Returns the model with a new policy for `changes`, the arguments given to `with_terms`.

    The policy comes from the planner that the model holds, so it must not have been stripped of its
    training rows. Any promise, such as `min_recall`, is dropped, as it was tested on the old
    policy.
    """
    assert model.planner and model.sample is not None
    goal = model.goal.changed(model.schema, model.classes, **changes)
    if "error_cost" in changes:
        goal = goal.at_mean_stake(model.sample)
    terms, planner = goal.terms(len(model.classes)), model.planner
    if not PriceProfile.of(model.terms).suits(terms):
        planner = planner.repriced(terms)
    solution = solved(Sweep(planner, terms, model.sample), goal.mean_budget)
    solution = with_intervals(solution, planner, model.fitted_with.get("blanks", "unavailable"))
    model = replace(model, goal=goal, planner=planner, promises=[], unseen_recall=None)
    model, acting, terms = model.acting_by(solution), solution.policy, solution.terms
    check_written_protocol(model)
    extrapolation = acting.extrapolation(terms) if isinstance(acting, HasPriceRange) else 1
    if extrapolation > MOST_EXTRAPOLATION and not goal.only_capped:
        note(
            f"Against the error cost, these prices lie {extrapolation:.3g} times beyond the"
            " range that the model was trained for. It may buy badly: fit one for these terms."
        )
    return model
