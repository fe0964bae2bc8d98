"""The poster's agents, from linear Q-learning to the dueling double DQN with Retrace.

Actions are the F features, the C answers and, with `hpc`, a call of the high-performance
classifier. A mistake earns -1 and a purchase minus lambda times its price; there is no discount.
"""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State, one_each
from cwcf.core.terms import BUDGET_SLACK, Terms
from cwcf.learners.training.device import FLOAT32_SLACK, GraphedStep, any_of, isolated, tensor
from cwcf.learners.training.loop import rounds_since_best, span, train
from cwcf.learners.training.optimiser import Optimiser, follow
from cwcf.learners.training.scaling import Scaler, shared_z_scaler, z_scaler
from cwcf.learners.training.subsets import Classifier
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.poster import RetraceSettings as Settings
from cwcf.research.networks.feed_forward import QNetwork
from cwcf.research.reinforcement.environment import Environment
from cwcf.research.reinforcement.q_policy import QPolicy, at, best, legal_actions
from cwcf.research.reinforcement.replay import Replay, play
from cwcf.research.reinforcement.returns import retrace_returns

ROUNDS_A_WINDOW, PRETRAINING_BATCH = 4, 1024


class Network(nn.Module):
    """Q-values of every action, from the known values and their mask."""

    def __init__(self, features: int, actions: int, settings: Settings) -> None:
        super().__init__()
        hidden = [settings.width] * settings.layers
        self.values = QNetwork(2 * features, hidden, actions, dueling=settings.improved)
        if settings.level_start:
            for weight in self.values.layers[-1].parameters():
                nn.init.zeros_(weight)

    def forward(self, x: Tensor, known: Tensor) -> Tensor:
        mask = known.to(x.dtype)
        return self.values(torch.cat([x * mask, mask], -1))


class HpcPolicy(QPolicy):
    """A Q-policy with one more action: buy all remaining features, and let `hpc` answer.

    `hpc` is the poster's high-performance classifier, a strong model that needs every feature.
    """

    def __init__(self, network: nn.Module, scaler: Scaler, task: Task, hpc: Classifier) -> None:
        super().__init__(network, scaler, task, right=0, wrong=1)
        self.hpc = hpc

    def _rest(self, state: State) -> Array:
        return ~state.known & ~state.unavailable & self.learnable

    def choose(self, state: State, terms: Terms) -> Array:
        q, rest, features = self.q_values(state), self._rest(state), len(terms.prices)
        q[:, :features][~(state.for_sale(terms) & rest)] = -np.inf
        q[terms.bill(state.bought | rest) > terms.budget * BUDGET_SLACK, -1] = -np.inf
        actions = q.argmax(1)
        return np.where(actions[:, None] == q.shape[1] - 1, rest, one_each(actions, features))

    def classify(self, state: State, terms: Terms) -> Answer:
        label, proba = super().classify(state, terms)
        if (complete := ~self._rest(state).any(1)).any():
            proba[complete] = self.hpc.predict_proba(state.values[complete])
            label[complete] = terms.answer(proba[complete])
        return Answer(label, proba)


