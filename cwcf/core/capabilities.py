"""Optional abilities of a policy, as protocols. A policy has one if it has its methods."""

from typing import Protocol, runtime_checkable

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Policy, State
from cwcf.core.terms import Terms


@runtime_checkable
class HasPriceRange(Protocol):
    def extrapolation(self, terms: Terms) -> float:
        """Returns the factor by which these prices lie outside the range it was trained for.

        It is 1 if they lie inside that range.
        """


@runtime_checkable
class Explains(Protocol):
    def worth(self, state: State, terms: Terms) -> Array:
        """Returns the (n, F) expected saving from buying each feature and then continuing.

        It is NaN for a feature that the policy does not consider.
        """

    def cut_points(self, feature: int) -> Array:
        """Returns a numeric feature's sorted thresholds.

        The policy treats all values between two of them alike, or nearly so.
        """


@runtime_checkable
class Freezes(Policy, Protocol):
    @property
    def asks_for(self) -> Array:
        """Returns the (F,) mask of the features that the policy may ever order or read."""

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "Freezes":
        """Returns a policy that acts the same under `terms`, but holds no single row's values.

        This is for privacy: the result is what a saved file holds by default. `rows` (n, F) are a
        sample like the training rows, and `counts` (F,) says how many training rows had a value for
        each feature.
        """


@runtime_checkable
class HandsOver(Protocol):
    @property
    def ends_in_final_model(self) -> bool:
        """Whether its last step is a user's own model. A budget may rule that step out."""

    def hands_over(self, state: State, terms: Terms) -> Array:
        """(n,) bool: the rows that have every input of the user's own model, and get its answer."""


def to_hand_over(policy: Policy, state: State, terms: Terms) -> Array:
    """(n,) bool: the rows that the user's own model is to answer.

    None do if the policy has none.
    """
    if isinstance(policy, HandsOver):
        return policy.hands_over(state, terms)
    return np.zeros(len(state), bool)


def ends_in_final_model(policy: Policy) -> bool:
    """Whether any case can reach the user's own model."""
    return isinstance(policy, HandsOver) and policy.ends_in_final_model


def asked_by(policy: Policy, features: int) -> Array:
    """(F,): the features that a policy may ask for. One that does not say may ask for any."""
    return policy.asks_for if isinstance(policy, Freezes) else np.ones(features, bool)
