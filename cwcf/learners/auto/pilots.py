"""Pilot protocols, which measure how far the teacher's rows flatter a policy."""

from dataclasses import replace

import numpy as np

from cwcf.learners.auto.calibration import edges_over_prior, optimism
from cwcf.learners.protocol.search import pilot_protocol
from cwcf.learners.teacher.search_data import SearchData, search_data
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.task import Task

PILOT_ROWS, PILOT_ROWS_A_CLASS = 2000, 30


def measured_optimism(data: SearchData, max_leaves: int) -> float:
    """The share of a policy's edge over the prior on synthetic rows that real rows lack.

    A quick protocol is grown from each fold's teacher. It is tried on that fold's real rows and on
    fresh synthetic ones, so that what it has merely learned by heart counts in neither.
    """
    if data.source is None:
        return 0.0
    task, random, edges = data.task, np.random.default_rng(0), np.zeros((2, 2))
    count, prior = max(PILOT_ROWS, PILOT_ROWS_A_CLASS * task.classes), data.population.prior
    for unseen, source in data.source.by_fold(task.train, random):
        population = data.population.with_rows(source.complete(count, random))
        pilot = pilot_protocol(population, task.terms, max_leaves)
        tried_on = source.with_holes(count, random), SoftRows.of(unseen, task.terms.loss)
        edges += [len(unseen) * edges_over_prior(pilot, task.terms, own, prior) for own in tried_on]
    (stated, synthetic), real = edges
    return optimism(real * [synthetic / stated if stated > 0 else 0, 1])


def ready_to_search(
    task: Task, effort: float, max_leaves: int = 0, needs_unseen: bool = False
) -> SearchData:
    data = search_data(task, effort, needs_unseen)
    population = replace(data.population, optimism=measured_optimism(data, max_leaves))
    return replace(data, population=population)
