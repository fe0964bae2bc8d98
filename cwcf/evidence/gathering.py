"""`evaluate`: measures a fitted model, and simple alternatives to it, on new labelled rows."""

from dataclasses import replace
from typing import Any

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.errors import InputError
from cwcf.evidence import folds as folding
from cwcf.evidence.drift import drift_notes
from cwcf.evidence.final_model import final_model_alone, usual_rows
from cwcf.evidence.guidelines import followed_on_new_rows
from cwcf.evidence.intervals import Design
from cwcf.evidence.kinds import kind_of
from cwcf.evidence.questions import Questions, from_arguments
from cwcf.evidence.result import Evidence
from cwcf.evidence.rivals import (
    FINAL,
    OWN,
    PANEL,
    holds_population,
)
from cwcf.fit import inputs
from cwcf.fit.records.blanks import at_its_shortest, readings_of
from cwcf.fit.records.grouping import Records
from cwcf.fit.records.tick_boxes import about_tick_boxes
from cwcf.fit.training_data import (
    encoded_training,
    labelled_rows,
    training_parts,
    with_withheld_categories,
)
from cwcf.runtime.batches import warn_about
from cwcf.runtime.model import Model

FOLDS = 5
FAIR_SHARE = 0.6  # of the model's training rows: an alternative with fewer is handicapped
MOST_RIVAL_ROWS = 20_000  # unless the model had more


def evaluate(
    model: Any,
    X: Any,
    y: Any = None,
    compare: Any = None,
    training: tuple[Any, ...] | None = None,
    rivals: bool = True,
    groups: Any = None,
    sample_weight: Any = None,
    blanks: Any = None,
    by: Any = None,
) -> Evidence:
    """Judge a model on labelled rows that it was not fitted to.

    Parameters
    ----------
    model : Model or fitted estimator
    X, y : table of n rows, and n labels
        For a model that ends in your own, `y` may be None: its answers then count as right.
    compare : optional
        What is done today, or a list of such things, each compared with the model row by row:
        names of features (together they are one panel), another model or the path of its file, or
        a written protocol as a path, a text or a mapping. The first is taken as today's practice.
    training : (X, y), optional
        The model's training rows, for the rivals to learn from. Without them the rivals are
        cross-validated on `X`. The exception is the best fixed panel: a model that is not frozen
        may still hold the rows that it searched on, and the panel is then fitted to those.
    rivals : bool, default True
        Whether to compare the model with simple alternatives, such as buying every test or the
        best fixed panel. False leaves them out, and so trains nothing.
    groups, sample_weight : arrays of shape (n,), optional
        Each row's group, such as its patient, and its weight. The intervals treat the rows of one
        group as a single independent observation, and likewise rows that are exact copies.
    blanks : optional
        What a blank in `X` means, as for `CostAwareClassifier`. By default, what it meant in the
        fit.
    by : optional
        Subgroups, for each of which every figure is given: one value for each row, a table of such
        columns, or names of columns of `X`. A number with many values is cut into bands.

    Returns
    -------
    Evidence
        The spending, accuracy and total cost of the model and of what it is compared with, with 95%
        intervals. Print it for a summary, or call `to_dict` for the figures.

    Examples
    --------
    >>> import cwcf
    >>> rows = [{"fever": 36.5 + row % 4, "ward": "ab"[row % 8 // 4]} for row in range(160)]
    >>> labels = ["ill" if row["fever"] > 38 else "well" for row in rows]
    >>> model = cwcf.CostAwareClassifier(1, 100, method="protocol").fit(rows[:80], labels[:80])
    >>> evidence = cwcf.evaluate(model, rows[80:], labels[80:], rivals=False, by="ward")
    >>> evidence.to_dict()["by"]["ward"]["a"]["accuracy"]
    1.0
    """
    model = with_withheld_categories(
        fitted_model(model, blanks), X if training is None else training_parts(training)[0]
    )
    inputs.check_same_order(X, groups=groups, sample_weight=sample_weight)
    rows = labelled_rows(model, X, y)
    records = Records.stated(len(rows), groups, None, sample_weight)
    questions = from_arguments(model, X, rows, records, compare, rivals, by, groups)
    questions = questions.among_weighted(records.weights_of(rows))
    rows = records.applied_to(rows, model.classes, learning=False)
    train = None if training is None else encoded_training(model, training)
    return on_new_rows(model, rows, questions, train, rivals)


