"""Judging a model on the rows of its fit, by refitting it without each fold in turn."""

from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay, replay_rows
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.evidence import folds as folding
from cwcf.evidence.final_model import final_model_alone
from cwcf.evidence.gathering import (
    FOLDS,
    counted,
    fitted_model,
    in_order,
    rows_and_groups,
)
from cwcf.evidence.guidelines import followed
from cwcf.evidence.intervals import Design
from cwcf.evidence.kinds import kind_of
from cwcf.evidence.questions import Questions, from_arguments
from cwcf.evidence.result import Evidence
from cwcf.evidence.rivals import OWN
from cwcf.fit import inputs
from cwcf.fit.options import workers
from cwcf.fit.records.audit_log import Weigher
from cwcf.fit.records.grouping import Records
from cwcf.fit.training_data import (
    check_same_records,
    labelled_rows,
    with_withheld_categories,
)
from cwcf.runtime.final.handing_over import detached
from cwcf.runtime.model import Model

FOLDS_OF_A_SLOW_METHOD = 3
# WIDENING_FOR_FOLDS scales the standard errors: folds share most of their training rows, so their
# errors vary more than those of independent rows. OWN_ROWS is the most rows on which the full model
# is compared with each refit.
WIDENING_FOR_FOLDS, OWN_ROWS = 1.04, 5000


class Refit(NamedTuple):
    """The results of the model that was refitted for one fold."""

    outcomes: dict[str, Outcome]  # its own and the rivals', on the rows that the fold judges
    on_own_rows: dict[str, float]  # its mean figures on its training rows
    on_all_rows: dict[str, float]


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    compare: Any = None,
    folds: int | None = None,
    rivals: bool = True,
    groups: Any = None,
    cv: Any = None,
    sample_weight: Any = None,
    time: Any = None,
    n_jobs: int | None = None,
    by: Any = None,
) -> Evidence:
    """Judge a model on the rows that it was fitted to, by refitting it without each fold in turn.

    For the method "auto", only the candidate that it chose is refitted. On a large table only the
    first folds are run, since they hold rows enough.

    Parameters
    ----------
    model : Model or fitted CostAwareClassifier
    X, y : table of n rows, and n labels
    compare, rivals, by
        As for `evaluate`. The rivals learn from the same folds as the model. Another fitted model
        is not refitted, so these rows flatter it if it has seen them.
    folds : int, optional
        By default 5 for a panel or a protocol, and 3 for the slower methods.
    groups, sample_weight, time : arrays of shape (n,), optional
        As they were given to `fit`. With `time`, the folds are periods of the later half of the
        rows, each judged by a fit to the rows before it.
    cv : scikit-learn splitter, or list of (train, test), optional
        The splits to use in place of `folds`. Each pair holds row indices.
    n_jobs : int, optional
        How many folds are fitted at once; -1 is one for each core.

    Returns
    -------
    Evidence
        The spending, accuracy and total cost of the model and of what it is compared with, with 95%
        intervals. Print it for a summary, or call `to_dict` for the figures.
    """
    model = with_withheld_categories(fitted_model(model), X)
    inputs.check_same_order(X, groups=groups, sample_weight=sample_weight, time=time)
    rows = labelled_rows(model, X, y)
    records, kept = Records.stated(len(rows), groups, time, sample_weight), None
    questions = from_arguments(model, X, rows, records, compare, rivals, by, groups)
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
    if not kept:
        questions = questions.among_weighted(records.weights_of(rows))
        rows = records.applied_to(rows, model.classes)
    return by_refitting(model, rows, questions, kept or folds, rivals, workers(n_jobs))


