"""Adapt-Gbrt (Nan and Saligrama 2017): a gate sends each row to a cheap or an expensive model.

The gate and the cheap model are boosted trees that pay for their features. The expensive model,
called `dear` in the code, is a random forest on all features.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, logit
from sklearn.ensemble import RandomForestClassifier

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.errors import InputError
from cwcf.learners.training.sklearn_classifiers import quietly
from cwcf.learners.training.task import Run, Task
from cwcf.research.methods.poster import AdaptGbrtSettings as Settings
from cwcf.research.trees.flat import Trees
from cwcf.research.trees.forests import as_trees
from cwcf.research.trees.priced_regression import Binned, grow

STEP = 1.0  # times a leaf's mean residual; cautious, as the logistic's slope is at most 1/4


@dataclass(frozen=True)
class GatedPolicy:
    """Buys what the gate needs, then what the model that the gate picks for the row needs."""

    gate: Trees | None
    cheap: Trees
    dear: Trees

    def _sent_on(self, state: State) -> Array:
        return self.gate.total(state.values)[:, 0] > 0 if self.gate else np.zeros(len(state), bool)

    def choose(self, state: State, terms: Terms) -> Array:
        choice = (
            self.gate.features_needed(state, terms) if self.gate else np.zeros_like(state.bought)
        )
        routed, sent_on = ~choice.any(1), self._sent_on(state)
        for model, rows in [(self.dear, routed & sent_on), (self.cheap, routed & ~sent_on)]:
            if rows.any():
                choice[rows] = model.features_needed(state[rows], terms)
        return choice

    def classify(self, state: State, terms: Terms) -> Answer:
        score = self.cheap.total(state.values)
        dear = self.dear.total(state.values) / len(self.dear.roots)
        proba = np.where(self._sent_on(state)[:, None], dear, expit(np.hstack([-score, score])))
        return Answer(terms.answer(proba), proba)


def soft_routes(dear_right: Array, gate: Array, margin: Array, share: float) -> Array:
    """Returns (n,) each row's probability of being routed to the expensive model.

    A row is more likely to go there if that model gives its true class a high probability
    (`dear_right`), if the gate's score `gate` is high, and if the cheap model's `margin` (its
    score, signed by the true class) is low. The log odds are shifted so that the mean is `share`.
    """
    odds = np.log(dear_right) + gate - log_expit(margin)
    reach = np.abs(odds).max() + abs(logit(share)) + 1
    return expit(odds + brentq(lambda shift: expit(odds + shift).mean() - share, -reach, reach))


class Booster:
    """Gradient boosting of the gate and the cheap model, with a charge for each new feature."""

    def __init__(self, train: Rows, terms: Terms, settings: Settings, seed: int) -> None:
        self.train, self.terms, self.settings = train, terms, settings
        self.binned, self.random = Binned(train.x), np.random.default_rng(seed)
        self.sign = 2 * train.y - 1

    def __call__(self, routes: Array, charge: float) -> tuple[Trees | None, Trees]:
        """Fits a gate that predicts `routes` (n,), and a cheap model for the rows that it keeps.

        `routes` are the rows' probabilities of going to the expensive model, and `charge` scales
        the penalty for using a new feature. The two models' trees are grown alternately, so that
        each can reuse the other's features for free. Returns (gate, cheap model). If all `routes`
        are 0, the gate is None.
        """
        train, settings = self.train, self.settings
        count = min(len(train), settings.tree_rows)
        used, scores = np.zeros(train.x.shape[1], bool), np.zeros((2, len(train)))
        trees: list[list[Trees]] = [[], []]
        for _ in range(settings.rounds):
            residuals = [
                routes - expit(scores[0]),
                (1 - routes) * self.sign * expit(-self.sign * scores[1]),
            ]
            for model in (0, 1) if routes.any() else (1,):
                rows = self.random.choice(len(train), count, replace=False)
                tree = grow(
                    self.binned, rows, residuals[model] * train.weights, settings.leaves, used,
                    self.terms, charge * count / self.terms.mistake,
                )  # fmt: skip
                trees[model].append(tree := replace(tree, value=STEP * tree.value))
                scores[model] += tree.total(train.x)[:, 0]
        return Trees.joined(trees[0]) if trees[0] else None, Trees.joined(trees[1])


def fit(task: Task, settings: Settings, run: Run) -> GatedPolicy:
    """Fits Adapt-Gbrt over a grid of settings, and keeps the best policy on validation rows.

    The grid crosses the penalty for a new feature with the share of rows that go to the expensive
    model. It takes two classes only.
    """
    if task.classes != 2:
        raise InputError(f"adapt_gbrt takes two classes, not {task.classes}. Use another method.")
    train = task.train.at_most(settings.rows, 2)
    forest = RandomForestClassifier(settings.forest_trees, oob_score=True, random_state=run.seed)
    with quietly():
        forest.fit(train.x, train.y, train.weight)
    # Use out-of-bag probabilities. On its own training rows a forest is always right, so the gate
    # would send it every row.
    dear_right = forest.oob_decision_function_[np.arange(len(train)), train.y].clip(1e-3)
    dear, boost = as_trees(forest, 2), Booster(train, task.terms, settings, run.seed)
    policies = []
    for charge in settings.charges:
        start = GatedPolicy(*boost(np.zeros(len(train)), charge), dear)
        for share in settings.full_shares:
            policy = start
            for _ in range(settings.alternations if share else 0):
                gate = policy.gate.total(train.x)[:, 0] if policy.gate else np.zeros(len(train))
                margin = boost.sign * policy.cheap.total(train.x)[:, 0]
                policy = GatedPolicy(
                    *boost(soft_routes(dear_right, gate, margin, share), charge), dear
                )
            policies.append(policy)
            run.on_progress(len(policies) / len(settings.charges) / len(settings.full_shares))
    return min(policies, key=task.validation_cost)
