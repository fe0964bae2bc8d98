"""Prepares the rows on which a user's own decision tree is measured and completed."""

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
    """Returns the planner for a decision tree that the user wrote as the YAML `text`.

    Synthetic rows, which are slow to make, are prepared only if a case can reach a branch that was
    left to be learned. `effort` and `max_leaves` apply to the search for each such branch.
    """
    real = task.train.at_most(MOST_ROWS, task.classes)
    planner = WrittenPlanner.of(text, wording, SoftRows.of(real, task.terms.loss), real.persons)
    if checked_paths(planner.draft, wording, task.terms).keys().isdisjoint(planner.draft.open):
        return planner
    population = _population(task, real, effort)
    ground = Ground(population, _values_in_bins(population, real.x), effort, max_leaves)
    return replace(planner, ground=ground)


def _population(task: Task, real: Rows, effort: float) -> Population:
    """Returns the binned rows that a tree search uses, with the `real` rows attached.

    Those are counted so that no learned branch holds fewer than five people.
    """
    population = ready_to_search(task, effort).population
    assert population.sharp is not None
    binning = Binning(population.edges, population.sharp, population.level_bins)
    return population.counting(replace(real, group=real.persons), binning)


def _values_in_bins(population: Population, real: Array) -> Array:
    """Returns (M, F) a value for each binned cell of `population`, drawn from `real` in that bin.

    A user's tree needs values and not bins: its threshold may lie within a bin, and its category
    may share a bin with others.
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
