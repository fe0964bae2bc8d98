"""Finds a "context": a category that says which other features matter, such as a machine's type.

It predicts nothing alone, so a greedy search passes it over, and one ensemble for all its values
("kinds") blurs them together. Where there is one, each kind gets its own ensemble and synthetic
rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.paired_test import is_clear_gain
from cwcf.learners.teacher.encoding import Encoding
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.teacher.source import SyntheticSource, source_for
from cwcf.learners.teacher.teacher import CLEAR_LEAD
from cwcf.learners.training.task import Task

# Each kind needs its own ensemble, so the kinds must be few and have enough rows. The last two cap
# the time: the rows that are tested, and the features tried, cheapest first.
MOST_KINDS, FEWEST_ROWS, MOST_ROWS, MOST_TRIED = 16, 30, 5000, 60
# The separation that a context adds must be this many standard errors, and at least this share of
# the separation that the features give without it.
STANDARD_ERRORS, LEAST_RATIO = 6, 0.8
# A context must put all but this share of the rows into kinds that are large enough, and may be
# blank in at most as many. Those rows have no teacher of their own.
MOST_ASTRAY = 0.1
# A floor on an input's variance within classes, as a share of all its variance. One that is
# constant in each class would otherwise count without limit.
LEAST_NOISE = 0.05


def context_of(task: Task) -> int | None:
    """Returns a feature whose value says which other features matter, or None if there is none.

    It is one with few values, within which the other features separate the classes far better than
    they do overall.
    """
    rows = task.train.at_most(MOST_ROWS, task.classes)
    if rows.group is not None:
        rows = rows[np.unique(rows.groups, return_index=True)[1]]
    kinds = {feature: _kinds(column) for feature, column in enumerate(rows.x.T)}
    tried = [
        feature
        for feature in np.argsort(task.terms.prices, stable=True).tolist()
        if kinds[feature] is not None
    ]
    if not tried:
        return None
    encoding, found = Encoding.fit(rows, task.categories), []
    inputs = encoding.inputs(encoding.scaler(rows.x)).astype(float)
    for feature in tried[:MOST_TRIED]:
        codes = kinds[feature]
        assert codes is not None
        # A kind of a few rows would seem to separate its classes perfectly.
        common = np.bincount(codes)[codes] >= FEWEST_ROWS
        own, codes, y = inputs[common][:, encoding.owners != feature], codes[common], rows.y[common]
        codes = np.unique(codes, return_inverse=True)[1]
        own = own - _means(own, codes)[codes]
        cells = np.unique(codes * task.classes + y, return_inverse=True)[1]
        noise = np.square(own - _means(own, cells)[cells]).sum(0) / max(
            1, len(own) - cells.max() - 1
        )
        own = own / np.sqrt(np.maximum(noise, LEAST_NOISE * own.var(0) + 1e-9))
        # Sums of squares between classes: each is chi-squared where the classes do not differ.
        within, overall = (np.bincount(by) @ np.square(_means(own, by)).sum(1) for by in (cells, y))
        degrees = own.shape[1] * np.array([cells.max() - codes.max(), len(np.unique(y)) - 1])
        added = within - overall - (degrees[0] - degrees[1])
        if added > max(
            STANDARD_ERRORS * (2 * degrees[0]) ** 0.5, LEAST_RATIO * (overall - degrees[1])
        ):
            found.append((added, feature))
    return max(found)[1] if found else None


def _kinds(column: Array) -> Array | None:
    """Returns (n,) codes if the column has few values, with enough rows of each; else None."""
    _, codes, sizes = np.unique(column, return_inverse=True, return_counts=True)
    is_covered = sizes[sizes >= FEWEST_ROWS].sum() > (1 - MOST_ASTRAY) * len(column)
    usable = 1 < len(sizes) <= MOST_KINDS and is_covered
    return codes if usable and np.isnan(column).mean() < MOST_ASTRAY else None


def _means(values: Array, groups: Array) -> Array:
    members = np.arange(groups.max() + 1)[:, None] == groups
    return members @ values / members.sum(1, keepdims=True).clip(1)


@dataclass(frozen=True)
class SourcesByContext:
    """Draws synthetic rows from a separate generator for each value ("kind") of one feature.

    That feature says which others matter. This class has the methods of a `SyntheticSource`.
    """

    sources: list[SyntheticSource]
    members: list[Array]  # each kind's row numbers
    shares: Array
    prior: Array
    unrelated: list[int]  # classes that the features do not predict, nor the kind

    @staticmethod
    def fit(
        task: Task, context: int, seed: int, random: np.random.Generator, unrelated: list[int]
    ) -> "SourcesByContext":
        """Fits a generator of synthetic rows for each value of the feature `context`.

        Rows with a rare value, or with none, join those of the commonest.
        """
        _, kinds, sizes = np.unique(
            task.train.x[:, context], return_inverse=True, return_counts=True
        )
        kinds = np.where(
            (sizes[kinds] < FEWEST_ROWS) | np.isnan(task.train.x[:, context]), sizes.argmax(), kinds
        )
        members = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]
        sources = [
            source_for(replace(task, train=task.train[own]), seed, random, unrelated)
            for own in members
        ]
        return SourcesByContext(
            sources,
            members,
            np.array([task.train.weights[own].sum() for own in members]) / len(kinds),
            task.train.prior(task.classes) + 1e-12,
            unrelated,
        )

    def beats(self, single: SyntheticSource, task: Task) -> bool:
        """Whether these separate ensembles clearly beat a `single` one for all rows, out of fold.

        An interaction can be real and still not be worth dividing the rows among several models.
        """
        rows, loss = task.train, task.terms.loss
        misfits = np.full(len(rows), np.nan)
        for source, own in zip(self.sources, self.members, strict=True):
            misfits[own] = source.misfits(rows[own], loss)
        lead = np.nan_to_num(rows.weights * (single.misfits(rows, loss) - misfits))
        return is_clear_gain(lead, CLEAR_LEAD)

    def complete(self, count: int, random: np.random.Generator) -> SoftRows:
        return self._mixed(
            [source.complete(own, random) for source, own in self._counts(count)], random
        )

    def with_holes(self, count: int, random: np.random.Generator) -> SoftRows:
        return self._mixed(
            [source.with_holes(own, random) for source, own in self._counts(count)], random
        )

    def blurred(self, factor: float) -> "SourcesByContext":
        return replace(self, sources=[source.blurred(factor) for source in self.sources])

    def by_fold(
        self, rows: Rows, random: np.random.Generator
    ) -> Iterator[tuple[Rows, SyntheticSource]]:
        for source, own in zip(self.sources, self.members, strict=True):
            yield next(source.by_fold(rows[own], random))

    def _counts(self, count: int) -> Iterator[tuple[SyntheticSource, int]]:
        return zip(self.sources, np.ceil(count * self.shares).astype(int).tolist(), strict=True)

    def _mixed(self, parts: list[SoftRows], random: np.random.Generator) -> SoftRows:
        mass = np.vstack(
            [share * part.mass for share, part in zip(self.shares, parts, strict=True)]
        )
        order = random.permutation(len(mass))
        rows = SoftRows(np.vstack([part.x for part in parts])[order], mass[order])
        return rows.evened(self.prior, self.unrelated)
