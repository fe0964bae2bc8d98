"""An endless supply of rows that resemble the training rows, against over-fitting."""

import numpy as np
import torch
from torch import Tensor

from cwcf.arrays import Array
from cwcf.learning.device import draw, tensor

NEIGHBOURS, BLOCK = 12, 4000
NOISE = 0.12  # in every direction, since a few neighbours span only some


class RowMaker:
    """Redraws a row from the Gaussian of its nearest neighbours of the same class.

    `blur` runs from 0 (the row itself) to 1 (a fresh draw), and keeps the local mean and spread.
    """

    def __init__(self, z: Array, y: Array, weights: Array, categories: Array, device: str) -> None:
        self.present = tensor(~np.isnan(z), device)
        self.z, self.y = tensor(z, device).nan_to_num_(), tensor(y, device)
        self.cumulative = tensor(weights.cumsum(), device, torch.float64)
        self.numeric = tensor(categories == 0, device)
        self.neighbours = torch.zeros(len(y), NEIGHBOURS, dtype=torch.long, device=device)
        for label in np.unique(y):
            rows = tensor(np.flatnonzero(y == label), device)
            # Neighbours are sought within blocks, so that the time is linear in the rows.
            for block in rows.tensor_split(1 + len(rows) // BLOCK):
                points = self.z[block] * self.numeric
                count = min(NEIGHBOURS, len(block))
                nearest = torch.cdist(points, points).topk(count, largest=False).indices
                self.neighbours[block] = block[nearest[:, torch.arange(NEIGHBOURS) % count]]

    def __call__(self, count: int, blur: float) -> tuple[Tensor, Tensor, Tensor]:
        """Values (count, F), which of them are present, and labels."""
        rows = draw(self.cumulative, count)
        own, neighbours = self.z[rows], self.neighbours[rows]
        mean, spread = torch.zeros_like(own), torch.zeros_like(own)
        shocks = torch.randn(NEIGHBOURS, count, 1, device=own.device)
        shocks = (shocks - shocks.mean(0)) / (NEIGHBOURS - 1) ** 0.5
        for others, shock in zip(neighbours.T, shocks, strict=True):
            offset = (self.z[others] - own) * self.present[others]
            mean += offset / NEIGHBOURS
            spread += offset * shock
        moved = (
            own
            + (1 - (1 - blur**2) ** 0.5) * mean
            + blur * (spread + NOISE * torch.randn_like(own))
        )
        other = neighbours.gather(1, torch.randint_like(neighbours[:, :1], NEIGHBOURS))[:, 0]
        swapped = (torch.rand_like(own) < blur**2 / 2) & self.present[other]
        codes = torch.where(swapped, self.z[other], own)
        return torch.where(self.numeric, moved, codes), self.present[rows], self.y[rows]
