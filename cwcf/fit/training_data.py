"""The arguments of `fit`, checked and encoded."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.categories import safe_to_name
from cwcf.core.rows import Rows
from cwcf.core.squared_error import SquaredError
from cwcf.errors import CwcfWarning, InputError, note
from cwcf.files.pricing.goal import Goal
from cwcf.files.pricing.price_list import read_rules
from cwcf.files.tables.frames import as_table, has_names
from cwcf.files.tables.labels import class_numbers, number_classes
from cwcf.files.tables.schema import OTHER, Schema, read_levels
from cwcf.files.tables.suspicions import about_sentinels
from cwcf.files.tables.table import Table
from cwcf.files.targets import Score, Target, target_for
from cwcf.fit import inputs, table_notes
from cwcf.fit.final_answers import (
    answered_rows,
    check_answered,
    first_answers,
    first_estimates,
    only_answered,
    weighted_as_answered,
)
from cwcf.fit.own_model import (
    open_to_new_categories,
    read_final_model,
    schema_for,
    with_common_values,
)
from cwcf.fit.records.blanks import UNMEASURED, read_blanks
from cwcf.fit.records.grouping import Records
from cwcf.fit.records.lookalikes import note_lookalikes
from cwcf.fit.records.reference import Needs, has_unasked
from cwcf.fit.records.tick_boxes import with_unordered_boxes_blank
from cwcf.runtime.final.final_inputs import cells_of
from cwcf.runtime.final.final_model import FinalModel
from cwcf.runtime.freezing import never_asked
from cwcf.runtime.model import Model
from cwcf.runtime.pooling import Pooling

VALIDATION_SHARE, MOST_VALIDATION_ROWS = 0.15, 10_000
LARGEST = 1e290  # training values are clipped to this, so that their differences stay finite
WIDESPREAD = 0.25  # a category that occurs in this share of the groups points to none of them


@dataclass(frozen=True)
class TrainingData:
    schema: Schema
    named: bool  # the table had column names
    classes: Array
    rows: Rows
    validation: Rows | None = None  # if the user gave any
    stated: tuple[str, ...] = ()  # which of groups, time and weights the user gave
    final_model: FinalModel | None = None  # whose answers the rows then hold
    needs: Needs | None = None  # of the final model
    labelled: bool = True  # or else its answers are the only labels
    whole: Rows | None = None  # all the rows, once `rows` are only those that it has answered
    loss: SquaredError | None = None  # if the target is a score. `classes` then name its strata
    table: Any = None  # as the user gave it, so that a message can name a row as they know it
    validation_table: Any = None

    @property
    def target(self) -> Target:
        return target_for(self.loss, self.classes)

    @property
    def final_panel(self) -> Array | None:
        """(F,): the features that any final model reads."""
        return self.final_model.reads(len(self.schema.features)) if self.final_model else None

    @staticmethod
    def read(
        X: Any,
        y: Any,
        sample_weight: Any,
        validation: Any,
        categorical: Any,
        estimator: str,
        groups: Any,
        time: Any,
        classifier: Any = None,
        agrees: bool = False,
        prices: Any = None,
        blanks: Any = UNMEASURED,
        coverage: float | None = None,
    ) -> "TrainingData":
        """Checks and encodes an estimator's arguments.

        `estimator` is its name, for messages.

        The arguments from `classifier` on are those of `encoded`.
        """
        inputs.check_same_order(X, y=y, sample_weight=sample_weight, groups=groups, time=time)
        table = as_table(X)
        unlabelled = y is None and classifier is not None
        read = inputs.as_scores if coverage else inputs.as_labels
        labels = None if unlabelled else read(y, len(table))
        records = Records.stated(len(table), groups, time, sample_weight)
        features = list(table.columns)
        schema = Schema.infer(table, features, inputs.declared_columns(categorical, features))
        data = TrainingData.encoded(
            table, schema, labels, records, classifier, agrees, prices, blanks, coverage, X
        )
        if validation is None:
            return data
        if not isinstance(validation, tuple | list) or len(validation) != 2:
            raise InputError("validation must be a pair (X, y).")
        inputs.check_same_order(validation[0], y=validation[1])
        return data.with_validation(validation[0], validation[1], estimator)

    @staticmethod
    def encoded(
        table: Table,
        schema: Schema,
        labels: Array | None,
        records: Records,
        classifier: Any = None,
        agrees: bool = False,
        prices: Any = None,
        blanks: Any = UNMEASURED,
        coverage: float | None = None,
        X: Any = None,
    ) -> "TrainingData":
        """Checks and encodes a table that an estimator or `cwcf fit` has read already.

        `classifier` is the user's own final model, and only with it may the labels be None.
        `agrees` says that `min_agreement` with it is to be promised. The prerequisites in `prices`
        and the meaning of `blanks` decide which rows are complete enough to run it on.

        Giving the `coverage` of prediction intervals makes the target a number. `X` is what `table`
        was made from, if it did not come from a file.
        """
        X = table if X is None else X
        needs = score = final = None
        if classifier is not None:
            imitated = labels is None or agrees or bool(coverage)
            final = read_final_model(classifier, X, schema, imitated)
            schema = schema_for(final, table, schema)
            rules = read_rules(prices, schema)
            unmeasured = read_blanks(blanks, schema, rules.blanks)
            needs = Needs.stated(final, unmeasured, rules.terms(1 - np.eye(2)))
            x, cells = (
                schema.encode(table).clip(-LARGEST, LARGEST),
                cells_of(table, schema, named=True),
            )
            if coverage:
                if labels is not None:
                    note("The score to estimate is that of final_model, so y is not used.")
                final, score, rows = first_estimates(final, needs, x, cells, schema, coverage)
                classes, labels = score.classes, None
            else:
                final, classes, rows = first_answers(final, needs, x, cells, schema, labels)
        elif coverage:
            assert labels is not None
            counted = labels if records.weights is None else labels[records.weights > 0]
            about_sentinels(counted, "The score", "in Python, leave those rows out")
            score = Score.of(counted, coverage, "The score")
            classes = score.classes
            rows = score.rows(schema.encode(table).clip(-LARGEST, LARGEST), labels)
        else:
            assert labels is not None
            classes, y = number_classes(labels, "y")
            rows = Rows(schema.encode(table).clip(-LARGEST, LARGEST), y)
        rows = records.applied_to(rows, classes)
        _check_two_classes(rows)
        if labels is not None or not has_unasked(rows):
            inputs.warn_if_holes_tell(rows, schema.features, len(classes))
        if labels is not None:  # a final model's answers may well follow one column
            table_notes.note_leaks(rows, schema)
        table_notes.note_long_layout(rows, schema)
        if not records.groups:
            note_lookalikes(rows, schema)
        final = final and with_common_values(final, rows, schema)
        data = TrainingData(schema, has_names(table), classes, rows, None, records.given, final)
        data = replace(
            data, needs=needs, labelled=labels is not None, loss=score.loss if score else None
        )
        return replace(data, table=X)._checked()

    def _checked(self) -> "TrainingData":
        if self.final_model and self.needs:
            imitated = self.final_model.imitated or not self.labelled
            check_answered(self.rows, self.needs, self.labelled, imitated, self.schema)
        return self

    @staticmethod
    def of(model: Model, rows: Rows) -> "TrainingData":
        """Returns the training data for `rows`, which are encoded as `model` encodes them."""
        data = TrainingData(model.schema, model.named, model.classes, rows)
        return replace(
            data, final_model=model.final_model, needs=Needs.of(model), loss=model.target.loss
        )

    @staticmethod
    def like(model: Model, X: Any, y: Any, records: Records) -> "TrainingData":
        """Encodes a table with the features and classes of `model`, for a refit.

        Every category in the table gets its own level, even one that the saved model does not name
        for reasons of privacy.
        """
        labelled = _read_by(model, X, y)
        schema = replace(model.schema, levels=_levels_with_those_of(model, X))
        schema = open_to_new_categories(schema) if model.final_model else schema
        x = schema.encode_rows(X, model.named, "the model").clip(-LARGEST, LARGEST)
        x[np.isnan(labelled.x) & model.schema.boxes] = np.nan  # those that a log did not order
        rows = records.applied_to(replace(labelled, x=x), model.classes)
        _check_two_classes(rows)
        data = replace(TrainingData.of(model, rows), schema=schema, stated=records.given)
        if data.needs:  # a prerequisite may name a category, whose code has moved
            terms = model.goal.recoded(model.schema, schema).terms(len(model.classes))
            data = replace(data, needs=replace(data.needs, terms=terms))
        return replace(data, labelled=y is not None, table=X)._checked()

    def with_validation(self, X: Any, y: Any, estimator: str = "the model") -> "TrainingData":
        x = self.schema.encode_rows(X, self.named, estimator)
        return replace(self, validation=_with_labels(self, self.needs, X, x, y), validation_table=X)

    def as_learned(self) -> "TrainingData":
        """Returns the data that a learner gets, which differs only if there is a final model.

        It then keeps just the rows that this model answered. If the fit is to agree with that
        model, its answers become the labels.
        """
        return self.with_answered_rows().as_imitated()

    def with_answered_rows(self) -> "TrainingData":
        """Keeps only the rows that any final model answered, weighted to represent all rows."""
        if self.final_model is None or (needs := self.needs) is None:
            return self
        rows, valid = only_answered(self.rows, needs, self.labelled), self.validation
        valid = None if valid is None else only_answered(valid, needs, self.labelled)
        whole = self.rows if has_unasked(self.rows) else self.whole
        return replace(self, rows=rows, validation=valid or None, whole=whole)

    def as_imitated(self) -> "TrainingData":
        """Returns the data with a final model's answers as labels, if it is to be imitated."""
        if self.final_model is None or not self.final_model.imitated:
            return self
        valid = None if self.validation is None else self.validation.as_answered()
        return replace(self, rows=self.rows.as_answered(), validation=valid)

    @property
    def recorded(self) -> Rows:
        """All the rows of the table, even those that are not learned from."""
        return self.whole or self.rows

    def with_rare_categories_pooled(
        self, goal: Goal, named: dict[int, Array] | None = None
    ) -> tuple["TrainingData", Goal]:
        """Merges the categories that could identify a person into one unnamed level.

        Returns the data and the `goal`, both in the new codes. `named` maps a feature to a mask of
        the levels that the user has written down, which keep their names however rare.
        """
        kept = {
            feature: _nameable(self.rows, feature, len(levels)) | (named or {}).get(feature, False)
            for feature, levels in enumerate(self.schema.levels)
            if levels
        }
        pooling = Pooling.keeping(kept, self.schema, goal)
        parts = {"rows": self.rows, "validation": self.validation, "whole": self.whole}
        recoded: dict[str, Any] = {
            name: own and replace(own, x=pooling.recoded(own.x)) for name, own in parts.items()
        }
        return replace(self, schema=pooling.schema, **recoded), pooling.goal

    def split(self, seed: int, needs_validation: bool = True) -> tuple[Rows, Rows]:
        """Returns training and validation rows. If the user gave none, a share is set aside."""
        rows = self.rows
        if self.validation is not None:
            return rows, self.validation
        if not needs_validation:
            return rows, rows[:0]
        share = min(VALIDATION_SHARE, MOST_VALIDATION_ROWS / len(rows))
        train, valid = rows.split((1 - share, share), np.random.default_rng(seed))
        if not len(valid) or len(np.unique(rows.y[train])) < len(np.unique(rows.y)):
            return rows, rows  # too few to spare any
        return rows[train], rows[valid]


