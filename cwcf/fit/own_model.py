"""Reading a user's own classifier at a fit: which columns it takes, and of which types."""

from typing import Any

import numpy as np

from cwcf.errors import InputError
from cwcf.model.final_inputs import Column
from cwcf.model.final_model import FinalModel
from cwcf.tables.numbers import to_number
from cwcf.tables.schema import Schema


def read_final_model(classifier: Any, X: Any, schema: Schema, imitated: bool) -> FinalModel:
    """It reads the columns that it names, or else all, with the types that they have in `X`."""
    if not callable(getattr(classifier, "predict", None)) or isinstance(classifier, type):
        raise InputError(
            f"final_model is a {type(classifier).__name__}. Give a fitted classifier, with predict."
        )
    names = getattr(classifier, "feature_names_in_", None)
    places = [] if names is None else [schema.names.find(name) for name in names]
    is_named = bool(places) and None not in places
    features = [place for place in places if place is not None]
    if not is_named:
        features = list(range(len(schema.features)))
    fitted_on_an_array = names is None and hasattr(classifier, "n_features_in_")
    has_names = hasattr(X, "iloc") or schema.features != list(range(len(schema.features)))
    return FinalModel(
        classifier,
        type(classifier).__name__,
        [_column(feature, X, schema) for feature in features],
        is_named or (has_names and not fitted_on_an_array),
        imitated,
    )


def _column(feature: int, X: Any, schema: Schema) -> Column:
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return Column(feature, str(X.dtype))
    if hasattr(X, "iloc"):
        dtype = X.dtypes.iloc[feature]
        if (categories := getattr(dtype, "categories", None)) is None:
            return Column(feature, str(dtype))
        return Column(feature, str(categories.dtype), categories.tolist(), bool(dtype.ordered))
    # Any other table gets the types that pandas would read from a CSV file.
    levels = schema.levels[feature] or []
    if levels and {level.casefold() for level in levels} <= {"true", "false"}:
        return Column(feature, "bool")
    are_codes = levels and all(to_number(level, ".") is not None for level in levels)
    return Column(feature, "float64" if are_codes or schema.kind(feature) == "number" else "object")
