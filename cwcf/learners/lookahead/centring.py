"""Centres the networks' inputs during training, so that a typical value is encoded near zero.

Otherwise dozens of known yes/no features, nearly always "no", would drown the one that is "yes".
"""

import torch
from torch import Tensor

from cwcf.learners.networks.trainable import Expansion, MaskedNetwork

KNOWN = 0.1  # the value that the "is known" input has after centring


class CentredExpansion(Expansion):
    centres: Tensor  # (F, D); zero except during training

    def __init__(self, categories: list[int], bins: int) -> None:
        super().__init__(categories, bins)
        self.register_buffer("centres", torch.zeros(len(categories), self.size), persistent=False)

    def forward(self, z: Tensor) -> Tensor:
        return super().forward(z).sub_(self.centres)

    def centre_on(self, z: Tensor, present: Tensor) -> None:
        there = present[..., None]
        self.centres.copy_((super().forward(z) * there).sum(0) / there.sum(0).clamp(min=1))
        self.centres[:, 0] = 1 - KNOWN

    @torch.no_grad()
    def fold_into(self, *networks: MaskedNetwork) -> None:
        """Moves the centring of the inputs into the first layer of each of `networks`, in place.

        The outputs stay the same, and a saved model then needs no centres.
        """
        for network in networks:
            table = network.table.unflatten(0, self.centres.shape)
            table[:, 0] -= (self.centres[..., None] * table).sum(1)
        self.centres.zero_()

    @torch.no_grad()
    def unfold_from(self, *networks: MaskedNetwork) -> None:
        """Reverses `fold_into`, for networks whose weights are those of a saved model."""
        for network in networks:
            table = network.table.unflatten(0, self.centres.shape)
            table[:, 0] += (self.centres[:, 1:, None] * table[:, 1:]).sum(1)
            table[:, 0] /= 1 - self.centres[:, :1]
