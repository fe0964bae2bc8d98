"""What each test would cost a case in progress, with its prerequisites, fees and wait."""

from typing import NamedTuple

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.policy import State
from cwcf.core.terms import Terms


class Quotes(NamedTuple):
    """Each test's full price for n cases, and what to ask for first. Each field is (n, F).

    Mandatory tests count as paid for, and so does the wait that they cause.
    """

    prices: Array  # with unpaid fees, prerequisites and the wait; infinite if it cannot be had
    shared: Array  # the part of that which other tests could share: the fee and the wait
    first: Array  # the feature to ask for now: the test itself, or one of its prerequisites

    @staticmethod
    def of(state: State, terms: Terms) -> "Quotes":
        owed, known = state.owed(terms), state.known
        paid, for_sale = state.paid(terms) | owed, state.for_sale(terms) & ~known
        wait = np.where((owed & terms.is_delayed).any(1, keepdims=True), 0, terms.wait_cost)
        prices = np.where(owed, 0, terms.quote(paid) + wait * terms.is_delayed)
        shared = np.where(for_sale & ~owed, prices - terms.prices, 0)
        prices = np.where(for_sale, prices, np.inf)
        first = np.tile(np.arange(len(terms.prices)), (len(state), 1))
        if not terms.requires:
            return Quotes(prices, shared, first)
        lost = state.unavailable | rules.ruled_out(state.values, terms, state.waits)
        for feature in {need[0] for need in terms.requires}:
            chain = rules.with_prerequisites(np.arange(first.shape[1]) == feature, terms) & ~known
            bill = terms.bill(paid | chain)
            later = chain[:, feature] & ~for_sale[:, feature] & ~(chain & lost).any(1)
            later &= (chain & for_sale).any(1) & terms.affords(bill)
            whole = bill - terms.bill(paid) + wait[:, 0] * (chain & terms.is_delayed).any(1)
            prices[later, feature] = whole[later]
            first[later, feature] = (chain & for_sale).argmax(1)[later]
        return Quotes(prices, shared, first)
