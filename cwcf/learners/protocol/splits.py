"""Finds each feature's best split among some rows, and pairs that are informative together."""

from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.loss import Loss
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.row_cache import RowCache

LEAST_SYNERGY = 0.04  # the share of the impurity that a pair must remove beyond its two halves
# For speed, a node's histogram counts only about this many values: rows times features.
MOST_CELLS = 150_000
# The bounds on that cap, in rows, for very wide and very narrow tables.
FEWEST_ROWS, MOST_ROWS = 600, 4000
FEW_CLASSES = 3  # with more, a large node counts one drawn label a row, not all probabilities
FAINT = 1e-4  # a class with a smaller share of a node's rows is left out there
# The search for pairs grows with the square of bins times features, so both are capped.
PAIR_BINS, PAIR_FEATURES = 4, 100


class Splits(NamedTuple):
    gains: Array  # (F,): the best split's fall in impurity, as a share of the rows' impurity
    is_low: Array  # (cells,): the coarse bins on its low side, feature after feature
    starts: Array  # (F + 1,): where each feature's cells begin

    def low(self, feature: int) -> Array:
        return self.is_low[self.starts[feature] : self.starts[feature + 1]]


class SplitFinder:
    """Finds the best splits from histograms. Classes are weighted by the cost of missing them."""

    def __init__(self, population: Population, loss: Loss) -> None:
        self.impurity, misses = loss.impurity, loss.misses + 1e-3 * loss.misses.max()
        self.population, self.features = population, len(population.categories)
        # A histogram has a cell for each coarse bin of each feature.
        widths = population.coarse_of.max(1).astype(int) + 1
        self.starts, self.owners = (
            np.r_[0, widths.cumsum()],
            np.arange(self.features).repeat(widths),
        )
        coarse = population.coarse_of[np.arange(self.features), population.bins]
        self.cells = (coarse + self.starts[:-1]).astype(np.min_scalar_type(self.starts[-1]))
        self.unordered = np.flatnonzero(((population.categories > 2) & (widths > 2))[self.owners])
        weights = population.mass * misses
        self.weights = (weights / weights.sum(1).mean()).T.copy()  # (C, M)
        self.totals = self.weights.sum(0)
        luck = np.random.default_rng(0).random(len(population)) * self.totals
        self.labels = (self.weights.cumsum(0)[:-1] < luck).sum(0)
        self.cap = int(np.clip(MOST_CELLS / self.features, FEWEST_ROWS, MOST_ROWS))
        self.work = 0.0  # counted, not timed, so that a search repeats exactly
        self._found = RowCache()

    def histogram(self, rows: Array) -> tuple[Array, float]:
        """Returns (classes, cells) the weighted counts of the classes here, and the work done."""
        classes, size = len(self.weights), len(self.owners)
        if classes > FEW_CLASSES and len(rows) * classes > 2 * self.cap:
            rows = rows[: 2 * self.cap]
            present, labels = np.unique(self.labels[rows], return_inverse=True)
            cells = (self.cells.take(rows, 0) + size * labels[:, None]).ravel()
            counts = np.bincount(
                cells, self.totals[rows].repeat(self.features), len(present) * size
            )
        else:
            rows = rows[: self.cap]
            cells, weights = (
                self.cells.take(rows, 0).astype(np.intp).ravel(),
                self.weights.take(rows, 1),
            )
            if classes > FEW_CLASSES:
                weights = weights[weights.sum(1) >= FAINT * weights.sum()]
            counts = np.array(
                [np.bincount(cells, own.repeat(self.features), size) for own in weights]
            )
        work = 1 + (len(cells) * min(classes, 3) + 6 * counts.size) / 100_000
        return counts.reshape(-1, size), work

    def best(self, rows: Array) -> Splits:
        """Returns each feature's best split of `rows`.

        A cached result adds to `work` as if it were computed, so that the cache never changes a
        search.
        """

        def find() -> tuple[Splits, float]:
            counts, work = self.histogram(rows)
            return self._best_of(counts), work

        splits, work = self._found.get(
            rows, "best", find, also_held=len(self.owners) // 8 + self.features
        )
        self.work += work
        return splits

    def _best_of(self, counts: Array) -> Splits:
        whole, order = counts[:, : self.starts[1]].sum(1), np.arange(len(self.owners))
        if not len(self.unordered):
            return self._best_in_order(counts, whole, order)
        # Levels are ordered by the leading class's share, and with more classes by their own too.
        own, lead = counts[:, self.unordered], whole.argmax()
        keys = [(own[lead] + whole[lead] / whole.sum()) / (own.sum(0) + 1)]
        keys += [own.argmax(0) + keys[0]] * (len(whole) > 2)
        found = []
        for key in keys:
            order[self.unordered] = self.unordered[np.lexsort((key, self.owners[self.unordered]))]
            found.append(self._best_in_order(counts[:, order], whole, order))
        first, last = found[0], found[-1]
        is_low = np.where((last.gains > first.gains)[self.owners], last.is_low, first.is_low)
        return Splits(np.maximum(first.gains, last.gains), is_low, self.starts)

    def _best_in_order(self, counts: Array, whole: Array, order: Array) -> Splits:
        """Returns each feature's best split, among those that cut its bins in the given `order`.

        `counts` (classes, cells) holds all features' histograms side by side, in that order, and
        `whole` the total of each class.
        """
        sides = np.empty((len(whole), 2, len(order)), np.float32)
        sides[:, 0] = low = counts.cumsum(1) - whole[:, None] * self.owners
        sides[:, 1] = whole[:, None] - low
        after = self.impurity(sides).sum(0)
        before = after[self.starts[1] - 1]  # a cut after a feature's last cell splits nothing
        gains = before - after
        best, places = np.maximum.reduceat(gains, self.starts[:-1]), np.arange(len(order))
        cuts = np.minimum.reduceat(
            np.where(gains == best[self.owners], places, len(order)), self.starts[:-1]
        )
        is_low = np.empty(len(order), bool)
        is_low[order] = places <= cuts[self.owners]
        return Splits(best / max(before, 1e-9), is_low, self.starts)

    def pairs(self, rows: Array, among: Array) -> list[tuple[float, int, int, Array]]:
        """Returns the pairs of features `among` that gain much more together than apart, as in XOR.

        Each is (joint gain, one feature, the other, the first one's low side), both ways round.
        """
        rows, among = rows[: 2 * FEWEST_ROWS], among[:PAIR_FEATURES]
        coarse = self.cells[rows][:, among] - self.starts[among]
        # Each feature is cut at three quantiles; a category's commonest levels stand alone.
        cuts = np.sort(coarse[:300], 0)[
            (np.arange(1, PAIR_BINS) * min(300, len(rows))) // PAIR_BINS
        ]
        tops = coarse.max(0)
        cuts = np.minimum(cuts, np.maximum(tops, 1) - 1).T  # (f, cuts)
        coded = self.population.categories[among] > 0
        cuts[coded] = np.arange(PAIR_BINS - 1)
        sides = np.where(coded[:, None], coarse[..., None] == cuts, coarse[..., None] <= cuts)
        sides = sides.reshape(len(rows), -1).astype(np.float32)
        weights = self.weights[:, rows].astype(np.float32)
        if len(weights) > FEW_CLASSES:  # the leading classes, and the rest as one
            leading = weights[np.argsort(-weights.sum(1))[: FEW_CLASSES - 1]]
            weights = np.vstack([leading, weights.sum(0) - leading.sum(0)])
        both = np.array([(sides.T * of_class) @ sides for of_class in weights])  # (C, S, S)
        whole, one = weights.sum(1), weights @ sides
        first, second = one[:, :, None], one[:, None, :]
        quarters = [both, first - both, second - both, whole[:, None, None] - first - second + both]
        before = self.impurity(whole)
        alone = before - self.impurity(one) - self.impurity(whole[:, None] - one)
        joint = before - sum(map(self.impurity, quarters))
        extra = np.triu(joint - alone[:, None] - alone) / max(before, 1e-9)
        self.work += 2 + both.size / 4000
        found, seen = [], set()
        for state in np.argsort(-extra, None)[:12]:
            a, b = divmod(int(state), len(extra))
            pair = a // (PAIR_BINS - 1), b // (PAIR_BINS - 1)
            if extra[a, b] > LEAST_SYNERGY and pair[0] != pair[1] and pair not in seen:
                seen.add(pair)
                for side, own, other in [(a, *pair), (b, *pair[::-1])]:
                    cut, bins = cuts.ravel()[side], np.arange(self.population.width)
                    low = bins == cut if coded[own] else bins <= cut
                    found.append(
                        (float(joint[a, b] / before), int(among[own]), int(among[other]), low)
                    )
        return found
