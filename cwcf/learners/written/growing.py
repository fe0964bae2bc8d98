"""Learns one "open" branch of a user's decision tree: one left as `learn`, or left out.

The branch is searched for like any tree: on the rows that reach it, and under the terms as they
stand there. So what is in hand is free, and the budget and the waits are what is left of them.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import as_values
from cwcf.core.ledger import applicable
from cwcf.core.terms import Terms
from cwcf.learners.protocol.search import FALLBACK_WEIGHTS, OFTEN, best_protocol
from cwcf.learners.teacher.population import Population
from cwcf.plans.knowledge import Knowledge
from cwcf.plans.plan import Plan
from cwcf.plans.rounds import without_limits
from cwcf.plans.steps import Answer, Branch, Order, Step
from cwcf.plans.written.paths import most_spent

Ways = dict[Step, list[Knowledge]]
# The share of cases assumed to lack a test that is unavailable on only some of the paths to a
# branch.
PARTLY_MISSING = 0.5


class Reach(NamedTuple):
    """The rows that get to a branch."""

    weights: Array  # (M,): of the population's rows
    real: Array  # (n,) bool


@dataclass(frozen=True, eq=False)
class Ground:
    """The rows and settings with which the unwritten branches of a user's tree are learned."""

    STORED_AS: ClassVar[str] = "written_ground"

    population: Population  # whose real rows are those of the planner
    x: Array  # (M, F): a value for each of the population's bins
    effort: float
    max_leaves: int

    def grown(self, reach: Reach, ways: list[Knowledge], is_stated: bool) -> Step | None:
        """Grows the best steps for one open branch, or returns None if no row gets there.

        `reach` are the rows that do, and `ways` what is known on each path to it. `is_stated` marks
        a branch that the author wrote as `learn`, which gets more effort than one that is only the
        default for an unavailable test.
        """
        whole, terms, rows = self.population, ways[0].terms, np.flatnonzero(reach.weights)
        if not len(rows):
            return None
        assert whole.real_bins is not None and whole.persons is not None
        mass = whole.mass[rows] * reach.weights[rows, None]
        share, prior = mass.sum(dtype=float), mass.sum(0, dtype=float) / mass.sum(dtype=float)
        # The search charges for a leaf by what is at stake in its rows. Here a leaf must save as
        # much as in a protocol for all rows, or a small branch would get as many leaves as a whole.
        mass *= terms.at_stake(prior) / terms.at_stake(whole.prior)
        lost = np.array([known.lost for known in ways])
        rates = np.where(lost.any(0), PARTLY_MISSING, whole.hole_rates)
        learnable = whole.learnable & ~lost.all(0)
        population = replace(
            whole,
            bins=whole.bins[rows],
            mass=mass,
            learnable=learnable,
            hole_rates=rates,
            real_bins=whole.real_bins[reach.real],
            persons=whole.persons[reach.real],
            context=None,
        )
        # A test that seldom fails gets a branch of its own for that, but not one for a second.
        fallbacks = is_stated or bool((rates[learnable] > OFTEN).any())
        effort = self.effort * min(1, share) * (1 if is_stated else FALLBACK_WEIGHTS[0])
        tree = best_protocol(population, _terms_there(ways), self.max_leaves, effort, fallbacks)
        tree = replace(tree, proba=terms.towards(tree.proba, prior, whole.optimism))
        return tree.as_plan(terms).changed(lambda step: _trimmed(step, ways)).start

    def reaching(self, plan: Plan, ways: Ways, real: Array) -> dict[Step, Reach]:
        """Returns the rows that get to each reachable end of `plan`, both synthetic and `real`.

        `ways` maps each step to what is known on the paths that lead to it.
        """
        terms = ways[plan.start][0].terms
        x, size = applicable(np.vstack([self.x, real]), terms), len(self.x)
        arriving, found = {plan.start: np.ones(len(x), np.float32)}, dict[Step, Reach]()
        for step in (step for step in plan.steps if step in arriving):
            weights, onward = arriving.pop(step), []
            if isinstance(step, Order):
                onward = [(step.then, weights)]
            elif isinstance(step, Branch):
                onward = self._divided(step, weights, x[:, step.feature], ways[step])
            else:
                found[step] = Reach(weights[:size].clip(max=1), weights[size:] > 0)
            for then, own in (way for way in onward if way[0] in ways):
                arriving[then] = arriving.get(then, 0) + own
        return found

    def _divided(
        self, step: Branch, weights: Array, column: Array, ways: list[Knowledge]
    ) -> list[tuple[Step, Array]]:
        """Returns each step that follows a branch, with the `weights` of the rows that go there.

        `column` holds the rows' values. Any case may lack a test in use, so every row also goes to
        the step for an unavailable test, with less weight.
        """
        rate = max(self.population.hole_rates[step.feature], FALLBACK_WEIGHTS[0])
        may_lack = any(known.may_lack(step.feature) for known in ways)
        is_lost = np.isnan(column) | all(known.lost[step.feature] for known in ways)
        onward = [(step.unavailable, weights * np.where(is_lost, 1, rate * may_lack))]
        left = ~is_lost
        for values, then in step.cases:
            onward.append((then, weights * (left & (holds := values.holds(column)))))
            left = left & ~holds
        return onward


def _terms_there(ways: list[Knowledge]) -> Terms:
    """Returns the terms as they stand at a branch, to which the paths `ways` lead.

    What all paths have ordered is free, and the budget and the cap on waits are the least that any
    path has left.
    """
    terms = ways[0].terms
    lost = np.all([known.lost for known in ways], 0)
    settled = np.all([known.ordered | known.lost for known in ways], 0)
    owed = np.all([own.hopeful_state().owed(without_limits(terms))[0] for own in ways], 0)
    bought = np.all([known.may_have_bought for known in ways], 0)
    requires = [
        (own, needed, value)
        for own, needed, value in terms.requires
        if not settled[own] and any(known.may_fail(needed, as_values(value)) for known in ways)
    ]
    billed_anyway = max(float(terms.bill(own.may_have_paid & own.lost)) for own in ways)
    return replace(
        terms,
        prices=np.where(settled | owed, 0, terms.prices),
        fees=np.where((bought | owed) @ terms.members > 0, 0, terms.fees),
        members=terms.members * ~settled[:, None],
        budget=max(0, terms.budget - max(map(most_spent, ways)) - billed_anyway),
        delayed=tuple(own for own in terms.delayed if not settled[own]),
        max_waits=max(0, terms.max_waits - max(known.most_waits for known in ways)),
        requires=tuple(requires),
        mandatory=tuple(own for own in terms.mandatory if not settled[own] and not lost[own]),
    )


def _trimmed(step: Step, ways: list[Knowledge]) -> Step:
    """Replaces a learned branch for an unavailable test by a plain answer, if it cannot be reached.

    That is so if the test is in hand on all the paths `ways`. Any other step is returned unchanged.
    """
    if isinstance(step, Branch) and not any(known.may_lack(step.feature) for known in ways):
        assert isinstance(step.so_far, Answer)
        return replace(step, unavailable=replace(step.so_far))
    return step
