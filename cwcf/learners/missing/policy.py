"""The saved form of `MissingValueClassifier`: take whatever is there, and answer from that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.panels import FixedSet
from cwcf.core.terms import Terms
from cwcf.core.unrelated import with_unrelated_evened
from cwcf.learners.networks.fitted import Expansion, MaskedNetwork, softmax
from cwcf.learners.networks.rank_scaler import RankScaler


@dataclass(frozen=True, eq=False)
class MaskedClassifier:
    STORED_AS: ClassVar[str] = "masked_classifier"

    scaler: RankScaler
    expand: Expansion
    network: MaskedNetwork

    @staticmethod
    def from_weights(weights: Mapping[str, Array], scaler: RankScaler) -> "MaskedClassifier":
        """Builds the classifier from the state dict of `masked_mlp.Network`."""
        expand = Expansion.from_weights(weights, "expand")
        return MaskedClassifier(scaler, expand, MaskedNetwork.from_weights(weights, "layers"))

    def predict_proba(self, x: Array) -> Array:
        logits = []
        for part in np.array_split(x, 1 + x.size // 50_000):
            known = ~np.isnan(part)
            logits.append(self.network(self.expand(self.scaler(part), known), known))
        return softmax(np.concatenate(logits))


@dataclass(frozen=True, eq=False)
class EverythingPolicy(FixedSet):
    """Its features are all that had a value in training, and its classifier takes holes."""

    STORED_AS: ClassVar[str] = "everything"

    prior: Array  # (C,): the answer to a row with nothing in it
    unrelated: list[int] | None = None  # classes that always get their overall share

    def frozen(self, terms: Terms, rows: Array | None, counts: Array) -> "EverythingPolicy":
        if not isinstance(network := self.classifier, MaskedClassifier):
            return self  # it cannot be saved at all
        scaler = network.scaler.with_round_knots(counts)
        return replace(self, classifier=replace(network, scaler=scaler))

    def predict_proba(self, x: Array) -> Array:
        x = np.where(self.features, x, np.nan)
        proba = self.classifier.predict_proba(x)
        proba = with_unrelated_evened(proba, self.prior, self.unrelated)
        proba[np.isnan(x).all(1)] = self.prior
        return proba / proba.sum(1, keepdims=True)
