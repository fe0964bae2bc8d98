"""Improves a greedy tree by lookahead search.

The search goes down the tree. At each node it tries other tests, each followed by a greedy subtree
(a rollout), for as long as its allowance of work lasts. Among them are the halves of pairs that are
informative only together. A delayed test is tried both alone and with others that share its wait.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cwcf.learners.protocol.greedy import LEAST_GAIN, PADDING, Grower
from cwcf.learners.protocol.node_state import NodeState
from cwcf.learners.protocol.tree import Node, Test

SPENT_HERE = 0.4  # the share of a node's allowance that it may use before its children
RUNNER_UP = 1.1  # a rollout up to this times the best one's cost is improved too, if work is left
# Pairs of features are searched only where a leaf costs over this many times the penalty for a
# leaf.
PAIRS_FROM = 100
# The allowance is multiplied by this if waits matter, since each test is then tried both alone and
# with other delayed tests.
WORK_WITH_WAITS = 3
MOST_COMPANIONS = 8  # delayed features that are tried in a round


def searched(grower: Grower, state: NodeState, allowance: float) -> Node:
    """Returns the best subtree at `state` that a search of limited length can find.

    `allowance` is roughly how many nodes' histograms it may compute. With 0, the tree is little
    more than the greedy one.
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

    found = [(given, state)]
    for number, test in enumerate(alternatives(grower, state, given, leaf)):
        if number and left() < (1 - SPENT_HERE) * allowance:
            break
        for own in [state, replace(state, companions=())][: 1 + bool(state.companions)]:
            bound = RUNNER_UP * min(node.cost for node, _ in found)
            if node := grower.rollout(own, test, leaf, bound):
                found.append((node, own))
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


def _best_companions(grower: Grower, state: NodeState, best: Node) -> tuple[Node, NodeState]:
    """Chooses the delayed features to order together whenever the tree waits.

    They are tried from the most informative down, and each is kept if the greedy tree then costs
    less than `best`. Returns the cheapest such tree, and the state that holds its features.
    """
    gains, purchases = grower.finder.best(state.rows).gains, state.purchases
    is_open = grower.terms.is_delayed & np.isfinite(purchases.quotes) & ~purchases.in_hand
    ranked = sorted(np.flatnonzero(is_open).tolist(), key=lambda feature: -gains[feature])
    for feature in ranked[:MOST_COMPANIONS]:
        other = replace(state, companions=(*state.companions, feature))
        if (found := grower.greedy(other)).cost < best.cost:
            best, state = found, other
    return best, state
