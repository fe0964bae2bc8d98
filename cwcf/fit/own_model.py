"""Reading a user's own classifier at a fit, and the steps that are trained to come before it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.cascade.boosted_trees import BoostedTrees
from cwcf.candidates.cascade.policy import Cascade
from cwcf.errors import InputError
from cwcf.model.final_inputs import Column
from cwcf.model.final_model import FinalModel
from cwcf.model.promise import Promise
from cwcf.problem.policy import Policy
from cwcf.problem.rows import Rows
from cwcf.problem.terms import Terms
from cwcf.tables.numbers import to_number
from cwcf.tables.schema import Schema

# Multiples of `disagreement_terms`' costs. At the first, every row is handed over.
FACTORS = np.r_[1e12, np.geomspace(300, 1e-3, 70)]
USUAL_SPENDING = 0.2  # of the full price: what the allowed disagreements are first taken to cost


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


def disagreement_terms(terms: Terms, promises: list[Promise], rows: Rows) -> Terms:
    """Terms in which a disagreement costs the more, the fewer of its kind are allowed."""
    prior, costs = rows.prior(len(terms.error_costs)), np.zeros(terms.error_costs.shape)
    for promise in promises:
        allowed = (1 - promise.recall) * max(prior[promise.classes].sum(), 1 / len(rows))
        costs += promise.is_miss(costs.shape) / allowed
    return replace(terms, error_costs=USUAL_SPENDING * (terms.full_price or 1) * costs)


def ever_cheaper(cascade: Cascade, terms: Terms) -> Iterator[tuple[Policy, Terms]]:
    """The fixed sequence in which `min_agreement` is tested. It is given no held-back row."""
    assert cascade.ladder
    rungs = [
        replace(rung, model=_Remembering(**vars(rung.model), panel=rung.panel))
        for rung in cascade.ladder.rungs
    ]
    ladder = replace(cascade.ladder, rungs=rungs)
    for factor in FACTORS:
        yield ladder.cascade(terms.scaled(factor)), terms.scaled(factor)


@dataclass(frozen=True, eq=False)
class _Remembering(BoostedTrees):
    """Trees that score a row only once, as the sequence shows them the same rows many times."""

    panel: Array
    scores: dict[bytes, Array] = field(default_factory=dict)

    def predict_proba(self, x: Array) -> Array:
        keys = [row.tobytes() for row in x[:, self.panel]]
        if new := {key: row for row, key in enumerate(keys) if key not in self.scores}:
            self.scores.update(zip(new, super().predict_proba(x[list(new.values())]), strict=True))
        return np.array([self.scores[key] for key in keys])
