"""Improves a greedy tree by lookahead search.

The search goes down the tree. At each node it tries other tests, each followed by a greedy subtree
(a rollout), for as long as its allowance of work lasts. Among them are the halves of pairs that
tell something only together, and other ways to group delayed tests into rounds.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cwcf.learners.protocol.greedy import LEAST_GAIN, PADDING, Grower
from cwcf.learners.protocol.node_state import NodeState
from cwcf.learners.protocol.tree import Node, Test

SPENT_HERE = 0.4  # the share of a node's allowance that it may use before its children
RUNNER_UP = 1.1  # a rollout this much dearer than the best is improved too, if work is left
PAIRS_FROM = 100  # pairs are searched where a leaf costs more than this many leaf charges
WORK_WITH_WAITS = 3  # each test is then tried alone, with its companions, and in other rounds
MOST_COMPANIONS = 8  # delayed features that are tried in a round


def searched(grower: Grower, state: NodeState, allowance: float) -> Node:
    """Returns the best subtree at `state` that a search of limited length can find.

    `allowance` is roughly how much work it may do. With 0, the tree is little more than the greedy
    one.
    """
    best = grower.greedy(state)
    if grower.terms.waits_matter:
        best, state = _best_companions(grower, state, best)
        allowance *= WORK_WITH_WAITS
    return _improved(grower, state, best, allowance)


def _improved(grower: Grower, state: NodeState, given: Node, allowance: float) -> Node:
    """Improves the subtree `given`: it tries other first tests, and then recurses below."""
    leaf, start = grower.leaf(state), grower.finder.work
    if not grower.may_split(state, leaf):
        return leaf

    def left() -> float:
        return allowance - (grower.finder.work - start)

    found = [_best_round(grower, state, given, leaf)]
    for number, test in enumerate(alternatives(grower, state, given, leaf)):
        if number and left() < (1 - SPENT_HERE) * allowance:
            break
        for own in [state, replace(state, companions=())][: 1 + bool(state.companions)]:
            bound = RUNNER_UP * min(node.cost for node, _ in found)
            if node := grower.rollout(own, test, leaf, bound):
                found.append(_best_round(grower, own, node, leaf))
    best = leaf
    for number, (node, own) in enumerate(sorted(found, key=lambda option: option[0].cost)):
        if number and left() < allowance / 5:
            break
        if node.test:
            below, share = (
                own.below(node.test)[1],
                0.7 * left() / sum(side.cost for side in node.sides),
            )
            sides = tuple(
                side
                if share <= 0 and side.test
                else _improved(grower, child, side, share * side.cost)
                for child, side in zip(below, node.sides, strict=True)
            )
            cost = node.price * leaf.share + sum(side.cost for side in sides)
            best = replace(node, cost=cost, sides=sides) if cost < best.cost else best
        if allowance <= 0:
            break
    return best


def alternatives(grower: Grower, state: NodeState, given: Node, leaf: Node) -> Iterator[Test]:
    """Yields other tests to try at a node than that of its present subtree, `given`.

    The most promising come first. `leaf` is the node as it would be with no test.
    """
    open_ = np.flatnonzero(grower.could_pay(state, leaf))
    if not len(open_):
        return
    splits, quotes = grower.finder.best(state.rows), state.purchases.quotes
    price_heavy, gain_heavy = (
        grower.gain_per_price(state, splits.gains, leaf, padding) for padding in (0.1, 3)
    )
    ranks = np.minimum(
        *((-scores).argsort(stable=True).argsort() for scores in (price_heavy, gain_heavy))
    )
    ranked = open_[np.argsort(ranks[open_] - 1e-9 * splits.gains[open_], stable=True)]
    if len(ranked) > 1 and leaf.cost > PAIRS_FROM * state.charge:
        pairs = [
            (gain / (quotes[one] + quotes[other] + PADDING * grower.usual_price), one, low)
            for gain, one, other, low in grower.finder.pairs(state.rows, ranked)
        ]
        alone = grower.gain_per_price(state, splits.gains, leaf).max()
        for score, one, low in sorted(pairs, key=lambda pair: (-pair[0], quotes[pair[1]]))[:2]:
            if score > alone / 2:
                yield state.test(one, low)
    tried = given.test.feature if given.test and not state.companions else None
    for feature in ranked.tolist():
        if feature != tried and splits.gains[feature] > LEAST_GAIN:
            yield state.test(feature, splits.low(feature))


def _delayed_candidates(grower: Grower, state: NodeState) -> list[int]:
    gains, purchases = grower.finder.best(state.rows).gains, state.purchases
    open_ = np.flatnonzero(
        grower.terms.is_delayed & np.isfinite(purchases.quotes) & ~purchases.in_hand
    )
    return sorted(open_.tolist(), key=lambda feature: -gains[feature])[:MOST_COMPANIONS]


def _best_companions(grower: Grower, state: NodeState, best: Node) -> tuple[Node, NodeState]:
    """Searches for one set of delayed features to order together whenever the tree waits."""
    candidates = _delayed_candidates(grower, state)
    for start in [(), tuple(candidates)]:  # from both ends, as two may only help together
        own = replace(state, companions=start)
        node = grower.greedy(own)
        for feature in candidates[::-1] if start else candidates:
            other = replace(own, companions=_toggled(own.companions, feature))
            if (found := grower.greedy(other)).cost < node.cost:
                node, own = found, other
        if node.cost < best.cost:
            best, state = node, own
    return best, state


def _best_round(grower: Grower, state: NodeState, best: Node, leaf: Node) -> tuple[Node, NodeState]:
    """Returns `best` with features added to its first order or dropped from it, if that pays."""
    test, terms = best.test, grower.terms
    if terms.waits_matter and test and test.order and test.feature in terms.delayed:
        for feature in _delayed_candidates(grower, state):
            other = test._replace(order=state.order(test.feature, _toggled(test.order, feature)))
            if set(other.order) != set(test.order) and (
                node := grower.rollout(state, other, leaf, best.cost)
            ):
                best, test = node, other
    return best, state


def _toggled(features: tuple[int, ...], feature: int) -> tuple[int, ...]:
    if feature in features:
        return tuple(other for other in features if other != feature)
    return (*features, feature)
