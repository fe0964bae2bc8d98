"""The real rows on which `auto`'s candidates are judged, and the rows that they may learn first.

Two policies' costs can be told apart far better on the same rows than on different ones. So the
candidates that cross-validate themselves use the teacher's folds, or the cascade's held-out rows.
"""

from typing import NamedTuple

import numpy as np

from cwcf.core.rows import Rows
from cwcf.learners.teacher.neighbours import people
from cwcf.learners.teacher.real_rows import DRAWS, FEWEST_UNSEEN, scarce_classes, with_unseen_rows
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.teacher.stacking import held_out_folds
from cwcf.learners.training.task import Task

ONE_SPLIT_FROM = 2500  # people: a smaller table cannot spare rows, and is cross-validated
MOST_JUDGED = 2000  # rows: more would take long, and hardly sharpen the comparison


class Fold(NamedTuple):
    learned: Rows
    judged: Rows  # none of which is among `learned`
    truth: SoftRows  # the judged rows again; the masses of all folds together add up to 1


def one_split(task: Task) -> Task | None:
    """Returns a `prepared` task with validation rows set aside, or None if it cannot spare any."""
    if people(task.train) < ONE_SPLIT_FROM and len(task.valid) < FEWEST_UNSEEN:
        return None
    split = with_unseen_rows(task, np.random.default_rng(DRAWS))
    return None if scarce_classes(split.valid, task).any() else split


def judging_folds(task: Task) -> list[Fold]:
    """Returns the folds of a `prepared` task: one split if it is large, or else several.

    They depend on its rows alone.
    """
    rows, split = task.train, one_split(task)
    parts = (
        [(split.train, split.valid)]
        if split
        else [
            (rows[np.setdiff1d(np.arange(len(rows)), fold)], rows[fold])
            for fold in held_out_folds(rows, DRAWS)
        ]
    )
    folds, total = [], sum(len(judged) for _, judged in parts)
    for learned, judged in parts:
        some = judged.at_most(MOST_JUDGED // len(parts), task.classes)
        mass = task.terms.loss.mass(some) * some.weights[:, None] / len(some)
        folds.append(Fold(learned, some, SoftRows(some.x, mass * len(judged) / total)))
    return folds
