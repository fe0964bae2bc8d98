"""Meeting a mean budget, by scaling the error costs until the policy spends that much."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.selection import Selection
from cwcf.errors import note
from cwcf.problem.capabilities import adapted
from cwcf.problem.evaluator import replay
from cwcf.problem.policy import Policy
from cwcf.problem.rows import Rows
from cwcf.problem.terms import Terms

FIRST_STEP, WIDEST = np.log(4), np.log(1e4)  # of the factor on the error costs
TRIALS, NEAR_ENOUGH = 11, 0.025
NARROWEST, OVERSHOOT = 0.03, 3


class _Try(NamedTuple):
    spent: float
    policy: Policy
    terms: Terms


def aimed_at(
    mean_budget: float, policy: Policy, terms: Terms, sample: Array, warn: bool = True
) -> tuple[Policy, Terms]:
    """The policy and the terms whose spending on the rows of `sample` is nearest the aim."""

    def miss(tried: _Try) -> float:  # to overshoot is worse
        return max(mean_budget - tried.spent, OVERSHOOT * (tried.spent - mean_budget))

    tries = _bisected(mean_budget, partial(adapted, policy), terms, sample)
    # Spending jumps where another plan becomes the best. Either plan may be stretched to the aim.
    for is_over in (False, True):
        side = [tried for tried in tries if (tried.spent > mean_budget) == is_over]
        if side and min(map(miss, tries)) > NEAR_ENOUGH * mean_budget:
            nearest = min(side, key=miss)
            if isinstance(nearest.policy, Selection):
                tries += _bisected(mean_budget, nearest.policy.retuned, nearest.terms, sample)
    best = min(tries, key=miss)
    if warn and abs(best.spent - mean_budget) > 0.1 * mean_budget:
        note(
            f"The nearest that the policy comes to a mean budget of {mean_budget:g} is"
            f" {best.spent:.4g}."
        )
    return best.policy, best.terms


def _bisected(
    mean_budget: float, policy_for: Callable[[Terms], Policy | None], terms: Terms, sample: Array
) -> list[_Try]:
    """Tries multiples of the error costs, until one spends about the aim."""
    tries: list[_Try] = []
    low, high, at, step = -np.inf, np.inf, 0.0, FIRST_STEP
    while len(tries) < TRIALS and abs(at) <= WIDEST and high - low > NARROWEST:
        if (policy := policy_for(scaled := terms.scaled(np.exp(at)))) is None:
            break
        tries.append(
            _Try(spent := float(replay(policy, scaled, sample).spent.mean()), policy, scaled)
        )
        if -1 <= (spent - mean_budget) / (NEAR_ENOUGH * mean_budget or 1e-300) <= 1 / OVERSHOOT:
            break
        low, high = (low, at) if spent > mean_budget else (at, high)
        at = (low + high) / 2 if high - low < np.inf else at + (step if low == at else -step)
        step *= 1.25
    return tries


def sample_of(rows: Rows, seed: int) -> Array:
    """Some unlabelled training rows, on which a model counts what it spends and answers."""
    count = min(len(rows), 1000, max(200, 50_000 // rows.x.shape[1]))
    chances = rows.weights / rows.weights.sum()
    random, uneven = np.random.default_rng(seed), bool(np.ptp(chances))
    return rows.x[random.choice(len(rows), count, replace=uneven, p=chances)]
