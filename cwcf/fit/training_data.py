"""The arguments of `fit`, checked and encoded."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError
from cwcf.fit import inputs
from cwcf.problem.rows import Rows, stratified
from cwcf.tables.frames import as_table, has_names
from cwcf.tables.labels import class_numbers, number_classes
from cwcf.tables.schema import Schema

VALIDATION_SHARE, MOST_VALIDATION_ROWS = 0.15, 10_000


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
        table = as_table(X)
        labels = inputs.as_labels(y, len(table))
        weights = inputs.as_weights(sample_weight, len(table))
        named, features = has_names(table), list(table.columns)
        schema = Schema.infer(table, features, inputs.declared_columns(categorical, features))
        classes, numbers = number_classes(labels, "y")
        rows = Rows(schema.encode(table), numbers, weights)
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
        x = schema.encode_rows(validation[0], named, estimator)
        valid = Rows(x, class_numbers(inputs.as_labels(validation[1], len(x)), classes))
        return TrainingData(schema, named, classes, rows, valid)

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
