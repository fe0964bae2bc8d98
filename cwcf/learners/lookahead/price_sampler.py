"""The prices, error costs and budget of each training episode, as tensors, varied at random."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cwcf.core import rules
from cwcf.core.arrays import Array
from cwcf.core.terms import Prerequisite, Terms, bill, quote
from cwcf.learners.lookahead.policy import LEAST_MISS, LEVELS, with_wait_as_fee
from cwcf.learners.training.device import FLOAT32_SLACK, tensor

SPREADS = (-0.1, 1.4)  # the range of the spread of log prices; a draw below 0 keeps their ratios
TILTS = (-4, 1.5)  # likewise for log error costs, so that most episodes keep the user's own
# The share of varied episodes that get another budget, and the most mean prices that a new one is.
CAPPED, MOST_PRICES = 0.25, 64
LOWEST_UNCAPPED = -2.0  # log price level; any lower, an episode with no budget would be very long


@dataclass(frozen=True)
class TermsBatch:
    """The prices, error costs and budget of each of n episodes.

    Money is in units of the regret of answering with no features, which is the most that buying can
    save.
    """

    prices: Tensor  # (n, F)
    fees: Tensor  # (n, G)
    budget: Tensor  # (n, 1)
    tilt: Tensor  # (n, C): multiplies each true class's row of `costs`
    costs: Tensor  # (C, C)
    members: Tensor  # (F, G)
    requires: tuple[Prerequisite, ...]

    @staticmethod
    def of(terms: Terms, prior: Array, like: Tensor) -> "TermsBatch":
        terms, unit = with_wait_as_fee(terms), terms.at_stake(prior)
        parts = [terms.prices, terms.fees, np.array([terms.budget]), np.full(len(prior), unit)]
        arrays = [*(part[None] / unit for part in parts), terms.regrets / unit, terms.members]
        prices, fees, budget, tilt, costs, members = (
            tensor(array, like.device, like.dtype) for array in arrays
        )
        return TermsBatch(prices, fees, budget, tilt, costs, members, terms.requires)

    def by_row(self) -> dict[str, Any]:
        return {"prices": self.prices, "fees": self.fees, "budget": self.budget, "tilt": self.tilt}

    def __getitem__(self, rows: Tensor | tuple[slice, None]) -> "TermsBatch":
        return replace(self, **{name: part[rows] for name, part in self.by_row().items()})

    def quote(self, bought: Tensor) -> Tensor:
        if not self.members.shape[1]:
            return self.prices
        return quote(bought.to(self.prices.dtype), self.prices, self.members, self.fees)

    def left(self, bought: Tensor) -> Tensor:
        """Returns (..., 1) what remains of the budget."""
        spent = bill(bought.to(self.prices.dtype), self.prices, self.members, self.fees)
        return self.budget - spent[..., None]

    def for_sale(self, present: Tensor, known: Tensor, bought: Tensor) -> Tensor:
        """Returns the legal purchases. A missing value is left out, as it would show nothing."""
        room = self.left(bought) + self.budget * (FLOAT32_SLACK - 1)
        return rules.for_sale(present & ~known, known, self.quote(bought), room, self.requires)

    def answer_costs(self, proba: Tensor) -> Tensor:
        """Returns (..., C) the expected cost of each answer."""
        return (proba * self.tilt) @ self.costs

    def risk(self, proba: Tensor) -> Tensor:
        """Returns (..., 1) the best answer's expected cost: the most that tests can save."""
        return self.answer_costs(proba).amin(-1, keepdim=True)

    def misses(self) -> Tensor:
        """Returns (..., C) the mean cost of the answers to each true class."""
        return (self.tilt * self.costs.mean(1)).clamp(min=LEAST_MISS)

    def mean_price(self) -> Tensor:
        total = self.prices.sum(-1, keepdim=True) + self.fees.sum(-1, keepdim=True)
        return (total / self.prices.shape[-1]).clamp(min=1e-12)

    def varied(self, count: int, share: float, prior: Tensor) -> "TermsBatch":
        """Returns `count` copies of these terms, a `share` with random prices, costs or budgets.

        Training on such variety lets one pair of networks serve terms that it was not fitted for.
        """
        features, device = self.prices.shape[1], self.prices.device

        def uniform(low: float, high: float) -> Tensor:
            return torch.empty(count, 1, device=device).uniform_(low, high)

        def scatter(part: Tensor, spread: Tensor) -> Tensor:
            return part * (spread * torch.randn(count, part.shape[1], device=device)).exp()

        other = uniform(0, 1) < share
        capped = other & (uniform(0, 1) < CAPPED)
        lowest = torch.where(capped, LEVELS[0], LOWEST_UNCAPPED)
        level = (
            other * torch.lerp(lowest, torch.full_like(lowest, LEVELS[1]), uniform(0, 1))
        ).exp()
        spread = other * uniform(*SPREADS).clamp(min=0)
        tilt = scatter(self.tilt, other * uniform(*TILTS).clamp(min=0))
        tilt = tilt / ((prior * tilt) @ self.costs).amin(-1, keepdim=True).clamp(min=1e-6)
        any_budget = self.mean_price() * uniform(0, np.log(min(features, MOST_PRICES))).exp()
        cap = torch.where(self.budget.isinf(), any_budget, self.budget * uniform(-1, 1).exp())
        return replace(
            self,
            prices=level * scatter(self.prices, spread),
            fees=level * scatter(self.fees, spread),
            budget=level * torch.where(capped, cap, self.budget),
            tilt=torch.where(other, tilt, self.tilt),
        )
