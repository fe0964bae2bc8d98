"""What a policy sees, and what it must do."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.terms import BUDGET_SLACK, Terms


class Answer(NamedTuple):
    label: Array  # (n,): what the loss decides: a column of the error matrix, or a number
    proba: Array  # (n, C)


@dataclass(frozen=True)
class State:
    """A batch of open cases. It holds no label and no unbought value."""

    values: Array  # (n, F): NaN unless bought or known for free
    bought: Array  # (n, F)
    unavailable: Array  # (n, F): asked for, but no result could be had
    spent: Array  # (n,)
    steps: Array  # (n,): rounds of asking so far
    waits: Array = field(default_factory=lambda: np.zeros(0, int))  # (n,); left out, none so far

    def __post_init__(self) -> None:
        if len(self.waits) != len(self.values):
            object.__setattr__(self, "waits", np.zeros(len(self.values), int))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | slice) -> "State":
        return State(*(part[rows] for part in vars(self).values()))

    @property
    def known(self) -> Array:
        return ~np.isnan(self.values)

    def paid(self, terms: Terms) -> Array:
        """(n, F): the features on the bill."""
        return terms.paid(self.bought, self.unavailable)

    def owed(self, terms: Terms) -> Array:
        """(n, F) bool: the mandatory tests, and their prerequisites, still to be ordered."""
        if not terms.mandatory:
            return np.zeros(self.values.shape, bool)
        return rules.still_owed(self.values, self.unavailable, terms)

    def for_sale(self, terms: Terms, ordered: Array | None = None) -> Array:
        """Returns the (n, F) mask of the features that each row may ask for next.

        Each feature is tested on its own, as an addition to those already `ordered` (n, F). Money
        for the mandatory tests that are still to come is held back.
        """
        known = self.known
        open_ = ~(self.unavailable | (known & ~self.bought if terms.repeats else known))
        if terms.requires or terms.delayed:
            open_ &= ~rules.ruled_out(self.values, terms, self.waits)
        if terms.budget == np.inf:
            return rules.for_sale(open_, known, None, None, terms.requires)
        paid = self.paid(terms)
        spent, quotes = self.spent, terms.quote(paid)
        if terms.mandatory or ordered is not None:
            promised = self.owed(terms) if ordered is None else self.owed(terms) | ordered
            spent = spent + terms.bill(paid | promised) - terms.bill(paid)
            quotes = np.where(promised, 0, terms.quote(paid | promised))
        left = terms.budget * BUDGET_SLACK - spent[:, None]
        if (left < 0).any():  # over budget, as after a correction: allow only what is free
            quotes = np.where(terms.quote(paid) > 0, quotes, -np.inf)
        return rules.for_sale(open_, known, quotes, left, terms.requires)

    def affordable(self, wanted: Array, terms: Terms, order: Array | None = None) -> Array:
        """Returns the part of `wanted`, (n, F) or (F,), that each row can buy together.

        If the budget does not cover it all, features are taken greedily in `order`.
        """
        wanted = wanted & ~self.known & self.for_sale(terms)
        if terms.budget == np.inf or not (wanted & ~self.for_sale(terms, wanted)).any():
            return wanted
        taken = np.zeros_like(wanted)
        for feature in np.flatnonzero(wanted.any(0)) if order is None else order:
            taken[:, feature] = wanted[:, feature] & self.for_sale(terms, taken)[:, feature]
        return taken

    def next_of(self, panel: Array, terms: Terms, order: Array | None = None) -> Array:
        """Returns an (n, F) mask of the tests of a fixed `panel` that each row orders next.

        Delayed tests are ordered only once no immediate one is left to buy. `order` says which
        tests to prefer if the budget does not cover them all.
        """
        wanted = self.affordable(panel, terms, order)
        immediate = wanted & ~terms.is_delayed
        return np.where(immediate.any(1, keepdims=True), immediate, wanted)


class Policy(Protocol):
    def choose(self, state: State, terms: Terms) -> Array:
        """(n, F) bool: the features to ask for next, together. An empty row means stop."""

    def classify(self, state: State, terms: Terms) -> Answer:
        """The answer and the class probabilities, from what each row has so far."""


def one_each(actions: Array, features: int) -> Array:
    """Converts one action a row (n,) to an (n, F) mask. An action past the last feature is stop."""
    return actions[:, None] == np.arange(features)
