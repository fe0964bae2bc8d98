"""The trained lookahead agent, run in NumPy. `training.py` trains it.

A predictor gives class probabilities, and a value network what each purchase is expected to save.
Money is counted in units of the regret of answering with no features, which is the most that buying
can save. With that, and the prices among its inputs, one training serves any prices and costs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from cwcf.core.arrays import Array
from cwcf.core.ledger import Ledger
from cwcf.core.policy import Answer, State, one_each
from cwcf.core.rounding import round_between
from cwcf.core.terms import Terms
from cwcf.core.unrelated import with_unrelated_evened
from cwcf.errors import InputError
from cwcf.learners.lookahead.fitted_prototypes import LEAST_INFORMATION, LEAST_PRICE, Prototypes
from cwcf.learners.needed_tests import idle_tests
from cwcf.learners.networks.fitted import Expansion, MaskedNetwork, softmax
from cwcf.learners.networks.rank_scaler import RankScaler

LEVELS = (-3.0, 1.6)  # the range of log price levels met in training, relative to the user's own
# Turns the value network's raw output for each feature into a share of the risk.
RANK_SCALE = 0.15
# In mean prices: the scales at which the remaining budget is encoded.
BUDGET_SCALES = np.array([1.0, 4.0, 16.0])
# The other inputs of the value network are logarithms, kept to a range of about 1. A price is
# clipped to these multiples of the mean, and scaled. The risk, and the cost of missing a class, get
# a floor. Saved networks were trained with these values, so they must not change.
PRICE_RANGE, PRICE_SCALE, LEAST_RISK, LEAST_MISS = (0.02, 50), 0.3, 0.01, 1e-3
# Its inputs besides the two for each class: the budget at each scale, the price level and the risk.
OTHER_INPUTS = len(BUDGET_SCALES) + 2
BLOCK = 512  # rows at a time, so that a layer stays in the processor's cache
# A batch of up to this many rows runs in float64. A larger one runs in float32, and redoes in
# float64 each choice that is within this relative margin.
FEW_ROWS, CLOSE_CALL = 32, 1e-4


def with_wait_as_fee(terms: Terms) -> Terms:
    """Returns the terms with the cost of one wait as a fee that all delayed features share.

    The networks understand group fees but not waits. The budget is raised by that fee, since a wait
    does not count against it.
    """
    if not (terms.delayed and terms.wait_cost):
        return terms
    members = np.column_stack([terms.members, terms.is_delayed])
    fees = np.append(terms.fees, terms.wait_cost)
    return replace(terms, members=members, fees=fees, budget=terms.budget + terms.wait_cost)


class Setting(NamedTuple):
    """The value network's inputs that depend only on the prices and costs, computed once."""

    terms: Terms
    unit: float
    costs: Array  # (C, A), in units
    misses: Array  # (C,): the mean cost of the answers to each true class
    mean_price: float  # in money
    level: float  # its logarithm, over that of the fit
    context: Array  # (width,)


