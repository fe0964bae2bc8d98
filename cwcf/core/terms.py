"""What features, waits and mistakes cost, and the limits on buying."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cwcf.core.arrays import Array

THESIS_PRICE, THESIS_ERROR_COST = 3.0, 200.0
# A budget of 0.3 must pay for 0.1 + 0.2, in whatever unit of money.
BUDGET_SLACK = 1 + 1e-9
TIE = 1e-9  # expected costs this close, as a share, are equal
# A feature, another that must be in hand first, and the value that it must have (None: any).
Prerequisite = tuple[int, int, float | None]


def bill(bought: Any, prices: Any, members: Any, fees: Any) -> Any:
    """Spending for `bought` (..., F) of 0.0 and 1.0. For arrays and tensors alike."""
    return (bought * prices).sum(-1) + ((bought @ members > 0) * fees).sum(-1)


def quote(bought: Any, prices: Any, members: Any, fees: Any) -> Any:
    """What each feature would add to that bill: its price, and its group's fee if unpaid."""
    if not members.shape[1]:
        return prices
    return prices + ((bought @ members == 0) * fees) @ members.T


class Stake(NamedTuple):
    """A free feature that some error costs are proportional to, such as the amount of a loan."""

    feature: int
    usual: float  # the stake at which the error costs are stated: after a fit, its rounded mean
    follows: Array  # (C, A): the share of each cost that is proportional to it; as stated, 0 or 1

    def factors(self, stakes: Array | float, follows: Array) -> Array:
        """On error costs. A stake that is not known counts as the usual one."""
        return 1 - follows + follows * np.nan_to_num(stakes, nan=self.usual).clip(0) / self.usual


@dataclass(frozen=True, eq=False)
class Terms:
    prices: Array  # (F,)
    error_costs: Array  # (C, A): true classes by answers, which are the classes and then any others
    members: Array  # (F, G): 1.0 where a feature belongs to a group
    fees: Array  # (G,): paid once, with the first feature of the group
    budget: float = np.inf
    repeats: bool = False  # a feature can be paid for again: the thesis's RA ablation
    delayed: tuple[int, ...] = ()  # features whose results come after a wait
    wait_cost: float = 0.0
    max_waits: float = np.inf
    requires: tuple[Prerequisite, ...] = ()
    mandatory: tuple[int, ...] = ()
    stake: Stake | None = None

    @staticmethod
    def plain(prices: Any, error_cost: float, classes: int, budget: float = np.inf) -> "Terms":
        """Terms with no group fees, and one cost for every mistake."""
        prices = np.asarray(prices, float)
        error_costs = error_cost * (1 - np.eye(classes))
        return Terms(prices, error_costs, np.zeros((len(prices), 0)), np.zeros(0), budget)

    def with_error_cost(self, error_cost: float) -> "Terms":
        return replace(self, error_costs=error_cost * (1 - np.eye(len(self.error_costs))))

    def scaled(self, factor: float | Array) -> "Terms":
        """The same terms with the error costs multiplied by `factor`."""
        return replace(self, error_costs=self.error_costs * factor)

    def surcharged(self, amounts: Array) -> "Terms":
        """The same terms with `amounts` (C, A) added to the error costs, whatever the stake."""
        costs = self.error_costs + amounts
        if self.stake is None:
            return replace(self, error_costs=costs)
        follows = self.stake.follows * self.error_costs / np.where(costs > 0, costs, 1)
        return replace(self, error_costs=costs, stake=self.stake._replace(follows=follows))

    def at(self, stake: float) -> "Terms":
        """The terms in which every row has this one stake. Its feature stays known and free."""
        assert self.stake
        costs = self.error_costs * self.stake.factors(stake, self.stake.follows)
        if not np.ptp(costs, axis=1).any():  # with nothing at stake, any purchase must still lose
            costs = TIE * self.error_costs
        fixed = self.stake._replace(follows=0 * self.stake.follows)
        return replace(self, error_costs=costs, stake=fixed)

    def stakes(self, x: Array) -> Array:
        """(n,), from rows (n, F); NaN if the error costs are the same for all."""
        return x[:, self.stake.feature] if self.stake else np.full(len(x), np.nan)

    def costs_of(self, true: Array, answers: Array, stakes: Array) -> Array:
        """The error costs of `answers` to rows of the classes `true`, each at its own stake."""
        costs = self.error_costs[true, answers]
        if self.stake is None:
            return costs
        return costs * self.stake.factors(stakes, self.stake.follows[true, answers])

    @cached_property
    def is_stake(self) -> Array:
        """(F,) bool"""
        return np.arange(len(self.prices)) == (self.stake.feature if self.stake else -1)

    def bill(self, bought: Array) -> Array:
        return bill(bought.astype(float), self.prices, self.members, self.fees)

    def quote(self, bought: Array) -> Array:
        prices = quote(bought.astype(float), self.prices, self.members, self.fees)
        return np.broadcast_to(prices, bought.shape)

    def answer(self, proba: Array, stakes: Array | None = None) -> Array:
        """The answer of least expected cost, which need not be the likeliest class.

        Of answers that tie, the first is taken, however the sums were rounded.
        """
        costs = proba @ self.error_costs
        if self.stake and stakes is not None:
            rise = self.stake.factors(stakes[:, None], np.ones(1)) - 1
            costs = costs + rise * (proba @ (self.error_costs * self.stake.follows))
        least = costs.min(-1, keepdims=True)
        return (costs <= least + TIE * abs(least)).argmax(-1)

    def towards(self, proba: Array, prior: Array, share: float) -> Array:
        """`proba` (n, C) moved `share` of the way to `prior`, or as far as its answer stays."""
        own, blind = proba @ self.error_costs, prior @ self.error_costs
        answer = self.answer(proba)
        lead = own - np.take_along_axis(own, answer[:, None], 1)  # over each other answer
        lag = (blind[answer, None] - blind).clip(0)  # behind it, at the prior
        room = np.where(lag > 0, lead / (lead + lag + 1e-300), np.inf).min(1, keepdims=True)
        return proba + np.minimum(share, 0.99 * room.clip(0)) * (prior - proba)

    @cached_property
    def regrets(self) -> Array:
        """Error costs less what even the best answer would cost, which no purchase can save."""
        return self.error_costs - self.error_costs.min(1, keepdims=True)

    def at_stake(self, prior: Array) -> float:
        """The regret of answering with nothing bought: the most that buying can save."""
        return float((prior @ self.regrets).min()) or 1.0

    @property
    def full_price(self) -> float:
        return float(self.prices.sum() + self.fees.sum())

    @property
    def mistake(self) -> float:
        """The mean cost of answering a wrong class."""
        classes = len(self.error_costs)
        wrong = self.error_costs[:, :classes].sum() - np.trace(self.error_costs)
        return float(wrong / (classes * (classes - 1))) if wrong else 1.0

    @cached_property
    def is_delayed(self) -> Array:
        """(F,) bool"""
        return np.isin(np.arange(len(self.prices)), self.delayed)

    @property
    def waits_matter(self) -> bool:
        """Whether there is anything to gain from ordering delayed features together."""
        return bool(self.delayed) and (self.wait_cost > 0 or self.max_waits < len(self.delayed))

    @cached_property
    def bundles(self) -> Array:
        """(F, B): the groups whose features all have price 0, so that one purchase shows all."""
        return self.members[:, self.prices @ self.members == 0]

    def with_bundles(self, asked: Array) -> Array:
        if not self.bundles.size:
            return asked
        return asked | (asked @ self.bundles @ self.bundles.T > 0)
