"""Meeting a mean budget, by scaling the error costs until the policy spends that much."""

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import note
from cwcf.problem.capabilities import adapted
from cwcf.problem.evaluator import replay
from cwcf.problem.policy import Policy
from cwcf.problem.rows import Rows
from cwcf.problem.terms import Terms

FIRST_STEP, WIDEST = np.log(4), np.log(1e4)  # of the factor on the error costs
TRIALS, NEAR_ENOUGH = 11, 0.025


def aimed_at(
    mean_budget: float, policy: Policy, terms: Terms, sample: Array, warn: bool = True
) -> tuple[Policy, Terms]:
    """The policy and the terms whose spending on the rows of `sample` is nearest the aim."""
    tried: list[tuple[float, float, Policy, Terms]] = []
    low, high, at, step = -np.inf, np.inf, 0.0, FIRST_STEP
    while len(tried) < TRIALS and abs(at) <= WIDEST:
        scaled = terms.scaled(np.exp(at))
        own = adapted(policy, scaled)
        spent = float(replay(own, scaled, sample).spent.mean())
        # Spending can jump, as from nothing to one feature. Overshooting is the worse miss.
        tried.append((max(mean_budget - spent, 5 * (spent - mean_budget)), spent, own, scaled))
        if tried[-1][0] <= NEAR_ENOUGH * mean_budget:
            break
        low, high = (low, at) if spent > mean_budget else (at, high)
        at = (low + high) / 2 if high - low < np.inf else at + (step if low == at else -step)
        step *= 1.25
    _, spent, own, scaled = min(tried, key=lambda trial: trial[0])
    if warn and abs(spent - mean_budget) > 0.1 * mean_budget:
        note(
            f"The nearest that the policy comes to a mean budget of {mean_budget:g} is {spent:.4g}."
        )
    return own, scaled


def sample_of(rows: Rows, seed: int) -> Array:
    """Some unlabelled training rows, on which a model counts what it spends and answers."""
    count = min(len(rows), 1000, max(200, 50_000 // rows.x.shape[1]))
    chances = rows.weights / rows.weights.sum()
    random, uneven = np.random.default_rng(seed), bool(np.ptp(chances))
    return rows.x[random.choice(len(rows), count, replace=uneven, p=chances)]
