"""What a policy may be able to do beyond choosing and answering. Having the methods is enough."""

from typing import Protocol, runtime_checkable

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Policy, State
from cwcf.core.terms import Terms


@runtime_checkable
class HasPriceRange(Protocol):
    def extrapolation(self, terms: Terms) -> float:
        """By what factor these prices lie outside those that it learned; 1 within them."""


@runtime_checkable
class Explains(Protocol):
    def worth(self, state: State, terms: Terms) -> Array:
        """(n, F): the saving expected from buying a feature and going on; NaN if not considered."""

    def cut_points(self, feature: int) -> Array:
        """Rising values of a numeric feature, between which the policy acts (nearly) alike."""


@runtime_checkable
class Freezes(Policy, Protocol):
    @property
    def asks_for(self) -> Array:
        """(F,): the features that it may ask for or look at."""

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Freezes":
        """A policy that acts alike under `terms`, and holds no row and no single row's value.

        `rows` (n, F) are like the training rows. `counts` (F,) are the features' numbers of values.
        """


@runtime_checkable
class HandsOver(Protocol):
    @property
    def ends_in_final_model(self) -> bool:
        """Whether its last step is a user's own model. A budget may rule that step out."""

    def hands_over(self, state: State, terms: Terms) -> Array:
        """(n,): the rows that have all that a user's own model reads, and get its answer."""


def to_hand_over(policy: Policy, state: State, terms: Terms) -> Array:
    """(n,) bool, for any policy."""
    if isinstance(policy, HandsOver):
        return policy.hands_over(state, terms)
    return np.zeros(len(state), bool)


def ends_in_final_model(policy: Policy) -> bool:
    """Whether any case can reach the user's own model."""
    return isinstance(policy, HandsOver) and policy.ends_in_final_model


def asked_by(policy: Policy, features: int) -> Array:
    """(F,): the features that a policy may ask for. One that does not say may ask for any."""
    return policy.asks_for if isinstance(policy, Freezes) else np.ones(features, bool)
