"""How much each feature, or each pair of features, tells about the class among some rows."""

from typing import NamedTuple

import numpy as np

from cwcf.arrays import Array
from cwcf.teacher.population import COARSE, Population

LEAST_SYNERGY = 0.04  # of the entropy: what a pair must tell beyond its two halves
MOST_CELLS = 150_000  # of the rows that one node's histogram is counted on
FEWEST_ROWS, MOST_ROWS = 600, 4000
FEW_CLASSES = 3  # with more, a large node counts one drawn label a row, not all probabilities
PAIR_BINS, PAIR_FEATURES = 4, 100


class Splits(NamedTuple):
    gains: Array  # (F,): the best split's fall in entropy, as a share of the rows' entropy
    low: Array  # (F, COARSE) bool: the coarse bins on its low side


def _entropy(counts: Array) -> Array:
    """Times the total, for class counts (C, ...)."""
    counts = np.maximum(counts, 1e-9)
    total = counts.sum(0)
    return total * np.log(total) - (counts * np.log(counts)).sum(0)


class SplitFinder:
    """Classes weigh as much as it costs to miss them."""

    def __init__(self, population: Population, misses: Array) -> None:
        self.population, self.features = population, len(population.categories)
        columns = np.arange(self.features)
        coarse = population.coarse_of[columns, population.bins]
        self.cells = (coarse + COARSE * columns).astype(np.uint16 if self.features < 2000 else int)
        weights = population.mass * misses
        self.weights = (weights / weights.sum(1).mean()).T.copy()  # (C, M)
        self.totals = self.weights.sum(0)
        luck = np.random.default_rng(0).random(len(population)) * self.totals
        self.labels = (self.weights.cumsum(0)[:-1] < luck).sum(0)
        self.coded = np.flatnonzero(population.categories > 2)
        self.cap = int(np.clip(MOST_CELLS / self.features, FEWEST_ROWS, MOST_ROWS))
        self.work = 0.0  # counted, not timed, so that a search repeats exactly

    def histogram(self, rows: Array) -> Array:
        """(C, F, COARSE)"""
        classes, size = len(self.weights), self.features * COARSE
        if classes > FEW_CLASSES and len(rows) * classes > 2 * self.cap:
            rows = rows[: 2 * self.cap]
            cells = (self.cells[rows] + size * self.labels[rows, None]).ravel()
            counts = np.bincount(cells, self.totals[rows].repeat(self.features), classes * size)
        else:
            rows = rows[: self.cap]
            cells = self.cells[rows].astype(np.intp).ravel()
            counts = np.array(
                [
                    np.bincount(cells, each.repeat(self.features), size)
                    for each in self.weights[:, rows]
                ]
            )
        self.work += 1 + (len(cells) * min(classes, 3) + 6 * classes * size) / 100_000
        return counts.reshape(classes, self.features, COARSE).astype(np.float32)

    def best(self, rows: Array) -> Splits:
        counts = self.histogram(rows)
        whole, ranks = counts[:, 0].sum(1), np.broadcast_to(np.arange(COARSE), counts.shape[1:])
        if len(self.coded):  # levels are put in the order of the leading class's share
            own, lead, ranks = counts[:, self.coded], whole.argmax(), ranks.copy()
            order = ((own[lead] + whole[lead] / whole.sum()) / (own.sum(0) + 1)).argsort(1)
            counts[:, self.coded] = np.take_along_axis(own, order[None], 2)
            ranks[self.coded] = order.argsort(1)
        low = counts.cumsum(2)
        before = _entropy(whole)
        gains = before - _entropy(low) - _entropy(whole[:, None, None] - low)
        cuts = gains.argmax(1)
        best = gains[np.arange(self.features), cuts] / max(before, 1e-9)
        return Splits(best, ranks <= cuts[:, None])

    def pairs(self, rows: Array, among: Array) -> list[tuple[float, int, int, Array]]:
        """The pairs that tell much more together than apart, as the two halves of an XOR do.

        Each is (joint gain, one feature, the other, the first one's low side), both ways round.
        """
        rows, among = rows[: 2 * FEWEST_ROWS], among[:PAIR_FEATURES]
        coarse = self.cells[rows][:, among] % COARSE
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
        both = np.array([(sides.T * each) @ sides for each in weights])  # (C, S, S)
        whole, one = weights.sum(1), weights @ sides
        first, second = one[:, :, None], one[:, None, :]
        quarters = [both, first - both, second - both, whole[:, None, None] - first - second + both]
        before = _entropy(whole)
        alone = before - _entropy(one) - _entropy(whole[:, None] - one)
        joint = before - sum(map(_entropy, quarters))
        extra = np.triu(joint - alone[:, None] - alone) / max(before, 1e-9)
        self.work += 2 + both.size / 4000
        found, seen = [], set()
        for state in np.argsort(-extra, None)[:12]:
            a, b = divmod(int(state), len(extra))
            pair = a // (PAIR_BINS - 1), b // (PAIR_BINS - 1)
            if extra[a, b] > LEAST_SYNERGY and pair[0] != pair[1] and pair not in seen:
                seen.add(pair)
                for side, own, other in [(a, *pair), (b, *pair[::-1])]:
                    cut, bins = cuts.ravel()[side], np.arange(COARSE)
                    low = bins == cut if coded[own] else bins <= cut
                    found.append(
                        (float(joint[a, b] / before), int(among[own]), int(among[other]), low)
                    )
        return found