@dataclass(frozen=True, eq=False)
class LookaheadPolicy:
    STORED_AS: ClassVar[str] = "lookahead"

    scaler: RankScaler
    expand: Expansion
    predictor: MaskedNetwork
    value_network: MaskedNetwork
    sees_prices: Array  # (width, F)
    sees_stakes: Array  # (width, 2 C + 5)
    prototypes: Prototypes | None  # of a wide table
    learnable: Array  # (F,)
    usual_price: float  # the mean price of the fit, in units
    prior: Array
    temperature: float = 1.0
    companions: list[int] | None = None  # delayed features that are ordered along with any other
    margin: float = 0.0  # the share of the risk by which a purchase must beat its price
    withheld: list[int] | None = None  # features whose categories a frozen model does not list
    optimism: float = 0.0  # the share of the way to the prior that its probabilities are moved
    unrelated: list[int] | None = None  # classes that always get their overall share

    @staticmethod
    def from_weights(
        weights: Mapping[str, Array], scaler: RankScaler, prior: Array
    ) -> "LookaheadPolicy":
        """Builds the policy from the state dict of `networks.Networks`."""
        prototypes = None
        if "prototypes.low" in weights:
            keys = [f"prototypes.{key}" for key in ("low", "slope", "means", "log_weights")]
            keys += ["prototype_weight.weight", "sees_best.weight"]
            prototypes = Prototypes(*(weights[key] for key in keys))
        return LookaheadPolicy(
            scaler,
            Expansion.from_weights(weights, "expand"),
            MaskedNetwork.from_weights(weights, "predictor"),
            MaskedNetwork.from_weights(weights, "value_network"),
            weights["sees_prices.weight"],
            weights["sees_stakes.weight"],
            prototypes,
            weights["learnable"],
            weights["usual_price"].item(),
            prior,
        )

    @property
    def size(self) -> int:
        """The number of weights in the two networks."""
        networks = self.predictor, self.value_network
        return sum(net.table.size + sum(block[2].size for block in net.blocks) for net in networks)

    @cached_property
    def asks_for(self) -> Array:
        return self.learnable & ~np.isin(np.arange(len(self.learnable)), self.withheld or [])

    def reading(self, listed: Array) -> "LookaheadPolicy":
        """Returns a copy of a frozen policy that may again buy the features in `listed` (F,).

        When a model is saved without its training rows, the policy gives up the categorical
        features that it has no use for, so that the file need not name their categories. That is
        needless where the file names them anyway, for another policy in it.
        """
        if not self.withheld:
            return self
        return replace(self, withheld=[own for own in self.withheld if not listed[own]])

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "LookaheadPolicy":
        """Returns a copy that holds no training row's value, for saving.

        The quantiles in its scaler are rounded. It also gives up each categorical feature for which
        it has no use on the sample `rows`, so that the file need not name those categories.
        `counts` (F,) is the number of training values of each feature.
        """
        if self.prototypes and not self.scaler.rounded:
            raise InputError(
                "This model of an earlier release answers from prototypes that may be single rows,"
                " so it cannot be frozen. Fit it again, or save it with frozen=False."
            )
        withheld, coded = self.withheld, self.scaler.categories > 0
        if rows is not None and coded.any():
            withheld = idle_tests(self, terms, rows, np.flatnonzero(coded)).tolist()
        return replace(self, scaler=self.scaler.with_round_knots(counts), withheld=withheld)

    def extrapolation(self, terms: Terms) -> float:
        level = _setting(self, terms).level
        return float(np.exp(abs(level - np.clip(level, *LEVELS))))

    def cut_points(self, feature: int) -> Array:
        knots = np.unique(self.scaler.knots[feature, 2::6])
        return round_between(knots[:-1], knots[1:])

    def choose(self, state: State, terms: Terms) -> Array:
        if state.known.any() or state.unavailable.any():
            return self.planned(state, terms)
        return _opening(self, terms).repeat(len(state), 0)

    def planned(self, state: State, terms: Terms) -> Array:
        legal = state.for_sale(terms) & self.asks_for
        quotes = terms.quote(state.bought) if terms.fees.size else terms.prices[None]
        if terms.waits_matter:
            quotes = quotes + (terms.wait_cost or 1e-12) * terms.is_delayed
        gains = self._gains(state, terms, legal, quotes)
        choice = one_each(gains.argmax(1), len(terms.prices)) & (gains > 0)
        if terms.waits_matter and self.companions:
            waiting = (choice & terms.is_delayed).any(1)
            for feature in self.companions:
                choice[:, feature] |= waiting & state.for_sale(terms, choice)[:, feature]
        free = legal & (quotes == 0)
        return np.where(free.any(1, keepdims=True), free, choice) if free.any() else choice

    def _gains(self, state: State, terms: Terms, legal: Array, quotes: Array) -> Array:
        """Returns (n, F) each `legal` purchase's expected saving less its price `quotes`.

        A large batch uses float32, which is twice as fast. Its close calls are redone in double
        precision, so that a row buys the same in a batch as it would alone.
        """
        if len(state) <= FEW_ROWS or self.prototypes:
            return np.where(legal, self._worth(state, terms, legal, np.float64) - quotes, -np.inf)
        worth = self._worth(state, terms, legal, np.float32)
        gains = np.where(legal, worth - quotes, -np.inf)
        margin = CLOSE_CALL * (abs(worth).max(1, keepdims=True) + terms.at_stake(self.prior) / 100)
        best = gains.max(1, keepdims=True).clip(0)
        contenders = (gains > best - margin).sum(1) + (best < margin)[:, 0]  # stopping is one
        if (close := contenders > 1).any():
            exact = self._worth(state[close], terms, legal[close], np.float64)
            gains[close] = np.where(
                legal[close], exact - np.broadcast_to(quotes, legal.shape)[close], -np.inf
            )
        return gains

    def worth(self, state: State, terms: Terms) -> Array:
        legal = state.for_sale(terms) & self.asks_for
        return np.where(legal, self._worth(state, terms, legal, np.float64), np.nan)

    def _worth(self, state: State, terms: Terms, legal: Array, dtype: DTypeLike) -> Array:
        setting, z = _setting(self, terms), self.scaler(state.values)
        if len(z) <= BLOCK:
            return setting.unit * self._plan(z, state.bought, legal, setting, dtype)
        blocks = (slice(start, start + BLOCK) for start in range(0, len(z), BLOCK))
        plans = [self._plan(z[at], state.bought[at], legal[at], setting, dtype) for at in blocks]
        return setting.unit * np.concatenate(plans).astype(float)

    def _plan(
        self, z: Array, bought: Array, legal: Array, setting: Setting, dtype: DTypeLike
    ) -> Array:
        """Returns (n, F) each feature's expected saving, for the scaled values `z`.

        The unit is the regret of answering blind. It mirrors `Networks.forward`.
        """
        terms, classes, known = setting.terms, len(self.prior), ~np.isnan(z) & self.asks_for
        expanded = self.expand(z, known, dtype)
        logits = self.predictor(expanded, known)
        if self.prototypes:
            posterior = self.prototypes.posterior(expanded, known)
            logits += self.prototypes.logits(posterior)
        proba = softmax(logits)
        risk = (proba @ setting.costs.astype(dtype)).min(1, keepdims=True)

        stakes = np.zeros((len(z), 2 * classes + OTHER_INPUTS), dtype)
        stakes[:, :classes], stakes[:, -1:] = 2 * np.sqrt(proba), np.log(risk + LEAST_RISK) / 2
        if terms.budget < np.inf:
            left = (terms.budget - terms.bill(bought)).clip(0)[:, None] / setting.mean_price
            stakes[:, -OTHER_INPUTS:-2] = 2 * BUDGET_SCALES / (BUDGET_SCALES + left)
        context = stakes @ self.sees_stakes.T + setting.context.astype(dtype)
        if terms.fees.size:
            context += _relative(terms.quote(bought), setting).astype(dtype) @ self.sees_prices.T

        if not self.prototypes:
            out = self.value_network(expanded, known, context)
            ranks = out[:, :-1] * RANK_SCALE
            top = np.where(known | ~self.learnable, -1e4, ranks).max(1, keepdims=True)
            return risk * (ranks + (_sigmoid(out[:, -1:]) - top - self.margin))
        # The value network gives the worth of the feature with the most information per unit of
        # price. Any other's worth differs by its difference in information, converted to money at
        # the same rate.
        information = self.prototypes.information(posterior, setting.misses)
        information = (information + 1e-9) * (self.learnable & ~known)
        bargains = (
            information * setting.unit / terms.quote(bought).clip(LEAST_PRICE * setting.mean_price)
        )
        bargain = (bargains * legal).argmax(1, keepdims=True)
        best, rate = (np.take_along_axis(scores, bargain, 1) for scores in (information, bargains))
        context += np.log(best + LEAST_INFORMATION) / 2 * self.prototypes.sees_best.T
        share = _sigmoid(self.value_network(expanded, known, context))
        return np.minimum(risk * share + (information - best) / rate.clip(1e-15), risk)

    def logits(self, values: Array) -> Array:
        """Returns (n, C) the class logits, before they are divided by the temperature."""
        z, parts = self.scaler(values), []
        for start in range(0, len(z), BLOCK):
            known = ~np.isnan(z[start : start + BLOCK]) & self.asks_for
            expanded = self.expand(z[start : start + BLOCK], known)
            parts.append(self.predictor(expanded, known))
            if self.prototypes:
                parts[-1] += self.prototypes.logits(self.prototypes.posterior(expanded, known))
        return np.concatenate(parts)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = softmax(self.logits(state.values) / self.temperature)
        proba = with_unrelated_evened(proba, self.prior, self.unrelated)
        proba[~state.known.any(1)] = self.prior
        stated = terms.towards(proba, self.prior, self.optimism) if self.optimism else proba
        return Answer(terms.answer(proba), stated)


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(x / 2)


