"""An exact check that a policy keeps its directions, for one that was not built to keep them."""

import math
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import Explains, asked_by
from cwcf.core.conditions import as_values
from cwcf.core.directions import answer_ranks
from cwcf.core.evaluator import replay
from cwcf.core.rules import owed_at_first, with_prerequisites
from cwcf.errors import InputError
from cwcf.plans.wording import listed
from cwcf.runtime.fitted import Fitted

MOST_CELLS = 1_000_000  # which take some seconds


class Violation(NamedTuple):
    feature: int
    cases: Array  # (2, F): alike but for `feature`, which is higher in the second
    answers: Array  # (2,)


def check_written_protocol(model: Fitted) -> None:
    """Refuses one that breaks a direction, since cwcf may not change what a person wrote."""
    if not (model.goal.directions and model.fitted_with.get("protocol")):
        return
    if (violation := first_violation(model)) is None:
        return
    wording, (feature, cases, answers) = model.wording, violation
    low, high = (
        f"{wording.answer(answer)} if {wording.name(feature)} is {wording.value(feature, value)}"
        for value, answer in zip(cases[:, feature], answers, strict=True)
    )
    asked = (model.replay(cases).asked_at >= 0).any(0)
    others = [
        f"{wording.name(own)} is {'unavailable' if np.isnan(value) else wording.value(own, value)}"
        for own, value in enumerate(cases[0].tolist())
        if asked[own] and own != feature
    ]
    where = f" where {listed(others)}" if others else ""
    raise InputError(
        f"The protocol goes against the direction of {wording.name(feature)}{where}: it answers"
        f" {low}, but {high}. Change its steps, write out any branch that cwcf had to grow there"
        " (`learn`, or a missing `unavailable`), or leave out the direction."
    )


def first_violation(model: Fitted) -> Violation | None:
    """Replays one case from every cell that the thresholds make, with and without each test."""
    terms, plan = model.acting_terms, model.acting_policy
    axes = [_values_that_matter(model, feature) for feature in range(len(model.features))]
    used = [feature for feature, values in enumerate(axes) if len(values) > 1]
    shape = [len(axes[feature]) for feature in used]
    if (cells := math.prod(shape)) > MOST_CELLS:
        raise InputError(
            f"The protocol has {cells:,} kinds of case, too many to check that it keeps the"
            " directions. Make it smaller, or leave out the directions."
        )
    x = np.tile([values[0] for values in axes], (cells, 1))
    for feature, places in zip(used, np.indices(shape), strict=True):
        x[:, feature] = axes[feature][places.ravel()]
    labels, numbers = replay(plan, terms, x).label, np.arange(cells).reshape(shape)
    ranks = answer_ranks(terms)[labels]
    for feature, sign in (own for own in terms.directions if own[0] in used):
        in_hand = np.flatnonzero(~np.isnan(axes[feature]))
        low, high = (
            numbers.take(own, used.index(feature)).ravel() for own in (in_hand[:-1], in_hand[1:])
        )
        if len(wrong := np.flatnonzero(sign * (ranks[high] - ranks[low]) < 0)):
            plainest = wrong[np.isnan(x[low[wrong]]).sum(1).argmin()]
            pair = [low[plainest], high[plainest]]
            return Violation(feature, x[pair], labels[pair])
    return None


def _values_that_matter(model: Fitted, feature: int) -> Array:
    """Rising values that take every branch on `feature`, and then NaN if it can be unavailable."""
    terms, policy = model.acting_terms, model.acting_policy
    required = [as_values(value) for _, needed, value in terms.requires if needed == feature]
    bought = terms.with_bundles(
        with_prerequisites(asked_by(policy, len(terms.prices)) | owed_at_first(terms), terms)
    )
    if not bought[feature]:
        return np.zeros(1)
    if levels := model.schema.levels[feature]:
        values = np.arange(len(levels), dtype=float)
    else:
        assert isinstance(policy, Explains)
        cuts = [*policy.cut_points(feature), *(end.cut for own in required for end in own.bounds)]
        values = np.unique([cut for cut in cuts if math.isfinite(cut)])
        values = np.append(values, values[-1] + max(1, abs(values[-1])) if len(values) else 0)
    return values if terms.is_stake[feature] else np.append(values, np.nan)
