"""The two ways to judge a model: on new rows, and by cross-validation on its own."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay, replay_rows
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.evidence import folds as folding
from cwcf.evidence.drift import drift_notes
from cwcf.evidence.figures import recalls
from cwcf.evidence.intervals import Design
from cwcf.evidence.result import Evidence
from cwcf.evidence.rivals import OWN, PANEL, final_model_alone, holds_population, rival_outcomes
from cwcf.fit import inputs
from cwcf.fit.options import workers
from cwcf.fit.records.audit_log import Weigher
from cwcf.fit.records.blanks import as_readings, read_blanks
from cwcf.fit.records.grouping import Records
from cwcf.fit.training_data import (
    check_same_records,
    encoded_training,
    labelled_rows,
    training_parts,
    with_withheld_categories,
)
from cwcf.runtime.batches import warn_about
from cwcf.runtime.final.final_model import detached
from cwcf.runtime.model import Model

FOLDS, FOLDS_OF_A_SLOW_METHOD = 5, 3
FAIR_SHARE = 0.6  # of the model's training rows: a rival with fewer is at a disadvantage
MOST_RIVAL_ROWS = 20_000  # unless the model had more
# Folds share most of their training rows, so their errors vary more than independent rows' would.
WIDENING_FOR_FOLDS, OWN_ROWS = 1.04, 5000


def evaluate(
    model: Any,
    X: Any,
    y: Any = None,
    compare: Iterable[Any] | None = None,
    training: tuple[Any, ...] | None = None,
    rivals: bool = True,
    groups: Any = None,
    sample_weight: Any = None,
    blanks: Any = None,
) -> Evidence:
    """Judge a model on labelled rows that it was not fitted to.

    Parameters
    ----------
    model : Model or fitted estimator
    X, y : table of n rows, and n labels
        For a model that ends in your own, `y` may be None: its answers then count as right.
    compare : list of names, optional
        The panel that is in use today, as one more rival.
    training : (X, y), optional
        The model's training rows, for the rivals to learn from. Without them the rivals are
        cross-validated on `X`, except a panel that an unfrozen model can find in what it holds.
    rivals : bool, default True
        False leaves them out, and so trains nothing.
    groups, sample_weight : arrays of shape (n,), optional
        Rows of one group, like rows that are copies, count as one in every interval.
    blanks : optional
        What a blank in `X` means, as for `CostAwareClassifier`. By default, what it meant in the
        fit.

    Returns
    -------
    Evidence
    """
    model = with_withheld_categories(
        _fitted(model, blanks), X if training is None else training_parts(training)[0]
    )
    inputs.check_same_order(X, groups=groups, sample_weight=sample_weight)
    rows = labelled_rows(model, X, y)
    rows = Records.stated(len(rows), groups, None, sample_weight).applied_to(
        rows, model.classes, learning=False
    )
    train = None if training is None else encoded_training(model, training)
    return on_new_rows(model, rows, compared_panel(model, compare, rivals), train, rivals)


def on_new_rows(
    model: Model, rows: Rows, compared: Array | None, train: Rows | None, rivals: bool
) -> Evidence:
    """`evaluate`, for rows that are encoded already."""
    outcomes, notes, handicapped = (
        {OWN: model.replay(rows.x).with_final_answers(rows)},
        [],
        list[str](),
    )
    outcomes |= final_model_alone(model, rows)
    usual = np.ones(len(rows), bool)
    if model.final_model:  # the rows that it answered are mostly hard ones, which weigh less
        usual = np.random.default_rng(0).random(len(rows)) < rows.weights / rows.weights.max()
    warned = warn_about(model, rows.x[usual], outcomes[OWN][usual], quoting=False)
    has_panel = holds_population(model.planner)
    if rivals and not _can_teach(rows if train is None else train):
        notes.append(
            f"There are no rivals: they need at least {folding.FEWEST_ROWS} rows of two classes, in"
            " several groups, to learn from. Give the training table."
        )
    elif rivals and train is not None:
        outcomes |= rival_outcomes(model, train, rows.x, compared, model.planner)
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
    notes += drift_notes(model, rows, outcomes[OWN])
    return Evidence(
        model,
        rows,
        outcomes,
        Design(rows.groups),
        f"On {_rows_and_groups(rows)}",
        notes,
        warned,
        handicapped,
        training=train,
    )


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    compare: Iterable[Any] | None = None,
    folds: int | None = None,
    rivals: bool = True,
    groups: Any = None,
    cv: Any = None,
    sample_weight: Any = None,
    time: Any = None,
    n_jobs: int | None = None,
) -> Evidence:
    """Judge a model on the rows that it was fitted to, by refitting it without each fold in turn.

    Under "auto" the chosen candidate is refitted. A large table needs only its first folds.

    Parameters
    ----------
    model : Model or fitted CostAwareClassifier
    X, y : table of n rows, and n labels
    compare, rivals
        As for `evaluate`. The rivals learn from the same folds as the model.
    folds : int, optional
        By default 5 for a panel or a protocol, and 3 for the slower methods.
    groups, sample_weight, time : arrays of shape (n,), optional
        As they were given to `fit`. With `time`, the folds are periods of the later half of the
        rows, each judged by a fit to the rows before it.
    cv : scikit-learn splitter, or list of (train, test), optional
        In place of `folds`.
    n_jobs : int, optional
        How many folds are fitted at once; -1 is one for each core.

    Returns
    -------
    Evidence
    """
    model = with_withheld_categories(_fitted(model), X)
    inputs.check_same_order(X, groups=groups, sample_weight=sample_weight, time=time)
    rows = labelled_rows(model, X, y)
    records, kept = Records.stated(len(rows), groups, time, sample_weight), None
    if cv is None:
        check_same_records(model, records, "{}=...")
    elif folds is not None:
        raise InputError("cv and folds both say how to split the rows. Give one of them.")
    else:  # its row numbers are those of X, rows of weight 0 included
        unweighted = replace(records, weights=None).applied_to(
            replace(rows, weight=None), model.classes
        )
        kept = folding.from_splitter(cv, unweighted, groups)
        rows = replace(unweighted, weight=records.weights_of(rows))
        kept = [folding.Fold(*(part[rows.weights[part] > 0] for part in fold)) for fold in kept]
    rows = rows if kept else records.applied_to(rows, model.classes)
    return by_refitting(
        model, rows, compared_panel(model, compare, rivals), kept or folds, rivals, workers(n_jobs)
    )


def by_refitting(
    model: Model,
    rows: Rows,
    compared: Array | None,
    folds: int | list[folding.Fold] | None,
    rivals: bool,
    jobs: int = 1,
) -> Evidence:
    """`cross_validate`, for rows that are encoded already."""
    if model.fitted_with["estimator"] != "CostAwareClassifier":
        raise InputError(
            "cross_validate refits a CostAwareClassifier. Use scikit-learn's for this."
        )
    every = folds if isinstance(folds, list) else _folds(model, rows, folds)
    if (
        not every
        or not _can_teach(rows)
        or min(len(np.unique(rows.y[fold.train])) for fold in every) < 2
    ):
        raise InputError(
            f"Cross-validation needs {folding.FEWEST_ROWS} rows, and two classes among those that"
            " each fold learns from. Give more rows, or finer groups."
        )

    sent = detached(model)  # to other processes: the rows hold a final model's answers already

    def judge(train: Rows, x: Array) -> tuple[dict[str, Outcome], dict[str, float]]:
        planner = folding.planner_for(sent, train)
        policy, terms = folding.refitted(sent, train, planner)
        others = rival_outcomes(sent, train, x, compared, planner) if rivals else {}
        outcomes = {OWN: replay(policy, terms, x)} | others
        return outcomes, _on_own_rows(policy, terms, sent, train)

    used = every if isinstance(folds, list) else folding.enough_of(every, rows)
    by_fold = folding.each_fold(rows, used, judge, jobs)
    outcomes = folding.joined([outcomes for outcomes, _ in by_fold], used)
    numbers = np.concatenate([fold.judged for fold in used])
    order = numbers.argsort(stable=True)
    judged = replace(rows, group=rows.groups)[
        numbers[order]
    ]  # a row that is judged twice is a group
    own = outcomes.pop(OWN).with_final_answers(judged)
    outcomes = {OWN: own} | final_model_alone(model, judged) | outcomes
    periods = np.arange(len(used)).repeat([len(fold.judged) for fold in used])[order]
    design = Design(judged.groups, None if rows.time is None else periods, WIDENING_FOR_FOLDS)
    final, fitted = (
        _on_own_rows(model.acting_policy, model.acting_terms, model, rows),
        [means for _, means in by_fold if means],
    )
    offsets = {
        name: final[name] - np.array([means[name] for means in fitted if name in means])
        for name in final
    }
    which = f"{len(used)} of " * (len(used) < len(every))
    kind = "fold" if rows.time is None else "later period"
    basis = f"Cross-validated on {_rows_and_groups(judged)} ({which}{_counted(len(every), kind)})"
    settled = ["the choice of candidate"] * (model.method != model.fitted_with["method"])
    settled += ["how dear the promise makes a miss"] * bool(model.promises)
    notes = [
        f"Each fold refits the {model.method} model{' and the rivals' * rivals} without its rows."
    ]
    notes += [f"Settled once, on all rows: {' and '.join(settled)}."] * bool(settled)
    return Evidence(model, judged, outcomes, design, basis, notes, refitted=True, offsets=offsets)


def _on_own_rows(policy: Policy, terms: Terms, model: Model, rows: Rows) -> dict[str, float]:
    """A policy's means on the rows of its fit; none if they cannot support any."""
    rows = rows.at_most(OWN_ROWS, len(model.classes))
    outcome = replay_rows(policy, terms, rows)
    weigher = Weigher.of(model, rows)
    weighted = weigher.weighting(outcome)
    if weighted.weights is None or not (means := weighted.metrics(outcome, rows.y, model.terms)):
        return {}
    means |= recalls(model, outcome.label, rows.y, weighted.weights)
    if rows.final is None:
        return means
    weights = weigher.against_final_model(outcome).standing_in
    return means | recalls(model, outcome.label, rows.final.clip(0), weights, of_final=True)


