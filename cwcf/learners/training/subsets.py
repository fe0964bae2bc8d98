"""Policies that buy the same features for every row."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer, State
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.training.task import Task


class Classifier(Protocol):
    def predict_proba(self, x: Array) -> Array:
        """(n, C) for rows that may hold NaN."""


@dataclass(frozen=True)
class Prior:
    """Gives every row the same class probabilities."""

    proba: Array

    def predict_proba(self, x: Array) -> Array:
        return np.tile(self.proba, (len(x), 1))


@dataclass(frozen=True)
class Subset:
    """Some features, a classifier on them, and how it did on validation rows."""

    features: Array
    model: Classifier  # of those columns, in that order
    confusion: Array  # (C, C): shares of the validation rows, by true class and answer

    @staticmethod
    def validated(features: Array, model: Classifier, task: Task) -> "Subset":
        """Builds a subset, with the confusion matrix of `model` on the task's validation rows."""
        valid = task.validation_sample
        answers = task.terms.answer(model.predict_proba(valid.x[:, features]))
        confusion = np.zeros((task.classes, task.classes))
        np.add.at(confusion, (valid.y, answers), valid.weights / len(valid))
        return Subset(features, model, confusion)

    @staticmethod
    def nothing(task: Task) -> "Subset":
        return Subset.validated(np.zeros(0, int), Prior(task.train.prior(task.classes)), task)

    def total_cost(self, terms: Terms) -> float:
        """The features' price plus the mean error cost on validation rows."""
        return price_of(self.features, terms) + float((self.confusion * terms.error_costs).sum())


def price_of(features: Array, terms: Terms) -> float:
    """What these features cost together, fees included. Infinite if that is over the budget."""
    price = float(terms.bill(np.isin(np.arange(len(terms.prices)), features)))
    return price if terms.affords(price) else np.inf


def columns(rows: Rows, features: Array) -> Rows:
    return replace(rows, x=rows.x[:, features])


def everything(task: Task) -> Array:
    """Returns all learnable features or, under a budget, as many of the cheapest as it pays for."""
    kept = np.zeros(0, int)
    for feature in np.argsort(task.terms.prices, stable=True):
        if task.learnable[feature] and np.isfinite(price_of(np.append(kept, feature), task.terms)):
            kept = np.append(kept, feature)
    return np.sort(kept)


@dataclass(frozen=True)
class SubsetPolicy:
    """Buys the same subset for every row: that with the least total cost at the given terms."""

    subsets: list[Subset]
    variant: str | None = None  # a remark, if another model was used in place of the named one

    def best(self, terms: Terms) -> Subset:
        return min(self.subsets, key=lambda subset: subset.total_cost(terms))

    def choose(self, state: State, terms: Terms) -> Array:
        features = self.best(terms).features
        return state.affordable(np.isin(np.arange(len(terms.prices)), features), terms, features)

    def classify(self, state: State, terms: Terms) -> Answer:
        subset = self.best(terms)
        proba = subset.model.predict_proba(state.values[:, subset.features])
        return Answer(terms.answer(proba), proba)
