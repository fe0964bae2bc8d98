"""Where the candidates' rows come from: the teacher, or a table so large that it needs none."""

from dataclasses import dataclass, replace

import numpy as np

from cwcf.arrays import Array
from cwcf.problem.rows import Rows, stratified
from cwcf.sizing import is_taught
from cwcf.teacher.encoding import Encoding
from cwcf.teacher.members import TrainingSet
from cwcf.teacher.neighbours import filled
from cwcf.teacher.population import Population
from cwcf.teacher.sampler import Sampler
from cwcf.teacher.soft_rows import SoftRows
from cwcf.teacher.stacking import Teacher, fit_teacher
from cwcf.training.task import Task

FEWEST_VALUES = 8  # a feature with fewer, among many more rows, is never bought
POPULATION_ROWS, POPULATION_CELLS, HOLDOUT_ROWS = 24_000, 5_000_000, 5000
DRAWS, SORTED_COLUMNS = 0, 100  # the seed of the population; the columns that rows are ordered by
MOST_REAL_ROWS, HELD_OUT_SHARE = 100_000, 0.1


@dataclass(frozen=True)
class SyntheticSource:
    """An endless supply of synthetic rows that the teacher has labelled."""

    encoding: Encoding
    sampler: Sampler
    teacher: Teacher
    boost: Array  # (C,): how much more often than its share each class is drawn
    prior: Array
    hole_rates: Array  # (F,)

    def complete(self, count: int, random: np.random.Generator) -> SoftRows:
        """Rows with no hole, whose classes have the shares of the real ones."""
        x, z = self.encoding.snapped(self.sampler(count, random))
        mass = self.teacher.predict_proba(self.encoding.inputs(z)) / self.boost + 1e-12
        return SoftRows(x, mass * self.prior / mass.sum(0))

    def with_holes(self, count: int, random: np.random.Generator) -> SoftRows:
        """The holes are as frequent as the real ones, and fall at random."""
        rows = self.complete(count, random)
        return replace(
            rows, x=np.where(random.random(rows.x.shape) < self.hole_rates, np.nan, rows.x)
        )


@dataclass(frozen=True)
class SearchData:
    """What all candidates are fitted to and tried on."""

    task: Task  # with no feature that has too few values; a large table's has validation rows
    source: SyntheticSource | None  # None for a large table
    population: Population
    holdout: SoftRows
    real: SoftRows | None  # validation rows that the user gave, where the holdout is synthetic


def search_data(task: Task, effort: float = 1) -> SearchData:
    """It depends on the rows alone, not on their order or on a seed.

    Many trees are nearly as good as the best, and other draws would pick another of them. People
    who fit one table twice must get one protocol.
    """
    values = (~np.isnan(task.train.x)).sum(0)
    scarce = values < min(FEWEST_VALUES, len(task.train) / 2)
    train = task.train.hiding(scarce)
    train = train[np.lexsort([train.weights, *train.x.T[:SORTED_COLUMNS], train.y])]
    task, random = replace(task, train=train), np.random.default_rng(DRAWS)
    share, most = min(1, effort) ** 0.5, max(4000, POPULATION_CELLS // task.features)
    holdout_rows = max(500, min(int(share * HOLDOUT_ROWS), most // 4))
    if is_taught(*task.train.x.shape):
        source = source_for(task, DRAWS, random)
        rows = source.complete(max(2000, min(int(share * POPULATION_ROWS), most)), random)
        holdout = source.with_holes(holdout_rows, random)
        real = _as_trial(task.valid[:HOLDOUT_ROWS], task.classes) if len(task.valid) else None
    else:
        task, source, real = _with_validation(task, random), None, None
        rows = _real_rows(task, min(MOST_REAL_ROWS, 3 * most), random)
        kept = task.valid.at_most(holdout_rows, task.classes)
        holdout = _as_trial(kept[random.permutation(len(kept))], task.classes)
    holes = np.isnan(task.train.x).mean(0)
    population = Population.of(rows.x, rows.mass, task.categories, ~scarce, holes, len(task.train))
    return SearchData(task, source, population, holdout, real)


def source_for(task: Task, seed: int, random: np.random.Generator) -> SyntheticSource:
    train = task.train
    prior = (train.prior(task.classes) + 1e-9) / (1 + 1e-9 * task.classes)
    # Classes that are rare or dear to miss are drawn more often, and weighted back.
    misses = task.terms.regrets.max(1)
    boost = np.sqrt((misses / misses.max() + 1e-3) / (prior + 1 / len(train)))
    boost /= boost @ prior
    weights, encoding = train.weights * boost[train.y], Encoding.fit(train.x, task.categories)
    z = filled(encoding.scaler(train.x), train.y, encoding, random)
    inputs = encoding.inputs(z)
    teacher = fit_teacher(
        TrainingSet(inputs, train.y, weights / weights.mean(), task.classes, seed)
    )
    sampler = Sampler.fit(z, inputs, train.y, weights, encoding.numeric, random)
    return SyntheticSource(encoding, sampler, teacher, boost, prior, np.isnan(train.x).mean(0))


def _with_validation(task: Task, random: np.random.Generator) -> Task:
    if len(task.valid):
        return task
    share = min(HELD_OUT_SHARE, HOLDOUT_ROWS / len(task.train))
    train, valid = stratified(task.train.y, (1 - share, share), random)
    return replace(task, train=task.train[train], valid=task.train[valid])


def _real_rows(task: Task, count: int, random: np.random.Generator) -> SoftRows:
    rows = task.train.at_most(count, task.classes)
    rows = rows[random.permutation(len(rows))]
    if np.isnan(rows.x).any():
        encoding = Encoding.fit(rows.x, task.categories)
        guesses = encoding.snapped(filled(encoding.scaler(rows.x), rows.y, encoding, random))[0]
        rows = replace(rows, x=np.where(np.isnan(rows.x), guesses, rows.x))
    return _as_trial(rows, task.classes)


def _as_trial(rows: Rows, classes: int) -> SoftRows:
    return SoftRows(rows.x, np.eye(classes)[rows.y] * rows.weights[:, None] / len(rows))
