"""A node's situation in a growing tree, and the tests that the rules allow there."""

from dataclasses import dataclass, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import Values
from cwcf.learners.protocol.tree import Test, split_rows
from cwcf.learners.purchases import Purchases
from cwcf.learners.teacher.population import Population
from cwcf.learners.teacher.real_people import People


@dataclass(frozen=True)
class NodeState:
    population: Population
    rows: Array  # those of the population that get here
    people: People  # the real rows that get here
    purchases: Purchases
    charge: float  # the penalty for each leaf
    scale: float = 1.0  # how many of the population's rows each of `rows` stands for
    companions: tuple[int, ...] = ()  # what a greedy tree orders along with any delayed test
    depth: int = 0
    looked_at: frozenset[int] = frozenset()  # features that tests above have found to be there

    def sample(self, most: int) -> "NodeState":
        rows = self.rows
        if len(rows) > most:
            rows = self.population.cache.get(rows, most, lambda: self.rows[:most])
        return replace(self, rows=rows, scale=self.scale * len(self.rows) / len(rows))

    def below(self, test: Test) -> tuple[float, list["NodeState"]]:
        """Returns what `test` costs one case at this node, and the state of each branch."""
        population, looked_at = self.population, self.looked_at | {test.feature}
        purchases, price = self.purchases.after(test.order)
        states, people = [], self.people.split(test.feature, test.low)
        for side, rows in enumerate(split_rows(population, test, self.rows)):
            barred = [
                feature
                for feature, needed, value in purchases.terms.requires
                if needed == test.feature and value is not None
                if (test.low[population.bins_meeting(needed, value)] == bool(side)).all()
            ]
            own = purchases.without(barred, refund=False) if barred else purchases
            kept = self.charge, self.scale, self.companions
            states.append(
                NodeState(population, rows, people[side], own, *kept, self.depth + 1, looked_at)
            )
        return price, states

    def allows(self, test: Test) -> bool:
        """Whether at least five real people take each side of the test."""
        return all(side.are_enough for side in self.people.split(test.feature, test.low))

    def if_unavailable(self, test: Test, weight: float) -> "NodeState | None":
        """Returns the state after `test` proves unavailable, or None if its value is in hand.

        `weight` is how much that branch counts, against 1 for a test that can be had. The penalty
        for each leaf is divided by it, so that a rare branch stays small.
        """
        if test.feature in self.looked_at:
            return None
        alone = test.order == (test.feature,)  # then nothing came, and there was no wait
        purchases = self.purchases if alone else self.purchases.after(test.order)[0]
        purchases = purchases.without([test.feature], refund=True)
        return replace(self, purchases=purchases, charge=self.charge / weight)

    def buying_nothing(self) -> "NodeState":
        """Returns the same state, in which only the results in hand can be looked at."""
        others = np.flatnonzero(~self.purchases.in_hand).tolist()
        return replace(self, purchases=self.purchases.without(others, refund=False))

    def test(self, feature: int, low: Array) -> Test:
        """Returns the test that splits `feature` at the coarse bins `low`.

        If the feature has a prerequisite that is still open, it returns a test of that instead.

        A number's threshold is moved inwards if it would leave too few people on one side.
        """
        population, purchases = self.population, self.purchases
        for own, needed, value in purchases.terms.requires:
            if own != feature or purchases.in_hand[feature]:
                continue
            if purchases.in_hand[needed] and self._all_have(needed, value):
                continue
            if (first := self.test(needed, np.ones(population.width, bool))).feature != needed:
                return first
            bins = np.arange(population.width)
            if self._all_have(needed, value) or value is None:
                return first._replace(low=bins >= 0)
            wanted = population.bins_meeting(needed, value)
            if population.categories[needed]:
                return first._replace(low=wanted)
            # Cut where the lowest of these rows stop, or start, meeting the prerequisite.
            lowest = population.bins[self.rows, needed].min()
            changed = (bins > lowest) & (wanted != wanted[lowest])
            return first._replace(low=changed.cumsum() == 0)
        order = self.order(feature, self.companions)
        test = Test(feature, low[population.coarse_of[feature]], order)
        if population.categories[feature] or self.allows(test):
            return test
        first_cut, last_cut = self.people.cuts_allowed(feature)
        if first_cut > last_cut:
            return test
        cut = np.clip(test.low.sum() - 1, first_cut, last_cut)
        return test._replace(low=np.arange(population.width) <= cut)

    def order(self, feature: int, companions: tuple[int, ...]) -> tuple[int, ...]:
        """Returns the features to buy in order to test `feature`, or () if it is in hand.

        A delayed one takes along any delayed mandatory tests and the `companions`, which are other
        delayed tests that then share its wait.
        """
        purchases, order = self.purchases, [feature]
        if purchases.in_hand[feature]:
            return ()
        if feature in purchases.terms.delayed:
            owed = np.flatnonzero(purchases.paid & purchases.terms.is_delayed).tolist()
            for companion in dict.fromkeys([*owed, *companions]):
                if companion != feature and self._may_join(companion, order):
                    order.append(companion)
        return tuple(order)

    def _may_join(self, feature: int, order: list[int]) -> bool:
        purchases = self.purchases
        needs = (need[1:] for need in purchases.terms.requires if need[0] == feature)
        allowed = purchases.for_sale[feature] and all(self._all_have(*need) for need in needs)
        return bool(allowed) and purchases.after((*order, feature))[1] < np.inf

    def _all_have(self, feature: int, value: float | Values | None) -> bool:
        """Whether a prerequisite needs no branch: all rows meet it, or too few people fail."""
        if value is None:
            return True
        wanted = self.population.bins_meeting(feature, value)
        if wanted[self.population.bins[self.rows, feature]].all():
            return True
        meet, fail = self.people.split(feature, wanted)
        return meet.are_enough and not fail.are_enough
