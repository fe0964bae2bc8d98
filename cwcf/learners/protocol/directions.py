"""Keeps a decision tree monotonic in the features that have such a constraint (a "direction").

Two cases that differ only in such a feature follow one path, until a test of that feature parts
them. After that they may get quite different tests. So the rule is that at each test of the
feature, no answer on its lesser side outranks any answer on its greater side, including the answers
for unavailable tests. Mostly that means that one side answers at once.

`repair` reshapes a grown tree to suit the rule. `clamped` enforces it on the finished one.
"""

import copy
from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.directions import answer_ranks
from cwcf.core.terms import Terms
from cwcf.learners.protocol.greedy import Grower
from cwcf.learners.protocol.node_state import NodeState
from cwcf.learners.protocol.policy import LEAF, ProtocolTree
from cwcf.learners.protocol.refinement import move_thresholds, settle
from cwcf.learners.protocol.tree import Node

REGROWINGS = 2  # a repair merges leaves, which may then be worth splitting again


def repair(grower: Grower, tree: Node, state: NodeState) -> None:
    """Reshapes a grown `tree` in place so that it is monotonic, at little extra cost.

    At each test of a constrained feature, no answer on the lesser side may then outrank one on the
    greater side. `state` is that of the root. The nodes' costs must be up to date, as after
    `settle`.
    """
    if not grower.terms.directions:
        return
    repairer = _Repairer(grower)
    repaired = repairer.repaired(copy.deepcopy(tree), state)
    for _ in range(REGROWINGS):
        repairer.regrow_leaves(repaired, state, repaired)
    settle(grower, repaired, state)
    vars(tree).update(vars(repaired))


class _Repairer:
    def __init__(self, grower: Grower) -> None:
        self.grower, self.signs = grower, dict(grower.terms.directions)
        self.ranks = answer_ranks(grower.terms)

    def repaired(self, node: Node, state: NodeState, regrowing: bool = False) -> Node:
        """Returns the subtree at `node`, made monotonic from the leaves up.

        A test that breaks the rule is replaced by the cheapest of a leaf, the same test with one
        side answering at once, and a subtree that is grown without that feature. `regrowing` marks
        such a new subtree, within which we grow yet another only if there is no other cure.
        """
        if not node.test:
            return node
        node.price, below = state.below(node.test)
        pairs = zip(node.sides, below, strict=True)
        node.sides = tuple(self.repaired(side, own, regrowing) for side, own in pairs)
        node.cost = node.price * node.share + sum(side.cost for side in node.sides)
        if self._keeps_the_rule(node):
            return node
        tails = (self._with_a_tail(node, state, side) for side in (0, 1))
        options = [option for option in tails if self._keeps_the_rule(option)]
        if not any(option.test for option in options) or (node.price > 0 and not regrowing):
            purchases = state.purchases.without([node.test.feature], refund=False)
            without_it = replace(state, purchases=purchases)
            options.append(self.repaired(self.grower.greedy(without_it), without_it, True))
        return min([self.grower.leaf(state), *options], key=lambda option: option.cost)

    def _with_a_tail(self, node: Node, state: NodeState, side: int) -> Node:
        """Returns `node` with one `side` (0 for low) replaced by a leaf, and a new threshold.

        The leaf starts with the class that the feature's direction favours on that side.
        """
        assert node.test
        label = side if self.signs[node.test.feature] > 0 else 1 - side
        tail, rest = Node(0, np.eye(2)[label], 1), copy.deepcopy(node.sides[1 - side])
        option = replace(node, sides=(rest, tail) if side else (tail, rest))
        move_thresholds(self.grower, option, state.rows, state.people, 0)
        settle(self.grower, option, state)
        return option

    def regrow_leaves(self, node: Node, state: NodeState, root: Node) -> None:
        """Tries to grow a monotonic subtree at each leaf under `node`, in place.

        One is kept if it lowers the cost and the whole tree `root` stays monotonic.
        """
        if node.test:
            for side, own in zip(node.sides, state.below(node.test)[1], strict=True):
                self.regrow_leaves(side, own, root)
        elif (grown := self.repaired(self.grower.greedy(state), state, True)).test:
            leaf = copy.copy(node)
            vars(node).update(vars(grown))
            if not self._keeps_the_rule(root):
                vars(node).update(vars(leaf))

    def _keeps_the_rule(self, node: Node) -> bool:
        return self._span(node) is not None

    def _span(self, node: Node) -> tuple[int, int] | None:
        """Returns the lowest and the highest rank among a subtree's answers.

        Answers rank from the best for the first class to the best for the second. It returns None
        if some test in the subtree is not monotonic.
        """
        if not node.test:
            rank = int(self.ranks[self.grower.terms.answer(node.mass / (node.share or 1))])
            return rank, rank
        spans = [span for side in node.sides if (span := self._span(side))]
        if len(spans) < len(node.sides):
            return None
        if (sign := self.signs.get(node.test.feature)) and len(spans) == 2:
            lesser, greater = spans[::sign]
            if lesser[1] > greater[0]:
                return None
        return min(span[0] for span in spans), max(span[1] for span in spans)


def clamped(tree: ProtocolTree, terms: Terms) -> ProtocolTree:
    """Returns `tree` with its answers stored, and changed wherever one would break monotonicity.

    Answers rank from the best for the first class to the best for the second. At each test of a
    constrained feature, one rank becomes the ceiling of the lesser side and the floor of the
    greater. It is the rank at which that changes the answers of the fewest cases.
    """
    if not terms.directions:
        return tree
    signs, ranks, nodes = dict(terms.directions), answer_ranks(terms), np.arange(len(tree.feature))
    given = ranks[tree.answer(nodes, terms)]
    weights = (tree.share + 1e-9) * (tree.feature == LEAF)

    def under(node: int) -> Array:
        children = set(tree.children[node].tolist()) if tree.feature[node] != LEAF else set()
        return np.concatenate([[node], *map(under, children)])

    for node in nodes[np.isin(tree.feature, list(signs)) & np.isfinite(tree.threshold)]:
        lesser, greater = map(under, tree.children[node, :2][:: signs[tree.feature[node]]])
        present = np.unique(given[np.r_[lesser, greater]])  # all within the bounds set above
        changed = [
            weights[lesser] @ (given[lesser] > rank) + weights[greater] @ (given[greater] < rank)
            for rank in present
        ]
        rank = present[np.argmin(changed)]
        given[lesser], given[greater] = given[lesser].clip(max=rank), given[greater].clip(min=rank)
    return replace(tree, answers=ranks.argsort()[given])
