"""The arguments of `fit`, checked and encoded."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.categories import safe_to_name
from cwcf.errors import InputError
from cwcf.fit import inputs
from cwcf.model.model import Model
from cwcf.model.pooling import Pooling
from cwcf.problem.goal import Goal
from cwcf.problem.rows import Rows, stratified
from cwcf.tables.frames import as_table, has_names
from cwcf.tables.labels import class_numbers, number_classes
from cwcf.tables.schema import OTHER, Schema, read_levels
from cwcf.tables.table import Table

VALIDATION_SHARE, MOST_VALIDATION_ROWS = 0.15, 10_000
LARGEST = 1e290  # training values are clipped to it, so that their differences stay finite


@dataclass(frozen=True)
class TrainingData:
    schema: Schema
    named: bool  # the table had column names
    classes: Array
    rows: Rows
    validation: Rows | None  # if the user gave any

    @staticmethod
    def read(
        X: Any, y: Any, sample_weight: Any, validation: Any, categorical: Any, estimator: str
    ) -> "TrainingData":
        """From an estimator's arguments. `estimator` is its name, for messages."""
        inputs.check_same_order(X, y=y, sample_weight=sample_weight)
        table = as_table(X)
        labels = inputs.as_labels(y, len(table))
        weights = inputs.as_weights(sample_weight, len(table))
        features = list(table.columns)
        schema = Schema.infer(table, features, inputs.declared_columns(categorical, features))
        return TrainingData.encoded(table, schema, labels, weights, validation, estimator)

    @staticmethod
    def encoded(
        table: Table,
        schema: Schema,
        labels: Array,
        weights: Array | None,
        validation: Any,
        estimator: str = "the model",
    ) -> "TrainingData":
        named, features = has_names(table), schema.features
        classes, numbers = number_classes(labels, "y")
        rows = Rows(schema.encode(table).clip(-LARGEST, LARGEST), numbers, weights)
        if weights is not None:
            rows = rows[weights > 0]
            if len(np.unique(rows.y)) < 2:
                raise InputError(
                    "Only one class has rows with a weight above zero. Give at least two."
                )
        inputs.warn_if_holes_tell(rows, features, len(classes))
        if validation is None:
            return TrainingData(schema, named, classes, rows, None)
        if not isinstance(validation, tuple | list) or len(validation) != 2:
            raise InputError("validation must be a pair (X, y).")
        inputs.check_same_order(validation[0], y=validation[1])
        x = schema.encode_rows(validation[0], named, estimator)
        valid = Rows(x, class_numbers(inputs.as_labels(validation[1], len(x)), classes))
        return TrainingData(schema, named, classes, rows, valid)

    @staticmethod
    def like(model: Model, X: Any, y: Any, sample_weight: Any = None) -> "TrainingData":
        """Rows with the features and classes of `model`, and every category that they hold."""
        table = as_table(X)
        by_name = has_names(table) and (
            model.named or table.names.find(model.features[0]) is not None
        )
        names = model.features if by_name else list(table.columns)
        rows, table = (
            labelled_rows(model, X, y, sample_weight),
            replace(table, usual=model.schema.notation),
        )
        levels = [
            listed and sorted({*read_levels(table, table.name(name)), *listed} - {OTHER})
            for name, listed in zip(names, model.schema.levels, strict=True)
        ]
        schema = replace(model.schema, levels=levels)
        x = schema.encode_rows(X, model.named, "the model").clip(-LARGEST, LARGEST)
        rows = replace(rows, x=x)
        return TrainingData(schema, model.named, model.classes, rows[rows.weights > 0], None)

    def with_rare_categories_pooled(self, goal: Goal) -> tuple["TrainingData", Goal]:
        """Categories that could point to a person become one unnamed level, before any fit."""
        kept = {
            feature: safe_to_name(self.rows.x[:, feature], self.rows.y, len(levels))
            for feature, levels in enumerate(self.schema.levels)
            if levels
        }
        pooling = Pooling.keeping(kept, self.schema, goal)
        valid = self.validation
        valid = None if valid is None else replace(valid, x=pooling.recoded(valid.x))
        rows = replace(self.rows, x=pooling.recoded(self.rows.x))
        return replace(self, schema=pooling.schema, rows=rows, validation=valid), pooling.goal

    def split(self, seed: int, needs_validation: bool = True) -> tuple[Rows, Rows]:
        """Training and validation rows. If the user gave none, a share is set aside."""
        rows = self.rows
        if self.validation is not None:
            return rows, self.validation
        if not needs_validation:
            return rows, rows[:0]
        share = min(VALIDATION_SHARE, MOST_VALIDATION_ROWS / len(rows))
        train, valid = stratified(rows.y, (1 - share, share), np.random.default_rng(seed))
        if not len(valid) or len(np.unique(rows.y[train])) < len(np.unique(rows.y)):
            return rows, rows  # too few to spare any
        return rows[train], rows[valid]


def labelled_rows(model: Model, X: Any, y: Any, sample_weight: Any = None) -> Rows:
    """A user's table and labels, encoded as `model` encodes them."""
    inputs.check_same_order(X, y=y, sample_weight=sample_weight)
    x = model.encode(X)
    labels = class_numbers(inputs.as_labels(y, len(x)), model.classes)
    return Rows(x, labels, inputs.as_weights(sample_weight, len(x)))
