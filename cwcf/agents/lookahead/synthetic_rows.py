"""An endless supply of rows that resemble the training rows, against over-fitting."""

import numpy as np
import torch
from torch import Tensor

from cwcf.arrays import Array
from cwcf.data.rows import Rows
from cwcf.training.device import draw, tensor

NEIGHBOURS, BLOCK = 12, 4000
NOISE = 0.12  # in every direction, since a few neighbours span only some


class RowSampler:
    """Redraws a row from the Gaussian of its nearest neighbours of the same class.

    `blur` runs from 0 (the row itself) to 1 (a fresh draw), and keeps the local mean and spread.
    `bearing` (F,) weighs the features in the distance.
    """

    def __init__(self, rows: Rows, categories: Array, bearing: Tensor) -> None:
        z, y, device = rows.x, rows.y, bearing.device
        self.present = tensor(~np.isnan(z), device)
        self.z, self.y = tensor(z, device).nan_to_num_(), tensor(y, device)
        self.cumulative = tensor(rows.weights.cumsum(), device, torch.float64)
        self.numeric = tensor(categories == 0, device)
        self.neighbours = torch.zeros(len(y), NEIGHBOURS, dtype=torch.long, device=device)
        # Random signs for each level put any two levels about as far apart as two numbers.
        signs = torch.randn(max(1, categories.max()), 8, device=device).sign() / 8**0.5
        for label in np.unique(y):
            members = tensor(np.flatnonzero(y == label), device)
            # Neighbours are sought within blocks, so that the time is linear in the rows.
            for block in members.tensor_split(1 + len(members) // BLOCK):
                values, numeric = self.z[block], self.numeric
                codes = signs[values[:, ~numeric].long()] * bearing[~numeric, None]
                points = torch.cat([(values * bearing)[:, numeric], codes.flatten(1)], 1)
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


class PooledRowSampler(RowSampler):
    """Also redraws most of a row from one Gaussian for its whole class, with a shared covariance.

    In a few noisy rows, the bumps that neighbours keep are chance, and look like worth buying.
    """

    SHARE = 0.8  # of the variance within a class

    def __init__(self, rows: Rows, categories: Array, bearing: Tensor) -> None:
        super().__init__(rows, categories, bearing)
        classes = torch.nn.functional.one_hot(self.y).float()
        self.centres = classes.T @ self.z / (classes.T @ self.present.float()).clamp(min=1)
        self.offsets = (self.z - self.centres[self.y]) * self.present
        self.classmates = classes.T * tensor(rows.weights, bearing.device)

    def __call__(self, count: int, blur: float) -> tuple[Tensor, Tensor, Tensor]:
        z, present, y = super().__call__(count, blur)
        share, centres, rows = self.SHARE * blur**2, self.centres[y], len(self.y)
        noise = torch.randn(count, rows, device=z.device) @ self.offsets / rows**0.5
        moved = centres + (1 - share) ** 0.5 * (z - centres) + share**0.5 * noise
        donors = torch.multinomial(self.classmates[y], z.shape[1], replacement=True)
        swapped = (torch.rand_like(z) < share) & self.present.gather(0, donors)
        codes = torch.where(swapped, self.z.gather(0, donors), z)
        return torch.where(self.numeric, moved, codes), present, y
