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
    # The name, for messages, of what `calibrated` fits. If it is not empty, training holds rows out
    # for that.
    CALIBRATES: ClassVar[str] = ""

    amounts: Array  # the sums of money that the loss is proportional to: a matrix, or (1, 1)
    stake: Stake | None = None

    def __init_subclass__(cls) -> None:
        # Losses are keys of caches. Without this, a dataclass that left out `eq=False` would be
        # hashed by its arrays, which fails.
        cls.__eq__, cls.__hash__ = object.__eq__, object.__hash__  # type: ignore[method-assign]

    @property
    @abstractmethod
    def classes(self) -> int:
        """K, the length of `proba`: the number of classes, or 3 for a numeric target."""

    @abstractmethod
    def decide(self, proba: Array, stakes: Array | None = None) -> Array:
        """(...,): the label of least expected cost, for `proba` (..., K)."""

    @abstractmethod
    def costs(self, proba: Array, label: Array, stakes: Array | None = None) -> Array:
        """(..., K): the cost of stating `proba` and answering `label`, under each possible truth.

        The dot product of this with a row's mass is that row's cost.
        """

    @staticmethod
    def truth(rows: Rows) -> Array:
        """(n,): what each row's answer is compared with. Usually that is its class or its value."""
        return rows.truth

    def mass_of(self, truth: Array) -> Array:
        """Returns the (n, K) masses of the true labels (n,). For classes they are one-hot."""
        return (truth[..., None] == np.arange(self.classes)).astype(float)

    def mass(self, rows: Rows) -> Array:
        """(n, K): each row's target, unweighted: its one-hot label, or a number's encoding."""
        return self.mass_of(self.truth(rows))

    def prior(self, rows: Rows) -> Array:
        """(K,): the weighted class shares of `rows`, or a number's encoded mean and variance."""
        return rows.prior(self.classes)

    def incurred(
        self, mass: Array, proba: Array, label: Array | None = None, stakes: Array | None = None
    ) -> Array:
        """Returns (...,) the cost of predicting `proba` and answering `label`.

        `mass` (..., K) is the truth: one-hot labels or class probabilities, times any row weights.
        If `label` is None, it is the answer of least expected cost under `proba`.
        """
        label = self.decide(proba, stakes) if label is None else label
        return (mass * self.costs(proba, label, stakes)).sum(-1)

    def realised(
        self, truth: Array, proba: Array, label: Array | None = None, stakes: Array | None = None
    ) -> Array:
        """(n,): the cost of each row's answer, given its true class number or value in `truth`.

        If `label` is None, the answer is the one of least expected cost under `proba`.
        """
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
        """(K,): for each true class, how much more the worst answer costs than the best.

        Models are fitted with these as class weights.
        """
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
        """Converts a mean error `cost` to an error rate, or returns None if that cannot be done.

        The rate follows from the cost only if all mistakes cost the same.
        """
        return cost / self.mistake if self.is_uniform else None

    def risk_in_words(self, risk: float) -> str:
        """Returns the phrase for a stopping rule: the expected error cost is at most `risk`."""
        return f"the answer's expected error cost is at most {risk:.3g}"

    def measures(self, truth: Array, proba: Array) -> dict[str, Array]:
        """Returns any further measures to report the means of. Each is (n,), from 0 to 1."""
        return {}

    def towards(self, proba: Array, prior: Array, share: float) -> Array:
        """`proba` (n, K) shrunk by `share` of the way to `prior`, to correct overconfidence."""
        return proba + share * (prior - proba)

    def tilt(self, mean: Array, proba: Array) -> Array:
        """Returns (K,) class factors that shift the probabilities `proba` (n, K) to average `mean`.

        The caller multiplies each row by the factors, and renormalises it.
        """
        return tilt_to(mean, proba)

    def edges(self, mass: Array, proba: Array, prior: Array) -> Array:
        """Measures overconfidence by two numbers: a claimed gain, and the gain that is supported.

        The first is how much less the predictions `proba` (n, K) would cost than `prior` if they
        were calibrated. The second is that gain corrected by the true labels `mass` (n, K), one-hot
        and weighted. Scaling `proba`'s distance from the prior by the second over the first removes
        its overconfidence. This form holds for a quadratic loss.
        """
        claimed, found = (
            (self.incurred(own, prior) - self.incurred(own, proba)).sum()
            for own in (proba * mass.sum(1, keepdims=True), mass)
        )
        return np.array([claimed, (claimed + found) / 2])

    def impurity(self, counts: Array) -> Array:
        """Returns the impurity (...,) of tree nodes, from their weighted class counts (K, ...).

        Trees rank splits by it, since it is smooth where the expected error cost is not. For
        classes it is the entropy times the node's weight.
        """
        counts = np.maximum(counts, np.float32(1e-9))
        total = counts.sum(0)
        return total * np.log(total) - (counts * np.log(counts)).sum(0)

    def deviance(self, mass: Array, proba: Array) -> float:
        """Returns the summed log loss of `proba` (n, K) against the weighted one-hot labels `mass`.

        It serves to compare models. The loss for a numeric target uses the squared error instead.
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

        Only a numeric target has intervals, so by default the loss is returned unchanged. `mass`
        (n, K) holds the rows' true targets, encoded as by `mass_of`, and `proba` (n, K) the model's
        predictions in the same encoding.
        """
        return self

    def halfway_to_constant(self) -> Self:
        """Returns a loss that depends half as much on the stake, such as the size of a claim.

        Of each cost that was proportional to the stake, half is fixed at its usual value.
        """
        stake = self.stake and self.stake._replace(follows=self.stake.follows / 2)
        return replace(self, stake=stake)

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
        """Returns (n,) the column of `x` that error costs are proportional to, or else NaN."""
        return x[:, self.stake.feature] if self.stake else np.full(len(x), np.nan)

    def amount_at(self, stakes: Array | None) -> Array:
        """Returns the loss's multiplier at each of `stakes`, shaped to multiply (..., K).

        It is for a loss whose `amounts` are one number, such as the squared error.
        """
        if self.stake is None or stakes is None:
            return self.amounts[0]
        return self.amounts[0] * self.stake.factors(stakes[..., None], self.stake.follows[0])

    def at(self, stake: float) -> Self:
        """Returns the loss with its error costs fixed at those of a row whose stake is `stake`.

        A stake is a column that error costs are proportional to, such as the size of a claim. That
        column stays known and free. A loss with no such column is returned unchanged.
        """
        if self.stake is None:
            return self
        fixed = self.stake._replace(follows=0 * self.stake.follows)
        loss = replace(self.scaled(self.stake.factors(stake, self.stake.follows)), stake=fixed)
        # At a stake of 0 we keep tiny error costs, so that no purchase pays and the answers keep
        # their order.
        return replace(self.scaled(TIE), stake=fixed) if loss.is_indifferent else loss

    def at_usual_stake(self) -> Self:
        return self.at(self.stake.usual) if self.stake else self

    @property
    def is_indifferent(self) -> bool:
        """Whether every answer costs the same."""
        return not self.amounts.any()

    @property
    def is_uniform(self) -> bool:
        """Whether every wrong answer costs the same, and a right one nothing."""
        return False

    def with_features_in(self, order: Array) -> Self:
        """Returns the same loss for a table whose kth column is the old column `order[k]`."""
        if self.stake is None:
            return self
        feature = int(order.argsort()[self.stake.feature])
        return replace(self, stake=self.stake._replace(feature=feature))
