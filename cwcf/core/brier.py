"""The Brier loss, which pays for good probabilities and not only for the right answer."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.loss import TIE, Loss


@dataclass(frozen=True, eq=False)
class Brier(Loss):
    """The Brier score (half the squared distance from `proba` to the truth) times a sum of money.

    Being sure of a wrong class costs that whole sum, as a mistake does under the usual loss. For
    two classes the cost is the sum times (probability - outcome) squared.
    """

    STORED_AS: ClassVar[str] = "brier"

    count: int = 2  # the number of classes

    @property
    def classes(self) -> int:
        return self.count

    def decide(self, proba: Array, stakes: Array | None = None) -> Array:
        """Returns the likeliest class.

        The label has no cost itself, since only `proba` is scored.
        """
        return (proba >= proba.max(-1, keepdims=True) - TIE).argmax(-1)

    def costs(self, proba: Array, label: Array, stakes: Array | None = None) -> Array:
        squares = np.square(proba).sum(-1, keepdims=True)
        return self.amount_at(stakes) * ((1 + squares) / 2 - proba)

    def measures(self, truth: Array, proba: Array) -> dict[str, Array]:
        return {"brier": np.square(proba - self.mass_of(truth)).sum(-1) / 2}
