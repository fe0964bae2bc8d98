"""The transformer agent of the thesis's chapter 5.

It learns from episodes that buy every feature, cut to a random length. One head answers, by
cross-entropy; the other values the next purchase, by Q-learning.
"""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.learners.training.device import GraphedStep, any_of, isolated, tensor
from cwcf.learners.training.loop import span, train
from cwcf.learners.training.optimiser import Optimiser, cosine, follow
from cwcf.learners.training.scaling import unit_scaler
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.thesis import TransformerDqnSettings as Settings
from cwcf.research.networks.feed_forward import mlp
from cwcf.research.networks.transformer import Encoder
from cwcf.research.reinforcement.environment import Environment
from cwcf.research.reinforcement.q_policy import QPolicy, at, best, legal_actions

RIGHT, WRONG = 1, 2  # so an answer's Q is 2p - 1
LOSS_MEMORY = 50  # updates over which each loss is averaged, to normalise it


class Network(nn.Module):
    """An encoder with two heads, which give the Q-values (n, F + C) of purchases and answers."""

    error_costs: Tensor

    def __init__(self, environment: Environment, settings: Settings) -> None:
        super().__init__()
        self.encoder = Encoder(environment.features, settings, tanh=True)
        self.answer_head = nn.Linear(settings.width, environment.classes)
        self.measurement_head = mlp(settings.width, [2 * settings.width], environment.features)
        self.register_buffer("error_costs", environment.error_costs)

    def q_values(self, summary: Tensor) -> Tensor:
        answers = RIGHT - WRONG * self.answer_head(summary).softmax(-1) @ self.error_costs
        return torch.cat([self.measurement_head(summary), answers], -1)

    def forward(self, x: Tensor, known: Tensor) -> Tensor:
        return self.q_values(self.encoder(x, known))


