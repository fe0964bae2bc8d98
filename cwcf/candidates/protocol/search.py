"""The best protocol for some terms: grown, polished, given its fallbacks and cut to size."""

import copy
from dataclasses import replace

import numpy as np

from cwcf.candidates.protocol.flattening import as_protocol
from cwcf.candidates.protocol.greedy import Grower
from cwcf.candidates.protocol.node_state import NodeState
from cwcf.candidates.protocol.policy import ProtocolTree
from cwcf.candidates.protocol.refinement import cut_to, move_thresholds, settle, trim_orders
from cwcf.candidates.protocol.rollouts import searched
from cwcf.candidates.protocol.small_trees import small_tree
from cwcf.candidates.protocol.tree import Node
from cwcf.candidates.purchases import Purchases
from cwcf.candidates.search import Search
from cwcf.problem.terms import Terms
from cwcf.teacher.population import Population

LEAF_CHARGE = 2.5e-4  # of the cost of answering blind: what a leaf must save to be kept
ALLOWANCE = 800  # units of work, each about one node's histogram
SEARCH_ROWS, FALLBACK_ROWS = 10_000, 2000
FEW_LEAVES, BEAM_ROWS = 12, 4000  # up to which a beam search is tried too, and on what
ROUNDING = 0.3  # of a leaf charge: what a rounder threshold may cost
CAPPED_ROUNDING = 4  # the same under max_leaves, where thresholds are few and are read
FALLBACK_FROM = 4  # leaf charges: what must be at stake for a fallback to be grown


def for_terms(search: Search) -> ProtocolTree:
    return best_protocol(search.population, search.terms, search.max_leaves, search.effort)


def best_protocol(
    population: Population, terms: Terms, max_leaves: int = 0, effort: float = 1
) -> ProtocolTree:
    """With `max_leaves` 0, the charge for each leaf alone sets the size."""
    grower, charge = Grower(population, terms), LEAF_CHARGE * terms.at_stake(population.prior)
    purchases = Purchases.empty(terms, population.learnable)
    root = NodeState(population, np.arange(len(population)), purchases, charge)
    tree = _grown(grower, root, effort * ALLOWANCE)
    if max_leaves and tree.leaves > max_leaves:
        tree = _small(grower, root, tree, max_leaves, effort * ALLOWANCE)
    return as_protocol(tree, population, terms)


def _grown(grower: Grower, state: NodeState, allowance: float) -> Node:
    """Searched on a sample of the rows, and polished on all."""
    tree = _polished(grower, searched(grower, state.sample(SEARCH_ROWS), allowance), state)
    _add_fallbacks(grower, tree, state)
    return tree


def _polished(grower: Grower, tree: Node, state: NodeState) -> Node:
    settle(grower, tree, state)
    move_thresholds(grower, tree, state.rows, 0)
    settle(grower, tree, state)
    return _rounded(grower, tree, state, ROUNDING)


def _rounded(grower: Grower, tree: Node, state: NodeState, charges: float) -> Node:
    """A settled tree with the roundest thresholds that cost at most so many leaf `charges` each."""
    move_thresholds(grower, tree, state.rows, charges * state.charge / state.scale)
    settle(grower, tree, state)
    trim_orders(tree, {needed for _, needed, _ in grower.terms.requires})
    return tree


def _add_fallbacks(grower: Grower, node: Node, state: NodeState) -> None:
    """Grows a subtree for each test's being unavailable, where that is likely enough to pay."""
    if not node.test:
        return
    node.price, below = state.below(node.test)
    for side, own in zip(node.sides, below, strict=True):
        _add_fallbacks(grower, side, own)
    failed = state.if_unavailable(node.test)
    if failed and grower.leaf(failed).cost > FALLBACK_FROM * failed.charge:
        node.fallback = _grown(grower, failed.sample(FALLBACK_ROWS), 0)


def _small(grower: Grower, root: NodeState, large: Node, max_leaves: int, allowance: float) -> Node:
    """The cheapest of several trees cut to size: a small one may best start with another test."""
    trees, pruned, state = [large], copy.deepcopy(large), root
    while pruned.leaves > max_leaves:
        settle(grower, pruned, state := replace(state, charge=1.3 * state.charge))
    for share in (0.1, 0.3, 0.8):
        if share * state.charge > root.charge:
            trees.append(_grown(grower, replace(root, charge=share * state.charge), allowance / 4))
    if max_leaves <= FEW_LEAVES and allowance >= ALLOWANCE / 10:
        trees.append(small_tree(grower, root.sample(BEAM_ROWS), max_leaves))
    for tree in trees:
        cut_to(grower, tree, root.rows, max_leaves)
        _polished(grower, tree, root)
    return _rounded(grower, min(trees, key=lambda tree: tree.cost), root, CAPPED_ROUNDING)
