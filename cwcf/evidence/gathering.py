"""The two ways to judge a model: on new rows, and by cross-validation on its own."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError
from cwcf.evidence import folds as folding
from cwcf.evidence.result import Evidence
from cwcf.evidence.rivals import OWN, PANEL, holds_population, rival_outcomes
from cwcf.fit.training_data import labelled_rows
from cwcf.model.batches import warn_about
from cwcf.model.model import Model
from cwcf.problem.evaluator import Outcome, replay
from cwcf.problem.rows import Rows

FOLDS, FOLDS_OF_A_SLOW_METHOD = 5, 3
FAIR_SHARE = 0.6  # of the model's training rows: a rival with fewer is at a disadvantage
MOST_RIVAL_ROWS = 20_000  # unless the model had more


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    compare: Iterable[Any] | None = None,
    training: tuple[Any, Any] | None = None,
    rivals: bool = True,
) -> Evidence:
    """Judge a model on labelled rows that it was not fitted to.

    Parameters
    ----------
    model : Model or fitted estimator
    X, y : table of n rows, and n labels
    compare : list of names, optional
        The panel that is in use today, as one more rival.
    training : (X, y), optional
        The model's training rows, for the rivals to learn from. Without them the rivals are
        cross-validated on `X`, except a panel that the model can find in what it holds.
    rivals : bool, default True
        False leaves them out, and so trains nothing.

    Returns
    -------
    Evidence
    """
    model = _fitted(model)
    rows, compared = labelled_rows(model, X, y), _compared(model, compare, rivals)
    if training is not None and (not isinstance(training, tuple | list) or len(training) != 2):
        raise InputError("training must be a pair (X, y).")
    train = None if training is None else labelled_rows(model, *training)
    outcomes, notes, handicapped = {OWN: model.replay(rows.x)}, [], list[str]()
    warnings = warn_about(model, rows.x, outcomes[OWN], quoting=False)
    has_panel = holds_population(model.policy)
    if rivals and not _can_teach(rows if train is None else train):
        notes.append(
            "There are no rivals: they need at least"
            f" {folding.FEWEST_ROWS} rows of two classes to learn from. Give the training table."
        )
    elif rivals and train is not None:
        outcomes |= rival_outcomes(model, train, rows.x, compared, model.policy)
        notes.append(f"The rivals learned from the {len(train):,} training rows.")
    elif rivals:
        found, learned = _cross_validated_rivals(model, rows, compared)
        outcomes |= found
        notes.append(
            (
                "The best fixed panel comes from the model's training. The other"
                if has_panel
                else "The"
            )
            + f" rivals were cross-validated on these rows, learning from {learned:,} at a time."
        )
        if learned < FAIR_SHARE * (model.training_rows or 0):
            handicapped = [name for name in found if name != PANEL or not has_panel]
            notes.append(
                f"The model learned from {model.training_rows:,}, so that favours it. For a fair"
                " comparison, give the training table too."
            )
    basis = f"On {len(rows):,} rows"
    return Evidence(model, rows, outcomes, basis, notes, warnings, handicapped, False, train)


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    compare: Iterable[Any] | None = None,
    folds: int | None = None,
    rivals: bool = True,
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

    Returns
    -------
    Evidence
    """
    model = _fitted(model)
    rows, compared = labelled_rows(model, X, y), _compared(model, compare, rivals)
    if model.fitted_with["estimator"] != "CostAwareClassifier":
        raise InputError(
            "cross_validate refits a CostAwareClassifier. Use scikit-learn's for this."
        )
    if folds is None:
        folds = FOLDS if folding.is_quick(model.method) else FOLDS_OF_A_SLOW_METHOD
    if not isinstance(folds, Integral) or folds < 2:
        raise InputError(f"folds is {folds!r}. Give a whole number, 2 or more.")
    if not _can_teach(rows):
        raise InputError(f"Cross-validation needs {folding.FEWEST_ROWS} rows of two classes.")

    def judge(train: Rows, x: Array) -> dict[str, Outcome]:
        policy = folding.refitted(model, train)
        others = rival_outcomes(model, train, x, compared, policy) if rivals else {}
        return {OWN: replay(policy, model.acting_terms, x)} | others

    every = folding.split(rows.y, min(folds, len(rows)), model.fitted_with["random_state"] or 0)
    parts = folding.enough_of(every, rows.y)
    outcomes, judged = folding.out_of_fold(rows, parts, judge), np.sort(np.concatenate(parts))
    which = f"{len(parts)} of " * (len(parts) < len(every))
    basis = f"Cross-validated on {len(judged):,} rows ({which}{len(every)} folds)"
    settled = ["the choice of candidate"] * (model.method != model.fitted_with["method"])
    settled += ["how dear the promise makes a miss"] * bool(model.promises)
    notes = [
        f"Each fold refits the {model.method} model{' and the rivals' * rivals} without its rows."
    ]
    notes += [f"Settled once, on all rows: {' and '.join(settled)}."] * bool(settled)
    return Evidence(model, rows[judged], outcomes, basis, notes, [], [], refitted=True)


def _cross_validated_rivals(
    model: Model, rows: Rows, compared: Array | None
) -> tuple[dict[str, Outcome], int]:
    """Also returns how many rows they learned from."""
    most = max(MOST_RIVAL_ROWS, model.training_rows or 0)
    halves_suffice = len(rows) >= 2 * (model.training_rows or most)
    parts = folding.split(rows.y, 2 if halves_suffice else FOLDS, 0)

    def judge(train: Rows, x: Array) -> dict[str, Outcome]:
        train = train.at_most(most, len(model.classes))
        return rival_outcomes(model, train, x, compared, model.policy)

    return folding.out_of_fold(rows, parts, judge), min(most, len(rows) - len(parts[0]))


def _fitted(model: Any) -> Model:
    if not isinstance(model := getattr(model, "model_", model), Model):
        raise InputError("Give a cwcf.Model, or one of cwcf's estimators after its fit.")
    return model


def _compared(model: Model, names: Iterable[Any] | None, rivals: bool) -> Array | None:
    if not (mask := model.mask(names)).any():
        return None
    if not rivals:
        raise InputError("A panel to compare with is a rival. Leave it out, or allow the rivals.")
    return mask


def _can_teach(rows: Rows) -> bool:
    return len(rows) >= folding.FEWEST_ROWS and len(np.unique(rows.y)) > 1
