"""The trained networks of `trainable.py`, run in NumPy so that prediction needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from cwcf.core.arrays import Array, across

LAYER_NORM_EPSILON = 1e-5  # torch's default, which the networks were trained with
# Unknown features are skipped in a table of over so many weights, if under one in so many is used.
LARGE_TABLE, SPARSE_BELOW = 100_000, 4
BIN_SPAN = 5  # the soft bins cover this many standard deviations; saved networks depend on it


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - across(np.maximum, logits)[..., None])
    return odds / across(np.add, odds)[..., None]


def known_product(expanded: Array, known: Array, table: Array) -> Array:
    """Multiplies the flattened `expanded` (n, F, D) by `table` (F * D, width).

    `expanded` is zero where a feature is not `known`, so for a large table we skip the features
    that no row knows.
    """
    used: Any = known.any(0) if table.size > LARGE_TABLE else None
    if used is None or SPARSE_BELOW * np.count_nonzero(used) > len(used):
        return expanded.reshape(len(known), -1) @ table
    lines = table.reshape(len(used), -1, table.shape[1])[used].reshape(-1, table.shape[1])
    return expanded[:, used].reshape(len(known), -1) @ lines


@dataclass(frozen=True, eq=False)
class Expansion:
    """Encodes each value as D numbers: a 1 for "known", then the value and its soft bins.

    A soft bin is a ramp from -0.5 to 0.5 around one of the `edges`. A category gets its row of the
    `codebook` instead.
    """

    STORED_AS: ClassVar[str] = "expansion"

    edges: Array  # (D - 2,)
    codebook: Array  # (levels, D)
    categorical: Array  # (F,)

    @staticmethod
    def from_weights(weights: Mapping[str, Array], name: str) -> "Expansion":
        return Expansion(
            *(weights[f"{name}.{key}"] for key in ("edges", "codebook", "categorical"))
        )

    def __call__(self, z: Array, known: Array, dtype: DTypeLike = np.float64) -> Array:
        """(n, F) -> (n, F, D), zero for a feature that is not `known`."""
        values, size = z[known].astype(dtype)[:, None], len(self.edges) + 2
        codes = np.empty((len(values), size), dtype)
        codes[:, 0], codes[:, 1:2] = 1, values
        bins = (values - self.edges) * ((size - 1) / (2 * BIN_SPAN))
        codes[:, 2:] = np.minimum(np.maximum(bins, -0.5, out=bins), 0.5, out=bins)
        if len(self.codebook) > 1 or self.categorical.any():
            coded = self.categorical[known.nonzero()[1]]
            codes[coded] = self.codebook.take(values[coded, 0].astype(int), 0, mode="clip")
        expanded = np.zeros((*z.shape, size), dtype)
        expanded[known] = codes
        return expanded


@dataclass(frozen=True, eq=False)
class MaskedNetwork:
    """A first layer that sums over the known features, then blocks of LayerNorm, SiLU, Linear."""

    STORED_AS: ClassVar[str] = "masked_network"

    table: Array  # (F * D, width)
    bias: Array  # (width,)
    blocks: list[list[Array]]  # each: the norm's gain and shift, a weight (out, width), a bias

    @staticmethod
    def from_weights(weights: Mapping[str, Array], name: str) -> "MaskedNetwork":
        """From the state dict of the torch module called `name`."""
        blocks: list[list[Array]] = []
        while f"{name}.rest.{(at := 3 * len(blocks))}.weight" in weights:
            keys = [f"{layer}.{part}" for layer in (at, at + 2) for part in ("weight", "bias")]
            blocks.append([weights[f"{name}.rest.{key}"] for key in keys])
        return MaskedNetwork(weights[f"{name}.table"], weights[f"{name}.bias"], blocks)

    @cached_property
    def _prepared(self) -> dict[Any, list[list[Array]]]:
        """The layers in float32 and in float64, rearranged for speed.

        LayerNorm's subtraction of the mean, and the halving that lets tanh compute SiLU, are folded
        into the weights.
        """

        def centred(weight: Array) -> Array:
            return weight - weight.mean(-1, keepdims=True, dtype=float)

        layers = [[centred(self.table), centred(self.bias)]]
        for number, (gain, shift, weight, bias) in enumerate(self.blocks, 1):
            linear = [weight.T, bias]
            layers.append([gain / 2, shift / 2])
            layers[-1] += linear if number == len(self.blocks) else map(centred, linear)
        return {
            np.dtype(dtype): [[part.astype(dtype, "C") for part in layer] for layer in layers]
            for dtype in (np.float32, np.float64)
        }

    def __call__(self, expanded: Array, known: Array, context: Array | None = None) -> Array:
        """(n, outputs), in the precision of `expanded`. `context` is added to the first layer."""
        (table, bias), *blocks = self._prepared[expanded.dtype]
        hidden = known_product(expanded, known, table)
        hidden += bias
        if context is not None:
            hidden += context
            hidden -= context.sum(1, keepdims=True) / len(bias)
        for gain, shift, weight, bias in blocks:
            if len(hidden) == 1:  # a live case, where each call into NumPy counts
                variance: Any = float(hidden[0] @ hidden[0]) / len(gain)
            else:
                variance = np.vecdot(hidden, hidden)[:, None] / len(gain)
            hidden *= (variance + LAYER_NORM_EPSILON) ** -0.5
            hidden *= gain
            hidden += shift
            active = np.tanh(hidden)  # SiLU(2h) = h + h tanh(h)
            active *= hidden
            active += hidden
            hidden = active @ weight
            hidden += bias
        return hidden
