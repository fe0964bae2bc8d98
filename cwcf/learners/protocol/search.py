"""The search for the best decision tree under given prices, error costs and limits.

A tree is grown, polished, given branches for unavailable tests ("fallbacks"), and cut to size.
"""

from dataclasses import replace

import numpy as np

from cwcf.core.terms import Terms
from cwcf.learners.protocol.directions import clamped, repair
from cwcf.learners.protocol.flattening import as_protocol
from cwcf.learners.protocol.greedy import Grower
from cwcf.learners.protocol.node_state import NodeState
from cwcf.learners.protocol.policy import ProtocolTree
from cwcf.learners.protocol.refinement import (
    IN_HAND_WEIGHT,
    cut_to,
    move_thresholds,
    saved_by_fallbacks,
    settle,
    trim_orders,
)
from cwcf.learners.protocol.rollouts import searched
from cwcf.learners.protocol.small_trees import small_tree
from cwcf.learners.protocol.tree import Node, Test
from cwcf.learners.purchases import Purchases
from cwcf.learners.teacher.column_order import terms_in
from cwcf.learners.teacher.population import Population

# The penalty for each leaf, as a share of the cost of answering with nothing bought. A split must
# save more than this "leaf charge" to be kept.
LEAF_CHARGE = 2.5e-4
# A quick tree for cross-validation pays this many times the penalty, as its few rows are noisy.
PILOT_CHARGES = 8
ALLOWANCE = 800  # units of work, each about one node's histogram
# For speed, the main tree and each fallback are searched on samples, and then polished on more
# rows.
SEARCH_ROWS, FALLBACK_ROWS = 10_000, 1500
# Up to this many leaves a beam search is tried too, on this many rows.
FEW_LEAVES, BEAM_ROWS = 12, 4000
ROUNDING = 0.3  # of a leaf charge: what a rounder threshold may cost
CAPPED_ROUNDING = 4  # the same under max_leaves, where people read each of the few thresholds
ROWS_A_CLASS = 60  # either sample has at least this many rows times the number of classes
# FALLBACK_WEIGHTS are the least weights of the branches for a first and a second unavailable test.
# A test may fail for everyone, as when a machine is down, however seldom it failed in the past. A
# test that fails more than OFTEN may always buy others in its fallback.
FALLBACK_WEIGHTS, OFTEN = (1 / 4, 1 / 20), 0.02
# Rollouts improve a fallback only if this many leaf charges are at stake in it, for speed.
SEARCHED_FROM = 300


def best_protocol(
    population: Population,
    terms: Terms,
    max_leaves: int = 0,
    effort: float = 1,
    fallbacks: bool = True,
) -> ProtocolTree:
    """Returns the cheapest decision tree found on the rows of `population`.

    With `max_leaves` 0, the penalty for each leaf alone sets the size. `effort` scales the length
    of the search. With `fallbacks`, a test gets a subtree for when it is unavailable, where that
    pays; otherwise such a case is answered at once.
    """
    grower, root = _start(population, terms)
    tree = _grown(grower, root, effort * ALLOWANCE)
    if fallbacks:
        _add_fallbacks(grower, tree, root, FALLBACK_WEIGHTS)
    if max_leaves and tree.leaves > max_leaves:
        tree = _small(grower, root, tree, max_leaves, effort * ALLOWANCE)
    if max_leaves and terms.directions:  # a repair may have added leaves
        cut_to(grower, tree, root.rows, max_leaves)
    return clamped(_finished(grower, tree, population), terms)


def pilot_protocol(population: Population, terms: Terms, max_leaves: int) -> ProtocolTree:
    """Returns a greedy tree, as a quick stand-in for the best one in cross-validation.

    It answers at once if a test is unavailable. A `max_leaves` of 0 is no cap.
    """
    grower, root = _start(population, terms)
    tree = grower.greedy(replace(root, charge=PILOT_CHARGES * root.charge))
    cut_to(grower, tree, root.rows, max_leaves or tree.leaves)
    return _finished(grower, tree, population)


def _start(population: Population, terms: Terms) -> tuple[Grower, NodeState]:
    """Returns the grower and the root's state.

    The features are put in their fixed order, so that ties are broken alike whatever order the
    table had.
    """
    order = population.search_order
    population, terms = population.with_features_in(order), terms_in(order, terms)
    purchases = Purchases.empty(terms, population.learnable)
    charge = LEAF_CHARGE * terms.at_stake(population.prior)
    return Grower(population, terms), NodeState(
        population, np.arange(len(population)), population.people, purchases, charge
    )


def _finished(grower: Grower, tree: Node, population: Population) -> ProtocolTree:
    """Returns the grown tree as a protocol, with the features numbered as in `population`."""
    protocol = as_protocol(tree, grower.population, grower.terms)
    return protocol.with_features_in(population.search_order.argsort())


