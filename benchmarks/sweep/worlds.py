"""Made-up populations whose truth is known, in the shapes that break methods.

A world is one table of chances: of each class together with each combination of test results.
Every test has a few levels. So the true class probabilities of any row, and the best possible
policy, can be worked out exactly.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np
from scipy.stats import norm

from cwcf.core.arrays import Array

BLIND_COST = 100  # of answering with nothing bought, in every world
CLASSES = np.array(["ill", "mild", "well"])
RARE_ROWS = 30  # of the rare class in a training table, whatever its size


def usual_stakes(count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Amounts with a mean of about 100, and each one's weight."""
    return random.lognormal(4.1, 1, count).round(2), np.ones(count)


def heavy_stakes(count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """One amount in 200 is about 19,000 and the rest are under 10, for a mean of about 100."""
    large = random.random(count) < 0.25  # drawn too often, and weighted back
    amounts = np.where(large, random.uniform(1e4, 2.8e4, count), random.uniform(1, 10, count))
    return amounts.round(2), np.where(large, 0.005 / 0.25, 0.995 / 0.75)


@dataclass(frozen=True, eq=False)
class World:
    chances: Array  # (C, levels of the first test, levels of the second, ...), summing to 1
    prices: list[float]  # the last test is the dearest
    stakes: Callable[[int, np.random.Generator], tuple[Array, Array]] = usual_stakes
    needs: list[str] = field(default_factory=list)  # features that make the shape what it is
    useless: int = 0  # more columns, which tell nothing and cost 1 each

    @property
    def levels(self) -> tuple[int, ...]:
        return self.chances.shape[1:]

    @cached_property
    def tests(self) -> list[str]:
        return [f"test {number}" for number in range(len(self.levels))]

    @cached_property
    def prior(self) -> Array:
        return self.chances.reshape(len(self.chances), -1).sum(1)

    @property
    def classes(self) -> Array:
        return CLASSES if len(self.prior) == 3 else CLASSES[::2]

    @cached_property
    def misses(self) -> Array:
        """(C,): the cost of missing each class. The rarer a class, the dearer."""
        return BLIND_COST / (len(self.prior) - 1) / self.prior

    def posterior(self, levels: Array) -> Array:
        """(n, C): the true class probabilities, given `levels` (n, tests) where -1 is unknown."""
        found = np.empty((len(levels), len(self.prior)))
        patterns, which = np.unique(levels < 0, axis=0, return_inverse=True)
        for number, unknown in enumerate(patterns):
            table = self.chances.sum(tuple(1 + np.flatnonzero(unknown)), keepdims=True)
            found[which == number] = table[:, *levels[which == number].clip(0).T].T
        return found / found.sum(1, keepdims=True)


def graded(*shifts: float, levels: int = 4) -> Array:
    """(C, levels): a test whose result is a normal score, shifted by class and cut into levels."""
    cuts = np.mean(shifts) + np.linspace(-1, 1, levels - 1) * (levels > 2)
    return np.diff(norm.cdf(np.r_[-np.inf, cuts, np.inf] - np.array(shifts)[:, None]))


def independent(prior: list[float], tests: list[Array]) -> Array:
    """The table of chances for tests (C, levels) that are independent within each class."""
    by_class = (reduce(np.multiply.outer, of_class) for of_class in zip(*tests, strict=True))
    return np.array([share * table for share, table in zip(prior, by_class, strict=True)])


def two_classes(share_ill: float, *shifts: float, levels: int = 4) -> Array:
    tests = [graded(shift, 0, levels=levels) for shift in shifts]
    return independent([share_ill, 1 - share_ill], tests)


def three_classes(rows: int) -> World:
    shifts = [(1, 0.5, 0), (1.2, 0, 0), (0, 1.4, 0), (1.5, 1.5, 0), (0, 0, 0), (3, 1.5, 0)]
    tests = [graded(*own) for own in shifts]
    return World(independent([0.2, 0.3, 0.5], tests), [0, 2, 3, 5, 4, 12])


def rare_and_dear(rows: int) -> World:
    return World(two_classes(RARE_ROWS / rows, 0.8, 1.2, 1.5, 0, 2, 3), [0, 1, 2, 2, 4, 8])


def heavy_tail(rows: int) -> World:
    chances = two_classes(0.4, 0.3, 0.8, 0, 1, 0.5, 5)
    return World(chances, [0, 1, 2, 3, 2, 30], heavy_stakes, needs=["stakes"])


def one_dominant_test(rows: int) -> World:
    return World(two_classes(0.35, 0.7, 0.9, 0.9, 0.9, 0.9, 5), [0, 1, 1, 2, 2, 10])


def many_weak_tests(rows: int) -> World:
    return World(two_classes(0.45, *[0.8] * 10, levels=2), [0, 1, 1, 1, 1, 1, 2, 2, 2, 3])


def small_branch(rows: int) -> World:
    """A cheap screen clears nearly everyone. Only the few whom it flags need the dear test."""
    screen = np.array([[0.01, 0.01, 0.02, 0.96], [0.4, 0.3, 0.24, 0.06]])
    tests = [graded(0.3, 0), screen, graded(0.5, 0), graded(0, 0), graded(1, 0), graded(5, 0)]
    return World(independent([0.1, 0.9], tests), [0, 2, 3, 3, 6, 25])


def wide(rows: int) -> World:
    """Past 100 columns, lookahead works another way."""
    return World(two_classes(0.4, 0.7, 1, 1.2, 0, 1.5, 2.5), [0, 2, 3, 3, 5, 10], useless=100)


SHAPES: dict[str, Callable[[int], World]] = {
    shape.__name__: shape
    for shape in (
        *(three_classes, rare_and_dear, heavy_tail, one_dominant_test),
        *(many_weak_tests, small_branch, wide),
    )
}
