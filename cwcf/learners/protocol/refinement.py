"""Polishes a grown tree on all the search rows: refits and rounds its thresholds, and prunes it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import round_between
from cwcf.learners.protocol.greedy import Grower
from cwcf.learners.protocol.node_state import NodeState
from cwcf.learners.protocol.tree import Node, Test, split_rows
from cwcf.learners.teacher.real_people import People

# Under a cap on leaves, a branch for an unavailable test counts at least this much while it uses
# only results in hand. To ignore a result that was paid for, and answer against it, is the worst
# that a chart can do.
IN_HAND_WEIGHT = 0.1


def settle(grower: Grower, node: Node, state: NodeState) -> None:
    """Recomputes the answer and cost of every node under `node`, in place, from `state.rows`.

    A test becomes a leaf if a side has no rows, or fewer than five real people, or if it costs
    more than it saves. Every finished tree has been through this.
    """
    leaf = grower.leaf(state)
    node.mass, node.share, node.cost = leaf.mass, leaf.share, leaf.cost
    if node.test:
        node.price, below = state.below(node.test)
        for side, own in zip(node.sides, below, strict=True):
            settle(grower, side, own)
        cost = node.price * node.share + sum(side.cost for side in node.sides)
        filled = all(len(child.rows) and child.people.are_enough for child in below)
        if filled and cost < leaf.cost:
            node.cost = cost
        else:
            node.cut_back()


def cut_to(grower: Grower, tree: Node, rows: Array, max_leaves: int) -> None:
    """Prunes `tree` in place to `max_leaves`, each time at the bottom test that saves least."""
    tests = sorted(_savings(grower, tree, rows), key=lambda test: test.saving)
    while tree.leaves > max_leaves:
        next(test.node for test in tests if test.node.is_last_test).cut_back()


def saved_by_fallbacks(grower: Grower, tree: Node, rows: Array) -> float:
    """Returns what the tests within the branches for unavailable results save on `rows`.

    Each saving is weighted by the chance of reaching its branch. For a test on a value that is
    already in hand, each unavailable result on the way counts as at least `IN_HAND_WEIGHT` likely.
    """
    return sum(test.saving for test in _savings(grower, tree, rows) if test.in_fallback)


class _Saving(NamedTuple):
    node: Node
    saving: float  # of this one test over answering at once, times its branch's weight
    in_fallback: bool


def _savings(
    grower: Grower, node: Node | None, rows: Array, chance: float = 1, weight: float = 1
) -> Iterator[_Saving]:
    """Yields what each test under `node` saves on `rows`, times the weight of its branch.

    The main tree counts fully. A branch for an unavailable test counts by `chance`, the probability
    of getting there. But until that branch buys something, it counts by the larger `weight`, so
    that pruning seldom makes a chart ignore a result that was paid for.
    """
    if not node or not node.test:
        return
    weight = chance if node.test.order else weight
    parts = split_rows(grower.population, node.test, rows)
    whole, *sides = (grower.answering(part) for part in [rows, *parts])
    saved = whole.cost - sum(side.cost for side in sides) - node.price * whole.share
    yield _Saving(node, weight * saved, chance < 1)
    for side, own in zip(node.sides, parts, strict=True):
        yield from _savings(grower, side, own, chance, weight)
    rate = grower.population.hole_rates[node.test.feature]
    yield from _savings(
        grower, node.fallback, rows, chance * rate, weight * max(rate, IN_HAND_WEIGHT)
    )


def _row_costs(grower: Grower, node: Node, rows: Array) -> Array:
    """Returns what each of `rows` would cost if it were sent to `node`."""
    places = np.empty(len(grower.row_totals), np.intp)  # of each row's leaf, in these lists
    masses, prices = list[Array](), list[float]()

    def send(node: Node, rows: Array, paid: float) -> None:
        if not node.test:
            places[rows] = len(masses)
            masses.append(node.mass / (node.share or 1))
            prices.append(paid)
            return
        for side, own in zip(
            node.sides, split_rows(grower.population, node.test, rows), strict=True
        ):
            send(side, own, paid + node.price)

    send(node, rows, 0)
    loss, proba = grower.terms.loss, np.array(masses)
    costs = loss.costs(proba, loss.decide(proba)) + np.array(prices)[:, None]
    return np.vecdot(grower.row_totals.take(rows, 0)[:, :-1], costs.take(places.take(rows), 0))


def move_thresholds(grower: Grower, node: Node, rows: Array, people: People, slack: float) -> None:
    """Refits each threshold under `node` in place, with the subtrees below it held fixed.

    A threshold becomes the roundest one that costs at most `slack` more on `rows` than the best.
    For privacy, no move leaves a leaf below it with fewer than five of the real `people`.
    """
    if not node.test:
        return
    feature = node.test.feature
    is_prerequisite = any(
        needed == feature and value is not None for _, needed, value in grower.terms.requires
    )
    if len(node.sides) == 2 and not is_prerequisite:
        # The cached value holds `people`, so that no other array can take the id of their rows.
        question = "threshold", node.fingerprint(), slack, id(people.rows)
        low, _ = grower.cache.get(
            rows, question, lambda: (_best_low(grower, node, rows, people, slack), people)
        )
        node.test = Test(feature, low, node.test.order)
    parts = split_rows(grower.population, node.test, rows), people.split(feature, node.test.low)
    for side, own_rows, own_people in zip(node.sides, *parts, strict=True):
        move_thresholds(grower, side, own_rows, own_people, slack)


def _best_low(grower: Grower, node: Node, rows: Array, people: People, slack: float) -> Array:
    """Returns the bins that the test at `node` should send to its low side.

    `slack` is the extra cost on `rows` that is accepted for a rounder threshold.
    """
    test, population = node.test, grower.population
    assert test
    bins, width = population.bins_of(test.feature, rows), population.width
    low, high = (
        grower.cache.get(
            rows, ("costs", side.fingerprint()), partial(_row_costs, grower, side, rows)
        )
        for side in node.sides
    )
    extra, sizes = np.bincount(bins, low - high, width), np.bincount(bins, minlength=width)
    if population.categories[test.feature]:
        # A level that is not met here goes with the larger side.
        larger = sizes[test.low].sum() > len(rows) / 2
        chosen = np.where(abs(extra) > slack / 4, extra < 0, np.where(sizes > 0, test.low, larger))
    else:
        allowed, edges = _cuts_allowed(node, people, width), population.edges[test.feature]
        chosen = np.arange(width) <= _roundest_cut(extra, sizes, allowed, edges, slack)
    if np.array_equal(chosen, test.low) or not 0 < sizes[chosen].sum() < len(rows):
        return test.low
    moved = replace(node, test=test._replace(low=chosen))
    return chosen if all(leaf.are_enough for leaf in _people_by_leaf(moved, people)) else test.low


def _people_by_leaf(node: Node | None, people: People) -> Iterator[People]:
    """Yields the real `people` in each leaf under `node`.

    The branch for an unavailable test gets all who reach that test.
    """
    if not node or not node.test:
        yield people
        return
    for side, own in zip(node.sides, people.split(node.test.feature, node.test.low), strict=True):
        yield from _people_by_leaf(side, own)
    if node.fallback:
        yield from _people_by_leaf(node.fallback, people)


def _cuts_allowed(node: Node, people: People, width: int) -> Array:
    """Returns (width - 1,) which cuts at `node` leave five people in every leaf below."""
    assert node.test
    low, high = (
        [leaf.cuts_allowed(node.test.feature) for leaf in _people_by_leaf(side, people)]
        for side in node.sides
    )
    cuts = np.arange(width - 1)
    return (max(first for first, _ in low) <= cuts) & (cuts <= min(last for _, last in high))


def _roundest_cut(extra: Array, sizes: Array, allowed: Array, edges: Array, slack: float) -> int:
    """Returns the cut at the roundest threshold that costs at most `slack` more than the best.

    `extra` is what each bin costs on the low side less its cost on the high side.
    """
    below = sizes.cumsum()[:-1]
    costs = np.where(allowed & (below > 0) & (below < sizes.sum()), extra.cumsum()[:-1], np.inf)
    best = int(costs.argmin())
    dearer = np.flatnonzero(~(costs <= costs[best] + slack))
    first, last = (
        dearer[dearer < best].max(initial=-1) + 1,
        dearer[dearer > best].min(initial=len(costs)) - 1,
    )
    if not np.isfinite(costs[best]) or first == last:
        return best
    aim = round_between(edges[[first]], np.nextafter(edges[[last]], np.inf))
    return first + int(abs(edges[first : last + 1] - aim).argmin())


def trim_orders(node: Node | None, kept: set[int]) -> set[int]:
    """Removes from each order the features that nothing below reads, except those `kept`.

    Returns the features that the subtree reads.
    """
    if not node or not node.test:
        return set()
    used = {node.test.feature}.union(
        *(trim_orders(side, kept) for side in (*node.sides, node.fallback))
    )
    order = tuple(feature for feature in node.test.order if feature in used or feature in kept)
    node.test = node.test._replace(order=order)
    return used
