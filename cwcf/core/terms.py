"""What features, waits and mistakes cost, and the limits on buying."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import Values
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.loss import Loss, Stake

THESIS_PRICE, THESIS_ERROR_COST = 3.0, 200.0
# A budget of 0.3 must pay for 0.1 + 0.2, in whatever unit of money.
BUDGET_SLACK = 1 + 1e-9
# A feature, another that must be in hand first, and what its value must be (None: any).
Prerequisite = tuple[int, int, float | Values | None]


def bill(bought: Any, prices: Any, members: Any, fees: Any) -> Any:
    """Returns the total price of `bought` (..., F), given as 0.0 and 1.0, with group fees.

    It works on NumPy arrays and torch tensors alike.
    """
    return (bought * prices).sum(-1) + ((bought @ members > 0) * fees).sum(-1)


def quote(bought: Any, prices: Any, members: Any, fees: Any) -> Any:
    """Returns what each feature would add to the bill for `bought` (..., F).

    That is its price, and the fee of any group of which nothing has been bought yet.
    """
    if not members.shape[1]:
        return prices
    return prices + ((bought @ members == 0) * fees) @ members.T


@dataclass(frozen=True, eq=False)
class Terms:
    """The prices, the loss and the limits under which a policy acts.

    F counts features, G groups.
    """

    prices: Array  # (F,)
    loss: Loss  # an array is taken for an `ErrorMatrix`
    members: Array  # (F, G): 1.0 where a feature belongs to a group
    fees: Array  # (G,): paid once, with the first feature of the group
    budget: float = np.inf
    repeats: bool = False  # a feature can be paid for again: the thesis's RA ablation
    delayed: tuple[int, ...] = ()  # features whose results come after a wait
    wait_cost: float = 0.0
    max_waits: float = np.inf
    requires: tuple[Prerequisite, ...] = ()
    mandatory: tuple[int, ...] = ()
    billed_if_unavailable: tuple[int, ...] = ()  # these cost their price even with no result
    directions: tuple[tuple[int, int], ...] = ()  # features and signs: see directions.py

    def __post_init__(self) -> None:
        if not isinstance(self.loss, Loss):
            object.__setattr__(self, "loss", ErrorMatrix(np.asarray(self.loss)))

    @staticmethod
    def plain(prices: Any, error_cost: float, classes: int, budget: float = np.inf) -> "Terms":
        """Terms with no group fees, and one cost for every mistake."""
        prices, loss = np.asarray(prices, float), ErrorMatrix.uniform(error_cost, classes)
        return Terms(prices, loss, np.zeros((len(prices), 0)), np.zeros(0), budget)

    @property
    def error_costs(self) -> Array:
        """The loss's amounts. For the usual loss, (C, A): true classes by answers."""
        return self.loss.amounts

    @property
    def matrix(self) -> ErrorMatrix:
        """The loss, for code that can work only with an error matrix."""
        if not isinstance(self.loss, ErrorMatrix):
            raise TypeError(f"this needs an error matrix, and not a {type(self.loss).__name__}")
        return self.loss

    @property
    def regrets(self) -> Array:
        return self.matrix.regrets

    @property
    def stake(self) -> Stake | None:
        return self.loss.stake

    def with_error_costs(self, amounts: Array) -> "Terms":
        """The same terms, and the same kind of loss, with other amounts."""
        return replace(self, loss=replace(self.loss, amounts=amounts))

    def with_stake(self, stake: Stake | None) -> "Terms":
        return replace(self, loss=replace(self.loss, stake=stake))

    def with_error_cost(self, error_cost: float) -> "Terms":
        """The same terms with one cost for every wrong class."""
        uniform = ErrorMatrix.uniform(error_cost, self.loss.classes)
        return replace(self, loss=replace(uniform, stake=self.stake))

    def scaled(self, factor: float | Array) -> "Terms":
        """The same terms with the error costs multiplied by `factor`."""
        return replace(self, loss=self.loss.scaled(factor))

    def surcharged(self, amounts: Array) -> "Terms":
        """The same terms with `amounts` (C, A) added to the error costs.

        What is added is the same for every case, and does not grow with the stake.
        """
        return replace(self, loss=self.loss.surcharged(amounts))

    def at(self, stake: float) -> "Terms":
        """Returns the terms with the error costs fixed at those of a row whose stake is `stake`.

        A stake is a column that error costs are proportional to, such as the size of a claim. That
        column stays known and free.
        """
        return replace(self, loss=self.loss.at(stake))

    def unlimited(self) -> "Terms":
        """The same terms with no budget and no cap on waits."""
        return replace(self, budget=np.inf, max_waits=np.inf)

    def mask(self, features: Iterable[int]) -> Array:
        """Returns the (F,) mask of the features with these indices."""
        mask = np.zeros(len(self.prices), bool)
        mask[list(features)] = True
        return mask

    def stakes(self, x: Array) -> Array:
        """Returns (n,) the column of `x` that error costs are proportional to, or else NaN."""
        return self.loss.stakes(x)

    @cached_property
    def is_given(self) -> Array:
        """(F,) bool: the features that every case has from the start, and pays nothing for.

        Only the stake is one: the column that error costs are proportional to, if there is any.
        """
        return np.arange(len(self.prices)) == (self.stake.feature if self.stake else -1)

    @cached_property
    def is_billed_anyway(self) -> Array:
        """(F,) bool: the features that are billed even if they give no result."""
        return self.mask(self.billed_if_unavailable)

    def paid(self, bought: Array, unavailable: Array) -> Array:
        """(..., F): the features on the bill, including those billed though they gave no result."""
        if not self.billed_if_unavailable:
            return bought
        return bought | (unavailable & self.is_billed_anyway)

    def bill(self, bought: Array) -> Array:
        return bill(bought.astype(float), self.prices, self.members, self.fees)

    def affords(self, amount: Any) -> Any:
        """Whether the budget covers `amount`, a number or an array, allowing for rounding."""
        return amount <= self.budget * BUDGET_SLACK

    def quote(self, bought: Array) -> Array:
        prices = quote(bought.astype(float), self.prices, self.members, self.fees)
        return np.broadcast_to(prices, bought.shape)

    def answer(self, proba: Array, stakes: Array | None = None) -> Array:
        """The answer of least expected cost, which need not be the likeliest class."""
        return self.loss.decide(proba, stakes)

    def towards(self, proba: Array, prior: Array, share: float) -> Array:
        """`proba` (n, C) shrunk by `share` of the way to `prior`."""
        return self.loss.towards(proba, prior, share)

    def at_stake(self, prior: Array) -> float:
        """Returns the most that buying features could save per case, or 1 if that is 0.

        It is the avoidable error cost of answering from the class shares `prior` alone.
        """
        return self.loss.at_stake(prior)

    @property
    def full_price(self) -> float:
        return float(self.prices.sum() + self.fees.sum())

    @property
    def mistake(self) -> float:
        """The cost of a typical mistake: for an error matrix, the mean over the wrong classes."""
        return self.loss.mistake

    @cached_property
    def is_delayed(self) -> Array:
        """(F,) bool: the features whose results come after a wait."""
        return self.mask(self.delayed)

    @property
    def waits_matter(self) -> bool:
        """Whether there is anything to gain from ordering delayed features together."""
        return bool(self.delayed) and (self.wait_cost > 0 or self.max_waits < len(self.delayed))

    @cached_property
    def bundles(self) -> Array:
        """(F, B): which features belong to each bundle.

        A bundle is a group that has a fee but whose features have no price, so ordering one of them
        buys them all.
        """
        return self.members[:, self.prices @ self.members == 0]

    def with_bundles(self, asked: Array) -> Array:
        """Returns the mask `asked` (..., F) with the features that come along with it for one fee.

        Those are the other members of a group that has a fee but no prices of its own.
        """
        if not self.bundles.size:
            return asked
        return asked | (asked @ self.bundles @ self.bundles.T > 0)
