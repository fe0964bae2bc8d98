"""The thesis's baseline network, which needs every input."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from cwcf.core.rows import Rows
from cwcf.learners.training.device import isolated
from cwcf.learners.training.scaling import z_scaler
from cwcf.learners.training.supervised import Batches, NetworkClassifier, Supervised
from cwcf.learners.training.task import Run
from cwcf.research.networks.feed_forward import mlp

BATCH, RATE = 128, 3e-3


class PlainMlp(nn.Module):
    """An MLP on standardised inputs, in which a missing one counts as its training mean."""

    def __init__(self, inputs: int, hidden: Sequence[int], classes: int) -> None:
        super().__init__()
        self.layers = mlp(inputs, hidden, classes)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        return self.layers(torch.where(present, x, 0))


def fit_mlp(
    train: Rows,
    classes: int,
    hidden: Sequence[int],
    steps: int,
    validate: Callable[[NetworkClassifier], float],
    run: Run,
) -> NetworkClassifier:
    """Trains an MLP for up to `steps` updates, and returns it with its best weights.

    `validate` maps a model to its validation loss, and the least wins.
    """
    with isolated(run):
        network = PlainMlp(train.x.shape[1], hidden, classes).to(run.device)
        model = NetworkClassifier(network, z_scaler(train.x))
        batches = Batches(model.scale(train.x), train, BATCH, run.device)

        def batch() -> tuple[Tensor, Tensor]:
            x, present, y = batches.draw()
            return network(x, present), y

        steps = min(steps, max(100, 3 * len(train)))  # some 400 epochs are plenty
        Supervised(network, batch, lambda: validate(model), steps, RATE).fit(run, steps / 2)
    return model
