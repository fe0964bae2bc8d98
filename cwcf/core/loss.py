"""The interface of a loss: what an answer costs, and so which answer is best.

Learners never see labels as such. They see a row's *mass*: a few numbers that sum to the row's
weight, and that can be added up over rows. For classes it is the one-hot label, or a model's
probabilities. A number is carried as three masses that hold its mean and variance. So the truth
about a leaf, a neighbourhood or a whole table is just the sum of its rows' masses, and the cost
of any answer is linear in it. `proba` is a mass that sums to 1.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.core.tilting import tilt_to

TIE = 1e-9  # expected costs within this relative difference count as equal


class Stake(NamedTuple):
    """A free feature that some error costs are proportional to, such as the amount of a loan."""

    feature: int
    usual: float  # the stake at which the error costs are stated: after a fit, its rounded mean
    follows: Array  # like the loss's amounts: the share of each that is proportional to the stake

    def factors(self, stakes: Array | float, follows: Array) -> Array:
        """Returns the factors that turn error costs at the usual stake into those at `stakes`.

        An unknown (NaN) stake counts as the usual one.
        """
        return 1 - follows + follows * np.nan_to_num(stakes, nan=self.usual).clip(0) / self.usual


@dataclass(frozen=True, eq=False)
class Loss(ABC):
    """The base class of losses.

    A subclass need only define `classes`, `decide` and `costs`.

    A loss may depend on the row, through its `stake`. Methods that take `stakes` (n,) then count
    each row at its own, and without them every row counts at the usual stake.
    """

    STORED_AS: ClassVar[str]
    OF_A_NUMBER: ClassVar[bool] = False  # the target is a number, and not a class
    ERROR: ClassVar[str] = "error_rate"  # the name of what `error_at` gives
    # What `calibrated` fits, in words. If it fits anything, a fit keeps unseen rows for it.
    CALIBRATES: ClassVar[str] = ""

    amounts: Array  # the sums of money that the loss is proportional to: a matrix, or (1, 1)
    stake: Stake | None = None

    @property
    @abstractmethod
    def classes(self) -> int:
        """K, the length of a mass: the number of classes, or 3 for a score."""

    @abstractmethod
    def decide(self, proba: Array, stakes: Array | None = None) -> Array:
        """(...,): the label of least expected cost, for `proba` (..., K)."""

    @abstractmethod
    def costs(self, proba: Array, label: Array, stakes: Array | None = None) -> Array:
        """(..., K): the cost of stating `proba` and answering `label`, under each possible truth.

        The dot product of this with a row's mass is that row's cost.
        """

    def mass_of(self, truth: Array) -> Array:
        """Returns the (n, K) masses of the true labels (n,). For classes they are one-hot."""
        return (truth[..., None] == np.arange(self.classes)).astype(float)

    def mass(self, rows: Rows) -> Array:
        """(n, K): the truth about each of `rows`, without their weights."""
        return self.mass_of(rows.truth)

    def prior(self, rows: Rows) -> Array:
        """(K,): the weighted mean mass of `rows`."""
        return rows.prior(self.classes)

    def incurred(
        self, mass: Array, proba: Array, label: Array | None = None, stakes: Array | None = None
    ) -> Array:
        """(...,): the cost of answering from `proba`, to rows whose truth is `mass`."""
        label = self.decide(proba, stakes) if label is None else label
        return (mass * self.costs(proba, label, stakes)).sum(-1)

    def realised(
        self, truth: Array, proba: Array, label: Array | None = None, stakes: Array | None = None
    ) -> Array:
        """(n,): the cost of each row's answer. Like `incurred`, but given labels and not masses."""
        return self.incurred(self.mass_of(truth), proba, label, stakes)

    def risk(self, mass: Array) -> Array:
        """(...,): the expected regret of the best answer, which is the most that buying can save.

        Regret is the cost beyond what even the right answer would cost. `mass` (..., K) may be
        probabilities, or the sum over some weighted rows.
        """
        proba = mass / np.maximum(mass.sum(-1, keepdims=True), 1e-300)
        return self.incurred(mass, proba) - mass @ self.unavoidable

    def at_stake(self, prior: Array) -> float:
        """Returns the most that buying features could save per case, or 1 if that is 0.

        That is the `risk` of answering from the `prior` alone. Tolerances are set as shares of it,
        so it must not be 0.
        """
        return float(self.risk(prior)) or 1.0

    @cached_property
    def unavoidable(self) -> Array:
        """(K,): the cost that remains for each true class even with the best answer."""
        return np.zeros(self.classes)

    @cached_property
    def misses(self) -> Array:
        """(K,): the largest regret for each class. Models are fitted with these as weights."""
        return np.full(self.classes, self.mistake)

    @cached_property
    def mistake(self) -> float:
        """The cost of a typical mistake, which is the unit in which error costs are quoted."""
        return float(self.amounts.mean()) or 1.0

    @cached_property
    def dearest(self) -> float:
        """The largest entry of `amounts`: for an error matrix, the cost of the worst mistake."""
        return float(self.amounts.max())

    def costing(self, mistake: float) -> Array:
        """Returns the `amounts` under which a typical mistake costs `mistake`."""
        return np.full((1, 1), float(mistake))

    def blind_costs(self, prior: Array) -> Array:
        """The expected cost of each answer that might be given with nothing bought."""
        return self.incurred(prior, prior)[None]

    def quality(self, truth: Array, label: Array, weights: Array | None) -> dict[str, float]:
        """Returns named measures of the labels' quality that ignore costs, such as accuracy."""
        return {"accuracy": float(np.average(label == truth, weights=weights))}

    def error_at(self, cost: float) -> float | None:
        """Returns the error that a mean error `cost` implies, or None if it implies none.

        For classes that is the share of mistakes, which follows only if they all cost the same.
        """
        return cost / self.mistake if self.is_uniform else None

    def risk_in_words(self, risk: float) -> str:
        """Words the condition that a row's `risk` is at most this."""
        return f"the answer's expected error cost is at most {risk:.3g}"

    def measures(self, truth: Array, proba: Array) -> dict[str, Array]:
        """Returns any further measures to report the means of. Each is (n,), from 0 to 1."""
        return {}

    def towards(self, proba: Array, prior: Array, share: float) -> Array:
        """`proba` (n, K) shrunk by `share` of the way to `prior`, to correct overconfidence."""
        return proba + share * (prior - proba)

    def tilt(self, mean: Array, proba: Array) -> Array:
        """Returns (K,) factors for `proba` (n, K) that bring its average to `mean` (K,)."""
        return tilt_to(mean, proba)

    def edges(self, mass: Array, proba: Array, prior: Array) -> Array:
        """Measures overconfidence by two numbers: a claimed gain, and the gain that is supported.

        The first is how much less the predictions `proba` (n, K) would cost than `prior` if they
        were calibrated. The second is that gain corrected by the truth `mass` (n, K). Scaling
        `proba`'s distance from the prior by the second over the first removes its overconfidence.
        This form holds for a quadratic loss.
        """
        claimed, found = (
            (self.incurred(own, prior) - self.incurred(own, proba)).sum()
            for own in (proba * mass.sum(1, keepdims=True), mass)
        )
        return np.array([claimed, (claimed + found) / 2])

    def impurity(self, counts: Array) -> Array:
        """Returns the impurity (...,) of tree nodes, from their summed masses `counts` (K, ...).

        Trees rank splits by it, since it is smooth where `risk` is not. For classes it is the
        entropy times the node's weight.
        """
        counts = np.maximum(counts, np.float32(1e-9))
        total = counts.sum(0)
        return total * np.log(total) - (counts * np.log(counts)).sum(0)

    def deviance(self, mass: Array, proba: Array) -> float:
        """Returns the misfit of `proba` (n, K) to `mass`, to compare models.

        For classes, log loss.
        """
        return float(-(mass * np.log(proba + 1e-6)).sum())

    def standing_for(self, label: Array, proba: Array) -> Array:
        """Returns the (n, K) probabilities that would cost what these answers cost.

        `label` and `proba` are another model's output, whose label need not be the one that
        `decide` would take. The result is `proba` if the loss scores probabilities, and the one-hot
        label for an error matrix.
        """
        return proba

    def calibrated(self, mass: Array, proba: Array) -> Self:
        """Returns the loss with its prediction intervals fitted to held-out rows.

        Only the loss of a score has intervals, so by default the loss is returned unchanged. `mass`
        (n, K) holds the rows' true targets, encoded as by `mass_of`, and `proba` (n, K) the model's
        predictions in the same encoding.
        """
        return self

    def scaled(self, factor: float | Array) -> Self:
        return replace(self, amounts=self.amounts * factor)

    def surcharged(self, amounts: Array) -> Self:
        """Returns the loss with `amounts` added to its own.

        The addition does not grow with the stake.
        """
        costs = self.amounts + amounts
        if self.stake is None:
            return replace(self, amounts=costs)
        follows = self.stake.follows * self.amounts / np.where(costs > 0, costs, 1)
        return replace(self, amounts=costs, stake=self.stake._replace(follows=follows))

    def stakes(self, x: Array) -> Array:
        """Returns the (n,) stakes of the rows `x` (n, F), or NaN if the loss has no stake."""
        return x[:, self.stake.feature] if self.stake else np.full(len(x), np.nan)

    def amount_at(self, stakes: Array | None) -> Array:
        """Returns the loss's multiplier at each of `stakes`, shaped to multiply (..., K).

        It is for a loss whose `amounts` are one number, such as the squared error.
        """
        if self.stake is None or stakes is None:
            return self.amounts[0]
        return self.amounts[0] * self.stake.factors(stakes[..., None], self.stake.follows[0])

    def at(self, stake: float) -> Self:
        """The loss in which every row has this one stake. Its feature stays known and free."""
        assert self.stake
        fixed = self.stake._replace(follows=0 * self.stake.follows)
        loss = replace(self.scaled(self.stake.factors(stake, self.stake.follows)), stake=fixed)
        # At a stake of 0 we keep tiny error costs, so that no purchase pays and the answers keep
        # their order.
        return replace(self.scaled(TIE), stake=fixed) if loss.is_indifferent else loss

    @property
    def is_indifferent(self) -> bool:
        """Whether every answer costs the same."""
        return not self.amounts.any()

    @property
    def is_uniform(self) -> bool:
        """Whether every wrong answer costs the same, and a right one nothing."""
        return False

    def with_features_in(self, order: Array) -> Self:
        """The same loss for rows whose kth feature is `order[k]`."""
        if self.stake is None:
            return self
        feature = int(order.argsort()[self.stake.feature])
        return replace(self, stake=self.stake._replace(feature=feature))
