"""Lookahead's networks for a table with many features.

A mixture of prototypes (cluster centres) ranks the features and gives class probabilities. The
predictor only corrects those, and the value network only values the top-ranked purchase.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn

from cwcf.core.rows import Rows
from cwcf.learners.lookahead.fitted_prototypes import (
    LEAST_INFORMATION,
    LEAST_POSTERIOR,
    LEAST_PRICE,
)
from cwcf.learners.lookahead.networks import Appraisal, Networks, Shape
from cwcf.learners.lookahead.price_sampler import TermsBatch
from cwcf.learners.lookahead.prototypes import Prototypes
from cwcf.learners.lookahead.sparse import sum_known
from cwcf.learners.networks.trainable import MaskedNetwork
from cwcf.learners.training.device import input_for

MOST_VALUES = 80_000_000  # the most input values that prototypes are fitted on


def first(network: MaskedNetwork, expanded: Tensor, known: Tensor) -> Tensor:
    return sum_known(expanded, known, network.table) + network.bias


class WideNetworks(Networks):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        channels = self.expand.size - 1
        self.prototypes = Prototypes(
            len(shape.categories), channels, shape.classes, shape.prototypes
        )
        self.prototype_weight = nn.Linear(
            1, 1, bias=False
        )  # how far the predictor follows the prototypes
        self.sees_best = nn.Linear(1, shape.width // 2, bias=False)
        nn.init.ones_(self.prototype_weight.weight)
        for weight in self.predictor.rest[-1].parameters():
            nn.init.zeros_(weight)

    def fit_prototypes(self, rows: Rows, unrelated: list[int]) -> Tensor:
        """Fits the prototypes, and returns (F,) each feature's relevance to the class."""
        rows = replace(rows, group=rows.persons)
        rows = rows.at_most(MOST_VALUES // rows.x.shape[1] // self.expand.size, self.shape.classes)
        parts = rows.x, rows.y, rows.weights, rows.groups
        z, y, weights, persons = (input_for(self, part) for part in parts)
        expanded = self.expand(z.nan_to_num())
        return self.prototypes.fit(
            expanded, ~z.isnan(), y, weights, persons, self.expand.categorical, unrelated
        )

    def parts(self) -> tuple[nn.Module, nn.Module]:
        predictor, value_network = super().parts()
        return nn.ModuleList([predictor, self.prototype_weight]), nn.ModuleList(
            [value_network, self.sees_best]
        )

    def own_prototypes(self, expanded: Tensor, present: Tensor, y: Tensor) -> Tensor:
        return self.prototypes.own_prototypes(expanded, present, y)

    def _logits(self, expanded: Tensor, known: Tensor, posterior: Tensor) -> Tensor:
        mixture = self.prototype_weight((posterior.sum(-1, keepdim=True) + LEAST_POSTERIOR).log())[
            ..., 0
        ]
        return mixture + self.predictor.rest(first(self.predictor, expanded, known))

    def predict(
        self, expanded: Tensor, known: Tensor, own_prototypes: Tensor | None = None
    ) -> Tensor:
        return self._logits(expanded, known, self.prototypes(expanded, known, own_prototypes))

    def forward(
        self,
        expanded: Tensor,
        known: Tensor,
        bought: Tensor,
        legal: Tensor,
        terms: TermsBatch,
        own_prototypes: Tensor | None = None,
    ) -> Appraisal:
        with torch.no_grad():
            posterior = self.prototypes(expanded, known, own_prototypes)
            logits = self._logits(expanded, known, posterior)
            information = self.prototypes.information(posterior, terms.misses())
            information = (information + 1e-9) * (self.learnable & ~known)
            bargains = information / terms.quote(bought).clamp(min=LEAST_PRICE * terms.mean_price())
            bargain = (bargains * legal).argmax(-1, keepdim=True)
            best, rate = information.gather(-1, bargain), bargains.gather(-1, bargain)
        hidden = first(self.value_network, expanded, known) + self.sees_best(
            (best + LEAST_INFORMATION).log() / 2
        )
        out, risk, quotes = self.outputs(hidden, logits, bought, terms)
        # The value network learns the worth of the feature with the most information per unit of
        # price, later purchases included. Any other's worth differs by its difference in
        # information, converted to money at the same rate.
        apart = (information - best) / rate.clamp(min=1e-15)
        worth = torch.minimum(risk * out.sigmoid() + apart, risk)
        return Appraisal(risk, information, worth, quotes)


def networks_for(shape: Shape) -> Networks:
    return WideNetworks(shape) if shape.prototypes else Networks(shape)
