"""What a fit does differently when the model's last step is a user's own model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cwcf.errors import InputError, note
from cwcf.files.pricing.goal import Goal
from cwcf.fit.options import FitOptions
from cwcf.fit.training_data import TrainingData
from cwcf.learners.methods import methods
from cwcf.runtime.agreement import Agreement
from cwcf.runtime.final.final_file import probed
from cwcf.runtime.model import Model


def options_for_final_model(
    options: FitOptions, data: TrainingData, goal: Goal, promises: Sequence[Any]
) -> FitOptions:
    """Returns the options with the method set to the cascade, if the user gave a `final_model`.

    Only a cascade can end in the user's own model. It raises for options that conflict with that,
    and for `min_agreement` without such a model.
    """
    agrees = any(isinstance(promise, Agreement) for promise in promises)
    if data.final_model is None:
        if agrees:
            raise InputError("min_agreement is agreement with your own model. Give final_model.")
        return options
    if options.protocol:
        raise InputError(
            "A written protocol ends in answers, and final_model is the last step of a cascade."
            " Fit each alone, and compare the two."
        )
    if options.method.name not in ("auto", "cascade") or options.max_leaves:
        raise InputError(
            "final_model is the last step of a cascade. Leave out the method and max_leaves."
        )
    if goal.directions:
        raise InputError(
            "cwcf cannot guarantee a feature's direction if final_model gives the answers. Leave"
            " out one of the two."
        )
    if agrees and goal.extra_answers:
        note(
            f"An answer such as {goal.extra_answers[0]!r} is not that of final_model, so"
            " min_agreement counts it as a disagreement, and it will seldom or never be given."
        )
    return replace(options, method=methods()["cascade"])


def with_final_model_probed(model: Model) -> Model:
    """Stores the answers of any user's own model on a few made-up rows, as its fingerprint.

    That model is not saved in the file. When it is given again at loading, these show whether it is
    the same one.
    """
    if model.final_model is None:
        return model
    if not model.hands_over:
        note("The limits do not cover all that final_model reads, so no case gets its answer.")
    return replace(model, final_model=probed(model.final_model, model))
