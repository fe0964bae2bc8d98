"""A sequence of tests cut into stages, each stage's price, and the moves of a local search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.purchases import Purchases
from cwcf.learners.running_score.bands import BandedRows

Tests = list[tuple[int, ...]]  # for each stage: one immediate test, or delayed ones for one wait


@dataclass(frozen=True)
class Stages:
    tests: Tests
    prices: list[float]  # what each stage adds, with its fees and its wait

    @staticmethod
    def of(tests: Tests, start: Purchases) -> "Stages | None":
        """Returns the stages with their prices, or None if a limit or a prerequisite forbids them.

        `tests` lists each stage's features, and `start` is what has been bought before the first.
        """
        tests, prices = [own for own in tests if own], []
        for own in tests:
            if not start.for_sale[list(own)].all():
                return None
            start, price = start.after(own)
            prices.append(price)
        return Stages(tests, prices) if np.isfinite(prices).all() else None

    @staticmethod
    def along(order: list[int], start: Purchases) -> "Stages":
        """Cuts the sequence of tests `order` into stages, given the earlier purchases `start`.

        Each immediate test has its own stage. If waits matter, consecutive delayed tests share one.
        Past the cap on waits, a delayed test joins an earlier stage, or else is left out.
        """
        terms, stages = start.terms, Stages([], [])
        together = terms.is_delayed & terms.waits_matter
        for feature in order:
            tests = stages.tests
            options = [[*tests, (feature,)]]
            for place in range(len(tests) - 1, -1, -1):
                if together[feature] and together[tests[place][0]]:
                    joined = [*tests[:place], (*tests[place], feature), *tests[place + 1 :]]
                    options.insert(0 if place == len(tests) - 1 else len(options), joined)
            stages = next(filter(None, (Stages.of(own, start) for own in options)), stages)
        return stages

    @property
    def features(self) -> list[int]:
        return [feature for own in self.tests for feature in own]

    def first(self, count: int) -> "Stages":
        return Stages(self.tests[:count], self.prices[:count])

    def prices_by_row(self, rows: BandedRows, count: int) -> Array:
        """Returns (stages, count) each stage's price for the first `count` rows, weighted.

        A stage that gives a row no result is free, unless one of its tests is billed anyway.
        """
        billed = rows.terms.is_billed_anyway
        paid = [
            np.any([rows[feature].present[:count] | billed[feature] for feature in own], 0)
            for own in self.tests
        ]
        return np.array(self.prices)[:, None] * paid * rows.weights[:count]

    def changes(self, feature: int, together: Array) -> Iterator[Tests]:
        """Yields the orders that differ from this one by moving `feature`, for a local search.

        The first leaves it out. Others move the stage that it opens to the start or the end, split
        its stage, or merge it into another. `together` (F,) marks the tests that may share a stage.
        The caller must check that the terms allow each order.
        """
        place = next(place for place, own in enumerate(self.tests) if feature in own)
        before, own, after = self.tests[:place], self.tests[place], self.tests[place + 1 :]
        rest = tuple(other for other in own if other != feature)
        yield [*before, rest, *after]
        if feature == own[0]:
            yield from [[*before, *after, own]] * bool(after)
            yield from [[own, *before, *after]] * bool(before)
        if not together[feature]:
            return
        if feature != own[0]:  # this test and those after it wait for the others' results
            cut = own.index(feature)
            yield [*before, own[:cut], own[cut:], *after]
        for moved in [(feature,)] + [own] * (feature == own[0] and bool(rest)):
            others = [*before, tuple(other for other in own if other not in moved), *after]
            for target, tests in enumerate(self.tests):
                if target != place and together[tests[0]]:
                    yield [*others[:target], (*tests, *moved), *others[target + 1 :]]
