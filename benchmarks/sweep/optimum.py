"""The least total cost that any policy can have in a situation, by dynamic programming."""

from functools import cache
from itertools import combinations

import numpy as np

from benchmarks.sweep.records import Cases
from benchmarks.sweep.situation import STAKE, USUAL_STAKE, Situation
from cwcf.core.arrays import Array

STAKES_SOLVED = 16  # the cost is concave in the stake, so between these it is not overstated


def least_total_cost(situation: Situation, cases: Cases) -> float:
    """It keeps the budget, the cap on waits and the prerequisites, but makes no promise."""
    if not situation.stakes:
        return float(_by_stake(situation, np.array([USUAL_STAKE]))[0])
    amounts = cases.X[STAKE].to_numpy()
    grid = np.geomspace(amounts.min(), amounts.max(), STAKES_SOLVED)
    return float(cases.weights @ np.interp(amounts, grid, _by_stake(situation, grid)))


def _by_stake(situation: Situation, stakes: Array) -> Array:
    world, error_costs = situation.world, situation.error_costs(stakes)
    tests, places = range(len(world.tests)), np.arange(len(situation.columns))
    delayed = [test for test in tests if situation.is_delayed[test]]
    orders = [(test,) for test in tests if test not in delayed]
    orders += [own for size in range(len(delayed)) for own in combinations(delayed, size + 1)]

    @cache
    def bill(bought: frozenset[int]) -> float:
        return float(situation.bill(np.isin(places, list(bought))))

    @cache
    def cost_to_go(bought: frozenset[int], waits: int) -> Array:
        """(stakes, levels...): for each combination of results, its chance times its least cost."""
        unknown = tuple(1 + test for test in tests if test not in bought)
        chances = world.chances.sum(unknown, keepdims=True)
        least = np.einsum("c...,sca->as...", chances, error_costs).min(0)
        for order in (order for order in orders if bought.isdisjoint(order)):
            after, waiting = bought.union(order), order[0] in delayed
            needs = [own[1:] for own in situation.requirements if own[0] in order]
            if (
                bill(after) > (situation.budget or np.inf)
                or (waiting and waits == situation.max_waits)
                or any(needed not in bought for needed, _ in needs)
            ):
                continue
            price = bill(after) - bill(bought) + waiting * situation.wait_cost
            axes = tuple(1 + test for test in order)
            cost = cost_to_go(after, waits + waiting).sum(axes, keepdims=True)
            cost = cost + price * chances.sum(0)
            for needed, level in (need for need in needs if need[1] is not None):
                others = np.moveaxis(cost, 1 + needed, 0)  # a view
                others[np.arange(len(others)) != level] = np.inf
            least = np.minimum(least, cost)
        return least

    return cost_to_go(frozenset(), 0).ravel()
