"""Naive Bayes, which buys the test with the highest expected saving for as long as one pays."""

from dataclasses import dataclass, replace

import numpy as np

from cwcf.extend import Answer, Planner, Run, State, Task, Terms, replay
from naive_bayes import Settings

MARKUPS = (1.0, 0.5, 0.25, 2.0)  # factors on the prices, among which the planner chooses


def binned(x: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(n, F): the bin of each value. A missing value falls into bin 0."""
    return (x[:, :, None] > edges).sum(2)


def impurity(mass: np.ndarray) -> np.ndarray:
    """Gini's, weighted by the sum of `mass` (..., C)."""
    return mass.sum(-1) - (mass**2).sum(-1) / mass.sum(-1)


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    """The policy. It holds only averages, and no row."""

    edges: np.ndarray  # (F, B - 1)
    chances: np.ndarray  # (F, B, C): of each bin, in each class
    prior: np.ndarray  # (C,)
    markup: float = 1.0  # a test must be expected to save this many times its price

    def classify(self, state: State, terms: Terms) -> Answer:
        seen = self.chances[np.arange(len(self.edges)), binned(state.values, self.edges)]
        logs = np.log(self.prior) + (np.log(seen) * state.known[:, :, None]).sum(1)
        proba = np.exp(logs - logs.max(1, keepdims=True))
        proba /= proba.sum(1, keepdims=True)
        return Answer(terms.answer(proba), proba)

    def choose(self, state: State, terms: Terms) -> np.ndarray:
        proba = self.classify(state, terms).proba
        # A test is taken to remove the same share of the risk as it does of the Gini impurity.
        now = impurity(proba)[:, None] + 1e-300
        after = np.column_stack([impurity(proba[:, None] * own).sum(1) for own in self.chances])
        savings = terms.loss.risk(proba)[:, None] * (1 - after / now)
        prices = terms.quote(state.bought) + terms.wait_cost * terms.is_delayed
        gains = np.where(state.for_sale(terms), savings - self.markup * prices, 0)
        best = gains.argmax(1)[:, None] == np.arange(len(self.edges))
        return best & (gains > 1e-9 * terms.mistake)


@dataclass(frozen=True, eq=False)
class MarkupPlanner(Planner):
    """The policy's savings are rough estimates, so the markup is tuned on validation rows."""

    policy: NaiveBayes
    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray

    def plan(self, terms: Terms) -> NaiveBayes:
        def total_cost(policy: NaiveBayes) -> float:
            return self.weights @ replay(policy, terms, self.x).total_costs(self.y, terms)

        return min((replace(self.policy, markup=markup) for markup in MARKUPS), key=total_cost)


def fit(task: Task, settings: Settings, run: Run) -> MarkupPlanner:
    rows, width = task.train, max(settings.bins, task.categories.max())
    x = np.where(task.learnable, rows.x, 0)  # a column with no value at all tells nothing
    cuts = np.nanmean(x, 0)[:, None] + np.outer(np.nanstd(x, 0), np.linspace(-2, 2, width - 1))
    edges = np.where(task.categories[:, None] > 0, np.arange(width - 1) + 0.5, cuts)
    counts = np.ones((task.features, width, task.classes))  # Laplace's smoothing
    for feature, bins in enumerate(binned(x, edges).T):
        known = ~np.isnan(rows.x[:, feature])
        np.add.at(counts[feature], (bins, rows.y), rows.weights * known)
    policy = NaiveBayes(edges, counts / counts.sum(1, keepdims=True), task.prior + 1e-12)
    valid = task.validation_sample
    return MarkupPlanner(policy, valid.x, valid.y, valid.weights)


PARTS = [NaiveBayes, MarkupPlanner]
