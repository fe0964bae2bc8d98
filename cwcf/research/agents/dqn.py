"""The dueling double DQN of the thesis's chapter 3.

Rewards are the thesis's over 100. It does not state the discount, the batch, the replay size or
which checkpoint is tested; docs/reproduction.md gives our choices.
"""

import copy

import torch
from torch import Tensor, nn

from cwcf.learners.training.device import GraphedStep, any_of, isolated
from cwcf.learners.training.loop import span, train
from cwcf.learners.training.optimiser import Optimiser, follow
from cwcf.learners.training.scaling import unit_scaler
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.thesis import DqnSettings as Settings
from cwcf.research.networks.bare_q_network import BareQNetwork
from cwcf.research.networks.feed_forward import QNetwork
from cwcf.research.reinforcement.environment import Environment
from cwcf.research.reinforcement.frozen_values import FrozenValues
from cwcf.research.reinforcement.q_policy import ILLEGAL, QPolicy, best, legal_actions
from cwcf.research.reinforcement.replay import Replay, play

RIGHT, WRONG = 1, 2  # a right answer earns 1, and a wrong one 1 - 2 = -1
SCALE = 10  # outputs are this many times the rewards; at 1, Adam's noise drowns the prices
UPDATES_AN_EPISODE = 3
WORTH_SKIPPING = 200  # a last hidden layer of at least this many units has its dead ones skipped
PROBES = 2048  # a unit counts as dead if none of this many replayed states activates it


def encode(x: Tensor, known: Tensor) -> Tensor:
    """The thesis's state: each known value, in [0, 1], and -1 for each unknown one."""
    return torch.where(known, x, -1)


def successor_pairs(needed: Tensor, size: int) -> tuple[Tensor, Tensor, list[int]]:
    """Lists the (transition, feature) pairs for which the state after buying needs a Q-value.

    `needed` (transitions, F) marks them. Returns the pairs' transition indices, their feature
    indices, and the offsets at which each batch of `size` transitions begins in those two. On a GPU
    every pair is returned, since counting the needed ones would make the CPU wait for it.
    """
    rows, width = needed.shape
    if needed.is_cuda:
        places = torch.arange(rows * width, device=needed.device)
        return places // width, places % width, list(range(0, rows * width + 1, size * width))
    steps, features = needed.nonzero(as_tuple=True)
    return steps, features, [0, *needed.reshape(-1, size * width).sum(1).cumsum(0).tolist()]


class Network(nn.Module):
    """Q-values (n, F + C) of buying each feature and of giving each answer."""

    def __init__(self, features: int, hidden: tuple[int, ...], actions: int) -> None:
        super().__init__()
        self.values = QNetwork(features, hidden, actions, dueling=True)

    def forward(self, x: Tensor, known: Tensor) -> Tensor:
        return self.values(encode(x, known)) / SCALE


