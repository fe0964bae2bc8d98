"""Builds the rows that candidates are fitted to and compared on: synthetic, or a large table's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.sizing import TAUGHT_CELLS, TAUGHT_ROWS, is_taught
from cwcf.learners.teacher.binning import Binning
from cwcf.learners.teacher.column_order import with_features_in
from cwcf.learners.teacher.context import SourcesByContext, context_of
from cwcf.learners.teacher.neighbours import people
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.real_rows import (
    DRAWS,
    ROWS_A_CLASS,
    as_in_use,
    columns_in_fixed_order,
    hole_rates,
    plain_tree_of,
    prepared,
    rare_weighty_classes,
    scarce_classes,
    with_holes_filled,
    with_rare_classes_repeated,
    with_unseen_rows,
)
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.teacher.source import SyntheticSource, source_for
from cwcf.learners.teacher.unrelated_classes import unrelated_classes
from cwcf.learners.training.task import Task

# These bound a search's time and memory: the synthetic rows at full effort, their cells in a wide
# table, the rows that policies are compared on, and the rows taken from a large table.
POPULATION_ROWS, POPULATION_CELLS, HOLDOUT_ROWS, MOST_REAL_ROWS = 24_000, 5_000_000, 5000, 100_000
# Floors under those bounds, so that a low effort or a very wide table still has rows to learn from.
FEWEST_POPULATION_ROWS, FEWEST_WIDE_ROWS, FEWEST_HOLDOUT_ROWS = 2000, 4000, 500
# Relative to the most synthetic rows that the cells allow: the holdout, and the real rows of a
# large table. Real rows get more, as a hard label says less than a soft one.
HOLDOUT_SHARE, REAL_FACTOR = 0.25, 3


@dataclass(frozen=True)
class ReorderedSource:
    """Draws the rows of a source that was fitted to the features in another order."""

    source: SyntheticSource | SourcesByContext
    order: Array  # (F,): the source's column for each feature

    def complete(self, count: int, random: np.random.Generator) -> SoftRows:
        return self.source.complete(count, random).with_features_in(self.order)

    def with_holes(self, count: int, random: np.random.Generator) -> SoftRows:
        return self.source.with_holes(count, random).with_features_in(self.order)

    def proba(self, x: Array) -> Array:
        """Returns (n, C) the labelling model's class probabilities for the real rows `x`.

        It works only for one model, as each fold has, and not for one model for each value of a
        feature.
        """
        assert isinstance(self.source, SyntheticSource)
        return self.source.proba(x[:, self.order.argsort()])

    def blurred(self, factor: float) -> "ReorderedSource":
        return replace(self, source=self.source.blurred(factor))

    def by_fold(
        self, rows: Rows, random: np.random.Generator
    ) -> Iterator[tuple[Rows, "ReorderedSource"]]:
        """Yields each fold's held-out real `rows`, and a source that was fitted without them.

        Only the labels and groups of `rows` are read, so their columns need no reordering.
        """
        for unseen, source in self.source.by_fold(rows, random):
            yield unseen, replace(self, source=source)


@dataclass(frozen=True)
class SearchData:
    task: Task  # with its rows in a canonical order; no fit sees its validation rows
    source: ReorderedSource | None  # None for a large table
    population: Population
    holdout: SoftRows  # synthetic, or of a large table, some of its validation rows
    unseen: SoftRows | None  # the validation rows, if there are any


def search_data(task: Task, effort: float = 1, needs_unseen: bool = False) -> SearchData:
    """Returns the rows to search for policies on, others to compare them on, and validation rows.

    The first two are synthetic unless the table is large. `effort` below 1 makes them fewer.
    `needs_unseen` asks for real validation rows to be set aside even from a small table.

    The result depends on no seed, and on no order of rows or columns. Many trees are nearly as good
    as the best, so other draws would pick another, and people who fit one table twice must get one
    tree.
    """
    task = prepared(task)
    order = columns_in_fixed_order(task.train)
    data = _in_given_order(with_features_in(order, task), effort, needs_unseen)
    back = order.argsort()
    return SearchData(
        with_features_in(back, data.task),
        data.source and replace(data.source, order=back),
        data.population.with_features_in(back),
        data.holdout.with_features_in(back),
        data.unseen and data.unseen.with_features_in(back),
    )


def _in_given_order(task: Task, effort: float, needs_unseen: bool) -> SearchData:
    taught, random = is_taught(*task.train.x.shape), np.random.default_rng(DRAWS)
    unrelated = unrelated_classes(task.train, task.categories)
    whole = task
    if needs_unseen or not taught:
        task = with_unseen_rows(task, random)
    if (
        not taught
        and np.delete(
            scarce_classes(task.valid, whole) & rare_weighty_classes(whole), unrelated
        ).any()
    ):
        # However large the table, a tree cannot learn a class from so few rows without a teacher.
        count = max(FEWEST_POPULATION_ROWS, min(TAUGHT_ROWS, TAUGHT_CELLS // task.features) // 2)
        task, taught = task if needs_unseen else whole, True
        task = replace(task, train=task.train.at_most(count, task.classes))
    # Only recorded values may judge, or set a threshold.
    recorded, task = task, as_in_use(task, random)
    share, most = min(1, effort) ** 0.5, max(FEWEST_WIDE_ROWS, POPULATION_CELLS // task.features)
    holdout_rows = max(
        FEWEST_HOLDOUT_ROWS, min(int(share * HOLDOUT_ROWS), int(HOLDOUT_SHARE * most))
    )
    source: SyntheticSource | SourcesByContext | None = None
    context = context_of(task)
    if taught:
        source = single = source_for(task, DRAWS, random, unrelated)
        tree = single.teacher.tree
        if context is not None:
            by_kind = SourcesByContext.fit(task, context, DRAWS, random, unrelated)
            if by_kind.beats(single, task):
                source, share = by_kind, 2 * share
        count = max(
            FEWEST_POPULATION_ROWS,
            min(int(share * POPULATION_ROWS), most),
            ROWS_A_CLASS * task.classes,
        )
        rows = source.complete(count, random)
        holdout = source.with_holes(holdout_rows, random)
    else:
        complete = with_holes_filled(
            task.train.at_most(min(MOST_REAL_ROWS, REAL_FACTOR * most), task.classes), task, random
        )
        rows = SoftRows.of(with_rare_classes_repeated(complete, random), task.terms.loss)
        tree, kept = plain_tree_of(complete, task), task.valid.at_most(holdout_rows, task.classes)
        holdout = SoftRows.of(kept[random.permutation(len(kept))], task.terms.loss)
        prior = task.prior + 1e-12
        rows, holdout = rows.evened(prior, unrelated), holdout.evened(prior, unrelated)
    binning = Binning.of(rows.x, recorded.train, tree)
    population = Population.of(
        rows, binning, task.categories, task.learnable, hole_rates(task), people(task.train)
    )
    # Five people of a sample are five people of the table, so a large table counts on a sample.
    real = replace(task.train, group=task.train.persons)
    population = population.counting(
        real.at_most(min(TAUGHT_ROWS, REAL_FACTOR * most), task.classes), binning
    )
    population = replace(population, context=context, unrelated=unrelated)
    unseen = SoftRows.of(task.valid, task.terms.loss) if len(task.valid) else None
    as_given = None if source is None else ReorderedSource(source, np.arange(task.features))
    return SearchData(recorded, as_given, population, holdout, unseen)
