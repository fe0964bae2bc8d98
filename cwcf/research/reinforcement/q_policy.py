"""From a network's Q-values to a policy. Actions are the F features, then the C answers."""

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State, one_each
from cwcf.core.terms import Terms
from cwcf.learners.training.device import input_for
from cwcf.learners.training.scaling import Scaler
from cwcf.learners.training.task import Task

ILLEGAL = -1e9


def legal_actions(for_sale: Tensor, actions: int) -> Tensor:
    """The mask `for_sale` (..., F), extended to (..., actions): an answer is always legal."""
    return nn.functional.pad(for_sale, (0, actions - for_sale.shape[-1]), value=True)


def best(q: Tensor, legal: Tensor) -> Tensor:
    """The legal action with the highest Q-value."""
    return q.masked_fill(~legal, ILLEGAL).argmax(-1)


def at(values: Tensor, actions: Tensor) -> Tensor:
    """Each row's entry of `values` (..., actions) at its action."""
    return values.gather(-1, actions[..., None])[..., 0]


class QPolicy:
    """Takes the legal action with the highest Q-value in `network(x, known)`.

    The network was trained to value an answer at `right - wrong * error cost`, with the cost
    counted in mistakes. That lets `classify` recover class probabilities.
    """

    def __init__(
        self, network: nn.Module, scaler: Scaler, task: Task, right: float, wrong: float
    ) -> None:
        self.network, self.scaler, self.learnable = network, scaler, task.learnable
        self.right, self.wrong = right, wrong
        self.error_costs = task.terms.error_costs / task.terms.mistake

    @torch.no_grad()
    def q_values(self, state: State) -> Array:
        x = input_for(self.network, np.nan_to_num(self.scaler(state.values), copy=False))
        return self.network(x, input_for(self.network, state.known)).cpu().numpy()

    def actions(self, state: State, terms: Terms) -> Array:
        q, features = self.q_values(state), len(terms.prices)
        # Only an agent that may repeat itself can reach this step limit.
        legal = state.for_sale(terms) & self.learnable & (state.steps < features)[:, None]
        q[:, :features][~legal] = ILLEGAL
        return q.argmax(1)

    def choose(self, state: State, terms: Terms) -> Array:
        return one_each(self.actions(state, terms), len(terms.prices))

    def classify(self, state: State, terms: Terms) -> Answer:
        features, classes = len(terms.prices), len(self.error_costs)
        q = self.q_values(state)[:, features : features + classes].astype(float)
        # Q-values are expected costs, not probabilities: solve for the distribution behind them.
        system = np.column_stack([self.error_costs, np.ones(classes)])
        implied = np.column_stack([(self.right - q) / self.wrong, np.ones(len(q))])
        proba = (implied @ np.linalg.pinv(system)).clip(1e-9)
        return Answer(q.argmax(1), proba / proba.sum(1, keepdims=True))
