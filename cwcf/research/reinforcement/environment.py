"""The environment of the Q-learning agents: training rows, prices and error costs as tensors."""

import numpy as np
import torch
from torch import Tensor

from cwcf.core import rules
from cwcf.core.terms import bill, quote
from cwcf.learners.training.device import FLOAT32_SLACK, draw, tensor
from cwcf.learners.training.scaling import Scaler
from cwcf.learners.training.task import Task


class Environment:
    """The training rows as an environment in which episodes are played.

    A state is a training row and the mask of the features that it has `asked` for. Money is counted
    in units of one mistake's cost. Prices and legal purchases come from the same code that charges
    a policy at test time, so training and testing cannot disagree.
    """

    def __init__(self, task: Task, scaler: Scaler, device: str) -> None:
        terms, train, unit = task.terms, task.train, task.terms.mistake
        self.device, self.features, self.classes = device, task.features, task.classes
        self.x = tensor(np.nan_to_num(scaler(train.x), copy=False), device)
        self.y = tensor(train.y, device)
        self.present = tensor(~np.isnan(train.x) & ~rules.ruled_out(train.x, terms), device)
        self.requires = terms.requires
        self.learnable = tensor(task.learnable, device)
        self.cumulative_weight = tensor(train.weights.cumsum(), device, torch.float64)
        self.error_costs = tensor(terms.error_costs / unit, device)
        self.price_list = [
            tensor(part, device) for part in (terms.prices / unit, terms.members, terms.fees / unit)
        ]
        self.budget, self.repeats = terms.budget / unit, terms.repeats
        # Row a: what action a asks for. Answers, the last row, ask for nothing.
        self.reveals = tensor(
            terms.with_bundles(np.eye(self.features + 1, dtype=bool)[:, :-1]), device
        )

    def draw_rows(self, count: int) -> Tensor:
        return draw(self.cumulative_weight, count)

    def after(self, asked: Tensor, actions: Tensor) -> Tensor:
        return asked | self.reveals[actions.clamp(max=self.features)]

    def spent(self, known: Tensor) -> Tensor:
        return bill(known.float(), *self.price_list)

    def quote(self, known: Tensor) -> Tensor:
        return quote(known.float(), *self.price_list)

    def charges(self, asked: Tensor, present: Tensor) -> Tensor:
        """(..., F): what asking for each feature would cost. An unavailable one is free."""
        return self.quote(asked & present) * present

    def for_sale(self, asked: Tensor, present: Tensor) -> Tensor:
        open_ = self.learnable & ~(asked & ~present if self.repeats else asked)
        known = asked & present
        if np.isinf(self.budget):
            return rules.for_sale(open_, known, None, None, self.requires)
        left = self.budget * FLOAT32_SLACK - self.spent(known)[..., None]
        return rules.for_sale(open_, known, self.quote(known), left, self.requires)
