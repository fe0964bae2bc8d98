"""Supervised training of a network by cross-entropy, with early stopping on validation rows."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.training.device import GraphedStep, draw, input_for, tensor
from cwcf.learners.training.loop import span, train
from cwcf.learners.training.optimiser import Optimiser, cosine
from cwcf.learners.training.subsets import Classifier
from cwcf.learners.training.task import Run

ROUNDS = 20  # validations in a training; a very long one gets more


class NetworkClassifier:
    """Probabilities from `network(x, present)`, on rows that `scale` has prepared."""

    def __init__(self, network: nn.Module, scale: Callable[[Array], Array]) -> None:
        self.network, self.scale = network, scale

    @torch.no_grad()
    def predict_proba(self, x: Array) -> Array:
        self.network.eval()
        parts = []
        for chunk in np.array_split(x, 1 + x.size // 200_000):
            values = input_for(self.network, self.scale(chunk))
            parts.append(
                self.network(values.nan_to_num(), ~values.isnan()).double().softmax(-1).cpu()
            )
        return torch.cat(parts).numpy()


class Batches:
    """Training rows on the device, from which batches are sampled by the rows' weights."""

    def __init__(self, x: Array, rows: Rows, size: int, device: str) -> None:
        self.x, self.present = tensor(x, device).nan_to_num_(), tensor(~np.isnan(x), device)
        self.y, self.size = tensor(rows.y, device), size
        self.cumulative = tensor(rows.weights.cumsum(), device, torch.float64)

    def draw(self) -> tuple[Tensor, Tensor, Tensor]:
        rows = draw(self.cumulative, self.size)
        return self.x[rows], self.present[rows], self.y[rows]


def random_presence(x: Tensor) -> Tensor:
    """Returns a mask like `x` (n, F) that keeps 1 to F random features in each row.

    The number is uniform, as in the test sets of the study of missing values.
    """
    luck = torch.rand_like(x)
    # The rank of a random one of F uniform numbers is uniform.
    return luck <= luck.gather(1, torch.randint_like(x[:, :1], x.shape[1], dtype=torch.long))


def validation_loss(proba: Array, rows: Rows) -> float:
    """Returns the error rate plus half the Brier score: errors alone are too coarse on few rows."""
    brier = np.square(proba - np.eye(proba.shape[1])[rows.y]).sum(1)
    return float(np.average((proba.argmax(1) != rows.y) + brier / 2, weights=rows.weight))


def validator(rows: Rows) -> Callable[[Classifier], float]:
    """Returns a function that gives a classifier's `validation_loss` on `rows`."""
    return lambda model: validation_loss(model.predict_proba(rows.x), rows)


class Supervised:
    """Trains a network by cross-entropy, within the shared training loop.

    `batch(*shape)` returns the logits and labels of a fresh batch. `prepare(step)` returns that
    `shape`: whole numbers that decide the tensors' sizes, so that a GPU keeps one CUDA graph for
    each. `validate()` returns the validation loss, and `rate` is the peak learning rate.
    """

    def __init__(
        self,
        network: nn.Module,
        batch: Callable[..., tuple[Tensor, Tensor]],
        validate: Callable[[], float],
        steps: int,
        rate: float,
        decay: float = 0.01,
        prepare: Callable[[int], tuple[int, ...]] = lambda step: (),
    ) -> None:
        self.network, self.batch, self.validate, self.prepare = network, batch, validate, prepare
        self.steps, self.rate, self.rounds = steps, rate, min(steps, max(ROUNDS, steps // 2000))
        self.optimiser = Optimiser(network, decay)
        self.graphed_update = GraphedStep(self.update, str(self.optimiser.rate.device))

    def tensors(self) -> list[Tensor]:
        return self.optimiser.tensors()

    def update(self, *shape: int) -> None:
        self.optimiser.step(nn.functional.cross_entropy(*self.batch(*shape)))

    def advance(self, round_: int) -> int:
        self.network.train()
        steps = span(self.steps, self.rounds, round_)
        for step in steps:
            self.optimiser.rate.fill_(self.rate * cosine(step / self.steps))
            self.graphed_update(*self.prepare(step))
        return len(steps)

    def fit(self, run: Run, patience: float) -> None:
        """Trains, and stops early once `patience` steps have brought no better validation loss."""
        train(self, self.rounds, run, max(2, patience * self.rounds / self.steps))
        self.network.eval()
