"""An MLP that classifies from any subset of features, trained with new random masks each batch."""

from dataclasses import replace

import numpy as np
from torch import Tensor, nn
from torch import randn_like as noise_like

from cwcf.learners.missing.filled_copies import with_filled_copies
from cwcf.learners.missing.policy import MaskedClassifier
from cwcf.learners.missing.settings import MaskedMlpSettings as Settings
from cwcf.learners.networks.rank_scaler import RankScaler
from cwcf.learners.networks.trainable import Expansion, MaskedNetwork
from cwcf.learners.training.device import isolated, tensor
from cwcf.learners.training.missing_task import MissingTask
from cwcf.learners.training.supervised import (
    Batches,
    NetworkClassifier,
    Supervised,
    random_presence,
    validation_loss,
)
from cwcf.learners.training.task import Run


class Network(nn.Module):
    learnable: Tensor

    def __init__(
        self, categories: list[int], classes: int, width: int, depth: int, bins: int
    ) -> None:
        super().__init__()
        self.expand = Expansion(categories, bins)
        self.layers = MaskedNetwork(len(categories), self.expand.size, width, depth, classes)
        self.register_buffer("learnable", tensor(np.ones(len(categories), bool), "cpu"))

    def forward(self, z: Tensor, present: Tensor) -> Tensor:
        return self.layers(self.expand(z), present & self.learnable)


class Fitted(NetworkClassifier):
    def to_numpy(self) -> MaskedClassifier:
        """Returns the same classifier as plain arrays, which can be saved."""
        weights = {name: weight.cpu().numpy() for name, weight in self.network.state_dict().items()}
        assert isinstance(self.scale, RankScaler)
        return MaskedClassifier.from_weights(weights, self.scale)


def fit(task: MissingTask, settings: Settings, run: Run) -> NetworkClassifier:
    """Trains the MLP, hiding random values and adding a little noise in every batch."""
    train, valid = task.complete, task.validation_sample
    steps = max(20, round(settings.effort * min(60 * len(train) ** 0.5, 20_000)))
    blur = min(0.4, 3 * len(train) ** -0.4)  # fewer rows need more noise against over-fitting
    bins = settings.bins if train.x.shape[1] <= 100 else 2
    with isolated(run):
        network = Network(
            task.categories.tolist(), task.classes, settings.width, settings.depth, bins
        )
        network.learnable.copy_(tensor(train.measured, "cpu"))
        model = Fitted(network.to(run.device), RankScaler.for_saving(train, task.categories))
        learned = with_filled_copies(
            replace(train, x=model.scale(train.x)), task.categories, run.seed
        )
        batches = Batches(learned.x, learned, settings.batch, run.device)
        noise = tensor(blur * (task.categories == 0), run.device)

        def batch() -> tuple[Tensor, Tensor]:
            z, present, y = batches.draw()
            return network(z + noise * noise_like(z), present & random_presence(z)), y

        def validate() -> float:
            return validation_loss(model.predict_proba(valid.x), valid)

        Supervised(network, batch, validate, steps, settings.rate, settings.decay).fit(run, steps)
    return model