def _check_two_classes(rows: Rows) -> None:
    if len(np.unique(rows.y)) < 2:
        raise InputError("Only one class has rows with a weight above zero. Give at least two.")


def _nameable(rows: Rows, feature: int, levels: int) -> Array:
    """Returns a mask (levels,) of the categories that are common enough not to identify a person.

    A group of rows counts as one person. But groups may also be sites, whose rows are different
    people. So a category that occurs in a large share of the groups is counted by its rows.
    """
    once = rows.once_a_group(feature)
    groups = np.bincount(once[~np.isnan(once)].astype(int), minlength=levels)
    spread = groups >= max(2, WIDESPREAD * rows.independent)
    by_rows = safe_to_name(rows.x[:, feature], rows.y, levels)
    return safe_to_name(once, rows.y, levels) | (spread & by_rows)


def _levels_with_those_of(model: Model, X: Any) -> list[list[str] | None]:
    """Returns, for each feature, the categories that the model names plus those that `X` holds."""
    table = replace(as_table(X), usual=model.schema.notation)
    by_name = has_names(table) and (model.named or table.names.find(model.features[0]) is not None)
    names = model.features if by_name else list(table.columns)
    return [  # an ordered category lists its whole scale already
        sorted({*read_levels(table, table.name(name)), *listed} - {OTHER})
        if listed and place not in model.schema.ordered
        else listed
        for place, (name, listed) in enumerate(zip(names, model.schema.levels, strict=True))
    ]