def _relative(quotes: Array, setting: Setting) -> Array:
    return PRICE_SCALE * np.log((quotes / setting.mean_price).clip(*PRICE_RANGE))


@lru_cache(maxsize=4)
def _opening(policy: LookaheadPolicy, terms: Terms) -> Array:
    """Returns (1, F) the first choice, which is the same for every case that knows nothing yet."""
    return policy.planned(Ledger(terms, np.full((1, len(terms.prices)), np.nan)).state, terms)


@lru_cache(maxsize=4)  # a live case asks again and again under the same terms
def _setting(policy: LookaheadPolicy, terms: Terms) -> Setting:
    terms, unit = with_wait_as_fee(terms), terms.at_stake(policy.prior)
    costs, classes = terms.regrets / unit, len(policy.prior)
    misses = costs.mean(1).clip(LEAST_MISS)
    mean_price = max(terms.full_price / len(terms.prices), 1e-12 * unit)
    level = float(np.log(mean_price / unit / policy.usual_price))
    stakes = np.zeros(2 * classes + OTHER_INPUTS)
    stakes[classes : 2 * classes] = (np.log(misses) - np.log(misses).mean()) / 2
    stakes[-2] = np.clip(level, *LEVELS)
    setting = Setting(terms, unit, costs, misses, mean_price, level, policy.sees_stakes @ stakes)
    if not terms.fees.size:  # else the quotes change as fees are paid
        setting.context[:] += policy.sees_prices @ _relative(terms.prices, setting)
    return setting
