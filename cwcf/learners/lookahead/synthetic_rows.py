"""The rows that episodes are played on: values, which are present, and class probabilities."""

import numpy as np
import torch
from torch import Tensor

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.teacher.sampler import NOISE
from cwcf.learners.training.device import draw, tensor

# The neighbours that give a row's local spread, and the rows among which they are sought, which
# keeps the time linear in the table's size.
NEIGHBOURS, BLOCK = 12, 4000
SIGNS = 8  # random signs stand for a level, and put any two about as far apart as two numbers


class TaughtRowSampler:
    """Draws from a pool of synthetic rows, labelled with the class probabilities of an ensemble."""

    def __init__(self, z: Array, mass: Array, device: str) -> None:
        self.present, self.z = tensor(~np.isnan(z), device), tensor(z, device).nan_to_num_()
        self.y = tensor(mass / mass.sum(1, keepdims=True), device)
        self.cumulative = tensor(mass.sum(1).cumsum(), device, torch.float64)

    def __call__(self, count: int, blur: float) -> tuple[Tensor, Tensor, Tensor]:
        rows = draw(self.cumulative, count)
        return self.z[rows], self.present[rows], self.y[rows]


class RowSampler:
    """Makes synthetic rows for a large table, by blurring real rows among their neighbours.

    A row is redrawn from the Gaussian of its nearest neighbours of its class. `blur` runs from 0
    (the row itself) to 1 (a fresh draw), and keeps the local mean and spread. `labels` (n, C) are
    the rows' class probabilities, and `bearing` (F,) weighs the features in the distance.
    """

    def __init__(self, rows: Rows, categories: Array, labels: Array, bearing: Tensor) -> None:
        z, y, device = rows.x, rows.y, bearing.device
        self.present = tensor(~np.isnan(z), device)
        self.z, self.y = tensor(z, device).nan_to_num_(), tensor(labels, device)
        self.cumulative = tensor(rows.weights.cumsum(), device, torch.float64)
        self.numeric = tensor(categories == 0, device)
        self.neighbours = torch.zeros(len(y), NEIGHBOURS, dtype=torch.long, device=device)
        signs = torch.randn(max(1, categories.max()), SIGNS, device=device).sign() / SIGNS**0.5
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