def with_withheld_categories(model: Model, X: Any) -> Model:
    """Returns a copy of a frozen model that also names the categories found in `X`.

    A frozen model is one saved without its training rows. For privacy it names no category of a
    feature that it never asks for, but refits and the alternatives that it is compared with may
    need them. Any other model is returned as it is.
    """
    if not model.frozen or not (withheld := never_asked(model, model.policy)):
        return model
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):
        model.encode(X)  # raises if the columns are not the model's
    found, levels = _levels_with_those_of(model, X), list(model.schema.levels)
    for feature in withheld:
        levels[feature] = [*(found[feature] or []), OTHER]
    schema = replace(model.schema, levels=levels)
    return replace(model, schema=schema, goal=model.goal.recoded(model.schema, schema))


def labelled_rows(model: Model, X: Any, y: Any) -> Rows:
    """Returns a user's table and labels, encoded as `model` encodes them.

    If a final model's answers take the place of the labels, the rows are weighted to make up for
    those that it could not answer.
    """
    rows, final = _read_by(model, X, y), model.final_model
    return weighted_as_answered(model, rows) if final and final.labels_to_use(y) is None else rows


def _read_by(model: Model, X: Any, y: Any) -> Rows:
    inputs.check_same_order(X, y=y)
    x = with_unordered_boxes_blank(model, X, model.encode(X)).clip(-LARGEST, LARGEST)
    return _with_labels(model, Needs.of(model), X, x, y)


