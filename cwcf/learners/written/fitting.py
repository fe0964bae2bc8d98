"""Preparing the rows that a written protocol is judged and completed on."""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.auto.pilots import ready_to_search
from cwcf.learners.teacher.binning import Binning
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.task import Task
from cwcf.learners.written.growing import Ground
from cwcf.learners.written.planner import WrittenPlanner
from cwcf.plans.wording import Wording
from cwcf.plans.written.paths import checked_paths

MOST_ROWS = 30_000  # enough to state each answer's share to within a per cent


def fit(text: str, wording: Wording, task: Task, effort: float, max_leaves: int) -> WrittenPlanner:
    """Returns the protocol's planner. A teacher is trained only if an open branch is reachable."""
    real = task.train.at_most(MOST_ROWS, task.classes)
    planner = WrittenPlanner.of(text, wording, SoftRows.of(real, task.terms.loss), real.persons)
    if checked_paths(planner.draft, wording, task.terms).keys().isdisjoint(planner.draft.open):
        return planner
    population = _population(task, real, effort)
    ground = Ground(population, _values_in_bins(population, real.x), effort, max_leaves)
    return replace(planner, ground=ground)


def _population(task: Task, real: Rows, effort: float) -> Population:
    """Returns the usual population for a protocol's search, counting the people of `real`."""
    population = ready_to_search(task, effort).population
    assert population.sharp is not None
    binning = Binning(population.edges, population.sharp, population.level_bins)
    return population.counting(replace(real, group=real.persons), binning)


def _values_in_bins(population: Population, real: Array) -> Array:
    """Returns (M, F) a value for each cell, drawn from the real rows in the same bin.

    A written threshold may lie within a bin, and a written category may share its bin with others.
    """
    assert population.real_bins is not None
    random, x = np.random.default_rng(0), np.empty(population.bins.shape)
    for feature, bins in enumerate(population.bins.T):
        order = np.lexsort((real[:, feature], population.real_bins[:, feature]))
        there = population.real_bins[order, feature]
        first, end = there.searchsorted(bins), there.searchsorted(bins, "right")
        drawn = first + (random.random(len(bins)) * (end - first)).astype(int)
        x[:, feature] = real[order[drawn.clip(max=len(order) - 1)], feature]
    return x
