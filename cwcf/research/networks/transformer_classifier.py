"""The transformer classifier of the thesis's section 4.2, and its ways of training."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from cwcf.core.rows import Rows
from cwcf.learners.training.device import isolated
from cwcf.learners.training.scaling import unit_scaler
from cwcf.learners.training.supervised import (
    Batches,
    NetworkClassifier,
    Supervised,
    random_presence,
)
from cwcf.learners.training.task import Run
from cwcf.research.methods.classifiers import TransformerSettings
from cwcf.research.networks.transformer import Encoder


class Network(nn.Module):
    def __init__(self, encoder: Encoder, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(encoder.start.shape[-1], classes)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        return self.head(self.encoder(x, present))


class Training:
    """Makes the training batches, with missing values in one of the thesis's four ways (`holes`).

    "full" and "static" take the rows as given: complete, or with one fixed set of values hidden.
    "epoch" hides new features each time a row is drawn. "batch" keeps the tokens of only some
    random features, equally many in every row of the batch.

    With "batch", the encoder may be shared by several tables. `first` is then the index, among the
    encoder's feature embeddings, of this table's first feature.
    """

    def __init__(self, network: Network, batches: Batches, holes: str, first: int = 0) -> None:
        self.network, self.batches, self.holes, self.first = network, batches, holes, first
        self.complete = bool(batches.present.all())

    def prepare(self, step: int) -> tuple[int, ...]:
        """The arguments of the next `batch`: under "batch", how many features each row keeps."""
        features = self.batches.x.shape[1]
        return (int(torch.randint(features, ())) + 1,) if self.holes == "batch" else ()

    def batch(self, kept: int = 0) -> tuple[Tensor, Tensor]:
        """Draws rows, and returns their logits and labels."""
        x, present, y = self.batches.draw()
        encoder = self.network.encoder
        if self.holes == "batch":
            features = torch.rand_like(x).topk(kept).indices
            there = None if self.complete else present.gather(1, features)
            summary = encoder.trimmed(x.gather(1, features), self.first + features, there)
            return self.network.head(summary), y
        # An epoch shows each row once, so new holes each epoch are new holes each time it is drawn.
        present = present & random_presence(x) if self.holes == "epoch" else present
        return self.network.head(encoder.masked(x, present)), y


def fit_transformer(
    train: Rows,
    classes: int,
    holes: str,
    settings: TransformerSettings,
    validate: Callable[[NetworkClassifier], float],
    run: Run,
    pretrained: Encoder | None = None,
) -> NetworkClassifier:
    """Trains a transformer classifier, and returns it with its best weights.

    `holes` says how values are hidden in training: "full" and "static" take the rows as given, and
    "epoch" and "batch" hide new ones all the time. `validate` maps a model to its validation loss,
    and the least wins. A `pretrained` encoder is fine-tuned in place of a new one.
    """
    with isolated(run):
        network = Network(pretrained or Encoder(train.x.shape[1], settings), classes).to(run.device)
        model = NetworkClassifier(network, unit_scaler(train.x))
        training = Training(
            network, Batches(model.scale(train.x), train, settings.batch, run.device), holes
        )
        Supervised(
            network, training.batch, lambda: validate(model), settings.steps, settings.rate,
            settings.decay, training.prepare,
        ).fit(run, settings.patience * max(5, len(train) / settings.batch))  # fmt: skip
    return model