class Learner:
    """Stores orders in which to buy all features, and learns from prefixes of them."""

    network_class = Network

    def __init__(self, task: Task, settings: Settings, run: Run) -> None:
        self.task, self.settings = task, settings
        scaler = unit_scaler(task.train.x)
        self.environment = Environment(task, scaler, run.device)
        self.has_holes = bool(np.isnan(task.train.x).any())
        self.network = self.network_class(self.environment, settings).to(run.device)
        self.target = copy.deepcopy(self.network).eval()
        self.optimiser = Optimiser(self.network, decay=0.01, clip=1)
        self.policy = QPolicy(self.network, scaler, task, RIGHT, WRONG)
        # The memory: a row and an order of all its features. The first tenth is random.
        self.warm = min(settings.replay, max(settings.batch, settings.steps // 10))
        capacity = min(settings.replay, self.warm + settings.steps)
        self.rows = self.environment.draw_rows(capacity)
        self.orders = torch.rand(capacity, task.features, device=run.device).argsort(1).short()
        self.stored = tensor(np.array(float(self.warm)), run.device, torch.float64)
        self.loss_sizes = torch.ones(2, device=run.device)
        self.graphed_update = GraphedStep(self.update, run.device)

    def tensors(self) -> list[Tensor]:
        memory = [self.rows, self.orders, self.stored] + [
            self.loss_sizes
        ] * self.settings.normalised
        return [*self.optimiser.tensors(), *self.target.parameters(), *memory]

    def validate(self) -> float:
        self.network.eval()
        return self.task.validation_cost(self.policy)

    def advance(self, round_: int) -> int:
        settings = self.settings
        steps = span(settings.steps, settings.rounds, round_)
        refresh = max(1, settings.steps // settings.target_refreshes)
        for step in steps:
            if (step - steps.start) % 250 == 0:
                epsilon = max(0.1, 0.1 ** (3 * step / (2 * settings.steps)))
                self.play_episodes(self.warm + step, min(250, steps.stop - step), epsilon)
            if step % refresh == 0:
                follow(self.target, self.network)
            self.optimiser.rate.fill_(settings.rate * cosine(step / settings.steps))
            self.graphed_update(self.draw_length())
        return len(steps)

    def draw_length(self) -> int:
        return int(torch.randint(self.task.features + 1, ()))

    def draw_episodes(self) -> tuple[Tensor, Tensor]:
        """Samples a batch of stored episodes: row indices (B,) and orders of purchase (B, F)."""
        luck = torch.rand(self.settings.batch, device=self.rows.device, dtype=torch.float64)
        episodes = (luck * self.stored).long()
        return self.rows[episodes], self.orders[episodes].long()

    def weighed(self, *losses: Tensor) -> Tensor:
        """Combines the `losses` of the answer head and, if given, of the purchase head.

        The second is weighted by `q_weight`. With the setting `normalised`, each is first divided
        by its running mean, so that they have one scale.
        """
        parts = list(losses)
        if self.settings.normalised:
            sizes = self.loss_sizes[: len(losses)]
            sizes.lerp_(torch.stack(losses).detach(), 1 / LOSS_MEMORY)
            parts = list(torch.stack(losses) / (sizes + 1e-8))
        return parts[0] + self.settings.q_weight * parts[1] if parts[1:] else parts[0]

    def summarise(self, network: Network, rows: Tensor, context: Tensor) -> Tensor:
        """Returns (B, width) the Transformer's encoding of what is known about each row.

        `rows` (B,) are indices of training rows, and `context` (B, T) the indices of the T features
        that each has asked for. Values that a row lacks are masked.
        """
        present = self.environment.present[rows].gather(1, context) if self.has_holes else None
        return network.encoder.trimmed(
            self.environment.x[rows].gather(1, context), context, present
        )

    def asked(self, context: Tensor) -> Tensor:
        """Converts each row's feature indices `context` (B, T) to a mask (B, F)."""
        nothing = context.new_zeros(len(context), self.task.features, dtype=torch.bool)
        return nothing.scatter_(1, context, True)

    @torch.no_grad()
    def play_episodes(self, slot: int, count: int, epsilon: float) -> None:
        """Plays `count` episodes, each to its last feature, and stores them from `slot` on."""
        self.network.eval()
        rows = self.environment.draw_rows(count)
        orders = rows.new_zeros(count, 0)
        for _ in range(self.task.features):
            open_ = ~self.asked(orders)
            q = self.network.measurement_head(self.summarise(self.network, rows, orders))
            explores = torch.rand(count, device=rows.device) < epsilon
            chosen = torch.where(explores, any_of(open_), best(q, open_))
            orders = torch.cat([orders, chosen[:, None]], 1)
        slots = (slot + torch.arange(count, device=rows.device)) % len(self.rows)
        self.rows[slots], self.orders[slots] = rows, orders.short()
        self.stored.fill_(min(slot + count, len(self.rows)))
        self.network.train()

    def update(self, length: int) -> None:
        """One gradient step on a batch of episodes, each cut after `length` purchases."""
        environment, network, settings = self.environment, self.network, self.settings
        rows, orders = self.draw_episodes()
        summary = self.summarise(network, rows, orders[:, :length])
        losses = [nn.functional.cross_entropy(network.answer_head(summary), environment.y[rows])]
        if length < environment.features:
            actions, following, present = (
                orders[:, length],
                orders[:, : length + 1],
                environment.present[rows],
            )
            with torch.no_grad():
                q = self.target.q_values(self.summarise(self.target, rows, following))
                legal = legal_actions(
                    environment.for_sale(self.asked(following), present), q.shape[1]
                )
                charges = at(environment.charges(self.asked(orders[:, :length]), present), actions)
                targets = settings.discount * at(q, best(q, legal)) - WRONG * charges
            values = at(network.measurement_head(summary), actions)
            losses.append(nn.functional.mse_loss(values, targets))
        self.optimiser.step(self.weighed(*losses))


def fit(task: Task, settings: Settings, run: Run) -> QPolicy:
    with isolated(run):
        learner = Learner(task, settings, run)
        train(learner, settings.rounds, run)
    learner.network.eval()
    return learner.policy
