"""What a policy sees, and what it must do."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from cwcf.arrays import Array
from cwcf.problem.terms import BUDGET_SLACK, Terms


class Answer(NamedTuple):
    label: Array  # (n,)
    proba: Array  # (n, C)


@dataclass(frozen=True)
class State:
    """A batch of open cases. It holds no label and no unbought value."""

    values: Array  # (n, F): NaN unless bought or known for free
    bought: Array  # (n, F)
    unavailable: Array  # (n, F): asked for in vain
    spent: Array  # (n,)
    steps: Array  # (n,): rounds of asking so far

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | slice) -> "State":
        return State(*(part[rows] for part in vars(self).values()))

    @property
    def known(self) -> Array:
        return ~np.isnan(self.values)

    def for_sale(self, terms: Terms) -> Array:
        """(n, F): the features that each row may ask for next, taken one at a time."""
        open_ = ~self.unavailable & (~self.known | (terms.repeats & self.bought))
        if np.isinf(terms.budget):
            return open_
        after = self.spent[:, None] + terms.quote(self.bought)
        return open_ & (after <= terms.budget * BUDGET_SLACK)

    def affordable(self, wanted: Array, terms: Terms, order: Array | None = None) -> Array:
        """As many of `wanted` (n, F) or (F,) as the budget pays for together, in `order`."""
        wanted = wanted & ~self.known & ~self.unavailable
        if np.isinf(terms.budget):
            return wanted
        basket = self.bought.copy()
        for feature in np.flatnonzero(wanted.any(0)) if order is None else order:
            basket[:, feature] |= wanted[:, feature]
            too_dear = terms.bill(basket) > terms.budget * BUDGET_SLACK
            basket[too_dear & wanted[:, feature], feature] = False
        return basket & wanted


class Policy(Protocol):
    def choose(self, state: State, terms: Terms) -> Array:
        """(n, F) bool: the features to ask for next. An empty row means stop."""

    def classify(self, state: State, terms: Terms) -> Answer: ...


def one_each(actions: Array, features: int) -> Array:
    """Actions (n,) as a choice (n, F); an action past the last feature means stop."""
    return actions[:, None] == np.arange(features)
