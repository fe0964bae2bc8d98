"""The fitted agent: it serves any terms, and says what it thinks each feature is worth."""

from dataclasses import dataclass

import numpy as np
import torch

from cwcf.agents.lookahead.networks import Networks
from cwcf.agents.lookahead.price_sampler import LEVELS, TermsBatch, at_stake
from cwcf.arrays import Array
from cwcf.data.ranks import RankScaler
from cwcf.problem.policy import Answer, State, one_each
from cwcf.problem.terms import Terms
from cwcf.training.calibration import tempered
from cwcf.training.device import beside


@dataclass(frozen=True)
class LookaheadPolicy:
    networks: Networks
    scaler: RankScaler
    prior: Array
    temperature: float = 1.0

    def _expanded(self, state: State) -> torch.Tensor:
        return self.networks.expand(beside(self.networks, self.scaler(state.values)).nan_to_num_())

    @torch.no_grad()
    def worth(self, state: State, terms: Terms) -> Array:
        """(n, F), in the terms' money: the saving expected from buying a feature and going on."""
        known, bought = beside(self.networks, state.known), beside(self.networks, state.bought)
        batch = TermsBatch.of(terms, self.prior, self.networks.usual_price)
        legal = beside(self.networks, self.for_sale(state, terms))
        plan = self.networks(self._expanded(state), known, bought, legal, batch)
        return plan.worth.cpu().numpy().astype(float) * at_stake(terms, self.prior)

    def for_sale(self, state: State, terms: Terms) -> Array:
        return state.for_sale(terms) & self.networks.learnable.cpu().numpy()

    def choose(self, state: State, terms: Terms) -> Array:
        legal, quotes = self.for_sale(state, terms), terms.quote(state.bought)
        gains = np.where(legal, self.worth(state, terms) - quotes, -np.inf)
        choice = one_each(gains.argmax(1), len(terms.prices)) & (gains > 0)
        free = legal & (quotes == 0)
        return np.where(free.any(1, keepdims=True), free, choice)

    @torch.no_grad()
    def logits(self, state: State) -> Array:
        known = beside(self.networks, state.known) & self.networks.learnable
        return self.networks.predict(self._expanded(state), known).cpu().numpy().astype(float)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = tempered(self.logits(state), self.temperature)
        proba[~state.known.any(1)] = self.prior
        return Answer(terms.answer(proba), proba)

    def strain(self, terms: Terms) -> float:
        """By what factor the price level lies outside those met in training; 1 within them."""
        mean_price = terms.full_price / len(terms.prices) / at_stake(terms, self.prior)
        level = np.log(max(mean_price, 1e-12) / self.networks.usual_price.item())
        return float(np.exp(abs(level - np.clip(level, *LEVELS))))
