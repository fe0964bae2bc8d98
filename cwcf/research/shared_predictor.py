"""One classifier for any subset of a split's features, by which all agents can be scored."""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.metrics import log_loss
from torch import nn

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.training.device import input_for, isolated
from cwcf.learners.training.scaling import Scaler, z_scaler
from cwcf.learners.training.supervised import random_presence
from cwcf.learners.training.task import Run, Task
from cwcf.research.networks.feed_forward import mlp
from cwcf.research.networks.masked_predictor import encode, pretrain
from cwcf.research.reinforcement.environment import Environment

HIDDEN, BATCH, RATE = (256, 256), 256, 3e-3
STEPS, EPOCHS = 6000, 300  # the longest training is the shorter of the two
SHORTER_BY = (1, 4, 16)  # the lengths to try, since a long training overfits a noisy table
VALIDATION_STATES = 20_000


@dataclass(frozen=True)
class SharedPredictor:
    """An MLP that has learnt from random subsets of the features, and from no agent's purchases."""

    network: nn.Module
    scaler: Scaler

    @staticmethod
    def untrained(task: Task) -> "SharedPredictor":
        return SharedPredictor(mlp(2 * task.features, HIDDEN, task.classes), z_scaler(task.train.x))

    @staticmethod
    def fit(task: Task, seed: int) -> "SharedPredictor":
        """Trains for several lengths, and keeps the one that does best on validation rows."""
        longest = min(STEPS, EPOCHS * len(task.train) // BATCH + 1)
        tried = [SharedPredictor.trained(task, seed, max(1, longest // by)) for by in SHORTER_BY]
        return min(tried, key=lambda predictor: predictor.loss_on(task.validation_sample, seed))

    @staticmethod
    def trained(task: Task, seed: int, steps: int) -> "SharedPredictor":
        with isolated(Run(seed)):
            predictor = SharedPredictor.untrained(task)
            environment = Environment(task, predictor.scaler, "cpu")
            pretrain(predictor.network, environment, steps, BATCH, RATE)
        return predictor

    def loss_on(self, rows: Rows, seed: int) -> float:
        """The mean cross-entropy on random subsets of the rows' features, drawn as in training."""
        each = np.arange(VALIDATION_STATES) % len(rows)
        with isolated(Run(seed)):
            known = random_presence(torch.zeros(len(each), rows.x.shape[1])).numpy()
        proba = self.predict_proba(np.where(known, rows.x[each], np.nan))
        labels = np.arange(proba.shape[1])
        return float(log_loss(rows.y[each], proba, sample_weight=rows.weights[each], labels=labels))

    def weights(self) -> dict[str, Array]:
        return {name: weight.numpy() for name, weight in self.network.state_dict().items()}

    @staticmethod
    def restored(task: Task, weights: dict[str, Array]) -> "SharedPredictor":
        predictor = SharedPredictor.untrained(task)
        predictor.network.load_state_dict(
            {name: torch.tensor(own) for name, own in weights.items()}
        )
        return predictor

    @torch.no_grad()
    def predict_proba(self, x: Array) -> Array:
        """(n, C): the classes' probabilities for rows `x`, in which NaN marks what is not known."""
        values = input_for(self.network, np.nan_to_num(self.scaler(x)))
        states = encode(values, input_for(self.network, ~np.isnan(x)))
        return self.network(states).double().softmax(-1).numpy()
