"""Meeting a mean budget, by scaling the error costs until the policy spends that much.

Spending jumps where another plan becomes the best. If the budget lies in such a gap, the plans on
its two sides are mixed.
"""

from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import Selects, adapted
from cwcf.core.policy import Policy
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.errors import note
from cwcf.learners.auto.selection import Selection
from cwcf.learners.bands.by_stake import ByStake
from cwcf.learners.bands.mixing import Plan, mixed
from cwcf.learners.cascade.policy import Cascade

FIRST_STEP, WIDEST, NARROWEST = np.log(3), np.log(1e4), np.log(1.25)  # of the factor on error costs
NEAR_ENOUGH, WORTH_A_NOTE = 0.03, 0.1  # shares of the mean budget
FIRMER, FIRM_SLACK = (4, 2), 0.15  # factors on a plan's error costs; a share of the gap in spending
OVERSHOOT = 4  # money beyond the mean budget counts so many times


def aimed_at(
    mean_budget: float, policy: Policy, terms: Terms, sample: Array
) -> tuple[Policy, Terms]:
    """The policy that errs least for this mean spending on `sample`, and the terms it acts on."""
    if isinstance(policy, Selection) and len(policy.allowed) > 1:
        best = _best_of_any_candidate(mean_budget, policy, terms, sample)
    else:
        best = _best(_options(mean_budget, policy, terms, sample), mean_budget)
    if not -WORTH_A_NOTE * mean_budget <= best.spent - mean_budget <= NEAR_ENOUGH * mean_budget:
        note(
            f"The nearest that the policy comes to a mean budget of {mean_budget:g} is"
            f" {best.spent:.4g}."
        )
    return best.policy, best.terms


def terms_that_spend(mean_budget: float, policy: Policy, terms: Terms, sample: Array) -> Terms:
    """The terms under which the policy first spends the mean budget, or else the most it can."""
    if isinstance(policy, Selection):
        policy = policy.only(policy.adaptive_name)
    return _bracket(mean_budget, policy, terms, sample)[-1].terms


def _best_of_any_candidate(
    mean_budget: float, selection: Selection, terms: Terms, sample: Array
) -> Plan:
    """One candidate finds the right error costs, and at those `auto` chooses again."""
    options = _options(mean_budget, selection.only(first := selection.adaptive_name), terms, sample)
    terms = _best(options, mean_budget).terms
    choice = selection.for_terms(terms)
    if choice.name != first:
        others = _options(mean_budget, selection.only(choice.name), terms, sample)
        options = options * (choice.adaptive_name == first) + others
    best = _best(options, mean_budget)
    assert isinstance(best.policy, Selection)
    figures = [own | {"chosen": own["method"] == best.policy.name} for own in choice.figures]
    return replace(best, policy=replace(best.policy, allowed=selection.allowed, figures=figures))


def _options(mean_budget: float, policy: Policy, terms: Terms, sample: Array) -> list[Plan]:
    """The plans just under and just over the mean budget, and one that lies between them."""
    plans = _bracket(mean_budget, policy, terms, sample)
    made = plans[-1].policy
    is_panel = isinstance(made, Selects) and made.selected()[0] == "panel"
    if len(plans) == 1 or not isinstance(made, Selection | ByStake | Cascade):
        return plans
    cheap, dear = plans
    if is_panel:  # every case spends the same, so the aim serves as a cap
        capped = replace(dear.terms.scaled(FIRMER[0]), budget=min(terms.budget, mean_budget))
        return [*plans, replace(dear, policy=adapted(policy, capped))]
    if isinstance(made, Selection) and made.max_leaves:  # the two plans share the leaves
        policy = replace(made, max_leaves=max(1, made.max_leaves // 2))
        cheap, dear = (_plan(policy, terms, own.scale, sample) for own in plans)
    # The dear plan only just pays, so it would give up altogether if one minor test failed.
    for factor in FIRMER:
        firm = _plan(policy, terms, factor * dear.scale, sample)
        if firm.spent <= dear.spent + FIRM_SLACK * (dear.spent - cheap.spent):
            dear = firm
            break
    if (mix := mixed(cheap, dear, mean_budget)) is None:
        return plans
    if isinstance(made, Cascade):
        return [*plans, replace(dear, policy=ByStake("cascade", mix, [], made, None))]
    return [*plans, replace(dear, policy=replace(made, chosen=mix))]


def _plan(policy: Policy, terms: Terms, scale: float, sample: Array) -> Plan:
    return Plan(adapted(policy, terms.scaled(scale)), terms, scale, sample)


def _bracket(mean_budget: float, policy: Policy, terms: Terms, sample: Array) -> list[Plan]:
    """By bisection: the plans on the two sides of the mean budget, or one if it comes near."""
    under = over = None
    at, step = 0.0, FIRST_STEP
    while abs(at) <= WIDEST:
        plan = _plan(policy, terms, float(np.exp(at)), sample)
        if 0 <= mean_budget - plan.spent <= NEAR_ENOUGH * mean_budget:
            return [plan]
        under, over = (under, plan) if plan.spent > mean_budget else (plan, over)
        if not (under and over):
            at, step = at + (step if under else -step), 1.5 * step
        elif np.log(over.scale / under.scale) > NARROWEST:
            at = np.log(under.scale * over.scale) / 2
        else:
            return [under, over]
    return [plan]


def _best(plans: list[Plan], mean_budget: float) -> Plan:
    """By each plan's own estimate of its errors, at the rate at which money buys fewer of them."""
    terms = max(plans, key=lambda plan: plan.spent).terms

    def cost(plan: Plan) -> float:
        losses = plan.losses(plan.outcome.proba, terms).mean()
        return float(losses) + OVERSHOOT * max(0, plan.spent - mean_budget)

    # Going far over is a last resort, where the only other course is to leave most of it unspent.
    near = [plan for plan in plans if plan.spent <= (1 + WORTH_A_NOTE) * mean_budget]
    return min(near if any(plan.spent > mean_budget / 2 for plan in near) else plans, key=cost)


def sample_of(rows: Rows, seed: int) -> Array:
    """Some unlabelled training rows, on which a model counts what it spends and answers."""
    count = min(len(rows), 1000, max(200, 50_000 // rows.x.shape[1]))
    chances = rows.weights / rows.weights.sum()
    random, uneven = np.random.default_rng(seed), bool(np.ptp(chances))
    return rows.x[random.choice(len(rows), count, replace=uneven, p=chances)]
