"""What features and mistakes cost."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.arrays import Array

THESIS_PRICE, THESIS_ERROR_COST = 3.0, 200.0
# A budget of 0.3 must pay for 0.1 + 0.2, in whatever unit of money.
BUDGET_SLACK = 1 + 1e-9


def bill(bought: Any, prices: Any, members: Any, fees: Any) -> Any:
    """Spending for `bought` (..., F) of 0.0 and 1.0. For arrays and tensors alike."""
    return (bought * prices).sum(-1) + ((bought @ members > 0) * fees).sum(-1)


def quote(bought: Any, prices: Any, members: Any, fees: Any) -> Any:
    """What each feature would add to that bill: its price, and its group's fee if unpaid."""
    if not members.shape[1]:
        return prices
    return prices + ((bought @ members == 0) * fees) @ members.T


@dataclass(frozen=True, eq=False)
class Terms:
    prices: Array  # (F,)
    error_costs: Array  # (C, C): rows are true classes, columns answers
    members: Array  # (F, G): 1.0 where a feature belongs to a group
    fees: Array  # (G,): paid once, with the first feature of the group
    budget: float = np.inf
    repeats: bool = False  # a feature can be paid for again: the thesis's RA ablation

    @staticmethod
    def plain(prices: Any, error_cost: float, classes: int, budget: float = np.inf) -> "Terms":
        """No groups, and one cost for every mistake."""
        prices = np.asarray(prices, float)
        error_costs = error_cost * (1 - np.eye(classes))
        return Terms(prices, error_costs, np.zeros((len(prices), 0)), np.zeros(0), budget)

    def with_error_cost(self, error_cost: float) -> "Terms":
        return replace(self, error_costs=error_cost * (1 - np.eye(len(self.error_costs))))

    def bill(self, bought: Array) -> Array:
        return bill(bought.astype(float), self.prices, self.members, self.fees)

    def quote(self, bought: Array) -> Array:
        prices = quote(bought.astype(float), self.prices, self.members, self.fees)
        return np.broadcast_to(prices, bought.shape)

    def answer(self, proba: Array) -> Array:
        """The answer of least expected cost, which need not be the likeliest class."""
        return (proba @ self.error_costs).argmin(-1)

    @property
    def full_price(self) -> float:
        return float(self.prices.sum() + self.fees.sum())

    @property
    def mistake(self) -> float:
        """The mean cost of a wrong answer."""
        classes = len(self.error_costs)
        wrong = self.error_costs.sum() - np.trace(self.error_costs)
        return float(wrong / (classes * (classes - 1))) if wrong else 1.0

    @cached_property
    def panels(self) -> Array:
        """(F, P): the groups whose features all have price 0, so that one purchase shows all."""
        return self.members[:, self.prices @ self.members == 0]

    def with_panels(self, asked: Array) -> Array:
        if not self.panels.size:
            return asked
        return asked | (asked @ self.panels @ self.panels.T > 0)
