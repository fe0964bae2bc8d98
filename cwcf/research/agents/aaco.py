"""AACO (Valancius, Lennon and Oliva, ICML 2024): the approximate acquisition conditioned oracle.

It trains no policy. For a case, it finds the training rows that are nearest on the features in
hand. It tries many sets of further features on those neighbours, whose values and labels it knows,
and takes the set with the least loss plus price. If that set is empty it stops. Otherwise it buys
the member that does best alone, and starts again. So it can see that features pay only together.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State, one_each
from cwcf.core.terms import Terms
from cwcf.learners.training.device import input_for, isolated
from cwcf.learners.training.scaling import Scaler, z_scaler
from cwcf.learners.training.task import Run, Task
from cwcf.research.agents.best_on_validation import BestOnValidation
from cwcf.research.methods.rivals import AacoSettings as Settings
from cwcf.research.networks.feed_forward import mlp
from cwcf.research.networks.masked_predictor import encode, pretrain
from cwcf.research.reinforcement.environment import Environment

# The values to try for the paper's alpha: the loss, in nats, that is charged for spending as much
# as one mistake costs.
PENALTIES = np.geomspace(1, 16, 5)
OPENING_ROWS = 256  # neighbours used when nothing is known, since all rows are then equally near
VALIDATION_ROWS = 300  # few, as each row takes a search at every step, for every penalty
STATES_AT_ONCE = 50_000  # states that go through the predictor in one batch, to bound memory


@dataclass(frozen=True, eq=False)
class AacoPolicy:
    """The AACO policy. It searches the training rows at prediction time, so it must keep them."""

    predictor: nn.Module
    scaler: Scaler
    train_x: Array  # (N, F): z-scores, with NaN for a hole
    train_y: Array
    sets: Array  # (S, F) bool: the empty set, then each single feature, then random sets
    neighbours: int
    penalty: float = 1

    @torch.no_grad()
    def _log_proba(self, x: Array, known: Array) -> Array:
        """Returns log class probabilities (..., C) for z-scores and masks of known features.

        `x` and `known` are (..., F), and must broadcast together.
        """
        mask = input_for(self.predictor, known & ~np.isnan(x))
        states = encode(input_for(self.predictor, np.nan_to_num(x)), mask)
        return self.predictor(states).log_softmax(-1).double().cpu().numpy()

    def _nearest(self, x: Array, count: int) -> Array:
        """(n, count): the training rows that are nearest on each row's known features."""
        known, theirs = ~np.isnan(x), np.nan_to_num(self.train_x)
        # Expected squared distances, in which a missing training value has mean 0 and variance 1.
        # Terms that are the same for all training rows are left out.
        distances = known @ (theirs**2 + np.isnan(self.train_x)).T - 2 * np.nan_to_num(x) @ theirs.T
        # A tie goes to the earlier row, so that the choice does not depend on rounding errors.
        ranked = distances.round(6) + np.linspace(0, 1e-7, len(theirs))
        count = min(count, len(theirs))
        return np.sort(np.argpartition(ranked, count - 1)[:, :count])

    def _next_features(self, state: State, terms: Terms, neighbours: int) -> Array:
        """Returns (n,) the index of the feature that each row buys next, or F if it stops."""
        x, features = self.scaler(state.values), len(terms.prices)
        near = self._nearest(x, neighbours)
        sets = self.sets & state.for_sale(terms)[:, None]  # (n, S, F)
        values = np.where(state.known[:, None], x[:, None], self.train_x[near])  # (n, K, F)
        log_proba = self._log_proba(values[:, None], (sets | state.known[:, None])[:, :, None])
        labels = self.train_y[near][:, None, :, None]
        losses = -np.take_along_axis(log_proba, labels, -1).mean((2, 3))  # (n, S)
        paid, lacking = state.paid(terms)[:, None], np.isnan(values)[:, None]
        so_far, asked = terms.bill(paid), sets[:, :, None]
        # A neighbour pays only for the results that it has, but the budget must cover them all.
        bills = terms.bill(terms.paid(asked & ~lacking, asked & lacking) | paid[:, None]).mean(2)
        totals = losses + self.penalty * (bills - so_far) / terms.mistake
        at_most = state.spent[:, None] + terms.bill(sets | paid) - so_far
        totals[~terms.affords(at_most)] = np.inf
        best_set = sets[np.arange(len(x)), totals.round(5).argmin(1)]
        alone = np.where(best_set, losses[:, 1 : 1 + features], np.inf)
        return np.where(best_set.any(1), alone.argmin(1), features)

    def choose(self, state: State, terms: Terms) -> Array:
        actions = np.zeros(len(state), int)
        opening = ~state.known.any(1)
        # Cases with nothing in hand differ only in what is unavailable, so one search serves many.
        for unavailable in np.unique(state.unavailable[opening], axis=0):
            alike = np.flatnonzero(opening & (state.unavailable == unavailable).all(1))
            actions[alike] = self._next_features(state[alike[:1]], terms, OPENING_ROWS)
        others = np.flatnonzero(~opening)
        size = max(1, STATES_AT_ONCE // (len(self.sets) * self.neighbours))
        for start in range(0, len(others), size):
            rows = others[start : start + size]
            actions[rows] = self._next_features(state[rows], terms, self.neighbours)
        return one_each(actions, len(terms.prices))

    def classify(self, state: State, terms: Terms) -> Answer:
        proba = np.exp(self._log_proba(self.scaler(state.values), state.known))
        proba /= proba.sum(1, keepdims=True)
        return Answer(terms.answer(proba), proba)


def sets_to_try(task: Task, settings: Settings, random: np.random.Generator) -> Array:
    """Returns the (S, F) masks of the feature sets among which the policy searches.

    They are the empty set, each single feature, and random sets of 2 to `largest_set` features.
    """
    sizes = random.integers(2, max(2, settings.largest_set) + 1, (settings.sets, 1))
    drawn = random.random((settings.sets, task.features)).argsort(1) < sizes
    first = np.eye(task.features + 1, task.features, -1, dtype=bool)
    return task.terms.with_bundles(np.vstack([first, np.unique(drawn, axis=0)])) & task.learnable


def fit(task: Task, settings: Settings, run: Run) -> BestOnValidation:
    scaler, random = z_scaler(task.train.x), np.random.default_rng(run.seed)
    with isolated(run):
        predictor = mlp(2 * task.features, settings.hidden, task.classes, settings.dropout)
        predictor.to(run.device)
        steps = min(settings.steps, settings.epochs * len(task.train) // settings.batch + 1)
        environment = Environment(task, scaler, run.device)
        pretrain(predictor, environment, steps, settings.batch, settings.rate)
    rows = task.train[random.permutation(len(task.train))[: settings.rows]]
    sets = sets_to_try(task, settings, random)
    policy = AacoPolicy(predictor.eval(), scaler, scaler(rows.x), rows.y, sets, settings.neighbours)
    valid = task.valid.at_most(VALIDATION_ROWS, task.classes)
    return BestOnValidation([replace(policy, penalty=penalty) for penalty in PENALTIES], valid)
