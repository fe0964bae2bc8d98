"""A protocol: a decision tree that a person can follow, with a price on every test."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import ANY, Bound, Values
from cwcf.core.policy import Answer, State
from cwcf.core.terms import Terms
from cwcf.plans import steps
from cwcf.plans.plan import Plan

LEAF = -1
LOW, HIGH, UNAVAILABLE = range(3)  # the branches of a test


@dataclass(frozen=True, eq=False)
class ProtocolTree:
    """A decision tree that pays for the tests on its path, held as arrays of N nodes.

    Node 0 is the root, and children come after their parent. At a test, first get the features of
    its `order` that are still open, and then look at its `feature`. One that the rules do not allow
    for this case counts as unavailable.
    """

    STORED_AS: ClassVar[str] = "protocol"

    feature: Array  # (N,): the one that is looked at, or LEAF
    threshold: Array  # (N,): a number up to it goes LOW. If infinite, any result goes LOW
    low_levels: Array  # (N, most levels) bool: the levels of a category that go LOW
    children: Array  # (N, 3)
    order: Array  # (N, F) bool: the features that are ordered together on reaching the node
    proba: Array  # (N, C): the classes of the cases that reach the node
    share: Array  # (N,): of all cases, those that reach the node
    saving: Array  # (N,): per case there, what the test and all that follows save, before its price
    categories: Array  # (F,)
    # (N,): stored answers, for per-row error costs or monotonic constraints. If None, each node
    # gives the answer of least expected cost.
    answers: Array | None = None

    def __post_init__(self) -> None:
        tests = np.flatnonzero(self.feature != LEAF)
        if (self.children[tests] <= tests[:, None]).any():  # a damaged file must not loop
            raise ValueError("a protocol's branch leads backwards")

    @property
    def leaves(self) -> int:
        """The number of answers, not counting those given at once when a test is unavailable."""
        tests = self.children[self.feature != LEAF]
        return int(
            (self.feature == LEAF).sum() - (self.feature[tests[:, UNAVAILABLE]] == LEAF).sum()
        )

    @property
    def size(self) -> int:
        return self.leaves

    @property
    def asks_for(self) -> Array:
        return self.order.any(0) | np.isin(np.arange(len(self.categories)), self.feature)

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "ProtocolTree":
        return self

    def with_features_in(self, order: Array) -> "ProtocolTree":
        """Returns the same tree for rows whose kth feature is `order[k]`."""
        feature = np.where(self.feature == LEAF, LEAF, order.argsort()[self.feature])
        return replace(
            self, feature=feature, order=self.order[:, order], categories=self.categories[order]
        )

    def answer(self, nodes: Array | int, terms: Terms) -> Array:
        return terms.answer(self.proba[nodes]) if self.answers is None else self.answers[nodes]

    def branch(self, nodes: Array, values: Array) -> Array:
        """Returns the branch that each of `values` takes at each of `nodes`."""
        missing, high = np.isnan(values), values > self.threshold[nodes]
        if (coded := (self.categories[self.feature[nodes]] > 0) & ~missing).any():
            high[coded] = ~self.low_levels[nodes[coded], values[coded].astype(int)]
        return np.where(missing, UNAVAILABLE, high)

    def walk(self, state: State, terms: Terms, ordering: bool = True) -> tuple[Array, Array]:
        """Returns the node (n,) where each row stands, and (n, F) what it must still buy there.

        With `ordering`, a row stops at the first node that has a test for it to order. Without, we
        are finding answers, and it goes on until it needs a value that it has yet to buy.
        """
        open_ = state.for_sale(terms) & ~state.known
        nodes, live = np.zeros(len(state), int), np.arange(len(state))
        wanted = np.zeros_like(open_)
        while len(live := live[self.feature[nodes[live]] != LEAF]):
            at = nodes[live]
            held_up = open_[live, self.feature[at]]
            if ordering:
                wanted[live] = self.order[at] & open_[live]
                wanted[live, self.feature[at]] = held_up
                held_up = wanted[live].any(1)
            live, at = live[~held_up], at[~held_up]
            values = state.values[live, self.feature[at]]
            nodes[live] = self.children[at, self.branch(at, values)]
        return nodes, wanted

    def choose(self, state: State, terms: Terms) -> Array:
        wanted = self.walk(state, terms)[1]
        return wanted if terms.budget == np.inf else state.affordable(wanted, terms)

    def classify(self, state: State, terms: Terms) -> Answer:
        nodes = self.walk(state, terms, ordering=False)[0]
        return Answer(self.answer(nodes, terms), self.proba[nodes])

    def worth(self, state: State, terms: Terms) -> Array:
        nodes, wanted = self.walk(state, terms)
        return np.where(wanted, self.saving[nodes, None], np.nan)

    def cut_points(self, feature: int) -> Array:
        cuts = self.threshold[self.feature == feature]
        return np.unique(cuts[np.isfinite(cuts)])

    def as_plan(self, terms: Terms, ordering: bool = True) -> Plan:
        """Returns the tree as a plan.

        Pass `ordering=False` for a panel's tree, which needs no orders since all is bought first.
        """
        made: dict[int, steps.Step] = {}
        for node in reversed(range(len(self.feature))):
            label, proba = self.answer(node, terms).item(), self.proba[node]
            made[node] = answer = steps.end_for(label, proba, float(self.share[node]), terms.loss)
            if (feature := int(self.feature[node])) == LEAF:
                continue
            low, high, absent = (made[child] for child in self.children[node].tolist())
            sides = zip(self._sides(node), (low, high), strict=True)
            cases = [(ANY, low)] if low is high else [side for side in sides if side[0]]
            made[node] = steps.Branch(feature, tuple(cases), absent, answer)
            if ordering:
                order = steps.order_of({feature, *np.flatnonzero(self.order[node])}, made[node])
                made[node] = replace(order, saving=float(self.saving[node]))
        return Plan(made[0])

    def _sides(self, node: int) -> list[Values]:
        """Returns the values that go LOW, and those that go HIGH."""
        if count := self.categories[self.feature[node]]:
            low = self.low_levels[node, :count]
            return [Values.of(np.flatnonzero(side)) for side in (low, ~low)]
        cut = Bound(float(self.threshold[node]))
        return [Values(high=cut), Values(low=cut)]
