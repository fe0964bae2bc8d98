"""Checks that a decision tree which the user wrote keeps the monotonic constraints."""

import numpy as np

from cwcf.errors import InputError
from cwcf.plans.reversals import first_reversal
from cwcf.plans.wording import listed
from cwcf.runtime.fitted import Fitted


def check_written_protocol(model: Fitted) -> None:
    """Raises `InputError` if the user's own decision tree breaks a monotonic constraint.

    A learned model is built to keep them, but cwcf may not change what the user wrote. The message
    gives two cases that show the fault.
    """
    if not (model.goal.directions and model.fitted_with.get("protocol")):
        return
    wording, plan = model.wording, model.plan
    assert plan is not None
    choices = [wording.choices(feature) for feature in range(len(model.features))]
    if (reversal := first_reversal(plan, model.acting_terms, choices)) is None:
        return
    feature, cases = reversal
    outcome = model.replay(cases)
    low, high = (
        f"{wording.answer(answer)} if {wording.name(feature)} is {wording.value(feature, value)}"
        for value, answer in zip(cases[:, feature], outcome.label, strict=True)
    )
    asked = outcome.asked_at.max(0) >= 0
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
