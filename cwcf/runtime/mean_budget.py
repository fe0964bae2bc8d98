"""Meeting a mean budget, by scaling the error costs until the policy spends that much.

Spending does not rise smoothly: it jumps wherever another policy becomes the best. If the budget
lies within such a jump, the cases are shared out between the policies on its two sides.
"""

from dataclasses import dataclass, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.planner import Solution
from cwcf.core.rows import Rows
from cwcf.core.sweep import Point, Sweep
from cwcf.core.terms import Terms
from cwcf.errors import note
from cwcf.learners.auto.selection import Selection
from cwcf.learners.bands.mixing import mixed

# The search for the factor on the error costs, in logarithms: its first step, how far it may go,
# and the width at which it ends, as spending has then jumped over the budget.
FIRST_STEP, WIDEST, NARROWEST = np.log(3), np.log(1e4), np.log(1.25)
GROWTH = 1.5  # of the step until the budget is bracketed, so that a far one takes few plans
NEAR_ENOUGH = 0.03  # of the mean budget: spending this close ends the search
WORTH_A_NOTE = 0.1  # of the mean budget: the user is told if so much is left unspent
# Factors on the error costs, tried to make the costlier policy of a mix more robust.
FIRMER = (4, 2)
FIRM_SLACK = 0.15  # of the jump in spending: how much more that policy may spend
OVERSHOOT = 4  # the penalty for each unit of money beyond the mean budget
# The rows on which spending is measured. Each plan is run on them and an unfrozen file holds them,
# so a wide table gets only as many as fill the cells, but never under the fewest.
MOST_SAMPLED, FEWEST_SAMPLED, SAMPLED_CELLS = 1000, 200, 50_000


@dataclass(frozen=True)
class MeanBudget:
    """The constraint that a case spends this `amount` on average, and errs as little as it can."""

    amount: float

    def nearest(self, sweep: Sweep) -> Point:
        """Returns the policy, with its error costs, that errs least while spending about `amount`.

        `sweep` gives a policy for each multiple of the error costs. If spending jumps over
        `amount`, the result may share out the cases between a cheaper policy and a costlier one.
        """
        if isinstance(sweep.planner, Selection) and len(sweep.planner.allowed) > 1:
            return _best_of_any_candidate(self.amount, sweep, sweep.planner)
        return _best(_options(self.amount, sweep), self.amount)

    def terms_that_spend_it(self, sweep: Sweep) -> Terms:
        """Returns terms with the error costs scaled up just until the policy spends `amount`.

        If no error costs make it spend that much, they are those at which it spends the most.
        """
        if isinstance(planner := sweep.planner, Selection):
            sweep = replace(sweep, planner=planner.only(planner.adaptive(planner.favourite)))
        return _bracket(self.amount, sweep)[-1].terms

    def is_met_by(self, point: Point) -> bool:
        return -WORTH_A_NOTE * self.amount <= point.spent - self.amount <= NEAR_ENOUGH * self.amount

    def covers(self, solution: Solution, sample: Array) -> bool:
        """Whether the solution spends no more than the amount, or hardly more."""
        return Point(solution, 1, sample).spent <= (1 + NEAR_ENOUGH) * self.amount

    def note_if_missed(self, solution: Solution, sample: Array) -> None:
        if not self.is_met_by(point := Point(solution, 1, sample)):
            note(
                f"The nearest that the policy comes to a mean budget of {self.amount:g} is"
                f" {point.spent:.4g}."
            )


def solved(sweep: Sweep, mean_budget: float | None) -> Solution:
    """Returns the planner's policy for `sweep.terms`, adjusted to any `mean_budget`.

    With a mean budget, the error costs are scaled until a case spends about that much on average.
    It warns if no policy comes close.
    """
    if mean_budget is None:
        return sweep.planner.solve(sweep.terms)
    budget = MeanBudget(mean_budget)
    solution = budget.nearest(sweep).solution
    budget.note_if_missed(solution, sweep.sample)
    return solution