def _with_labels(
    reader: Model | TrainingData, needs: Needs | None, X: Any, x: Array, y: Any
) -> Rows:
    """Returns the table `X`, already encoded as `x`, as rows with labels.

    `reader` supplies the classes and any final model. That model's answers are added for the rows
    that have the tests it `needs`, and serve as the labels if `y` is None.
    """
    final, schema, classes = reader.final_model, reader.schema, reader.classes
    if final is None or needs is None:
        return reader.target.rows(x, inputs.one_a_row(y, len(x)))
    y = final.labels_to_use(y)
    labels = None if y is None else class_numbers(inputs.one_a_row(y, len(x)), classes)
    return answered_rows(
        final, needs, x, cells_of(X, schema, reader.named), schema, classes, labels
    )


def training_parts(training: Any) -> tuple[Any, Any, Records]:
    """Returns X, y and the rows' groups, times and weights, from a user's `training` argument.

    `training` is (X, y) or (X, y, more). `more` is the sample weights, a `Records`, or a dict with
    any of the keys `groups`, `time` and `sample_weight`.
    """
    if not isinstance(training, tuple | list) or len(training) not in (2, 3):
        raise InputError("training must be a pair (X, y): the rows of the fit.")
    X, y, more = training[0], training[1], training[2] if len(training) == 3 else {}
    if isinstance(more, Records):
        return X, y, more
    more = more if isinstance(more, dict) else {"sample_weight": more}
    if unknown := more.keys() - {"groups", "time", "sample_weight"}:
        raise InputError(f"training takes groups, time and sample_weight, not {min(unknown)!r}.")
    inputs.check_same_order(X, **more)
    return (
        X,
        y,
        Records.stated(
            len(as_table(X) if y is None else y),
            more.get("groups"),
            more.get("time"),
            more.get("sample_weight"),
        ),
    )


def encoded_training(model: Model, training: Any) -> Rows:
    """Returns the argument `training`, encoded as `model` encodes it."""
    X, y, records = training_parts(training)
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the fit showed them
        return records.applied_to(labelled_rows(model, X, y), model.classes)


def check_same_records(model: Model, records: Records, how: str) -> None:
    """Refuses a refit that lacks the groups, times or weights of the original fit.

    It would give a different model. `how` shows the user how to pass them.
    """
    if lacking := [
        name for name in model.fitted_with.get("stated", ()) if name not in records.given
    ]:
        raise InputError(
            f"The model was fitted with {lacking[0]}, so give that here too:"
            f" {how.format(lacking[0])}."
        )
