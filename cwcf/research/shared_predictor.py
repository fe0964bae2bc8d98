"""One classifier for any subset of a split's features, by which all agents can be scored."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from cwcf.core.arrays import Array
from cwcf.learners.training.device import input_for, isolated
from cwcf.learners.training.scaling import Scaler, z_scaler
from cwcf.learners.training.task import Run, Task
from cwcf.research.networks.feed_forward import mlp
from cwcf.research.networks.masked_predictor import encode, pretrain
from cwcf.research.reinforcement.environment import Environment

HIDDEN, BATCH, RATE = (256, 256), 256, 3e-3
STEPS, EPOCHS = 6000, 300  # it trains for the shorter of the two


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
        steps = min(STEPS, EPOCHS * len(task.train) // BATCH + 1)
        with isolated(Run(seed)):
            predictor = SharedPredictor.untrained(task)
            environment = Environment(task, predictor.scaler, "cpu")
            pretrain(predictor.network, environment, steps, BATCH, RATE)
        return predictor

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
