"""Prepares the synthetic rows to search on, and cross-validates how far they can be trusted."""

from dataclasses import dataclass, replace

import numpy as np

from cwcf.learners.auto.calibration import edges_over_prior, optimism
from cwcf.learners.auto.pilot_folds import PilotFolds
from cwcf.learners.auto.search import Lesson
from cwcf.learners.auto.unordered import holes_for
from cwcf.learners.protocol.pupil import ProtocolPupil
from cwcf.learners.teacher.search_data import SearchData, search_data
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.task import Task

# Synthetic rows for each fold's quick tree: few, for speed, but more if there are many classes.
PILOT_ROWS, PILOT_ROWS_A_CLASS = 2000, 30


@dataclass(frozen=True)
class PilotedData(SearchData):
    """The rows to search on, with what cross-validation found about them.

    A large table is searched on its own rows and is not cross-validated, so both fields are None.
    """

    pilot_folds: PilotFolds | None = None
    teacher_errors: float | None = None  # the teacher's error cost on real rows, out of fold


def ready_to_search(
    task: Task, effort: float, max_leaves: int = 0, needs_unseen: bool = False
) -> PilotedData:
    """Returns the rows to search on, with their overconfidence measured as `population.optimism`.

    That is the share of a policy's gain over the prior on synthetic rows that does not carry over
    to real rows. It is measured by cross-validating a greedy tree. We use fresh synthetic rows, so
    that what a tree has merely memorised counts in neither figure. `needs_unseen` asks for real
    validation rows to be set aside.
    """
    data = search_data(task, effort, needs_unseen)
    if data.source is None:
        return PilotedData(**vars(data))
    task, random, prior = data.task, np.random.default_rng(0), data.population.prior
    count, loss = max(PILOT_ROWS, PILOT_ROWS_A_CLASS * task.classes), task.terms.loss
    populations, synthetic, real, errors = [], [], [], 0.0
    for unseen, source in data.source.by_fold(task.train, random):
        populations.append(data.population.with_rows(source.complete(count, random)))
        synthetic.append(source.with_holes(count, random))
        real.append(rows := SoftRows.of(unseen, loss))
        errors += len(unseen) * loss.incurred(rows.mass, source.proba(unseen.x)).sum()
    sizes = np.array([len(rows.x) for rows in real])
    folds = PilotFolds(
        [own.bins for own in populations],
        [own.mass for own in populations],
        [SoftRows(rows.x, rows.mass * len(rows.x) / sizes.sum()) for rows in real],
        [rows.first(count // len(sizes)) for rows in synthetic],
        holes_for(data.holdout, task),
    )
    protocol = ProtocolPupil(Lesson(data.population, data.holdout, max_leaves))
    pilots, edges = folds.pilots(protocol, task.terms), np.zeros((2, 2))
    for pilot, size, *tried_on in zip(pilots, sizes, synthetic, real, strict=True):
        edges += [size * edges_over_prior(pilot, task.terms, own, prior) for own in tried_on]
    (stated, on_synthetic), on_real = edges
    share = optimism(on_real * [on_synthetic / stated if stated > 0 else 0, 1])
    data = replace(data, population=replace(data.population, optimism=share))
    return PilotedData(**vars(data), pilot_folds=folds, teacher_errors=errors / sizes.sum())
