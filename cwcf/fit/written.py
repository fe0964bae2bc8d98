"""Fitting a written protocol: alone, or beside a model that it is to be compared with."""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.errors import InputError
from cwcf.fit.fit_model import fit_planner
from cwcf.fit.options import FitOptions
from cwcf.fit.training_data import TrainingData
from cwcf.learners.written.planner import rows_by_step
from cwcf.learners.written.policy import WrittenProtocol
from cwcf.plans.written.draft import Draft, drafted
from cwcf.plans.written.nodes import Source
from cwcf.plans.written.paths import checked_paths
from cwcf.runtime.model import Model


def checked(source: Source, model: Model) -> Draft:
    """Returns the written protocol `source` as a draft, checked against `model`.

    It raises an error that names the line, unless the protocol suits the model's features and
    terms.
    """
    if model.goal.loss:
        raise InputError(
            f"{source.name} answers with classes under the usual loss, so a model of a score or of"
            " another loss cannot be compared with it. Compare with its features, as a panel."
        )
    draft = drafted(source, model.wording, len(model.classes))
    checked_paths(draft, model.wording, model.terms)
    return draft


def protocol_model(source: Source, model: Model, rows: Rows) -> Model:
    """Fits a user's written protocol as a model with the features, classes and costs of `model`.

    `rows`, which are encoded as `model` encodes them, give its probabilities, and grow the branches
    that its author left to `learn`. It has no promise, no mean budget and no final model.
    """
    checked(source, model)
    options = FitOptions.of(model, "protocol")
    options = replace(options, max_leaves=None, protocol=source, wording=model.wording)
    data = replace(TrainingData.of(model, rows), final_model=None)
    return replace(
        model,
        policy=fit_planner(data, model.terms, options).plan(model.terms),
        planner=None,
        sample=None,
        chosen="protocol",
        figures=[],
        acting_loss=model.terms.loss,
        monitor=replace(model.monitor, answer_counts=None),
        fitted_with=model.fitted_with | {"method": "protocol", "protocol": source.text},
        promises=[],
        unseen_recall=None,
        final_model=None,
    )


def grown_for(model: Model, x: Array) -> Array:
    """Returns a mask (n,) of the encoded rows `x` that end in a learned part of a protocol.

    The model is a written protocol, and those parts are the branches that its author left to
    `learn`.
    """
    assert isinstance(policy := model.policy, WrittenProtocol)
    rows, grown = rows_by_step(policy.plan, model.acting_terms, x), np.zeros(len(x), bool)
    for place in policy.grown:
        grown[rows.get(policy.plan.steps[place], [])] = True
    return grown
