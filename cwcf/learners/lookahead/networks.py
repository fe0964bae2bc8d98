"""Lookahead's two networks as they are trained: a class predictor and a value network.

`policy.py` runs the trained weights in NumPy, and must compute the same.
"""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cwcf.learners.lookahead.centring import CentredExpansion
from cwcf.learners.lookahead.policy import (
    BUDGET_SCALES,
    LEAST_RISK,
    LEVELS,
    OTHER_INPUTS,
    PRICE_RANGE,
    PRICE_SCALE,
    RANK_SCALE,
    LookaheadPolicy,
)
from cwcf.learners.lookahead.price_sampler import TermsBatch
from cwcf.learners.networks.trainable import MaskedNetwork


@dataclass(frozen=True)
class Shape:
    categories: list[int]
    classes: int
    bins: int
    width: int
    depth: int
    prototypes: int = 0  # of each class, for a wide table


class Appraisal(NamedTuple):
    risk: Tensor  # (..., 1)
    ranks: Tensor  # (..., F): each feature's worth as a share of the risk, up to a constant
    worth: Tensor  # (..., F): what buying it, and going on from there, is expected to save
    quotes: Tensor  # (..., F)

    def best(self, legal: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the best legal purchase's net gain, and its feature. Each is (..., 1)."""
        gain, feature = (self.worth - self.quotes).masked_fill(~legal, -1e9).max(-1, keepdim=True)
        return gain, feature


class Networks(nn.Module):
    learnable: Tensor
    usual_price: Tensor
    scales: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        features, half = len(shape.categories), shape.width // 2
        self.expand = CentredExpansion(shape.categories, shape.bins)
        size, ranks = self.expand.size, 0 if shape.prototypes else features
        self.predictor = MaskedNetwork(features, size, shape.width, shape.depth, shape.classes)
        self.value_network = MaskedNetwork(features, size, half, 2, ranks + 1)
        self.sees_prices = nn.Linear(features, half, bias=False)
        self.sees_stakes = nn.Linear(2 * shape.classes + OTHER_INPUTS, half, bias=False)
        self.register_buffer("learnable", torch.ones(features, dtype=torch.bool))
        self.register_buffer("usual_price", torch.ones(()))
        self.register_buffer("scales", torch.tensor(BUDGET_SCALES.tolist()))
        for weight in (*self.value_network.rest[-1].parameters(), self.sees_prices.weight):
            nn.init.zeros_(weight)

    def parts(self) -> tuple[nn.Module, nn.Module]:
        """Returns the modules that the predictor's optimiser trains, and the value network's."""
        return self.predictor, nn.ModuleList(
            [self.value_network, self.sees_prices, self.sees_stakes]
        )

    @torch.no_grad()
    def take_weights(self, policy: LookaheadPolicy) -> None:
        """Loads the weights of a trained policy of the same shape, to continue its training."""
        arrays = [
            array
            for network in (policy.predictor, policy.value_network)
            for array in (network.table, network.bias, *chain(*network.blocks))
        ]
        arrays += [policy.sees_prices, policy.sees_stakes]
        for weight, array in zip(self.parameters(), arrays, strict=True):
            weight.copy_(torch.tensor(array))
        self.usual_price.fill_(policy.usual_price)
        self.expand.unfold_from(self.predictor, self.value_network)

    def own_prototypes(self, expanded: Tensor, present: Tensor, y: Tensor) -> Tensor:
        """Returns (n,) the prototype that each row belongs to, which is left out when it is scored.

        Only the networks for wide tables have prototypes, so here the result is all zeros.
        """
        return torch.zeros_like(y)

    def predict(
        self, expanded: Tensor, known: Tensor, own_prototypes: Tensor | None = None
    ) -> Tensor:
        return self.predictor(expanded, known)

    def outputs(
        self, hidden: Tensor, logits: Tensor, bought: Tensor, terms: TermsBatch
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the value network's raw outputs, each state's risk, and each feature's price.

        `hidden` is the output of that network's first layer, and `logits` that of the class
        predictor. Any batch shape works.
        """
        proba = logits.softmax(-1)
        risk, quotes, mean = terms.risk(proba), terms.quote(bought), terms.mean_price()
        level = (mean / self.usual_price).log().clamp(*LEVELS)
        relative = (quotes / mean).clamp(*PRICE_RANGE).log() * PRICE_SCALE
        pressure = 2 * self.scales / (self.scales + terms.left(bought).clamp(min=0) / mean)
        misses = terms.misses().log()
        misses = (misses - misses.mean(-1, keepdim=True)).expand_as(proba)
        stakes = [
            2 * proba.sqrt(),
            misses / 2,
            pressure,
            level.expand_as(risk),
            (risk + LEAST_RISK).log() / 2,
        ]
        context = self.sees_stakes(torch.cat(stakes, -1)) + self.sees_prices(relative)
        return self.value_network.rest(hidden + context), risk, quotes

    def plan(
        self, hidden: Tensor, logits: Tensor, known: Tensor, bought: Tensor, terms: TermsBatch
    ) -> Appraisal:
        """Returns what each purchase is expected to save, with the prices and the present risk.

        `hidden` is the output of the value network's first layer, and `logits` that of the class
        predictor.
        """
        out, risk, quotes = self.outputs(hidden, logits, bought, terms)
        ranks = out[..., :-1] * RANK_SCALE
        # One output says how much of the risk the top feature removes; the ranks place the others
        # below it. A maximum over separately learned worths would over-estimate, and over-buy.
        fixed = ranks.detach()
        top = fixed.masked_fill(known | ~self.learnable, -1e4).amax(-1, keepdim=True)
        return Appraisal(risk, ranks, risk * (out[..., -1:].sigmoid() + fixed - top), quotes)

    def forward(
        self,
        expanded: Tensor,
        known: Tensor,
        bought: Tensor,
        legal: Tensor,
        terms: TermsBatch,
        own_prototypes: Tensor | None = None,
    ) -> Appraisal:
        """Returns what each purchase is expected to save, with the prices and the present risk.

        `expanded` (n, F, D) are the encoded values, and `known`, `bought` and `legal` are (n, F)
        masks. Only the subclass for wide tables uses `legal` and `own_prototypes`.
        """
        hidden = self.value_network.first(expanded, known)
        return self.plan(hidden, self.predictor(expanded, known), known, bought, terms)
