"""Grows a decision tree greedily, with a price on every test.

It splits by information gain per unit of price, and keeps a split only where the whole subtree pays
for its purchases. So a fee that takes two tests to pay off is no obstacle.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS
from cwcf.core.terms import Terms
from cwcf.learners.protocol.node_state import NodeState
from cwcf.learners.protocol.splits import SplitFinder
from cwcf.learners.protocol.tree import Node, Test
from cwcf.learners.purchases import Purchases
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.row_cache import RowCache

PADDING = 0.6  # this share of the mean price is added to each, or nearly free tests always win
# A side with fewer search rows is mostly noise. The cap on depth bounds the recursion.
FEWEST_ROWS, DEEPEST = 12, 60
# A split that removes a smaller share of a node's impurity counts as no gain.
LEAST_GAIN = 1e-5


class Grower:
    def __init__(self, population: Population, terms: Terms) -> None:
        self.population, self.terms = population, terms
        loss = terms.loss
        self.finder = SplitFinder(population, loss)
        mass = population.mass.astype(float)
        # (M, C + 1): each row's mass, and then the risk that remains when all of it is known. A
        # node's cost leaves that out, so it is the most that tests can save, which bounds
        # the search.
        self.row_totals = np.column_stack([mass, loss.risk(mass)])
        quotes = Purchases.empty(terms, population.learnable).quotes
        quotes = quotes[np.isfinite(quotes)]
        self.usual_price = float(quotes.mean()) if quotes.any() else 1.0
        self.cache = RowCache()  # of leaves and thresholds, which depend on the terms

    def answering(self, rows: Array, scale: float = 1) -> Node:
        """Returns the leaf for `rows`, each counted `scale` times, with no size penalty."""
        return Node(*self.cache.get(rows, scale, lambda: self._cost_mass_share(rows, scale)))

    def _cost_mass_share(self, rows: Array, scale: float) -> tuple[float, Array, float]:
        # A product is faster than a sum down the columns.
        totals = scale * (np.ones(len(rows)) @ self.row_totals.take(rows, 0))
        mass = totals[:-1]
        return float(self.terms.loss.risk(mass) - totals[-1]), mass, float(mass.sum())

    def leaf(self, state: NodeState) -> Node:
        """Returns the leaf that gives the cheapest answer for the rows of `state`."""
        leaf = self.answering(state.rows, state.scale)
        leaf.cost += state.charge
        return leaf

    def may_split(self, state: NodeState, leaf: Node) -> bool:
        enough_rows = len(state.rows) >= 2 * FEWEST_ROWS and len(state.people.rows) >= 2 * FEW_ROWS
        return enough_rows and state.depth < DEEPEST and leaf.cost > 2 * state.charge

    def could_pay(self, state: NodeState, leaf: Node) -> Array:
        """Returns a mask of the features that cost less than a perfect answer saves over `leaf`.

        No other feature can be worth buying at this node.
        """
        return state.purchases.quotes * (leaf.share + 1e-300) < leaf.cost - 2 * state.charge

    def gain_per_price(
        self, state: NodeState, gains: Array, leaf: Node, padding: float = PADDING
    ) -> Array:
        """Returns (F,) each feature's information gain per unit of price, or 0 if it cannot pay.

        `padding` times the usual price is added to every price, so that a nearly free test does not
        always win.
        """
        scores = gains / (state.purchases.quotes + padding * self.usual_price)
        return np.where(self.could_pay(state, leaf) & (gains > LEAST_GAIN), scores, 0)

    def greedy(self, state: NodeState) -> Node:
        leaf = self.leaf(state)
        if not self.may_split(state, leaf) or not self.could_pay(state, leaf).any():
            return leaf
        splits = self.finder.best(state.rows)
        scores = self.gain_per_price(state, splits.gains, leaf)
        for feature in np.argsort(-scores, stable=True)[: np.count_nonzero(scores > 0)].tolist():
            if state.allows(test := state.test(feature, splits.low(feature))):
                return self.rollout(state, test, leaf, leaf.cost) or leaf
        return leaf

    def rollout(self, state: NodeState, test: Test, leaf: Node, bound: float) -> Node | None:
        """Returns the greedy subtree that starts with `test`, if it costs under `bound`."""
        price, below = state.below(test)
        cost, sides = price * leaf.share, list[Node]()
        if not all(len(child.rows) >= FEWEST_ROWS and child.people.are_enough for child in below):
            return None
        for child in below:
            if cost + (len(below) - len(sides)) * state.charge >= bound:
                return None
            sides.append(self.greedy(child))
            cost += sides[-1].cost
        return (
            Node(cost, leaf.mass, leaf.share, test, price, tuple(sides)) if cost < bound else None
        )