class Learner:
    """Trains the DQN: it plays episodes into a replay memory, and learns from samples of it.

    The shared training loop calls `advance` for each round, and `validate` after it.
    """

    def __init__(self, task: Task, settings: Settings, run: Run) -> None:
        self.task, self.settings = task, settings
        scaler = unit_scaler(task.train.x)
        self.environment = Environment(task, scaler, run.device)
        self.actions = task.features + task.classes
        self.network = Network(task.features, settings.hidden, self.actions).to(run.device)
        self.target = copy.deepcopy(self.network)
        self.optimiser = self.live_optimiser = Optimiser(self.network)
        self.online, self.frozen = (
            BareQNetwork(self.network.values),
            BareQNetwork(self.target.values),
        )
        capacity = min(settings.replay, settings.episodes)
        self.replay = Replay(capacity, self.environment)
        self.frozen_values = FrozenValues(
            self.frozen.q_values, capacity, task.features, self.actions, run.device
        )
        self.policy = QPolicy(self.network, scaler, task, RIGHT, WRONG)
        self.graphed_update = GraphedStep(self.update, run.device)
        self.epsilon = 1.0

    def tensors(self) -> list[Tensor]:
        return [*self.optimiser.tensors(), *self.target.parameters(), *self.replay.tensors()]

    def validate(self) -> float:
        return self.task.validation_cost(self.policy)

    def advance(self, round_: int) -> int:
        settings = self.settings
        episodes = span(settings.episodes, settings.rounds, round_)
        refresh = max(1, settings.episodes // settings.target_refreshes)
        together = max(1, min(250, refresh // 4))  # episodes are played a batch ahead
        most = 4 if self.task.features <= 32 else 1  # episodes whose updates are prepared together
        self.frozen_values.forget()  # clear the cache, which a resumed training would lack too
        for start in episodes[::together]:
            played = range(start, min(start + together, episodes.stop))
            self.epsilon = max(0.1, 0.1 ** (2 * start / settings.episodes))
            self.frozen_values.forget(
                self.replay.add(play(self.environment, len(played), self.act))
            )
            self.skip_dead_units()
            for episode in played[::most]:
                count, done = min(most, played.stop - episode), episode / settings.episodes
                if -episode % refresh < count:
                    follow(self.target, self.network)
                    self.frozen_values.forget()
                    self.skip_dead_units()
                self.optimiser.rate.fill_(
                    settings.rate * (settings.final_rate / settings.rate) ** done
                )
                self.graphed_update(count * UPDATES_AN_EPISODE)
        return len(episodes) * UPDATES_AN_EPISODE

    def skip_dead_units(self) -> None:
        """Skips the last hidden layer's dead ReLU units, for speed on a CPU.

        The thesis's high learning rate kills half of a wide layer. A GPU gains nothing by skipping
        them.
        """
        environment, optimiser = self.environment, self.optimiser
        if environment.x.is_cuda or self.settings.hidden[-1] < WORTH_SKIPPING:
            return
        rows, asked, *_ = self.replay.single_steps(PROBES)
        states = encode(environment.x[rows], asked & environment.present[rows])
        self.online.skip_dead_units(states, [optimiser.means, optimiser.squares])
        self.frozen.skip_dead_units(states)
        self.live_optimiser = optimiser.cut_to(self.online.gradients)

    def act(self, rows: Tensor, asked: Tensor, step: int) -> tuple[Tensor, float]:
        """Returns an exploring action for each row, and 1.0 in place of its probability.

        `play` expects a probability, which only Retrace uses.
        """
        environment, present = self.environment, self.environment.present[rows]
        for_sale = environment.for_sale(asked, present) & (step < environment.features)
        legal = legal_actions(for_sale, self.actions)
        q = self.network(environment.x[rows], asked & present)
        if self.settings.exploration == "softmax":  # the temperature falls as epsilon would
            gumbel = -torch.empty_like(q).exponential_().log()
            return best(q / self.epsilon + gumbel, legal), 1.0
        explorable = legal.clone()
        if not self.settings.explore_answers:
            explorable[:, environment.features :] = False
        explores = (torch.rand(len(rows), device=q.device) < self.epsilon) & explorable.any(1)
        return torch.where(explores, any_of(explorable), best(q, legal)), 1.0

    def update(self, count: int) -> None:
        """Makes `count` double Q-learning updates, preparing their batches together for speed."""
        environment, online, size = self.environment, self.online, self.settings.batch
        slots, numbers = self.replay.draw_steps(count * size)
        rows, asked, actions, _ = self.replay.steps_at(slots, numbers)
        x, present = environment.x[rows], environment.present[rows]
        states, learned = encode(x, asked & present), self.trained_actions(asked, present, actions)
        rewards = [
            -environment.charges(asked, present),
            RIGHT / WRONG - environment.error_costs[environment.y[rows]],
        ]
        targets = (
            SCALE * WRONG * torch.cat(rewards, 1)
        )  # (count * size, F + C); no onward value yet

        steps, features, ends = successor_pairs(learned[:, : environment.features], size)
        following, there = asked[steps] | environment.reveals[features], present[steps]
        after, cells = encode(x[steps], following & there), steps * self.actions + features
        barred = ILLEGAL * ~legal_actions(environment.for_sale(following, there), self.actions)
        frozen = self.frozen_values.of(after, slots[steps], numbers[steps], features)
        onward, counted = self.settings.discount * frozen, learned.float()
        for start, first, last in zip(range(0, count * size, size), ends, ends[1:], strict=False):
            own, batch = slice(first, last), slice(start, start + size)
            # Double Q: the online network picks, the target network values.
            picks = (online.advantages(after[own]) + barred[own]).max(1, True).indices
            targets.view(-1, 1).index_add_(0, cells[own], onward[own].gather(1, picks))
            online.squared_error_gradients(states[batch], targets[batch], counted[batch])
            self.live_optimiser.descend(online.gradients)

    def trained_actions(self, asked: Tensor, present: Tensor, actions: Tensor) -> Tensor:
        """Returns the (n, F + C) mask of the actions whose Q-values are updated in each state.

        By `settings.update`, they are every legal action ("all"), only the one in `actions` that
        was taken ("single"), or that one and all the answers ("supervised").
        """
        if self.settings.update == "all":
            return legal_actions(self.environment.for_sale(asked, present), self.actions)
        others = torch.arange(self.actions, device=actions.device)
        answers = (others >= self.environment.features) & (self.settings.update == "supervised")
        return (others == actions[:, None]) | answers


def fit(task: Task, settings: Settings, run: Run) -> QPolicy:
    with isolated(run):
        learner = Learner(task, settings, run)
        train(learner, settings.rounds, run)
    return learner.policy
