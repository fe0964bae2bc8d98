"""Taking up cases from nothing but their results so far."""

from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.problem.ledger import Ledger
from cwcf.problem.policy import Policy
from cwcf.problem.terms import BUDGET_SLACK


def resume(
    ledger: Ledger, policy: Policy, told: Array, values: Array, pending: Array
) -> tuple[Array, Array]:
    """Books the features `told` (n, F), whose `values` are NaN where they were unavailable.

    History stands even if it broke a rule. Results do not say how often a row waited, so the
    policy's rounds are played again as far as they were followed; the rest counts as one round.

    Returns what is still open of the round under way (n, F), and whether its wait is booked (n,).
    """
    rows, left = np.arange(len(told)), told.copy()
    under_way = np.zeros_like(told)
    delayed = ledger.terms.is_delayed
    together = delayed | ledger.terms.bundles.any(1)  # a round of these is finished once begun
    live = rows[(told | pending).any(1)] if together.any() else rows[:0]
    while len(live):
        asked = under_way[live] = ledger.next_round(ledger.state[live], policy)
        followed = asked.any(1) & ~(asked & ~left[live]).any(1)
        live, asked = live[followed], asked[followed]
        ledger.record(live, asked, values[live])
        left[live] &= ~asked
    begun = (under_way & together & (left | pending)).any(1, keepdims=True)
    if left.any():
        some = left.any(1)
        ledger.record(rows[some], left[some], values[some])
    waited: Any = (left & delayed & ~np.isnan(values)).any(1)
    still_open = under_way & begun & ~told
    if ledger.terms.budget < np.inf and still_open.any():  # other purchases may have used it up
        still_open &= (
            ledger.terms.bill(ledger.state.bought | still_open | pending)[:, None]
            <= ledger.terms.budget * BUDGET_SLACK
        )
    return still_open | pending, waited
