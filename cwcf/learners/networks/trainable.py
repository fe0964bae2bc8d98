"""An MLP on whichever features are known, in torch for training."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.learners.networks.fitted import BIN_SPAN

MOST_ONE_HOT = 24  # categories; it caps the size of the encoding, which all features share
MOST_KNOWN = 32  # the first weights are scaled for at most this many features being known at once


class Expansion(nn.Module):
    """Encodes each value as D numbers: a 1 that marks it as known, the value, and soft bins of it.

    A category is one-hot. Levels past the D - 1 that fit get fixed random patterns of signs.
    """

    edges: Tensor
    codebook: Tensor
    categorical: Tensor

    def __init__(self, categories: Sequence[int], bins: int) -> None:
        super().__init__()
        levels = np.array(categories)
        self.size = max(2 + bins, 1 + min(int(levels.max()), MOST_ONE_HOT))
        self.has_categories = bool(levels.any())
        bins = self.size - 2
        self.steepness = (bins + 1) / BIN_SPAN
        self.register_buffer("edges", torch.linspace(-BIN_SPAN / 2, BIN_SPAN / 2, bins + 2)[1:-1])
        codebook = torch.randn(max(1, int(levels.max())), self.size).sign() / 2
        one_hot = min(len(codebook), self.size - 1)
        codebook[:one_hot] = 2 * torch.eye(self.size)[1 : one_hot + 1]
        codebook[:, 0] = 1
        self.register_buffer("codebook", codebook)
        self.register_buffer("categorical", torch.tensor(levels > 0))

    def forward(self, z: Tensor) -> Tensor:  # (..., F) -> (..., F, D)
        value = z[..., None]
        bins = ((value - self.edges) * (self.steepness / 2)).clamp_(-0.5, 0.5)
        numbers = torch.cat([torch.ones_like(value), value, bins], -1)
        if not self.has_categories:
            return numbers
        codes = self.codebook[z.long().clamp(0, len(self.codebook) - 1)]
        return torch.where(self.categorical[:, None], codes, numbers)


class MaskedNetwork(nn.Module):
    """An MLP whose first layer sums one term for each known feature, and so can take any subset."""

    def __init__(self, features: int, size: int, width: int, depth: int, outputs: int) -> None:
        super().__init__()
        bound = (min(features, MOST_KNOWN) * size) ** -0.5
        self.table = nn.Parameter(torch.empty(features * size, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(width).uniform_(-bound, bound))
        layers: list[nn.Module] = []
        for after in [*[width] * (depth - 1), outputs]:
            layers += [nn.LayerNorm(width), nn.SiLU(), nn.Linear(width, after)]
        self.rest = nn.Sequential(*layers)

    def first(self, expanded: Tensor, known: Tensor) -> Tensor:
        return (expanded * known[..., None]).flatten(-2) @ self.table + self.bias

    def terms_of(self, expanded: Tensor, features: Tensor) -> Tensor:
        """(B, K, width): what each of `features` (B, K) would add to the first layer."""
        size = expanded.shape[-1]
        values = expanded.gather(1, features[..., None].expand(-1, -1, size))
        lines = features[..., None] * size + torch.arange(size, device=features.device)
        added = nn.functional.embedding_bag(
            lines.flatten(0, 1), self.table, per_sample_weights=values.flatten(0, 1), mode="sum"
        )
        return added.unflatten(0, features.shape)

    def forward(self, expanded: Tensor, known: Tensor) -> Tensor:
        return self.rest(self.first(expanded, known))
