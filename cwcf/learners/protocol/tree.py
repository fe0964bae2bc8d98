"""The nodes of a decision tree while it is being grown."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from cwcf.core.arrays import Array
from cwcf.learners.teacher.population import Population


class Test(NamedTuple):
    feature: int
    low: Array  # (width,) bool: the bins that go low. All of them, if it is only a prerequisite
    order: tuple[int, ...]  # what is bought here, together


@dataclass
class Node:
    """A subtree. Its `cost` is a mean over all cases, and includes a penalty for each leaf."""

    cost: float
    mass: Array  # (C,): of the cases that get here. The loss gives a leaf's answer from it
    share: float  # of all cases, those that get here
    test: Test | None = None
    price: float = 0.0  # of the test's order, for one case
    sides: tuple["Node", ...] = ()  # low and high; only one if every result goes the same way
    fallback: "Node | None" = None  # for when the test is unavailable; None answers at once

    @property
    def leaves(self) -> int:
        fallback = self.fallback.leaves if self.fallback and self.fallback.test else 0
        return sum(side.leaves for side in self.sides) + fallback if self.test else 1

    @property
    def main_leaves(self) -> int:
        """The number of leaves that are reached if every test can be had."""
        return sum(side.main_leaves for side in self.sides) if self.test else 1

    @property
    def is_last_test(self) -> bool:
        return bool(self.test) and not any(
            child and child.test for child in (*self.sides, self.fallback)
        )

    def fingerprint(self) -> Hashable:
        """Returns a value that is equal for subtrees with the same tests, prices and leaves."""
        if not self.test:
            return self.mass.tobytes(), self.share
        below = [child.fingerprint() for child in (*self.sides, self.fallback) if child]
        return self.test.feature, self.test.low.tobytes(), self.price, *below

    def copy(self, old: "Node | None" = None, new: "Node | None" = None) -> "Node":
        """Returns a copy of the subtree, with `new` in place of its node `old` if given."""
        if new and self is old:
            return new
        sides = tuple(side.copy(old, new) for side in self.sides)
        fallback = self.fallback and self.fallback.copy(old, new)
        return Node(self.cost, self.mass, self.share, self.test, self.price, sides, fallback)

    def cut_back(self) -> None:
        self.test, self.sides, self.fallback, self.price = None, (), None, 0.0


def split_rows(population: Population, test: Test, rows: Array) -> list[Array]:
    """Divides `rows` by `test` into low and high, or one part if all results go the same way."""

    def divide() -> list[Array]:
        if test.low.all():
            return [rows]
        low = test.low.take(population.bins_of(test.feature, rows))
        return [rows.compress(low), rows.compress(~low)]

    return population.cache.get(rows, (test.feature, test.low.tobytes()), divide)
