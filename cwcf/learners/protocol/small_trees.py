"""A beam search for a tree of few leaves, a split at a time.

A large tree's first splits only prepare the later ones, so cutting one down can leave a poor tree.
"""

from collections.abc import Iterator
from itertools import islice

from cwcf.learners.protocol.greedy import Grower
from cwcf.learners.protocol.node_state import NodeState
from cwcf.learners.protocol.refinement import move_thresholds, settle
from cwcf.learners.protocol.rollouts import alternatives
from cwcf.learners.protocol.tree import Node

# The trees kept at each size, the leaves split in each, and the tests tried at each leaf. Their
# product is the number of trees that are refitted at each size, so all three are small.
BEAM, LEAVES_TRIED, TESTS_TRIED = 4, 3, 3


def small_tree(grower: Grower, root: NodeState, max_leaves: int) -> Node:
    beam = [best := grower.leaf(root)]
    for size in range(1, max_leaves):
        tests = TESTS_TRIED * (3 if size < 3 else 1)  # the first splits matter most
        larger = [grown for tree in beam for grown in _split_once(grower, tree, root, tests)]
        distinct = {tree.cost: tree for tree in larger if tree.leaves > size}
        beam = [distinct[cost] for cost in sorted(distinct)[:BEAM]]
        best = min([best, *beam], key=lambda tree: tree.cost)
    return best


def _split_once(grower: Grower, tree: Node, root: NodeState, tests: int) -> Iterator[Node]:
    """Yields copies of `tree` in which one leaf is split, with all thresholds then refitted.

    It tries the few leaves that cost most, with up to `tests` different splits for each.
    """
    open_ = [(leaf, state) for leaf, state in _leaves(tree, root) if grower.may_split(state, leaf)]
    for leaf, state in sorted(open_, key=lambda pair: -pair[0].cost)[:LEAVES_TRIED]:
        for test in islice(filter(state.allows, alternatives(grower, state, leaf, leaf)), tests):
            price, below = state.below(test)
            sides = tuple(grower.leaf(child) for child in below)
            split = Node(leaf.cost, leaf.mass, leaf.share, test, price, sides)
            larger = tree.copy(leaf, split)
            move_thresholds(grower, larger, root.rows, root.people, 0)
            settle(grower, larger, root)
            yield larger


def _leaves(node: Node, state: NodeState) -> Iterator[tuple[Node, NodeState]]:
    if not node.test:
        yield node, state
        return
    for side, own in zip(node.sides, state.below(node.test)[1], strict=True):
        yield from _leaves(side, own)
