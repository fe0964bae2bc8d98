"""Runs a user's own fitted model (the final model) on past records, to learn from its answers.

It is not run on a row that lacks a test which nobody ordered. The other rows are weighted up to
make up for those.
"""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer
from cwcf.core.rows import UNASKED, Rows
from cwcf.errors import InputError, note
from cwcf.files.tables.labels import class_numbers, number_classes
from cwcf.files.tables.schema import Schema
from cwcf.files.targets import Score
from cwcf.fit.own_model import as_it_answers
from cwcf.fit.records.audit_log import Weigher
from cwcf.fit.records.censoring import Weighting
from cwcf.fit.records.reference import (
    CURE,
    IF_UNAVAILABLE,
    Needs,
    asked_rows_weighting,
    has_unasked,
)
from cwcf.plans.wording import listed
from cwcf.runtime.final.final_inputs import Cells
from cwcf.runtime.final.final_model import FinalModel, FinalScore, estimates
from cwcf.runtime.model import Model


def first_answers(
    final: FinalModel, needs: Needs, x: Array, cells: Cells, schema: Schema, labels: Array | None
) -> tuple[FinalModel, Array, Rows]:
    """Runs the user's own model on the training rows `x`, at the start of a fit.

    Only the rows that have the tests it `needs` are shown to it, from their raw `cells`. Returns
    `final`, updated with whether its `predict` gives probabilities; the classes; and the rows with
    its answers. Without `labels`, the classes are those that the model knows.
    """
    if not (asked := needs.are_met(x)).any():
        raise _too_few(needs.lacking(x), schema)
    said, proba = _predict(final, asked, x, cells, schema)
    classes = None if labels is None else number_classes(labels, "y")[0]
    final = as_it_answers(final, said, classes)
    if classes is None:
        answered, chances = final.labelled(said, proba)
        own = final.own_classes(0 if chances is None else chances.shape[1])
        classes = number_classes(answered, "What final_model answers")[0]
        classes = np.union1d(classes, own if len(own) else answered)
    y = None if labels is None else class_numbers(labels, classes)
    return final, classes, final.rows(x, y, asked, final.numbered(said, proba, classes))


def first_estimates(
    final: FinalModel, needs: Needs, x: Array, cells: Cells, schema: Schema, coverage: float
) -> tuple[FinalModel, Score, Rows]:
    """Runs the user's own model on the training rows `x`, to make its output a regression's target.

    Only the rows that have the tests it `needs` are shown to it, from their raw `cells`. Returns
    the wrapped model, the target with intervals of this `coverage`, and the rows with the model's
    values.
    """
    if not (asked := needs.are_met(x)).any():
        raise _too_few(needs.lacking(x), schema)
    said, proba = _predict(final, asked, x, cells, schema)
    score = Score.of(estimates(said, proba), coverage, "What final_model gives")
    final = FinalScore(**vars(final), scale=score.loss)
    return final, score, final.rows(x, None, asked, final.numbered(said, proba, score.classes))


def answered_rows(
    final: FinalModel,
    needs: Needs,
    x: Array,
    cells: Cells,
    schema: Schema,
    classes: Array,
    y: Array | None,
) -> Rows:
    """Returns the rows `x` (n, F) with the answers of the user's own model, `final`.

    Only the rows that have the tests it `needs` are shown to it, from their raw `cells`. If the
    labels `y` are None, its answers serve as the labels.
    """
    answer = Answer(np.zeros(0, int), np.zeros((0, len(classes))))
    if (asked := needs.are_met(x)).any():
        answer = final.numbered(*_predict(final, asked, x, cells, schema), classes)
    return final.rows(x, y, asked, answer)


def _predict(
    final: FinalModel, asked: Array, x: Array, cells: Cells, schema: Schema
) -> tuple[Array, Array | None]:
    return final.predict(x[asked], {at: own[asked] for at, own in cells.items()}, schema)


def _unlabelled(rows: Rows) -> Rows:
    return replace(rows, y=np.zeros(len(rows), int))


def only_answered(rows: Rows, needs: Needs, labelled: bool) -> Rows:
    """Keeps the rows that the user's own model answered, weighted to represent all the rows.

    The others lack a test that it `needs`. `labelled` says whether the true classes are known.
    """
    if not has_unasked(rows):
        return rows
    weights = _for_a_fit(rows, needs, labelled).standing_in
    return replace(rows, weight=weights)[weights > 0]


def _for_a_fit(rows: Rows, needs: Needs, labelled: bool) -> Weighting:
    return asked_rows_weighting(rows if labelled else _unlabelled(rows), needs)


def check_answered(
    rows: Rows, needs: Needs, labelled: bool, imitated: bool, schema: Schema
) -> None:
    """Warns of the rows that a fit leaves out because they lack a test that the final model needs.

    It raises if the remaining rows have under two classes, or are too few to support a model that
    is to agree with the final one (`imitated`). `labelled` says whether the true classes are known.
    """
    if not has_unasked(rows):
        return
    found = _for_a_fit(rows, needs, labelled)
    kept = rows[found.standing_in > 0]
    if len(np.unique((kept.as_answered() if imitated else kept).y)) < 2 or (
        imitated and found.weights is None
    ):
        raise _too_few(found.lacking, schema)
    note(_left_out(rows, found, schema))


def weighted_as_answered(model: Model, rows: Rows) -> Rows:
    """Returns `rows` with weights for judging `model` against the final model's answers.

    It is for rows that have no true labels. A row that the final model could not answer gets a
    weight of 0, and similar rows are weighted up in its place.
    """
    if not has_unasked(rows):
        return rows
    found = Weigher.of(model, _unlabelled(rows)).against_final_model(model.replay(rows.x))
    if found.weights is None:
        raise _too_few(found.lacking, model.schema)
    note(_left_out(rows, found, model.schema))
    return replace(rows, weight=found.standing_in)


def _left_out(rows: Rows, found: Weighting, schema: Schema) -> str:
    stranded = np.count_nonzero(found.stranded)
    return (
        f"final_model was not asked about {np.count_nonzero(rows.final == UNASKED):,} of the"
        f" {len(rows):,} rows: they lack {_names(found.lacking, schema)}, and a blank is read as a"
        " test that nobody ordered. Like rows that have every test are weighted to stand in for"
        f" them.{f' For {stranded:,} there is no like row.' * bool(stranded)} {IF_UNAVAILABLE}"
    )


def _too_few(lacking: list[int], schema: Schema) -> InputError:
    return InputError(
        f"final_model is not asked about the rows that lack {_names(lacking, schema)}, since a"
        " blank is read as a test that nobody ordered. Too few like rows have every test to stand"
        f" in for them. {CURE}"
    )


def _names(features: list[int], schema: Schema) -> str:
    names = [repr(schema.features[feature]) for feature in features[:3]]
    return listed(names + ["another test"] * (len(features) > 3), "or")