def _folds(model: Model, rows: Rows, count: int | None) -> list[folding.Fold]:
    if count is None:
        count = FOLDS if folding.is_quick(model.method) else FOLDS_OF_A_SLOW_METHOD
    if not isinstance(count, Integral) or count < 2:
        raise InputError(f"folds is {count!r}. Give a whole number, 2 or more.")
    return folding.split(rows, min(count, rows.independent), model.fitted_with["random_state"] or 0)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _rows_and_groups(rows: Rows) -> str:
    groups = f" in {_counted(rows.independent, 'group')}" * (rows.independent < len(rows))
    return _counted(len(rows), "row") + groups


def _cross_validated_rivals(
    model: Model, rows: Rows, compared: Array | None
) -> tuple[dict[str, Outcome], int]:
    """Also returns how many rows they learned from."""
    most = max(MOST_RIVAL_ROWS, model.training_rows or 0)
    halves_suffice = len(rows) >= 2 * (model.training_rows or most)
    folds = folding.split(
        replace(rows, time=None), 2 if halves_suffice else min(FOLDS, rows.independent), 0
    )

    def judge(train: Rows, x: Array) -> dict[str, Outcome]:
        train = train.at_most(most, len(model.classes))
        return rival_outcomes(model, train, x, compared, model.planner)

    outcomes = folding.joined(folding.each_fold(rows, folds, judge, 1), folds)
    return outcomes, min(most, len(folds[0].train))


def _fitted(model: Any, blanks: Any = None) -> Model:
    if not isinstance(model := getattr(model, "model_", model), Model):
        raise InputError("Give a cwcf.Model, or one of cwcf's estimators after its fit.")
    return reading_blanks(model, blanks)


def reading_blanks(model: Model, blanks: Any) -> Model:
    """The model, with `blanks` in place of the reading of its fit, if they are given."""
    if blanks is None:
        return model
    readings = as_readings(read_blanks(blanks, model.schema))
    return replace(model, fitted_with=model.fitted_with | {"blanks": readings})


def compared_panel(model: Model, names: Iterable[Any] | None, rivals: bool) -> Array | None:
    if not (mask := model.mask(names)).any():
        return None
    if not rivals:
        raise InputError("A panel to compare with is a rival. Leave it out, or allow the rivals.")
    return mask


def _can_teach(rows: Rows) -> bool:
    return len(rows) >= folding.FEWEST_ROWS and min(len(np.unique(rows.y)), rows.independent) > 1
