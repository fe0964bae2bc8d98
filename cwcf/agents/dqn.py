"""The dueling double DQN of the thesis's chapter 3.

Rewards are the thesis's over 100. It does not state the discount, the batch, the replay size or
which checkpoint is tested; docs/methods.md gives our choices.
"""

import copy
from dataclasses import dataclass

import torch
from torch import Tensor

from cwcf.data.scaling import unit_scaler
from cwcf.learning.descent import Descent, follow
from cwcf.learning.device import Replayed, any_of, isolated, only_where
from cwcf.learning.loop import span, train
from cwcf.learning.market import Market
from cwcf.learning.networks import QNetwork
from cwcf.learning.q_policy import ILLEGAL, QPolicy, at, best, legal_actions
from cwcf.learning.replay import Replay, play
from cwcf.learning.task import Run, Task

METHODS = {
    "dqn": {},
    "dqn_ra": {"repeats": True},
    "dqn_aa": {"explore_answers": True},
    "dqn_su_aa": {"update": "single", "explore_answers": True},
    "dqn_su_ra_aa": {"update": "single", "repeats": True, "explore_answers": True},
    "dqn_supervised": {"update": "supervised"},
    "dqn_softmax": {"exploration": "softmax"},
}
CHOICES = {"update": ["all", "supervised", "single"], "exploration": ["epsilon", "softmax"]}
RIGHT, WRONG = 1, 2  # a right answer earns 1 and a wrong one 2 less
SCALE = 10  # of the network's outputs over the rewards; at 1, Adam's steps drown the prices
UPDATES_AN_EPISODE = 3


@dataclass(frozen=True)
class Settings:
    episodes: int = 2000
    hidden: tuple[int, ...] = (96, 64)
    batch: int = 32
    discount: float = 0.9
    rate: float = 5e-3
    final_rate: float = 1e-4
    target_refreshes: int = 20  # every 1,500 of the thesis's 30,000 episodes
    replay: int = 3000  # episodes
    rounds: int = 20
    update: str = "all"
    repeats: bool = False
    explore_answers: bool = False
    exploration: str = "epsilon"


class Network(QNetwork):
    def forward(self, x: Tensor, known: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(torch.where(known, x, -1)) / SCALE


class Learner:
    def __init__(self, task: Task, settings: Settings, run: Run) -> None:
        self.task, self.settings = task, settings
        scaler = unit_scaler(task.train.x)
        self.market = Market(task, scaler, run.device)
        self.actions = task.features + task.classes
        self.network = Network(task.features, settings.hidden, self.actions, True).to(run.device)
        self.target = copy.deepcopy(self.network)
        self.descent = Descent(self.network)
        self.replay = Replay(min(settings.replay, settings.episodes), self.market)
        self.policy = QPolicy(self.network, scaler, task, RIGHT, WRONG)
        self.replayed_update = Replayed(self.update, run.device)
        self.epsilon = 1.0

    def tensors(self) -> list[Tensor]:
        return [*self.descent.tensors(), *self.target.parameters(), *self.replay.tensors()]

    def validate(self) -> float:
        return self.task.validation_cost(self.policy)

    def advance(self, round_: int) -> int:
        settings = self.settings
        episodes = span(settings.episodes, settings.rounds, round_)
        refresh = max(1, settings.episodes // settings.target_refreshes)
        together = max(1, min(250, refresh // 4))  # episodes are played a batch ahead
        for episode in episodes:
            done = episode / settings.episodes
            if (episode - episodes.start) % together == 0:
                self.epsilon = max(0.1, 0.1 ** (2 * done))
                self.replay.add(play(self.market, min(together, episodes.stop - episode), self.act))
            if episode % refresh == 0:
                follow(self.target, self.network)
            self.descent.rate.fill_(settings.rate * (settings.final_rate / settings.rate) ** done)
            for _ in range(UPDATES_AN_EPISODE):
                self.replayed_update()
        return len(episodes) * UPDATES_AN_EPISODE

    def act(self, rows: Tensor, asked: Tensor, step: int) -> tuple[Tensor, float]:
        market, present = self.market, self.market.present[rows]
        for_sale = market.for_sale(asked, present) & (step < market.features)
        legal = legal_actions(for_sale, self.actions)
        q = self.network(market.x[rows], asked & present)
        if self.settings.exploration == "softmax":  # the temperature falls as epsilon would
            gumbel = -torch.empty_like(q).exponential_().log()
            return best(q / self.epsilon + gumbel, legal), 1.0
        explorable = legal.clone()
        if not self.settings.explore_answers:
            explorable[:, market.features :] = False
        explores = (torch.rand(len(rows), device=q.device) < self.epsilon) & explorable.any(1)
        return torch.where(explores, any_of(explorable), best(q, legal)), 1.0

    def update(self) -> None:
        market, kind = self.market, self.settings.update
        rows, asked, actions, _ = self.replay.single_steps(self.settings.batch)
        x, present = market.x[rows], market.present[rows]
        with torch.no_grad():
            for_sale = market.for_sale(asked, present)
            if kind == "all":
                learned = legal_actions(for_sale, self.actions)
                following = asked[:, None] | market.reveals[:-1]  # (B, F, F)
                onward = only_where(for_sale, self.value, x[:, None], following, present[:, None])
            else:
                others = torch.arange(self.actions, device=x.device)
                chosen = others == actions[:, None]
                learned = chosen if kind == "single" else chosen | (others >= market.features)
                onward = self.value(x, market.after(asked, actions), present)[:, None]
            buying = self.settings.discount * onward - WRONG * market.charges(asked, present)
            answering = RIGHT - WRONG * market.error_costs[market.y[rows]]
            targets = torch.cat([buying, answering], 1)
        errors = (self.network(x, asked & present) - targets) * learned
        self.descent.step(errors.square().mean())

    def value(self, x: Tensor, asked: Tensor, present: Tensor) -> Tensor:
        """Double Q: the online network picks the action, the target network values it."""
        known = asked & present
        q = self.network(x, known)
        q[..., : self.market.features].masked_fill_(~self.market.for_sale(asked, present), ILLEGAL)
        return at(self.target(x, known), q.argmax(-1))


def fit(task: Task, settings: Settings, run: Run) -> QPolicy:
    with isolated(run):
        learner = Learner(task, settings, run)
        train(learner, settings.rounds, run)
    return learner.policy
