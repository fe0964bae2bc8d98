"""An MLP that classifies from any subset of the features. DIME, GDFS and AACO each have one."""

import torch
from torch import Tensor, nn

from cwcf.learners.training.device import GraphedStep
from cwcf.learners.training.optimiser import Optimiser, cosine
from cwcf.learners.training.supervised import random_presence
from cwcf.research.reinforcement.environment import Environment


def encode(x: Tensor, known: Tensor) -> Tensor:
    """(..., 2F): the known values, with 0 for the others, and then the mask itself."""
    mask = known.to(x.dtype)
    return torch.cat([x * mask, mask], -1)


def pretrain(
    predictor: nn.Module, environment: Environment, steps: int, batch: int, rate: float
) -> None:
    """Trains `predictor` on random subsets of the features, with all sizes equally likely."""
    optimiser = Optimiser(predictor)

    def step() -> None:
        rows = environment.draw_rows(batch)
        x = environment.x[rows]
        logits = predictor(encode(x, random_presence(x) & environment.present[rows]))
        optimiser.step(nn.functional.cross_entropy(logits, environment.y[rows]))

    replayed = GraphedStep(step, environment.device)
    for done in range(steps):
        optimiser.rate.fill_(rate * cosine(done / steps))
        replayed()
