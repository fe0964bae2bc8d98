"""Fits a running estimate. That only stores the rows in folds; the planner does the rest."""

from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.rules import ruled_out
from cwcf.learners.running_estimate.planner import EstimatePlanner
from cwcf.learners.teacher.real_rows import DRAWS, as_in_use, columns_in_fixed_order, prepared
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.task import Run, Task

FOLDS = 5  # of the cross-validation that estimates its cost
MOST_ROWS, MOST_CELLS = 30_000, 5_000_000  # a linear model has little to gain from more


def fit(task: Task, settings: Any, run: Run) -> EstimatePlanner:
    random, rows = np.random.default_rng(DRAWS), prepared(task).train
    rows = rows.at_most(min(MOST_ROWS, MOST_CELLS // task.features), task.classes)
    rows = rows[random.permutation(len(rows))]
    learned = as_in_use(replace(task, train=rows), random).train.x
    ruled = ruled_out(learned, task.terms)
    rows, learned = rows.hiding(ruled), np.where(ruled, np.nan, learned)
    folds = np.zeros(len(rows), int)
    for number, part in enumerate(rows.split([1 / FOLDS] * FOLDS, random)):
        folds[part] = number
    judged, order = SoftRows.of(rows, task.terms.loss), columns_in_fixed_order(rows)
    filled = learned if np.isnan(learned).sum() < np.isnan(rows.x).sum() else None
    return EstimatePlanner(judged, rows.truth, rows.persons, folds, task.categories, order, filled)
