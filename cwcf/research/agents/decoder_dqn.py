"""The thesis's transformer agent as an autoregressive decoder, which its section 6.1 proposes.

Each token attends only to those that were bought before it. So one pass over an episode gives the
Q-values after each of its purchases, and every update trains on all of them.
"""

import torch
from torch import Tensor, nn

from cwcf.learners.training.device import isolated
from cwcf.learners.training.loop import train
from cwcf.learners.training.task import Run, Task
from cwcf.research.agents import transformer_dqn
from cwcf.research.agents.transformer_dqn import WRONG
from cwcf.research.methods.thesis import TransformerDqnSettings as Settings
from cwcf.research.reinforcement.q_policy import QPolicy, at, best, legal_actions


class Network(transformer_dqn.Network):
    def forward(self, x: Tensor, known: Tensor) -> Tensor:
        """Returns the Q-values of a state, after putting its known features in an order.

        The decoder needs an order, and a state has none. So we use the order in which the agent
        itself would buy them. For a case that followed the agent, that is the true order.
        """
        left, order = known.clone(), known.new_zeros(len(x), 0, dtype=torch.long)
        q = x.new_zeros(len(x), x.shape[1] + self.error_costs.shape[1])
        rows = torch.arange(len(x), device=x.device)  # those with features left to place
        while len(rows):
            summary = self.encoder.causal(x[rows].gather(1, order), order)[:, -1]
            q[rows] = self.q_values(summary)
            chosen, going_on = best(q[rows, : x.shape[1]], left[rows]), left[rows].any(1)
            left[rows, chosen] = False
            rows, order = rows[going_on], torch.cat([order, chosen[:, None]], 1)[going_on]
        return q


class Learner(transformer_dqn.Learner):
    network_class = Network

    def prefixes(self, network: transformer_dqn.Network, rows: Tensor, order: Tensor) -> Tensor:
        """Returns (B, T + 1, width) the encoding of each row after 0, 1, ..., T purchases.

        `rows` (B,) are indices of training rows, and `order` (B, T) the features that each buys.
        """
        present = self.environment.present[rows].gather(1, order) if self.has_holes else None
        return network.encoder.causal(self.environment.x[rows].gather(1, order), order, present)

    def summarise(self, network: transformer_dqn.Network, rows: Tensor, context: Tensor) -> Tensor:
        return self.prefixes(network, rows, context)[:, -1]

    def draw_length(self) -> int:
        return self.task.features

    def update(self, length: int) -> None:
        environment, network = self.environment, self.network
        rows, orders = self.draw_episodes()
        summaries = self.prefixes(network, rows, orders)
        labels = environment.y[rows].repeat_interleave(length + 1)
        answer_loss = nn.functional.cross_entropy(
            network.answer_head(summaries).flatten(0, 1), labels
        )
        with torch.no_grad():
            counts = torch.arange(length + 1, device=rows.device)[:, None]
            asked = orders.argsort(1)[:, None] < counts  # (B, F + 1, F)
            present = environment.present[rows][:, None].expand(-1, length, -1)
            q = self.target.q_values(self.prefixes(self.target, rows, orders)[:, 1:])
            legal = legal_actions(environment.for_sale(asked[:, 1:], present), q.shape[-1])
            charges = at(environment.charges(asked[:, :-1], present), orders)
            targets = self.settings.discount * at(q, best(q, legal)) - WRONG * charges
        values = at(network.measurement_head(summaries[:, :-1]), orders)
        self.optimiser.step(self.weighed(answer_loss, nn.functional.mse_loss(values, targets)))


def fit(task: Task, settings: Settings, run: Run) -> QPolicy:
    with isolated(run):
        learner = Learner(task, settings, run)
        train(learner, settings.rounds, run)
    learner.network.eval()
    return learner.policy
