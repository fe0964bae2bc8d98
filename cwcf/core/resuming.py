"""Resumes cases that list their results so far, but not the rounds in which those came."""

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.ledger import Ledger, applicable
from cwcf.core.policy import Policy
from cwcf.core.terms import Terms


def has_prerequisites(values: Array, terms: Terms) -> Array:
    """(n, F): the features whose prerequisites are all in `values` (n, F), and are as required."""
    met = np.ones(values.shape, bool)
    for feature, needed, wanted in terms.requires:
        met[:, feature] &= rules.meets(values[:, needed], wanted)
    return met


def in_use(values: Array, bought: Array, terms: Terms) -> Array:
    """Returns a copy of `values` (n, F) with NaN for the results that a policy must not use.

    Those are results whose prerequisite has another value than they require. One that was `bought`
    is also dropped while a prerequisite is missing, which happens only after a user corrects a
    value.
    """
    values = applicable(values, terms)
    while (lacking := bought & ~np.isnan(values) & ~has_prerequisites(values, terms)).any():
        values[lacking] = np.nan
    return values


def resume(
    ledger: Ledger, policy: Policy, told: Array, values: Array, pending: Array, all_marked: bool
) -> Array:
    """Records past results in the ledger, and infers the round in which each was ordered.

    `told` (n, F) marks the features with a result, and `values` is NaN where it was unavailable.
    They are recorded even if they broke a rule. We replay the policy's rounds for as long as the
    case followed them, and count the remaining results as one more round. Returns each feature's
    round (n, F), or -1.

    A round that was begun stays open, so that its other tests can still be ordered without another
    wait. It closes once a delayed result is in, if either the case has strayed from the round (as
    after a correction) or `all_marked` says that every test still out is marked `pending`.
    """
    rows, left, terms = np.arange(len(told)), told.copy(), ledger.terms
    rounds, under_way, number = np.full(told.shape, -1), np.zeros_like(told), 0
    together = terms.is_delayed | terms.bundles.any(1)  # a round of these is finished once begun
    live = rows[(told | pending).any(1)] if together.any() else rows[:0]
    while len(live):
        asked = under_way[live] = ledger.next_round(ledger.state[live], policy)
        followed = asked.any(1) & ~(asked & ~left[live]).any(1)
        live, asked = live[followed], asked[followed]
        ledger.record(live, asked, values[live])
        left[live] &= ~asked
        rounds[live], number = np.where(asked, number, rounds[live]), number + 1
    if (some := left.any(1)).any():
        ledger.record(rows[some], left[some], values[some])
    begun = (under_way & together & (left | pending)).any(1)
    waited = (left & terms.is_delayed & ~np.isnan(values)).any(1)
    over = waited & (all_marked | (left & ~under_way).any(1))
    rest = under_way & ~told & np.reshape(begun & ~over, (-1, 1))
    if terms.budget < np.inf and rest.any():  # other purchases may have used up the budget
        bills = terms.bill(ledger.state.paid(terms) | rest | pending)
        rest &= terms.affords(bills[:, None])
    return np.where(left | rest | pending, number, rounds)
