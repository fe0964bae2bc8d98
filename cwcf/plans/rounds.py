"""Works out which tests go out in each round of a plan's order, before any real case is seen.

It runs the `Ledger` on a made-up case, so that exports follow the same purchase rules as live use.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.ledger import Ledger
from cwcf.core.policy import Answer, State
from cwcf.core.terms import Terms
from cwcf.plans.plan import next_of_order
from cwcf.plans.steps import Order


class Round(NamedTuple):
    asked: Array  # (F,): all that goes out
    chosen: Array  # (F,): those of them that the order itself asks for
    owed: Array  # (F,): what the mandatory tests still call for, now or later
    comes_first: bool  # the round is only mandatory or prepaid tests, ahead of the order


@dataclass
class _Ordering:
    """A stand-in policy that makes one order, and records what the ledger lets it choose."""

    wanted: Array
    delayed_last: bool
    choices: list[Array] = field(default_factory=list)

    def choose(self, state: State, terms: Terms) -> Array:
        self.choices.append(next_of_order(state, self.wanted, self.delayed_last, terms))
        return self.choices[-1]

    def classify(self, state: State, terms: Terms) -> Answer:
        raise NotImplementedError("it only orders")


def without_limits(terms: Terms) -> Terms:
    """Returns the terms with no budget or cap on waits, and any value meeting a prerequisite."""
    requires = tuple((own, needed, None) for own, needed, _ in terms.requires)
    return replace(terms.unlimited(), requires=requires)


def next_round(terms: Terms, state: State, order: Order | None) -> Round:
    """Returns the tests that one case, `state`, sends out next at the plan's step `order`.

    `order` is None if the case has reached an answer, where only mandatory or prepaid tests may be
    left. Nothing is asked once the order is complete. A delayed mandatory test is then held back
    until a later order takes it along, or until the answer.
    """
    wanted = terms.mask(item.feature for item in (order.items if order else ()))
    policy = _Ordering(wanted, bool(order and order.delayed_last))
    asked = Ledger(terms, state.values).next_round(state, policy)[0]
    chosen = policy.choices[0][0] if policy.choices else np.zeros_like(wanted)
    is_complete = order and policy.choices and not chosen.any()
    return Round(chosen if is_complete else asked, chosen, state.owed(terms)[0], not policy.choices)
