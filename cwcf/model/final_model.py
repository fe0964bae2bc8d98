"""A user's own classifier as a model's last step.

A policy only says which rows it hands over. The classifier is called from here, so that no search
and no what-if ever shows it a value that was not bought.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import FinalModelError, InputError
from cwcf.model.final_inputs import Column, as_given
from cwcf.problem.policy import Answer
from cwcf.tables.labels import class_numbers
from cwcf.tables.schema import OTHER, Schema

if TYPE_CHECKING:
    from cwcf.model.model import Model

Cells = Mapping[int, Array]  # by feature: (n,) values as the user gave them
PROBES, PROBE_TOLERANCE = 32, 1e-4
HOW_TO_GIVE = "final_model=... (on the command line, --final-model module:name)"


@dataclass(frozen=True, eq=False)
class FinalModel:
    STORED_AS: ClassVar[str] = "final_model"

    classifier: Any  # anything with `predict`; None in a file
    kind: str  # the name of its type
    columns: list[Column]  # in its own order
    takes_frame: bool  # or else an array
    imitated: bool  # the earlier steps learn its answers, and not the labels
    probe_answers: Array | None = None  # (PROBES, 1 + C): its class and chances for made-up rows

    def reads(self, features: int) -> Array:
        """(F,)"""
        return np.isin(np.arange(features), [column.feature for column in self.columns])

    def predict(self, x: Array, cells: Cells, schema: Schema) -> tuple[Array, Array | None]:
        """Its labels and any probabilities. A cell is withheld wherever `x` (n, F) is NaN."""
        try:
            rows = as_given(self.columns, x, cells, schema, self.takes_frame)
            labels, proba = np.asarray(self.classifier.predict(rows)), None
            if all(hasattr(self.classifier, name) for name in ("predict_proba", "classes_")):
                proba = np.asarray(self.classifier.predict_proba(rows), float)
        except Exception as error:
            raise FinalModelError(
                f"final_model raised {type(error).__name__}: {error}\nIt must take these columns,"
                " with NaN where a value is unavailable."
            ) from error
        if labels.shape not in [(len(x),), (len(x), 1)]:
            raise FinalModelError(
                f"final_model gave an array of shape {labels.shape} for {len(x)} row(s). Its"
                " predict must give one class for each row."
            )
        return labels.ravel(), proba

    def numbered(self, labels: Array, proba: Array | None, classes: Array) -> Answer:
        """What `predict` gave, in the order of `classes`. With no probabilities, it is sure."""
        try:
            numbers = class_numbers(labels, classes)
            if proba is None:
                return Answer(numbers, np.eye(len(classes))[numbers])
            places = class_numbers(np.asarray(self.classifier.classes_), classes)
        except InputError as error:
            raise FinalModelError(f"final_model gave an unknown class. {error}") from None
        return Answer(numbers, proba @ np.eye(len(classes))[places])

    def answer(self, x: Array, cells: Cells, model: "Model") -> Answer:
        return self.numbered(*self.predict(x, cells, model.schema), model.classes)

    def for_a_file(self, schema: Schema) -> "FinalModel":
        """Without the classifier, and without the categories that `schema` does not name."""
        columns = [column.among(schema.levels[column.feature]) for column in self.columns]
        return replace(self, classifier=None, columns=columns)

    def probed(self, model: "Model") -> "FinalModel":
        """With its answers to rows that are made up from the rounded ranges, if it takes them."""
        ranges, schema = model.monitor.ranges, model.schema
        luck = np.random.RandomState(0).rand(PROBES, len(schema.features))  # a stable stream
        x, cells = np.full(luck.shape, np.nan), {}
        for feature, levels in enumerate(schema.levels):
            if named := [level for level in levels or () if level != OTHER]:
                x[:, feature] = np.floor(luck[:, feature] * len(named))
            elif levels is None and ranges.low[feature] <= ranges.high[feature]:
                width = ranges.high[feature] - ranges.low[feature]
                column = ranges.low[feature] + width * luck[:, feature] ** 2
                x[:, feature] = column.round() if width > 10 or feature in schema.flags else column
            cells[feature] = np.array([schema.show(feature, own) for own in x[:, feature]], object)
        try:
            return replace(self, probe_answers=np.column_stack(self.answer(x, cells, model)))
        except FinalModelError:
            return replace(self, probe_answers=None)


def attached(model: "Model", classifier: Any, path: object) -> "Model":
    """A model from a file, with the classifier that it was fitted with."""
    if (saved := model.final_model) is None:
        if classifier is not None:
            raise InputError(f"{path} was fitted with no final model. Leave it out.")
        return model
    if classifier is None:
        raise InputError(
            f"{path} ends in your own {saved.kind}, and holds no code. Give it as {HOW_TO_GIVE}."
        )
    final, fault = replace(saved, classifier=classifier), None
    if type(classifier).__name__ != saved.kind:
        fault = f"it is a {type(classifier).__name__}, and that was a {saved.kind}"
    elif saved.probe_answers is not None and model.hands_over:
        found = final.probed(model).probe_answers
        if found is None or not np.allclose(found, saved.probe_answers, 0, PROBE_TOLERANCE):
            fault = "it answers some made-up rows differently"
    if fault:
        raise InputError(
            f"final_model is not the one that {path} was fitted with: {fault}. Give that one, or"
            " fit again with this one."
        )
    return replace(model, final_model=final)


def detached(model: "Model") -> "Model":
    """The model without the user's classifier, which another process may be unable to unpickle."""
    final = model.final_model
    return replace(model, final_model=replace(final, classifier=None)) if final else model


def handed_over(
    model: "Model", own: Answer, rows: Array, x: Array, cells: Cells
) -> tuple[Answer, dict[int, FinalModelError]]:
    """`own` with the final model's answers for the `rows` (n,) that are marked.

    `x` (n, F) holds what is in hand. A row that it fails on keeps its own answer, and is listed.
    """
    label, proba, failures = own.label.copy(), own.proba.copy(), {}
    batches = [np.flatnonzero(rows)] if rows.any() else []
    for batch in batches:
        assert model.final_model
        try:
            some = {feature: column[batch] for feature, column in cells.items()}
            label[batch], proba[batch] = model.final_model.answer(x[batch], some, model)
        except FinalModelError as error:
            if len(batch) > 1:  # find out whose fault it was
                batches += list(batch[:, None])
            else:
                failures[int(batch[0])] = error
    return Answer(label, proba), failures
