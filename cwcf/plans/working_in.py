"""Rewrites a plan so that the budget, prerequisites and mandatory tests are explicit steps.

An export can then follow the result without knowing any rule of purchase. In the result, on a full
record:

- each order is one round, and an item is asked for exactly if its `only_if` holds;
- no feature stands in two orders of one path;
- a step reads a feature as unavailable unless it was asked for. The stake is always in hand.

The rounds come from the ledger itself, run on a case in which every test gives a result that rules
nothing out. That round is right for all cases, but for each item's own prerequisites, unless it
depends on something that the path does not know yet: whether a test gave a result and so used up
the budget, say. Then a branch on that test is put in first.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.conditions import ANY, Values
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.plans.joins import Joins
from cwcf.plans.knowledge import Knowledge
from cwcf.plans.plan import Plan
from cwcf.plans.rounds import Round, next_round, without_limits
from cwcf.plans.steps import (
    Add,
    Branch,
    Check,
    Condition,
    End,
    Item,
    Order,
    Step,
    following,
    relinked,
)

# Each situation takes about a millisecond. Only a plan that overruns its budget has so many.
MOST_SITUATIONS = 20_000


class TooManySituations(InputError):
    """The plan's purchases depend on so many results that they cannot all be spelled out."""


def worked_in(plan: Plan, terms: Terms) -> Plan:
    """Returns `plan` with its limits, prerequisites and mandatory tests as explicit steps.

    The result buys and answers as `plan` does under `terms`, in the same rounds.
    """
    worker = _Worker(Order((), plan.start), terms)  # mandatory tests may come before the first step
    return Plan(worker.step(worker.start, Knowledge.at_first(terms), ()))


