"""The usual loss: a table of what each answer costs for each true class."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array, across
from cwcf.core.loss import TIE, Loss

SHORT_OF_A_TIE = 0.99  # shrinking stops this far along the way to a tie, so that the answer stays


@dataclass(frozen=True, eq=False)
class ErrorMatrix(Loss):
    """A loss whose `amounts` are a (C, A) matrix of costs: true classes by answers.

    The answers are the classes, and then any others, such as "refer". A label is a column.
    """

    STORED_AS: ClassVar[str] = "error_matrix"

    @staticmethod
    def uniform(error_cost: float, classes: int) -> "ErrorMatrix":
        """Returns the matrix in which every wrong class costs `error_cost` and the right one 0."""
        return ErrorMatrix(error_cost * (1 - np.eye(classes)))

    @property
    def classes(self) -> int:
        return len(self.amounts)

    def decide(self, proba: Array, stakes: Array | None = None) -> Array:
        """The answer of least expected cost, which need not be the likeliest class.

        Of answers that tie, the first is taken, however the sums were rounded.
        """
        costs = self.expected(proba, self.amounts, stakes)
        least = across(np.minimum, costs)[..., None]
        return (costs <= least + TIE * abs(least)).argmax(-1)

    def expected(self, proba: Array, table: Array, stakes: Array | None = None) -> Array:
        """Returns (..., A) the expected cost of each answer, given the class probabilities `proba`.

        `table` (C, A) holds the costs, and is `amounts` or `regrets`. If costs are proportional to
        a column such as the size of a claim, `stakes` gives that column, and scales each row's
        costs.
        """
        if self.stake is None or stakes is None:
            return proba @ table
        rise = self.stake.factors(stakes[:, None], np.ones(1)) - 1
        return proba @ table + rise * (proba @ (table * self.stake.follows))

    def costs(self, proba: Array, label: Array, stakes: Array | None = None) -> Array:
        costs = self.amounts.T[label]
        if self.stake is None or stakes is None:
            return costs
        return costs * self.stake.factors(stakes[..., None], self.stake.follows.T[label])

    def risk(self, mass: Array) -> Array:
        return across(np.minimum, mass @ self.regrets)

    @cached_property
    def unavoidable(self) -> Array:
        return self.amounts.min(1)

    @cached_property
    def regrets(self) -> Array:
        """(C, A): how much more each answer costs than the best one for the same true class."""
        return self.amounts - self.unavoidable[:, None]

    @cached_property
    def misses(self) -> Array:
        return self.regrets.max(1)

    @cached_property
    def mistake(self) -> float:
        """The mean cost of answering a wrong class."""
        wrong = self.amounts[:, : self.classes].sum() - np.trace(self.amounts)
        return float(wrong / (self.classes * (self.classes - 1))) if wrong else 1.0

    @property
    def is_indifferent(self) -> bool:
        return not self.regrets.any()

    @property
    def is_uniform(self) -> bool:
        uniform = self.costing(self.mistake)
        is_square = self.amounts.shape == uniform.shape
        return is_square and not self.stake and np.allclose(self.amounts, uniform)

    def costing(self, mistake: float) -> Array:
        return mistake * (1 - np.eye(self.classes))

    def blind_costs(self, prior: Array) -> Array:
        return prior @ self.amounts

    def towards(self, proba: Array, prior: Array, share: float) -> Array:
        """Shrinks `proba` (n, C) by `share` of the way to `prior`, to correct overconfidence.

        A row is shrunk less where the full share would change its answer.
        """
        own, blind = proba @ self.amounts, prior @ self.amounts
        answer = self.decide(proba)
        lead = own - np.take_along_axis(own, answer[:, None], 1)  # its lead over each other answer
        lag = (blind[answer, None] - blind).clip(0)  # its deficit under the prior
        room = np.where(lag > 0, lead / (lead + lag + 1e-300), np.inf).min(1, keepdims=True)
        return proba + np.minimum(share, SHORT_OF_A_TIE * room.clip(0)) * (prior - proba)

    def edges(self, mass: Array, proba: Array, prior: Array) -> Array:
        """Returns how far the predicted class's probability exceeds its prior, over all rows.

        The first of the two numbers is what `proba` claims, and the second what the truth `mass`
        shows. Their ratio measures overconfidence.
        """
        named = (proba @ self.amounts[:, : self.classes]).argmin(1)
        shares, every = mass.sum(1), np.arange(len(named))
        blind = shares @ prior[named]
        return np.array([shares @ proba[every, named] - blind, mass[every, named].sum() - blind])

    def standing_for(self, label: Array, proba: Array) -> Array:
        return self.mass_of(label)
