"""Improves a sequence of tests by local search on its total cost, with the points held fixed.

Forward selection looks one test ahead. So it puts cheap tests before an expensive one that makes
them needless, and it knows nothing of which delayed tests should share a wait.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.purchases import Purchases
from cwcf.learners.running_score.arrangement import Stages
from cwcf.learners.running_score.bands import BandedRows, Tables
from cwcf.learners.running_score.stopping import POINTS, best_limits

# The rows on which an order is costed, for speed: this many, or this many for each class if that is
# more.
ROWS, ROWS_A_CLASS = 3000, 100
# Each test is charged this share of the cost of answering blind, to keep a score short.
TEST_CHARGE = 1e-4


class Rearranging:
    def __init__(self, rows: BandedRows, tables: Tables, start: Purchases) -> None:
        self.rows, self.tables, self.start = rows, tables, start
        self.count = min(len(rows), max(ROWS, ROWS_A_CLASS * len(rows.start)))
        self.points: dict[int, Array] = {
            feature: POINTS * table.T.take(rows[feature].band[: self.count], 1)
            for feature, table in tables.items()
        }

    def cost(self, stages: Stages) -> float:
        """Returns the mean total cost of `stages`, with the best stopping thresholds for each.

        Every test adds a small penalty, so that the score stays short.
        """
        rows = self.rows
        if not stages.tests:
            return float(rows.risks[:, : self.count].mean(1).min())
        totals = np.empty((len(stages.tests), len(rows.start), self.count), np.float32)
        last = POINTS * rows.start[:, None]
        for own, out in zip(stages.tests, totals, strict=True):
            last = np.add(last, sum(self.points[feature] for feature in own), out=out)
        costs = best_limits(totals, rows, stages.prices_by_row(rows, self.count), passes=1)[1]
        return float(costs[0].mean()) + TEST_CHARGE * rows.blind_cost * len(stages.features)

    def improved(self, stages: Stages, trials: int) -> tuple[float, Stages]:
        """Tries about `trials` changes to `stages`, and returns the least cost and its stages.

        It moves or drops one test at a time, starting with the first.
        """
        terms, least = self.rows.terms, self.cost(stages)
        together, queue = terms.is_delayed & terms.waits_matter, list(stages.features)
        while queue and trials > 0:
            feature, best = queue.pop(0), stages
            for tests in stages.changes(feature, together):
                if (other := Stages.of(tests, self.start)) is None or not other.tests:
                    continue
                trials, cost = trials - 1, self.cost(other)
                if cost < least:
                    best, least = other, cost
            stages = best
        return least, stages