class Learner:
    """Trains the agent: it plays episodes into a replay memory, and learns from samples of it.

    The shared training loop calls `advance` for each round, and `validate` after it.
    """

    def __init__(self, task: Task, settings: Settings, run: Run) -> None:
        self.task, self.settings, self.run = task, settings, run
        scaler = (shared_z_scaler if settings.shared_scale else z_scaler)(task.train.x)
        self.environment = environment = Environment(task, scaler, run.device)
        self.actions = task.features + task.classes + settings.hpc
        self.network = Network(task.features, self.actions, settings)
        self.target = copy.deepcopy(self.network.to(run.device))
        self.optimiser, self.replay = (
            Optimiser(self.network, clip=1),
            Replay(settings.replay, environment),
        )
        self.policy = QPolicy(self.network, scaler, task, right=0, wrong=1)
        if settings.hpc:
            from cwcf.research.reinforcement.hpc import (
                fit_hpc,  # scikit-learn takes a second to import
            )

            hpc, answers = fit_hpc(task, run.seed)
            self.policy = HpcPolicy(self.network, scaler, task, hpc)
            self.hpc_costs = environment.error_costs[environment.y, tensor(answers, run.device)]
        self.epsilon, self.target_epsilon = 1.0, torch.zeros((), device=run.device)
        self.mean_length = torch.tensor(task.features / task.classes + 1)
        self.graphed_update = GraphedStep(self.update, run.device)

    def tensors(self) -> list[Tensor]:
        own = [*self.target.parameters(), self.mean_length]
        return self.optimiser.tensors() + self.replay.tensors() + own

    def validate(self) -> float:
        return self.task.validation_cost(self.policy)

    def advance(self, round_: int) -> int:
        settings = self.settings
        if round_ == 0:
            if settings.pretrain:
                self.pretrain()
            self.optimiser.rate.fill_(settings.rate * settings.rate_factor)
        stale = rounds_since_best(self.run)
        if round_ > 2 * ROUNDS_A_WINDOW and stale and stale % ROUNDS_A_WINDOW == 0:
            self.optimiser.rate.mul_(0.3)
        updates = span(settings.window, ROUNDS_A_WINDOW, round_)
        together = max(
            1, min(50, settings.window // 20)
        )  # updates that one batch of episodes feeds
        for update in updates:
            left = max(0, 1 - update / (2 * settings.window))
            self.epsilon = 0.1 + 0.9 * left
            self.target_epsilon.fill_(0.5 * left)
            if (update - updates.start) % together == 0:
                count = int(together * settings.fresh / self.mean_length.item()) + 1
                episodes = play(self.environment, min(count, settings.replay), self.act)
                self.mean_length.copy_(episodes.lengths.float().mean())
                self.replay.add(episodes)
            self.graphed_update()
        return len(updates)

    def legal(self, asked: Tensor, present: Tensor) -> Tensor:
        environment = self.environment
        legal = legal_actions(environment.for_sale(asked, present), self.actions)
        if self.settings.hpc and np.isfinite(environment.budget):
            legal[:, -1] = environment.spent(present | ~asked) <= environment.budget * FLOAT32_SLACK
        return legal

    def final_rewards(self, rows: Tensor, known: Tensor) -> Tensor:
        """Returns (n, C) the reward of each answer, which is minus its error cost for these rows.

        With the setting `hpc` there is one more column, for calling the high-performance
        classifier. Its reward also deducts the price of the features that are not yet `known`.
        """
        environment = self.environment
        costs = environment.error_costs[environment.y[rows]]
        if self.settings.hpc:
            rest = environment.spent(environment.present[rows]) - environment.spent(known)
            costs = torch.cat([costs, (rest + self.hpc_costs[rows])[:, None]], 1)
        return -costs

    def pretrain(self) -> None:
        """Pretrains the Q-values of the actions that end an episode, by regression.

        Their rewards are known in any state, so random masks serve in place of episodes.
        """
        environment, optimiser, steps = (
            self.environment,
            Optimiser(self.network),
            self.settings.pretraining_steps,
        )

        def step() -> None:
            rows = environment.draw_rows(min(PRETRAINING_BATCH, self.settings.batch))
            x = environment.x[rows]
            known = (torch.rand_like(x) < torch.rand_like(x[:, :1]) ** 3) & environment.present[
                rows
            ]
            buying, ending = self.network(x, known).tensor_split([environment.features], 1)
            loss = nn.functional.mse_loss(ending, self.final_rewards(rows, known))
            if self.settings.level_start:
                # Start a purchase's Q-value at its lower bound: pay, and then give the best answer
                # as of now.
                floor = ending.detach().amax(1, keepdim=True) - environment.quote(known)
                loss = loss + nn.functional.mse_loss(buying, floor)
            optimiser.step(loss)

        replayed = GraphedStep(step, self.run.device)
        for done in range(steps):
            optimiser.rate.fill_(self.settings.pretraining_rate * min(1, 3 * (1 - done / steps)))
            replayed()
        follow(self.target, self.network)

    def act(self, rows: Tensor, asked: Tensor, step: int) -> tuple[Tensor, Tensor]:
        """Returns an epsilon-greedy action for each row, and the probability of choosing it."""
        present = self.environment.present[rows]
        legal = self.legal(asked, present)
        greedy = best(self.network(self.environment.x[rows], asked & present), legal)
        explores = torch.rand(len(rows), device=rows.device) < self.epsilon
        actions = torch.where(explores, any_of(legal), greedy)
        return actions, self.epsilon / legal.sum(1) + (1 - self.epsilon) * (actions == greedy)

    def update(self) -> None:
        """One gradient step towards Retrace targets, or one-step targets if not `improved`."""
        environment = self.environment
        longest = min(environment.features, self.settings.stretch) + 1
        (rows, asked, actions, chances), cut = self.replay.stretches(
            self.settings.batch + 1, longest
        )
        x, present = environment.x.index_select(0, rows), environment.present.index_select(0, rows)
        known = asked & present
        q = self.network(x, known)
        with torch.no_grad():
            legal, slow = self.legal(asked, present), self.target(x, known)
            rewards = torch.cat(
                [-environment.charges(asked, present), self.final_rewards(rows, known)], 1
            )
            if self.settings.improved:
                greedy, epsilon, options = best(q, legal), self.target_epsilon, legal.sum(1)
                values = (1 - epsilon) * at(slow, greedy) + epsilon * (slow * legal).sum(
                    1
                ) / options
                wanted = epsilon / options + (1 - epsilon) * (actions == greedy)
                traces = (wanted / chances).clamp(max=1) * ~cut
            else:
                values, traces = at(slow, best(slow, legal)), torch.zeros_like(chances)
            returns = retrace_returns(
                at(rewards, actions),
                actions < environment.features,
                values,
                at(slow, actions),
                traces,
                longest,
            )
        # Where an episode was cut, its last step serves only to bootstrap.
        loss = ((at(q, actions)[:-1] - returns) * ~cut[:-1]).square().mean()
        self.optimiser.step(loss)
        follow(self.target, self.network, self.settings.target_share)


def fit(task: Task, settings: Settings, run: Run) -> QPolicy:
    with isolated(run):
        learner = Learner(task, settings, run)
        train(learner, settings.windows * ROUNDS_A_WINDOW, run, patience=3 * ROUNDS_A_WINDOW)
    return learner.policy