def on_new_rows(
    model: Model, rows: Rows, questions: Questions, train: Rows | None, rivals: bool
) -> Evidence:
    """Does the work of `evaluate`, for rows that are encoded already."""
    outcomes = {OWN: model.replay(rows.x).with_final_answers(rows)}
    outcomes |= final_model_alone(model, rows) | questions.replayed
    compared, notes, handicapped = questions.comparisons.panel, [], list[str]()
    for name, source in questions.comparisons.protocols.items():
        outcomes[name], said = followed_on_new_rows(name, source, model, rows, train)
        notes += said
    usual = usual_rows(model, rows)
    warned = warn_about(model, rows.x[usual], outcomes[OWN][usual], in_use=False)
    has_panel = holds_population(model.planner) and kind_of(model).panel_from_planner
    if rivals and not folding.can_teach(rows if train is None else train):
        notes.append(
            f"There are no rivals: they need at least {folding.FEWEST_ROWS} rows of two classes, in"
            " several groups, to learn from. Give the training table."
        )
    elif rivals and train is not None:
        outcomes |= kind_of(model).rival_outcomes(model, train, rows.x, compared, model.planner)
        notes.append(f"The rivals learned from the {len(train):,} training rows.")
    elif rivals:
        found, learned = _cross_validated_rivals(model, rows, compared)
        outcomes |= found
        which = (
            "The best fixed panel comes from the model's training. The other"
            if has_panel
            else "The"
        )
        notes.append(
            f"{which} rivals were cross-validated on these rows, learning from {learned:,} at a"
            " time."
        )
        if learned < FAIR_SHARE * (model.training_rows or 0):
            handicapped = [name for name in found if name != PANEL or not has_panel]
            notes.append(
                f"The model learned from {model.training_rows:,}, so that favours it. For a fair"
                " comparison, give the training table too."
            )
    notes += drift_notes(model, rows, outcomes[OWN]) + about_tick_boxes(model, rows)
    return kind_of(model).evidence(
        model,
        rows,
        in_order(outcomes, questions),
        Design(rows.groups),
        f"On {rows_and_groups(rows)}",
        notes,
        warned,
        handicapped,
        training=train,
        questions=questions,
    )


def in_order(outcomes: dict[str, Outcome], questions: Questions) -> dict[str, Outcome]:
    """Orders the outcomes: the model, the user's own comparisons, and then cwcf's rivals."""
    first = [OWN, FINAL, *questions.comparisons.names]
    return {name: outcomes[name] for name in first if name in outcomes} | outcomes


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def rows_and_groups(rows: Rows) -> str:
    groups = f" in {counted(rows.independent, 'group')}" * (rows.independent < len(rows))
    return counted(len(rows), "row") + groups


def _cross_validated_rivals(
    model: Model, rows: Rows, compared: Array | None
) -> tuple[dict[str, Outcome], int]:
    """Returns the rivals' cross-validated outcomes, and how many rows each fit learned from."""
    most = max(MOST_RIVAL_ROWS, model.training_rows or 0)
    halves_suffice = len(rows) >= 2 * (model.training_rows or most)
    folds = folding.split(
        replace(rows, time=None), 2 if halves_suffice else min(FOLDS, rows.independent), 0
    )

    def judge(train: Rows, x: Array) -> dict[str, Outcome]:
        train = train.at_most(most, len(model.classes))
        return kind_of(model).rival_outcomes(model, train, x, compared, model.planner)

    outcomes = folding.joined(folding.each_fold(rows, folds, judge, 1), folds)
    return outcomes, min(most, len(folds[0].train))


def fitted_model(model: Any, blanks: Any = None) -> Model:
    if not isinstance(model := getattr(model, "model_", model), Model):
        raise InputError("Give a cwcf.Model, or one of cwcf's estimators after its fit.")
    return reading_blanks(model, blanks)


def reading_blanks(model: Model, blanks: Any) -> Model:
    """Returns the model with another setting of `blanks`, which says what a blank cell means.

    None keeps the setting of its fit.
    """
    if blanks is None:
        return model
    readings = at_its_shortest(readings_of(blanks, model.schema))
    return replace(model, fitted_with=model.fitted_with | {"blanks": readings})
