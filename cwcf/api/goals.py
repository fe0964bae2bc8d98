"""From the terms that a user states to the terms that a policy acts on."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.data.listings import amount
from cwcf.data.pricing import PriceList
from cwcf.errors import CwcfWarning
from cwcf.problem.evaluator import replay
from cwcf.problem.policy import Policy
from cwcf.problem.terms import Terms

BUDGET_TO_MISTAKE = 100  # with only a budget, spending all of it weighs a hundredth of a mistake
WIDEST_FACTOR, HALVINGS = 1e4, 12


@dataclass(frozen=True)
class Goal:
    prices: PriceList
    error_costs: Array | None  # None: the best accuracy that the budgets allow
    budget: float | None
    mean_budget: float | None

    def __post_init__(self) -> None:
        for name in ("budget", "mean_budget"):
            if vars(self)[name] is not None:
                amount(vars(self)[name], name)

    def terms(self, classes: int) -> Terms:
        listed, costs = self.prices, self.error_costs
        budget = np.inf if self.budget is None else float(self.budget)
        if costs is None:
            mistake = listed.usual_error_cost
            if self.mean_budget is None:
                full_price = listed.prices.sum() + listed.fees.sum()
                mistake = BUDGET_TO_MISTAKE * min(budget, full_price) or mistake
            costs = mistake * (1 - np.eye(classes))
        return Terms(listed.prices, costs, listed.members, listed.fees, budget)


def scaled(terms: Terms, factor: float) -> Terms:
    return replace(terms, error_costs=terms.error_costs * factor)


def aimed_at(
    mean_budget: float, policy: Policy, terms: Terms, sample: Array, warn: bool = True
) -> Terms:
    """The terms with error costs scaled until the sample's spending is nearest the aim."""
    spending = {}
    low, high = -np.log(WIDEST_FACTOR), np.log(WIDEST_FACTOR)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        spending[middle] = replay(policy, scaled(terms, np.exp(middle)), sample).spent.mean()
        low, high = (low, middle) if spending[middle] > mean_budget else (middle, high)
    # Spending can jump, as from nothing to one feature. Overshooting is the worse miss.
    best = min(
        spending,
        key=lambda each: max(mean_budget - spending[each], 5 * (spending[each] - mean_budget)),
    )
    if warn and abs(spending[best] - mean_budget) > 0.1 * mean_budget:
        message = (
            f"The nearest that the policy comes to a mean budget of {mean_budget:g} is"
            f" {spending[best]:.4g}."
        )
        warnings.warn(message, CwcfWarning, stacklevel=4)
    return scaled(terms, np.exp(best))


def blurred_sample(x: Array, scaler: Any, seed: int) -> Array:
    """Unlabelled rows with noise on their numbers, kept so that a mean budget needs no data."""
    random = np.random.default_rng(seed)
    rows = random.permutation(len(x))[: min(1000, max(200, 50_000 // x.shape[1]))]
    z = scaler(x[rows])
    return scaler.invert(z + 0.05 * random.normal(size=z.shape) * (scaler.categories == 0))
