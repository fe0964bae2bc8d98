"""Which rows a cascade learns from, and which it is judged on."""

from dataclasses import dataclass, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.rows import Rows
from cwcf.learners.judging import ONE_SPLIT_FROM
from cwcf.learners.teacher.neighbours import people
from cwcf.learners.teacher.real_rows import DRAWS, FEWEST_UNSEEN, MOST_UNSEEN, scarce_classes
from cwcf.learners.teacher.stacking import ENOUGH_HELD_OUT, held_out_folds
from cwcf.learners.training.task import Task

# For cross-validation. They are few, since every rung trains a model for each fold.
FOLDS = 3
# Where the stated probabilities or intervals are what counts, more rows are judged to calibrate
# them on. So many give an interval's coverage to within a point.
CALIBRATION_FOLDS, CALIBRATION_ROWS = 5, 1500


@dataclass(frozen=True)
class Folds:
    """The held-out ("judged") rows of a cascade's training, by one split or by cross-validation.

    Each judged row is predicted by the model of one fold, which has not learned from it.
    """

    rows: Rows  # all that may be learned from, and then any that are only judged
    learnable: int  # how many of them may be learned from
    learned: list[Array]  # for each fold, the row numbers that its model learns
    judged: Array  # (m,): row numbers
    judged_weight: Array  # (m,)
    fold: Array  # (m,): whose model predicts each judged row

    @staticmethod
    def of(whole: Task, split: Task, unrelated: list[int]) -> "Folds":
        """Returns a task's folds: its validation split if that suffices, or cross-validation.

        `split` is the task `whole` with validation rows set aside. We cross-validate if those hold
        too few rows of a class that matters, or too few to calibrate on and to choose the stopping
        thresholds. The `unrelated` classes, which the features do not predict, are not learned and
        so do not count. We also cross-validate a table of fewer than `ONE_SPLIT_FROM` people,
        unless the caller supplied the validation rows.
        """
        if not isinstance(whole.terms.loss, ErrorMatrix) and len(split.valid) < CALIBRATION_ROWS:
            parts = whole.train.split(
                [1 / CALIBRATION_FOLDS] * CALIBRATION_FOLDS, np.random.default_rng(0)
            )
            if len(parts := [part for part in parts[::-1] if len(part)]) > 1:  # the latest first
                return Folds.crossed(whole.train, _enough(parts, CALIBRATION_ROWS), whole.classes)
        scarce = scarce_classes(split.valid, whole)
        scarce[unrelated] = False
        is_own = len(split.train) < len(whole.train)
        if scarce.any() or (is_own and len(split.valid) < FEWEST_UNSEEN):
            parts = whole.train.split([1 / FOLDS] * FOLDS, np.random.default_rng(0))
            if all(len(part) for part in parts):
                return Folds.crossed(whole.train, parts, whole.classes)
        elif is_own and people(whole.train) < ONE_SPLIT_FROM:  # as `auto` judges the others
            parts = held_out_folds(whole.train, DRAWS)
            return Folds.crossed(whole.train, _enough(parts, ENOUGH_HELD_OUT), whole.classes)
        return Folds.single(split, is_own)

    @staticmethod
    def single(split: Task, is_own: bool) -> "Folds":
        """Returns one fold, made of the task's training rows and its validation rows.

        `is_own` says that cwcf set the validation rows aside itself. Only then are they added to
        the last round of training. Those that the user gave are never learned.
        """
        rows, first = _joined(split.train, split.valid), len(split.train)
        judged = np.arange(first, len(rows))
        learnable = len(rows) if is_own else first
        return Folds(rows, learnable, [np.arange(first)], judged, split.valid.weights, 0 * judged)

    @staticmethod
    def crossed(rows: Rows, parts: list[Array], classes: int) -> "Folds":
        """Returns a cross-validation, with one fold judged on each index array in `parts`.

        A row in none of them is always learned, and never judged.
        """
        fold = np.full(len(rows), -1)
        for number, part in enumerate(parts):
            fold[part] = number
        some = Rows(np.arange(len(rows)), rows.y, rows.weight)[fold >= 0]
        some = some.at_most(MOST_UNSEEN, classes)
        learned = [np.flatnonzero(fold != number) for number in range(len(parts))]
        return Folds(rows, len(rows), learned, some.x, some.weights, fold[some.x])

    def judged_of(self, rows: Rows) -> Rows:
        """Returns the held-out ones among `rows`, which are `self.rows` or a binned copy."""
        return replace(rows[self.judged], weight=self.judged_weight)


def _enough(parts: list[Array], rows: int) -> list[Array]:
    """Returns as many of the first `parts` as it takes to hold so many `rows`."""
    return parts[: 1 + np.cumsum([*map(len, parts)]).searchsorted(rows)]


def _joined(train: Rows, valid: Rows) -> Rows:
    """Concatenates the two, keeping any final model's answers, with each person as a group."""
    rows = train.joined(valid)
    group = np.r_[train.persons, len(train) + valid.persons]
    if train.final is None:
        return replace(rows, group=group)
    final, proba = np.r_[train.final, valid.final], np.r_[train.final_proba, valid.final_proba]
    return replace(rows, group=group, final=final, final_proba=proba)
