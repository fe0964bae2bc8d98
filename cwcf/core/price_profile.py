"""Detects when prices or limits have changed so much that a model should train further."""

from dataclasses import dataclass
from typing import ClassVar

from cwcf.core.arrays import Array
from cwcf.core.rules import beyond_limits
from cwcf.core.terms import Terms

MOVED_SHARE = 0.1  # the most that the features' shares of the full price may change in all


@dataclass(frozen=True, eq=False)
class PriceProfile:
    """The features' relative prices, and which of them the limits put out of reach."""

    STORED_AS: ClassVar[str] = "price_profile"

    shares: Array  # (F,): each feature's price with its fees, over the price of all features
    barred: Array  # (F,): what no case can get within the budget and the cap on waits

    @staticmethod
    def of(terms: Terms) -> "PriceProfile":
        alone = terms.prices + terms.members @ terms.fees
        return PriceProfile(alone / (terms.full_price or 1), beyond_limits(terms))

    def suits(self, terms: Terms) -> bool:
        """Whether `terms` have about these relative prices, and rule out the same features."""
        other = PriceProfile.of(terms)
        moved = abs(other.shares - self.shares).sum()
        return bool(moved <= MOVED_SHARE and (other.barred == self.barred).all())
