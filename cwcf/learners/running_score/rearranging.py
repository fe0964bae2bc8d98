"""Improving an order by its total cost, with the points held fixed.

Forward selection looks one test ahead. So it puts cheap tests before a dear one that makes them
needless, and it knows nothing of which delayed tests should share a wait.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.purchases import Purchases
from cwcf.learners.running_score.arrangement import Stages
from cwcf.learners.running_score.bands import BandedRows, Tables
from cwcf.learners.running_score.stopping import POINTS, best_limits

ROWS, ROWS_A_CLASS = 3000, 100
# Each test is charged this share of the cost of answering blind, and the second share over the
# number of real rows. The first keeps a score short, and the second keeps it from fitting noise.
TEST_CHARGE, TEST_CHARGE_BY_ROWS = 1e-4, 0.05
CLEAR_GAIN = 0.002  # of the cost of answering blind: a smaller one from a new order may be chance


def charge_for_a_test(rows: BandedRows) -> float:
    return rows.blind_cost * (TEST_CHARGE + TEST_CHARGE_BY_ROWS / rows.population.real_rows)


class Rearranging:
    def __init__(self, rows: BandedRows, tables: Tables, start: Purchases) -> None:
        self.rows, self.tables, self.start = rows, tables, start
        self.count = min(len(rows), max(ROWS, ROWS_A_CLASS * len(rows.start)))
        self.points: dict[int, Array] = {
            feature: POINTS * table.T.take(rows[feature].band[: self.count], 1)
            for feature, table in tables.items()
        }

    def cost(self, stages: Stages) -> float:
        """Returns the mean total cost of `stages`, if each stops at its best leads.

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
        return float(costs[0].mean()) + charge_for_a_test(rows) * len(stages.features)

    def improved(self, stages: Stages, trials: int) -> tuple[float, Stages]:
        """Tries up to `trials` changes, dearest tests first. Returns the cost and the stages."""
        terms, least = self.rows.terms, self.cost(stages)
        together, clear = terms.is_delayed & terms.waits_matter, CLEAR_GAIN * self.rows.blind_cost
        reach = {feature: 1 / (2 + place) for place, feature in enumerate(stages.features)}
        quotes = self.start.quotes
        queue = sorted(reach, key=lambda feature: -quotes[feature] * reach[feature])
        while queue and trials > 0:
            feature, best = queue.pop(0), stages
            for tests in stages.changes(feature, together):
                if (other := Stages.of(tests, self.start)) is None or not other.tests:
                    continue
                trials, cost = trials - 1, self.cost(other)
                if cost < least - clear * (feature in other.features):
                    best, least = other, cost
            stages = best
        return least, stages
