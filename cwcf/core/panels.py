"""Panels, which are fixed sets of tests: what comes with one, its rounds, and how it is bought."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State
from cwcf.core.terms import Terms


def whole_panel(panel: Array, terms: Terms) -> Array:
    """Returns `panel` (..., F) plus the mandatory tests, all prerequisites, and their bundles."""
    return terms.with_bundles(rules.with_prerequisites(panel, terms) | rules.owed_at_first(terms))


def within_limits(panel: Array, terms: Terms) -> bool:
    """Whether the budget and the cap on waits allow `panel` (F,) and all that must come with it."""
    whole = whole_panel(panel, terms)
    return bool(
        terms.affords(terms.bill(whole)) & (rules.waits_for(whole, terms) <= terms.max_waits)
    )


def rounds_of(panel: Array, terms: Terms) -> Iterator[Array]:
    """Yields the masks (F,) of the rounds in which `panel` is bought, if every test gives a result.

    A test comes after its prerequisites. Delayed tests go out only once no immediate one is left to
    buy, so that as many as possible share a wait.
    """
    left = panel
    while (ready := rules.for_sale(left, ~left, None, None, terms.requires)).any():
        immediate = ready & ~terms.is_delayed
        yield (ordered := immediate if immediate.any() else ready)
        left = left & ~ordered


@dataclass(frozen=True, eq=False)
class FixedSet:
    """A policy that buys one panel for every case, as far as the limits allow, and then answers."""

    features: Array  # (F,) bool
    # A function from values (n, F) to probabilities (n, C). A subclass may answer in its own way.
    classifier: Any

    @property
    def asks_for(self) -> Array:
        return self.features

    def choose(self, state: State, terms: Terms) -> Array:
        return state.next_of(self.features, terms)

    def predict_proba(self, x: Array) -> Array:
        return self.classifier(x)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self.predict_proba(state.values)
        return Answer(terms.answer(proba, terms.stakes(state.values)), proba)
