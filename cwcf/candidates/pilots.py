"""Pilot protocols, which measure how far the teacher's rows flatter a policy."""

from dataclasses import replace

import numpy as np

from cwcf.candidates.calibration import edges_over_prior, optimism
from cwcf.candidates.protocol.search import pilot_protocol
from cwcf.teacher.search_data import SearchData, search_data
from cwcf.teacher.soft_rows import SoftRows
from cwcf.training.task import Task

PILOT_ROWS, PILOT_ROWS_A_CLASS = 2000, 30


def measured_optimism(data: SearchData, max_leaves: int) -> float:
    """Grows a quick protocol from each fold's teacher, and tries it on that fold's rows."""
    if data.source is None:
        return 0.0
    task, random, edges = data.task, np.random.default_rng(0), np.zeros(2)
    for unseen, source in data.source.by_fold(task.train, random):
        rows = source.complete(max(PILOT_ROWS, PILOT_ROWS_A_CLASS * task.classes), random)
        pilot = pilot_protocol(data.population.with_rows(rows), task.terms, max_leaves)
        real = SoftRows.of(unseen, task.classes)
        edges += len(unseen) * edges_over_prior(pilot, task.terms, real, data.population.prior)
    return optimism(edges)


def ready_to_search(
    task: Task, effort: float, max_leaves: int = 0, needs_unseen: bool = False
) -> SearchData:
    data = search_data(task, effort, needs_unseen)
    population = replace(data.population, optimism=measured_optimism(data, max_leaves))
    return replace(data, population=population)