def by_refitting(
    model: Model,
    rows: Rows,
    questions: Questions,
    folds: int | list[folding.Fold] | None,
    rivals: bool,
    jobs: int = 1,
) -> Evidence:
    """Does the work of `cross_validate`, for rows that are encoded already.

    `folds` are the folds, their number, or None for the default. With `rivals`, each fold also
    refits cwcf's rivals. `jobs` is the number of processes.
    """
    if model.fitted_with["estimator"] == "MissingValueClassifier":
        raise InputError(
            "cross_validate refits a CostAwareClassifier. Use scikit-learn's for this."
        )
    every = folds if isinstance(folds, list) else _folds(model, rows, folds)
    if (
        not every
        or not folding.can_teach(rows)
        or min(len(np.unique(rows.y[fold.train])) for fold in every) < 2
    ):
        raise InputError(
            f"Cross-validation needs {folding.FEWEST_ROWS} rows, and two classes among those that"
            " each fold learns from. Give more rows, or finer groups."
        )

    sent = detached(model)  # for other processes; the rows already hold any final model's answers
    compared, protocols = questions.comparisons.panel, questions.comparisons.protocols

    some = rows.at_most(OWN_ROWS, len(model.classes))

    def judge(train: Rows, x: Array) -> Refit:
        planner = folding.planner_for(sent, train)
        policy, terms = folding.refitted(sent, train, planner)
        others = kind_of(sent).rival_outcomes(sent, train, x, compared, planner) if rivals else {}
        others |= {name: followed(own, sent, train, x) for name, own in protocols.items()}
        outcomes = {OWN: replay(policy, terms, x)} | others
        return Refit(outcomes, *(_means(policy, terms, sent, own) for own in (train, some)))

    used = every if isinstance(folds, list) else folding.enough_of(every, rows)
    by_fold = folding.each_fold(rows, used, judge, jobs)
    outcomes = folding.joined([refit.outcomes for refit in by_fold], used)
    numbers = np.concatenate([fold.judged for fold in used])
    order = numbers.argsort(stable=True)
    # If a row is judged in two folds, its two results count as one group.
    judged, questions = replace(rows, group=rows.groups)[numbers[order]], questions[numbers[order]]
    own = outcomes.pop(OWN).with_final_answers(judged)
    outcomes |= {OWN: own} | final_model_alone(model, judged) | questions.replayed
    periods = np.arange(len(used)).repeat([len(fold.judged) for fold in used])[order]
    design = Design(judged.groups, None if rows.time is None else periods, WIDENING_FOR_FOLDS)
    final = _means(model.acting_policy, model.acting_terms, model, some)
    paired = {}
    if questions.by or questions.sites:
        paired = _paired_offsets(model, [rows[fold.train] for fold in used], by_fold)
    which = f"{len(used)} of " * (len(used) < len(every))
    kind = "fold" if rows.time is None else "later period"
    basis = f"Cross-validated on {rows_and_groups(judged)} ({which}{counted(len(every), kind)})"
    settled = ["the choice of candidate"] * (model.method != model.fitted_with["method"])
    settled += ["how dear the promise makes an error"] * bool(model.promises)
    settled += filter(None, [model.acting_loss.CALIBRATES])
    notes = [
        f"Each fold refits the {model.method} model{' and the rivals' * rivals} without its rows."
    ]
    notes += [f"Settled once, on all rows: {' and '.join(settled)}."] * bool(settled)
    notes += [
        f"There is no refit of {name}: if it was fitted on these rows, they flatter it."
        for name in questions.replayed
    ]
    outcomes = in_order(outcomes, questions)
    return kind_of(model).evidence(
        model,
        judged,
        outcomes,
        design,
        basis,
        notes,
        refitted=True,
        offsets=_offsets(final, [refit.on_own_rows for refit in by_fold]),
        corrections=_offsets(final, [refit.on_all_rows for refit in by_fold]),
        paired_offsets=paired,
        questions=questions,
    )


def _offsets(final: dict[str, float], refits: list[dict[str, float]]) -> dict[str, Array]:
    """Returns, for each figure, the `final` model's value less that of each refit that has one."""
    return {
        name: value - np.array([means[name] for means in refits if name in means])
        for name, value in final.items()
    }


def _paired_offsets(model: Model, trains: list[Rows], by_fold: list[Refit]) -> dict[str, Array]:
    """Returns, for each figure, the full model's value less that of each fold's refit.

    The full model is the one fitted to all rows. Each pair is measured on the same rows, that
    refit's `trains`, so that a difference between sites is not mistaken for one between the models.
    """
    gaps: dict[str, list[float]] = {}
    for train, (_, refit, _) in zip(trains, by_fold, strict=True):
        final = _means(model.acting_policy, model.acting_terms, model, train)
        for name in final.keys() & refit.keys():
            gaps.setdefault(name, []).append(final[name] - refit[name])
    return {name: np.array(own) for name, own in gaps.items()}


def _means(policy: Policy, terms: Terms, model: Model, rows: Rows) -> dict[str, float]:
    """Returns a policy's mean figures and recalls on `rows`, which it may have learned from.

    It returns {} if the rows lack too many of the tests that it orders. These figures are not
    reported. They are compared between the model of all rows and each fold's refit, and the
    intervals are widened by the difference.
    """
    rows = rows.at_most(OWN_ROWS, len(model.classes))
    outcome = replay_rows(policy, terms, rows)
    weigher = Weigher.of(model, rows)
    weighted = weigher.weighting(outcome)
    if weighted.weights is None or not (
        means := weighted.metrics(outcome, rows.truth, model.terms)
    ):
        return {}
    return means | kind_of(model).shares_found(model, rows, outcome, weigher, weighted.weights)


def _folds(model: Model, rows: Rows, count: int | None) -> list[folding.Fold]:
    if count is None:
        count = FOLDS if folding.is_quick(model.method) else FOLDS_OF_A_SLOW_METHOD
    if not isinstance(count, Integral) or count < 2:
        raise InputError(f"folds is {count!r}. Give a whole number, 2 or more.")
    return folding.split(rows, min(count, rows.independent), model.fitted_with["random_state"] or 0)
