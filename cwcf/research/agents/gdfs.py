"""GDFS (Covert and others, ICML 2023): greedy dynamic feature selection, by amortised optimisation.

A selector network scores the features that are left. It is trained together with a predictor, to
make the predictor's loss least after one more feature. The choice is relaxed by the Concrete
(Gumbel-softmax) distribution, so that the loss's gradient reaches the selector.

The paper buys a fixed number of features. We also try stopping once a mistake has become unlikely,
and take the rule that costs least on validation rows. The selector is blind to prices.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State, one_each
from cwcf.core.terms import Terms
from cwcf.learners.training.device import GraphedStep, input_for, isolated, tensor
from cwcf.learners.training.loop import span, train
from cwcf.learners.training.optimiser import Optimiser, cosine
from cwcf.learners.training.scaling import Scaler, z_scaler
from cwcf.learners.training.task import Run, Task
from cwcf.research.agents.best_on_validation import BestOnValidation
from cwcf.research.methods.rivals import GdfsSettings as Settings
from cwcf.research.networks.feed_forward import mlp
from cwcf.research.networks.masked_predictor import encode, pretrain
from cwcf.research.reinforcement.environment import Environment
from cwcf.research.reinforcement.q_policy import ILLEGAL, best

ROUNDS = 20
# The stopping rules to try: stop once the expected error cost is under this many times the next
# feature's price.
RISK_MULTIPLES = np.geomspace(0.5, 32, 13)


class Network(nn.Module):
    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__()
        self.predictor = mlp(2 * features, settings.hidden, classes, settings.dropout)
        self.selector = mlp(2 * features, settings.hidden, features, settings.dropout)


@dataclass(frozen=True)
class GdfsPolicy:
    network: Network
    scaler: Scaler
    prior: Array  # (C,): the answer when nothing is known, a state that training never reaches
    learnable: Array
    most_features: int
    risk_multiple: float = -np.inf  # by default it buys `most_features`, as in the paper

    @torch.no_grad()
    def _outputs(self, part: nn.Module, state: State) -> Tensor:
        x = input_for(part, np.nan_to_num(self.scaler(state.values), copy=False))
        return part(encode(x, input_for(part, state.known))).double().cpu()

    def choose(self, state: State, terms: Terms) -> Array:
        open_ = state.for_sale(terms) & self.learnable
        open_ &= (state.bought | state.unavailable).sum(1, keepdims=True) < self.most_features
        scores = np.where(open_, self._outputs(self.network.selector, state).numpy(), ILLEGAL)
        chosen = one_each(scores.argmax(1), len(terms.prices)) & open_
        if self.risk_multiple < 0:
            return chosen
        risk = terms.loss.risk(self.classify(state, terms).proba)
        return chosen & (risk[:, None] > self.risk_multiple * terms.quote(state.bought))

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = self._outputs(self.network.predictor, state).softmax(-1).numpy()
        proba[~state.known.any(1)] = self.prior
        return Answer(terms.answer(proba), proba)


class Learner:
    def __init__(self, task: Task, settings: Settings, run: Run) -> None:
        self.settings, self.scaler = settings, z_scaler(task.train.x)
        self.environment = Environment(task, self.scaler, run.device)
        valid = task.validation_sample
        self.valid = Environment(replace(task, train=valid), self.scaler, run.device)
        self.valid_weights = tensor(valid.weights, run.device)
        self.network = Network(task.features, task.classes, settings).to(run.device)
        self.optimiser = Optimiser(self.network)
        self.length = min(task.features, settings.most_features)
        self.steps = min(
            settings.steps, max(ROUNDS, settings.epochs * len(task.train) // settings.batch)
        )
        self.temperature = torch.ones((), device=run.device)
        self.graphed_update = GraphedStep(self.update, run.device)

    def tensors(self) -> list[Tensor]:
        return self.optimiser.tensors()

    def advance(self, round_: int) -> int:
        settings = self.settings
        self.network.train()
        if round_ == 0:
            predictor = self.network.predictor
            pretrain(predictor, self.environment, self.steps, 2 * settings.batch, settings.rate)
        steps = span(self.steps, ROUNDS, round_)
        for step in steps:
            done = step / self.steps
            self.temperature.fill_(settings.temperature * 0.1**done)
            self.optimiser.rate.fill_(settings.rate * cosine(done))
            self.graphed_update()
        return len(steps)

    @torch.no_grad()
    def path(self, x: Tensor, present: Tensor, noise: Tensor) -> Tensor:
        """Returns (T + 1, n, F) what each row has asked for, at the start and after each step.

        Each step takes the feature with the highest selector score, after adding `noise` (T, n, F).
        """
        environment, asked = self.environment, [torch.zeros_like(present)]
        for step in range(self.length):
            scores = self.network.selector(encode(x, asked[-1] & present)) + noise[step]
            action = best(scores, ~asked[-1] & environment.learnable)
            asked.append(environment.after(asked[-1], action))
        return torch.stack(asked)

    def update(self) -> None:
        environment = self.environment
        rows = environment.draw_rows(self.settings.batch)
        x, present = environment.x[rows], environment.present[rows]
        gumbel = -x.new_empty(self.length, *x.shape).exponential_().clamp(min=1e-20).log()
        asked = self.path(x, present, gumbel)[:-1]
        # All steps at once: each adds a soft choice to the hard choices that came before it.
        scores = self.network.selector(encode(x, asked & present)) + gumbel
        scores = scores.masked_fill(asked | ~environment.learnable, ILLEGAL)
        soft = torch.maximum(asked.to(x.dtype), (scores / self.temperature).softmax(-1))
        logits = self.network.predictor(encode(x, soft * present))
        labels = environment.y[rows].repeat(self.length)
        self.optimiser.step(nn.functional.cross_entropy(logits.flatten(0, 1), labels))

    @torch.no_grad()
    def validate(self) -> float:
        """Returns the validation cross-entropy, averaged over the purchases.

        Each step buys the selector's best feature, without the Gumbel noise of training.
        """
        self.network.eval()
        valid = self.valid
        asked = self.path(valid.x, valid.present, valid.x.new_zeros(self.length, 1, 1))[1:]
        logits = self.network.predictor(encode(valid.x, asked & valid.present))
        labels = valid.y.expand(self.length, -1)
        losses = nn.functional.cross_entropy(logits.transpose(1, 2), labels, reduction="none")
        return float((losses * self.valid_weights).mean())


def fit(task: Task, settings: Settings, run: Run) -> BestOnValidation:
    with isolated(run):
        learner = Learner(task, settings, run)
        train(learner, ROUNDS, run)
    run.curve.clear()  # its losses are not total costs
    network = learner.network.eval()
    longest = GdfsPolicy(network, learner.scaler, task.prior, task.learnable, learner.length)
    fixed = [replace(longest, most_features=count) for count in range(learner.length + 1)]
    stopping = [replace(longest, risk_multiple=multiple) for multiple in RISK_MULTIPLES]
    return BestOnValidation([*fixed, *stopping], task.validation_sample)
