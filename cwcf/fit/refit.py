"""Fitting a model again from its training rows, under new prices, error costs or limits.

A frozen model needs this. It has dropped its planner, the part that may hold training rows and
that makes a policy for new terms.
"""

import warnings
from dataclasses import replace
from typing import Any

from cwcf.errors import CwcfWarning
from cwcf.fit.fit_model import fit_model
from cwcf.fit.options import FitOptions
from cwcf.fit.training_data import TrainingData, check_same_records, training_parts
from cwcf.runtime.model import Model, Training
from cwcf.runtime.new_terms import check_training_size


def refitted(model: Model, training: Training, changes: dict[str, Any]) -> Model:
    """Fits the model's method again to `training`, with new prices, error costs or limits.

    `changes` holds those, as keywords of `with_terms`. Any promise of the old model is dropped.
    """
    X, y, records = training_parts(training)
    check_same_records(model, records, "training=(X, y, {{'{}': ...}})")
    # The first fit showed them.
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):
        data = TrainingData.like(model, X, y, records)
    check_training_size(model, len(data.rows))
    # Categories that the file withholds are back, so prerequisites' codes may have moved.
    goal = model.goal.recoded(model.schema, data.schema)
    goal = goal.changed(data.schema, data.classes, **changes)
    new = fit_model(data, goal, FitOptions.of(model, model.fitted_with["method"]))
    fitted_with = model.fitted_with | new.fitted_with
    return replace(
        new, fitted_with=fitted_with, id_column=model.id_column, target_column=model.target_column
    )