def _grown(grower: Grower, state: NodeState, allowance: float) -> Node:
    """Searches for a tree on a sample of the rows, and polishes it on all of them."""
    rows = max(SEARCH_ROWS, ROWS_A_CLASS * grower.terms.loss.classes)
    trees = [searched(grower, state.sample(rows), allowance)]
    if (context := grower.population.context) is not None and state.purchases.for_sale[context]:
        trees.append(_by_context(grower, state, context, 2 * allowance))
    return min((_polished(grower, tree, state) for tree in trees), key=lambda tree: tree.cost)


def _by_context(grower: Grower, state: NodeState, context: int, allowance: float) -> Node:
    """Returns a tree that first splits on the feature `context`, with a subtree for each value.

    A context says which other features matter, but predicts nothing alone, so a greedy search would
    never start with it.
    """
    kinds = np.unique(grower.population.bins_of(context, state.rows))
    low = np.arange(grower.population.width) < kinds[len(kinds) // 2]
    test = Test(context, low, state.order(context, ()))
    if len(kinds) == 1 or not state.allows(test):
        return searched(grower, state.sample(SEARCH_ROWS), allowance)
    price, below = state.below(test)
    shares = (len(own.rows) / len(state.rows) for own in below)
    sides = (
        _by_context(grower, own, context, share * allowance)
        for own, share in zip(below, shares, strict=True)
    )
    return replace(grower.leaf(state), test=test, price=price, sides=tuple(sides))


def _polished(grower: Grower, tree: Node, state: NodeState) -> Node:
    settle(grower, tree, state)
    repair(grower, tree, state)
    return _rounded(grower, tree, state, ROUNDING)


def _rounded(grower: Grower, tree: Node, state: NodeState, charges: float) -> Node:
    """Moves each threshold to the roundest that costs at most `charges` leaf penalties more."""
    move_thresholds(grower, tree, state.rows, state.people, charges * state.charge / state.scale)
    settle(grower, tree, state)
    trim_orders(tree, {needed for _, needed, _ in grower.terms.requires})
    return tree


def _add_fallbacks(
    grower: Grower, node: Node, state: NodeState, weights: tuple[float, ...], buying: bool = True
) -> None:
    """Gives each test under `node` a subtree for when it is unavailable, in place.

    That subtree is grown as if the test were unavailable for at least the share `weights[0]` of
    cases. Within it, a second unavailable test counts for at least `weights[1]`.

    The subtree for that second test buys nothing more, and uses only the results in hand, unless
    the test is often unavailable. Without `buying`, the same holds for the first.
    """
    if not node.test:
        return
    node.price, below = state.below(node.test)
    for side, own in zip(node.sides, below, strict=True):
        _add_fallbacks(grower, side, own, weights, buying)
    rate, least = grower.population.hole_rates[node.test.feature], max(weights, default=0)
    if failed := state.if_unavailable(node.test, max(rate, least)):
        at_stake = grower.leaf(failed).cost / failed.charge
        failed = failed if buying or rate > OFTEN else failed.buying_nothing()
        some = failed.sample(max(FALLBACK_ROWS, ROWS_A_CLASS * grower.terms.loss.classes))
        tree = searched(grower, some, 0) if at_stake > SEARCHED_FROM else grower.greedy(some)
        # Prune, on all rows, the splits that only the sample supported.
        settle(grower, tree, failed)
        failed = failed.sample(3 * len(some.rows))
        node.fallback = _polished(grower, tree, failed)
        _add_fallbacks(grower, node.fallback, failed, weights[1:], buying=False)


def _small(grower: Grower, root: NodeState, large: Node, max_leaves: int, allowance: float) -> Node:
    """Returns the best tree with at most `max_leaves` leaves.

    We prune the unrestricted tree `large`, and also grow several small ones, since a small tree may
    do best to start with another test.
    """
    others, pruned, state = [], large.copy(), root
    while pruned.main_leaves > max_leaves:
        settle(grower, pruned, state := replace(state, charge=1.3 * state.charge))
    for share in (0.1, 0.3, 0.8):
        if share * state.charge > root.charge:
            others.append(_grown(grower, replace(root, charge=share * state.charge), allowance / 4))
    if max_leaves <= FEW_LEAVES and allowance >= ALLOWANCE / 10:
        others.append(small_tree(grower, root.sample(BEAM_ROWS), max_leaves))
    for tree in (others := [pruned, *others]):
        _add_fallbacks(grower, tree, state, (IN_HAND_WEIGHT,), buying=False)
    for tree in [large, *others]:
        cut_to(grower, tree, root.rows, max_leaves)
        _polished(grower, tree, root)
    best = min(
        [large, *others], key=lambda tree: tree.cost - saved_by_fallbacks(grower, tree, root.rows)
    )
    return _rounded(grower, best, root, CAPPED_ROUNDING)
