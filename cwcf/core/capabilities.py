"""Optional abilities of a policy, as `typing.Protocol` classes to test with `isinstance`."""

from typing import Protocol, runtime_checkable

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Policy, State
from cwcf.core.terms import Terms


@runtime_checkable
class HasPriceRange(Protocol):
    def extrapolation(self, terms: Terms) -> float:
        """Returns the factor by which the prices in `terms` lie outside the range seen in training.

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
        """Whether the policy's last step is to ask a fitted model that the user supplied.

        It is False if the budget cannot pay for all of that model's inputs.
        """

    def hands_over(self, state: State, terms: Terms) -> Array:
        """(n,) bool: the rows that have every input of the user's own model, and get its answer."""


def to_hand_over(policy: Policy, state: State, terms: Terms) -> Array:
    """(n,) bool: the rows that are to be answered by a fitted model that the user supplied.

    It is all False if the policy does not end in such a model.
    """
    if isinstance(policy, HandsOver):
        return policy.hands_over(state, terms)
    return np.zeros(len(state), bool)


def ends_in_final_model(policy: Policy) -> bool:
    """Whether any case can reach the user's own model."""
    return isinstance(policy, HandsOver) and policy.ends_in_final_model


def asked_by(policy: Policy, features: int) -> Array:
    """Returns the (F,) mask of the features that a policy may ever order or read.

    If the policy does not declare them in `asks_for`, all the `features` are marked.
    """
    return policy.asks_for if isinstance(policy, Freezes) else np.ones(features, bool)
