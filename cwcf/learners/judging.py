"""The splits of the real rows on which `auto`'s candidates are cross-validated.

Two policies' costs can be compared far more precisely on the same rows than on different ones. So
the candidates that cross-validate themselves all use these folds, which for a small table are also
those of the ensemble that labels the synthetic rows.
"""

from typing import NamedTuple

import numpy as np

from cwcf.core.rows import Rows
from cwcf.learners.teacher.neighbours import people
from cwcf.learners.teacher.real_rows import (
    DRAWS,
    FEWEST_UNSEEN,
    UNSEEN_SHARE,
    scarce_classes,
    with_unseen_rows,
)
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.teacher.stacking import ENOUGH_HELD_OUT, held_out_folds
from cwcf.learners.training.task import Task

# From this many people, one split is enough. On fewer it is too noisy, so we cross-validate.
ONE_SPLIT_FROM = ENOUGH_HELD_OUT / UNSEEN_SHARE
MOST_JUDGED = 2000  # rows: more would take long, and hardly sharpen the comparison


class Fold(NamedTuple):
    learned: Rows
    judged: Rows  # none of which is among `learned`
    truth: SoftRows  # the judged rows again; the masses of all folds together add up to 1


def one_split(task: Task) -> Task | None:
    """Returns the task with validation rows set aside, or None if it should be cross-validated.

    That is so if the table is small, or if the split would hold too few people of a costly class.
    `task` must come from `prepared`, so that every caller gets the same split.
    """
    if people(task.train) < ONE_SPLIT_FROM and len(task.valid) < FEWEST_UNSEEN:
        return None
    split = with_unseen_rows(task, np.random.default_rng(DRAWS))
    return None if scarce_classes(split.valid, task).any() else split


def judging_folds(task: Task) -> list[Fold]:
    """Returns the folds to judge a candidate on: one split for a large table, or else several.

    `task` must come from `prepared`, which puts its rows in a canonical order. The folds use no
    seed, so all candidates get the same ones.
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
