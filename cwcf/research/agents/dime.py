"""DIME (Gadgil, Covert and Lee, ICLR 2024): buy the most information for the money, greedily.

A predictor answers from any subset of the features. A value network learns how far each next
feature would lower the predictor's cross-entropy, which is its conditional mutual information
with the class. The agent stops when no feature's information is worth its price.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State, one_each
from cwcf.core.terms import Terms
from cwcf.learners.training.device import GraphedStep, any_of, input_for, isolated, tensor
from cwcf.learners.training.loop import span, train
from cwcf.learners.training.optimiser import Optimiser, cosine
from cwcf.learners.training.scaling import Scaler, z_scaler
from cwcf.learners.training.task import Run, Task
from cwcf.research.agents.best_on_validation import BestOnValidation
from cwcf.research.methods.rivals import DimeSettings as Settings
from cwcf.research.networks.feed_forward import mlp
from cwcf.research.networks.masked_predictor import encode, pretrain
from cwcf.research.reinforcement.environment import Environment
from cwcf.research.reinforcement.q_policy import at, best

ROUNDS = 20
# Added to each price, in units of one mistake, so that a free feature's ratio is finite.
FREE = 1e-6
# The paper's penalty: the least information, in nats, that a purchase must bring per unit of its
# price. Prices are in units of one mistake.
PENALTIES = np.geomspace(0.25, 32, 15)


class Network(nn.Module):
    """The predictor and the value network, each on the known values and their mask."""

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__()
        self.predictor = mlp(2 * features, settings.hidden, classes, settings.dropout)
        self.value = mlp(2 * features, settings.hidden, features, settings.dropout)

    def forward(self, x: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities (..., C), and each feature's information (..., F) in nats."""
        states = encode(x, known)
        log_proba = self.predictor(states).log_softmax(-1)
        # A feature's information about the class cannot exceed the class's remaining entropy.
        entropy = -(log_proba.exp() * log_proba).sum(-1, keepdim=True).detach()
        return log_proba, entropy * self.value(states).sigmoid()


@dataclass(frozen=True)
class DimePolicy:
    """The paper's penalised policy: it buys while information per price exceeds `penalty`."""

    network: Network
    scaler: Scaler
    learnable: Array
    most_features: int
    penalty: float = 1

    @torch.no_grad()
    def _outputs(self, state: State) -> list[Array]:
        x = input_for(self.network, np.nan_to_num(self.scaler(state.values), copy=False))
        outputs = self.network(x, input_for(self.network, state.known))
        return [output.double().cpu().numpy() for output in outputs]

    def choose(self, state: State, terms: Terms) -> Array:
        ratios = self._outputs(state)[1] / (terms.quote(state.bought) / terms.mistake + FREE)
        in_time = state.bought.sum(1, keepdims=True) < self.most_features
        ratios[~(state.for_sale(terms) & self.learnable & in_time)] = 0
        return one_each(ratios.argmax(1), ratios.shape[1]) & (ratios > self.penalty)

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = np.exp(self._outputs(state)[0])
        proba /= proba.sum(1, keepdims=True)
        return Answer(terms.answer(proba), proba)


class Learner:
    """Trains both networks on the purchases that the value network itself makes."""

    def __init__(self, task: Task, settings: Settings, run: Run) -> None:
        self.settings, self.run, self.scaler = settings, run, z_scaler(task.train.x)
        self.environment = Environment(task, self.scaler, run.device)
        self.valid = Environment(
            replace(task, train=task.validation_sample), self.scaler, run.device
        )
        self.valid_weights = tensor(task.validation_sample.weights, run.device)
        self.network = Network(task.features, task.classes, settings).to(run.device)
        self.optimiser = Optimiser(self.network)
        self.length = min(task.features, settings.most_features)
        self.steps = min(
            settings.steps, max(ROUNDS, settings.epochs * len(task.train) // settings.batch)
        )
        self.epsilon = torch.zeros((), device=run.device)
        self.graphed_update = GraphedStep(self.update, run.device)

    def tensors(self) -> list[Tensor]:
        return self.optimiser.tensors()

    def advance(self, round_: int) -> int:
        self.network.train()
        if round_ == 0:
            batch, rate = 2 * self.settings.batch, self.settings.rate
            pretrain(self.network.predictor, self.environment, self.steps // 2, batch, rate)
        steps = span(self.steps, ROUNDS, round_)
        for step in steps:
            done = step / self.steps
            self.epsilon.fill_(self.settings.epsilon * 0.04**done)
            self.optimiser.rate.fill_(self.settings.rate * cosine(done))
            self.graphed_update()
        return len(steps)

    @torch.no_grad()
    def purchases(
        self, x: Tensor, present: Tensor, epsilon: Tensor | float
    ) -> tuple[Tensor, Tensor]:
        """Plays T epsilon-greedy purchases for each row.

        Returns the masks of known features after each step (T + 1, n, F), and the features chosen
        (T, n).
        """
        environment = self.environment
        masks, actions = [torch.zeros_like(present)], []
        for _ in range(self.length):
            asked = masks[-1]
            open_, known = ~asked & environment.learnable, asked & present
            shares = self.network.value(encode(x, known)).sigmoid()
            greedy = best(shares / (environment.quote(known) + FREE), open_)
            explores = torch.rand(len(x), device=x.device) < epsilon
            actions.append(torch.where(explores, any_of(open_), greedy))
            masks.append(environment.after(asked, actions[-1]))
        return torch.stack(masks) & present, torch.stack(actions)

    def update(self) -> None:
        environment = self.environment
        rows = environment.draw_rows(self.settings.batch)
        x = environment.x[rows]
        known, actions = self.purchases(x, environment.present[rows], self.epsilon)
        log_proba, information = self.network(x, known)
        losses = -at(log_proba, environment.y[rows].expand(len(known), -1))  # (T + 1, n)
        gains = (losses[:-1] - losses[1:]).detach()
        value_loss = nn.functional.mse_loss(at(information[:-1], actions), gains)
        self.optimiser.step(losses.mean() + value_loss)

    @torch.no_grad()
    def validate(self) -> float:
        """Returns the validation cross-entropy, averaged over the steps of the greedy path."""
        self.network.eval()
        valid = self.valid
        known, _ = self.purchases(valid.x, valid.present, 0)
        losses = [
            nn.functional.cross_entropy(
                self.network.predictor(encode(valid.x, mask)), valid.y, reduction="none"
            )
            for mask in known[1:]
        ]
        return float((torch.stack(losses) * self.valid_weights).mean())


def fit(task: Task, settings: Settings, run: Run) -> BestOnValidation:
    with isolated(run):
        learner = Learner(task, settings, run)
        train(learner, ROUNDS, run)
    run.curve.clear()  # its losses are not total costs
    policy = DimePolicy(learner.network.eval(), learner.scaler, task.learnable, learner.length)
    policies = [replace(policy, penalty=penalty) for penalty in PENALTIES]
    return BestOnValidation(policies, task.validation_sample)