def _best_of_any_candidate(mean_budget: float, sweep: Sweep, selection: Selection) -> Point:
    """Returns the best point for a mean budget among all the candidates of `auto`.

    Searching the error costs with each candidate would be slow, so we search with one. `auto` then
    chooses again at the costs that were found. If another candidate wins, the search is repeated
    with it.
    """
    first = selection.adaptive(selection.favourite)
    options = _options(mean_budget, replace(sweep, planner=selection.only(first)))
    terms = _best(options, mean_budget).terms
    choice = selection.solve(terms)
    if choice.method != first:
        others = _options(mean_budget, Sweep(selection.only(choice.method), terms, sweep.sample))
        options = options * (selection.adaptive(choice.method) == first) + others
    best = _best(options, mean_budget)
    figures = [own | {"chosen": own["method"] == best.solution.method} for own in choice.candidates]
    return replace(best, solution=replace(best.solution, candidates=figures))


def _options(mean_budget: float, sweep: Sweep) -> list[Point]:
    """Returns the candidate policies for a mean budget, each with its error costs and spending.

    They are the policies that spend just under and just over it and, where possible, one in
    between. That one is a mix of the two, or a fixed panel that is planned with the mean budget as
    its cap.
    """
    points = _bracket(mean_budget, sweep)
    if len(points) == 1 or not getattr(points[0].policy, "MAY_BE_MIXED", True):
        return points
    (cheap, dear), planner = points, sweep.planner
    if dear.solution.method == "panel":  # every case spends the same, so the aim serves as a cap
        capped = replace(dear.terms.scaled(FIRMER[0]), budget=min(dear.terms.budget, mean_budget))
        return [*points, dear.acting_by(planner.plan(capped))]
    if isinstance(planner, Selection) and (leaves := planner.lesson.max_leaves):
        # The two policies share the leaves.
        sweep = replace(sweep, planner=planner.with_max_leaves(max(1, leaves // 2)))
        cheap, dear = (sweep.at(own.scale) for own in points)
    # At these error costs the costlier policy only just pays, so it would stop buying altogether if
    # one minor test were unavailable. We prefer one made for higher costs, if it spends about the
    # same.
    for factor in FIRMER:
        firm = sweep.at(factor * dear.scale)
        if firm.spent <= dear.spent + FIRM_SLACK * (dear.spent - cheap.spent):
            dear = firm
            break
    mix = mixed(cheap, dear, mean_budget)
    return points if mix is None else [*points, dear.acting_by(mix)]


def _bracket(mean_budget: float, sweep: Sweep) -> list[Point]:
    """Bisects the error costs, and returns the policies that spend just under and over the aim.

    It returns only one if that is near enough to `mean_budget`, or if the budget is out of reach.
    """
    under = over = None
    at, step = 0.0, FIRST_STEP
    while abs(at) <= WIDEST:
        plan = sweep.at(float(np.exp(at)))
        if 0 <= mean_budget - plan.spent <= NEAR_ENOUGH * mean_budget:
            return [plan]
        under, over = (under, plan) if plan.spent > mean_budget else (plan, over)
        if not (under and over):
            at, step = at + (step if under else -step), GROWTH * step
        elif np.log(over.scale / under.scale) > NARROWEST:
            at = np.log(under.scale * over.scale) / 2
        else:
            return [under, over]
    return [plan]


def _best(plans: list[Point], mean_budget: float) -> Point:
    """Returns the point among `plans` that errs least, after a penalty for overspending.

    All are judged at the error costs of the one that spends most, so that their errors can be
    weighed against money on one scale.
    """
    terms = max(plans, key=lambda plan: plan.spent).terms

    def cost(plan: Point) -> float:
        losses = plan.losses(plan.outcome.proba, terms).mean()
        return float(losses) + OVERSHOOT * max(0, plan.spent - mean_budget)

    # Going far over is a last resort, where the only other course is to leave most of it unspent.
    near = [plan for plan in plans if plan.spent <= (1 + WORTH_A_NOTE) * mean_budget]
    return min(near if any(plan.spent > mean_budget / 2 for plan in near) else plans, key=cost)


def sample_of(rows: Rows, seed: int) -> Array:
    """Draws some unlabelled training rows, on which a model measures its spending and answers."""
    count = min(len(rows), MOST_SAMPLED, max(FEWEST_SAMPLED, SAMPLED_CELLS // rows.x.shape[1]))
    chances = rows.weights / rows.weights.sum()
    random, uneven = np.random.default_rng(seed), bool(np.ptp(chances))
    return rows.x[random.choice(len(rows), count, replace=uneven, p=chances)]