class _Worker:
    def __init__(self, start: Step, terms: Terms) -> None:
        self.start, self.terms = start, terms
        self.loose = replace(without_limits(terms), max_waits=terms.max_waits)
        self.done: dict[Hashable, Step] = {}
        self.made: dict[Hashable, Step] = {}
        self.joins = Joins(Plan(start))
        self.looks_back = 0  # counts the steps that needed more than `Knowledge.gist`

    def step(self, step: Step, known: Knowledge, added: tuple[Add, ...]) -> Step:
        """Returns `step` and all that follows it, with the rules of purchase as explicit steps.

        `known` is what is certain on the path to it, and `added` are the steps that have added
        points so far.
        """
        # Paths with the same gist share the result, unless it depended on more than the gist.
        whole, gist = (step, added, known), (step, added, known.gist(self.joins.ahead[step]))
        self.looks_back += whole in self.done
        if found := self.done.get(whole) or self.done.get(gist):
            return found
        if len(self.done) > MOST_SITUATIONS:
            raise TooManySituations(
                "What this model buys within its budget depends on which tests give a result, in"
                " too many ways to list. Fit it again, which plans within the budget."
            )
        before = self.looks_back
        if isinstance(step, Branch):
            found = self._branch(step, known, added)
        elif isinstance(step, Add):
            found = self._sum(step, known, added)
        elif isinstance(step, Check):
            found = self._shared(step, relinked(step, lambda then: self.step(then, known, added)))
        else:
            found = self._orders(step, known, added)
        self.done[gist if self.looks_back == before else whole] = found
        return found

    def _shared(self, content: Hashable, step: Step) -> Step:
        """Returns `step`, or an equal one that was made earlier, to keep the plan small.

        Two steps are equal if they have the same `content` and the same successors. A branch whose
        ways all lead to one step is replaced by that step.
        """
        onward = following(step)
        if isinstance(step, Branch) and len(set(onward)) == 1:
            return onward[0]
        return self.made.setdefault((content, *onward), step)

    def _branch(self, step: Branch, known: Knowledge, added: tuple[Add, ...]) -> Step:
        cases, feature = [], step.feature
        left = known.passing([feature])
        for values, then in step.cases:
            if left.may_hold(feature, values):
                cases.append((values, self.step(then, left.holding(feature, values), added)))
                left = left.failing(feature, values)
        if not left.may_lack(feature) and cases:
            absent = cases[-1][1]
        else:
            absent = self.step(step.unavailable, left.failing(feature, ANY), added)
        content = feature, tuple(values for values, _ in cases)
        return self._shared(content, Branch(feature, tuple(cases), absent))

    def _sum(self, step: Step, known: Knowledge, added: tuple[Add, ...]) -> Step:
        """Rewrites consecutive `Add` steps in a loop, since too many would overflow the stack."""
        run = []
        while isinstance(step, Add):
            run.append(step)
            step = step.then
        known = known.passing(own.feature for own in run if own.feature is not None)
        then = self.step(step, known, (*added, *run))
        for own in reversed(run):
            then = self._shared(own, replace(own, then=then))
        return then

    def _orders(self, step: Order | End, known: Knowledge, added: tuple[Add, ...]) -> Step:
        """Returns an order rewritten as one `Order` for each of its rounds.

        For an end of the plan, it puts the mandatory tests that are still due before it. If a round
        depends on a result that the path has not branched on, that branch is put in first.
        """
        order = step if isinstance(step, Order) else None
        found = next_round(self.loose, known.hopeful_state(), order)
        doubt = next(self._doubts(found, known), None)
        if not doubt and self._may_overrun(found, known):
            self.looks_back += 1
            doubt = next(known.doubts_about_the_bill(), None)
            found = found if doubt else next_round(self.terms, known.exact_state(), order)
        if doubt:
            feature, values = doubt
            holds = self.step(step, known.holding(feature, values), added)
            fails = self.step(step, known.failing(feature, values), added)
            rest = () if values == ANY else ((ANY, fails),)
            return self._shared(doubt, Branch(feature, ((values, holds), *rest), fails))
        asked = np.flatnonzero(found.asked).tolist()
        if not asked and order:
            return self.step(order.then, known.passing(item.feature for item in order.items), added)
        if not asked:
            return step
        items = tuple(Item(feature, known.open_conditions(feature)) for feature in asked)
        if not known.has_passed:
            return self._shared(items, Order(items, self.step(step, known.asking(asked), added)))
        # A policy starts from its first step in each round, and may now buy a test that it had to
        # skip. So we start again too, after undoing the points.
        self.looks_back += 1
        then = self._shared(items, Order(items, self.step(self.start, known.asking(asked), ())))
        for own in added:
            then = self._shared((own, "undone"), _undoing(own, then))
        return then

    def _may_overrun(self, found: Round, known: Knowledge) -> bool:
        """Tells whether the budget could change which tests the round `found` orders.

        `found` was worked out with no budget. It may be wrong if the most that a case on this path
        could have to pay exceeds the budget, or if the path has skipped a test that could still be
        bought. The caller then works the round out again with the budget.
        """
        if self.terms.budget == np.inf:
            return False
        most = known.may_have_paid | found.owed | found.asked
        return known.has_passed or not self.terms.affords(self.terms.bill(most))

    def _doubts(self, found: Round, known: Knowledge) -> Iterator[Condition]:
        """Yields the conditions on earlier results that must be settled before the round is known.

        Each holds for only some of the cases on this path, so the caller branches on it. The
        prerequisites of the round's own tests are left out, as each test carries them in its
        `only_if`.
        """
        terms, delayed = self.terms, self.terms.is_delayed

        def unless_one_is_sure(features: Array) -> Iterator[Condition]:
            conditions = [known.open_conditions(own) for own in np.flatnonzero(features).tolist()]
            return iter(conditions[0] if conditions and all(conditions) else ())

        if (found.asked & delayed).any():
            yield from known.doubts_about_the_cap()
        for feature in np.flatnonzero(found.asked & ~found.chosen).tolist():
            if delayed[feature]:  # it only goes along with another delayed test
                yield from unless_one_is_sure(found.chosen & delayed)
            if found.owed[feature]:
                yield from self._doubts_about_need(feature, found.owed, known)
                continue
            bundle = terms.with_bundles(np.arange(len(delayed)) == feature)
            if found.comes_first and (paid := bundle & known.may_have_bought).any():
                members = np.flatnonzero(paid).tolist()
                if all(map(known.may_lack, members)):
                    yield members[0], ANY
            else:
                yield from unless_one_is_sure(bundle & found.asked & (found.chosen | found.owed))
                if delayed[feature]:
                    yield from unless_one_is_sure(found.asked & found.owed & delayed)

    def _doubts_about_need(self, feature: int, owed: Array, known: Knowledge) -> list[Condition]:
        """Returns the open conditions that decide whether a mandatory test still needs `feature`.

        A prerequisite of a mandatory test is ordered only while that test may still apply.
        """
        doubts = []
        for mandatory in (own for own in self.terms.mandatory if owed[own]):
            chain = rules.with_prerequisites(np.arange(len(owed)) == mandatory, self.terms) & owed
            if chain[feature]:
                others = [own for own in np.flatnonzero(chain).tolist() if own != feature]
                doubts.append([each for own in others for each in known.open_conditions(own)])
        return min(doubts, key=len, default=[])


def _undoing(step: Add, then: Step) -> Add:
    """Returns a step that subtracts the points which `step` added, and goes on to `then`."""

    def negated(points: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(-own for own in points)

    bands: list[tuple[Values, tuple[float, ...]]]
    bands = [(values, negated(points)) for values, points in step.bands]
    return Add(
        step.feature, tuple(bands), then, step.otherwise and negated(step.otherwise), -step.slope
    )
