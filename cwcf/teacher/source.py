"""Where the candidates' rows come from: the teacher, or a table so large that it needs none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cwcf.arrays import Array
from cwcf.problem.rows import Rows, stratified
from cwcf.problem.rules import ruled_out
from cwcf.sizing import is_taught
from cwcf.teacher.binning import Binning
from cwcf.teacher.encoding import Encoding
from cwcf.teacher.neighbours import class_effect, filled, people
from cwcf.teacher.plain_tree import PlainTree
from cwcf.teacher.population import Population
from cwcf.teacher.sampler import Sampler
from cwcf.teacher.soft_rows import SoftRows
from cwcf.teacher.teacher import Teacher
from cwcf.training.task import Task

FEWEST_VALUES = 8  # a feature with fewer, among many more rows, is never bought
POPULATION_ROWS, POPULATION_CELLS, HOLDOUT_ROWS = 24_000, 5_000_000, 5000
DRAWS, SORTED_COLUMNS = 0, 100  # the seed of the population; the columns that rows are ordered by
MOST_REAL_ROWS, HELD_OUT_SHARE = 100_000, 0.1
ROWS_A_CLASS = 120  # of the population, at least
RARE_SHARE, MOST_COPIES = 0.01, 12  # a rarer class's real rows are repeated, up to so many times
TREE_CELLS = 1_000_000  # of the real rows of a large table that the plain tree is fitted to


@dataclass(frozen=True)
class SyntheticSource:
    """An endless supply of synthetic rows that the teacher has labelled."""

    encoding: Encoding
    sampler: Sampler
    teacher: Teacher
    prior: Array
    hole_rates: Array  # (F,)
    noise: list[int]  # features whose patterns among the real rows are taken for chance

    def complete(self, count: int, random: np.random.Generator) -> SoftRows:
        """Rows with no hole, whose classes have the shares of the real ones."""
        z = self.sampler(count, random)
        for feature in self.noise:
            random.shuffle(z[:, feature])
        x, z = self.encoding.snapped(z)
        mass = self.teacher.predict_proba(x, z) / self.teacher.boost + 1e-12
        return SoftRows(x, mass * self.prior / mass.sum(0))

    def by_fold(
        self, rows: Rows, random: np.random.Generator
    ) -> Iterator[tuple[Rows, "SyntheticSource"]]:
        """Some of the real `rows`, each time with a source that was made without them."""
        points = self.encoding.inputs(self.sampler.z)
        for fold, teacher in self.teacher.folds:
            sampler = self.sampler.without(fold, points, rows, random)
            yield rows[fold], replace(self, sampler=sampler, teacher=teacher)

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
    seen: SoftRows | None  # some of the real training rows, likewise


def scarce_features(rows: Rows) -> Array:
    """(F,): those with too few values to learn from."""
    return (~np.isnan(rows.x)).sum(0) < min(FEWEST_VALUES, len(rows) / 2)


def hole_rates(task: Task) -> Array:
    """(F,): how often each feature is unavailable where its prerequisites allow it."""
    allowed = ~ruled_out(task.train.x, task.terms)
    return (np.isnan(task.train.x) & allowed).sum(0) / allowed.sum(0).clip(1)


def in_fixed_order(rows: Rows) -> Array:
    """Row numbers in an order that does not depend on the one that they came in."""
    return np.lexsort([rows.weights, *rows.x.T[:SORTED_COLUMNS], rows.y])


def search_data(task: Task, effort: float = 1) -> SearchData:
    """It depends on the rows alone, not on their order or on a seed.

    Many trees are nearly as good as the best, and other draws would pick another of them. People
    who fit one table twice must get one protocol.
    """
    scarce = scarce_features(task.train)
    train = task.train.hiding(scarce)
    train = train[in_fixed_order(train)]
    if train.group is not None:  # numbered anew, as the user's order numbered them
        train = replace(train, group=np.unique(train.groups, return_index=True)[1][train.groups])
    task, random = replace(task, train=train), np.random.default_rng(DRAWS)
    share, most = min(1, effort) ** 0.5, max(4000, POPULATION_CELLS // task.features)
    holdout_rows = max(500, min(int(share * HOLDOUT_ROWS), most // 4))
    if is_taught(*task.train.x.shape):
        source = source_for(task, DRAWS, random)
        count = max(2000, min(int(share * POPULATION_ROWS), most), ROWS_A_CLASS * task.classes)
        rows, tree = source.complete(count, random), source.teacher.tree
        holdout = source.with_holes(holdout_rows, random)
        real = SoftRows.of(task.valid[:HOLDOUT_ROWS], task.classes) if len(task.valid) else None
        seen = SoftRows.of(task.train.at_most(HOLDOUT_ROWS, task.classes), task.classes)
    else:
        task, source, real, seen = _with_validation(task, random), None, None, None
        complete = _complete_rows(task, min(MOST_REAL_ROWS, 3 * most), random)
        rows = SoftRows.of(_with_rare_classes_repeated(complete, random), task.classes)
        some = complete.at_most(
            max(TREE_CELLS // task.features, ROWS_A_CLASS * task.classes), task.classes
        )
        tree = PlainTree.fit(some.x, some.y, task.categories, task.classes)
        kept = task.valid.at_most(holdout_rows, task.classes)
        holdout = SoftRows.of(kept[random.permutation(len(kept))], task.classes)
    holes = hole_rates(task)
    binning = Binning.of(rows.x, task.train, tree)
    population = Population.of(rows, binning, task.categories, ~scarce, holes, people(task.train))
    return SearchData(task, source, population, holdout, real, seen)


def source_for(task: Task, seed: int, random: np.random.Generator) -> SyntheticSource:
    train = task.train
    prior = (train.prior(task.classes) + 1e-9) / (1 + 1e-9 * task.classes)
    # Classes that are rare or dear to miss are drawn more often, and weighted back.
    misses = task.terms.regrets.max(1)
    boost = np.sqrt((misses / misses.max() + 1e-3) / (prior + 1 / len(train)))
    boost /= boost @ prior
    weights, encoding = (
        train.weights * boost[train.y],
        Encoding.fit(train, task.categories),
    )
    z = filled(encoding.scaler(train.x), train, encoding, random)
    teacher = Teacher.fit(train, z, encoding, boost, seed)
    inputs, noise = encoding.inputs(z), []
    if teacher.ensemble is None:  # neighbours would hand on any chance pattern
        noise = [
            feature
            for feature in np.setdiff1d(
                np.arange(len(z.T)), teacher.tree.tree.tree_.feature
            ).tolist()
            if not class_effect(inputs[:, encoding.owners == feature], train.y)
        ]
    sampler = Sampler.fit(z, inputs, train, weights, encoding.numeric, random)
    return SyntheticSource(encoding, sampler, teacher, prior, hole_rates(task), noise)


def _with_validation(task: Task, random: np.random.Generator) -> Task:
    if len(task.valid):
        return task
    share = min(HELD_OUT_SHARE, HOLDOUT_ROWS / len(task.train))
    train, valid = task.train.split((1 - share, share), random)
    if not len(valid) or not len(train):  # one group holds nearly all rows
        train, valid = stratified(task.train.y, (1 - share, share), random)
    return replace(task, train=task.train[train], valid=task.train[valid])


def _complete_rows(task: Task, count: int, random: np.random.Generator) -> Rows:
    rows = task.train.at_most(count, task.classes)
    if np.isnan(rows.x).any():
        encoding = Encoding.fit(rows, task.categories)
        guesses = encoding.snapped(filled(encoding.scaler(rows.x), rows, encoding, random))[0]
        rows = replace(rows, x=np.where(np.isnan(rows.x), guesses, rows.x))
    return rows


def _with_rare_classes_repeated(rows: Rows, random: np.random.Generator) -> Rows:
    """The search looks at samples of the rows, which would miss them. Copies share a weight."""
    sizes = np.bincount(rows.y)
    enough = min(RARE_SHARE, 0.5 / len(sizes)) * len(rows)
    copies = np.ceil(enough / sizes[rows.y]).clip(max=MOST_COPIES).astype(int)
    shared = replace(rows, weight=rows.weights / copies)
    return shared[random.permutation(np.arange(len(rows)).repeat(copies))]
