"""How likely each past case was to be given a test, from what was known of it."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from cwcf.arrays import Array

FEWEST_OF_EACH, MOST_ROWS, MOST_CLASSES = 5, 10_000, 12
LEAF_ROWS = 15


def chances_of_a_value(has: Array, known: Array, y: Array) -> Array:
    """(n,), from which rows `has` (n,) a value, their `known` values (n, k) and their classes.

    One rate for all, a logistic regression and a tree of rules compete by their penalised
    likelihood. A tree's leaf may have a chance of 0: such cases were never given the test.
    """
    flat = np.full(len(has), has.mean())
    if min(has.sum(), (~has).sum()) < FEWEST_OF_EACH:
        return flat
    inputs = np.column_stack(
        [rankdata(known, axis=0) / len(has), y[:, None] == np.unique(y)[:MOST_CLASSES]]
    )
    inputs = (inputs - inputs.mean(0)) / (inputs.std(0) + 1e-9)
    some = slice(None, None, 1 + len(has) // MOST_ROWS)
    models = [(flat, 0.0), *(fit(inputs, has, some) for fit in MODELS)]
    return min(models, key=lambda model: _log_loss(model[0][some], has[some]) + model[1])[0]


def _log_loss(chances: Array, has: Array) -> float:
    return float(-np.log(np.where(has, chances, 1 - chances).clip(1e-9)).sum())


def _logistic(inputs: Array, has: Array, some: slice) -> tuple[Array, float]:
    """The chances, and Akaike's penalty."""
    with warnings.catch_warnings(action="ignore"):  # one that has not converged just loses
        model = LogisticRegression(C=3).fit(inputs[some], has[some])
    return model.predict_proba(inputs)[:, 1], inputs.shape[1]


def _rules(inputs: Array, has: Array, some: slice) -> tuple[Array, float]:
    """The chances, and a penalty for the search behind each split."""
    rows = len(has[some])
    nats = np.log(rows * inputs.shape[1]) * 0.8
    bits = nats / np.log(2) / rows
    tree = DecisionTreeClassifier(
        criterion="entropy",
        min_samples_leaf=LEAF_ROWS,
        min_impurity_decrease=bits / 2,
        ccp_alpha=bits,
        random_state=0,
    )
    leaves = tree.fit(inputs[some], has[some]).apply(inputs)
    rates = np.bincount(leaves, has) / np.bincount(leaves).clip(1)
    return rates[leaves], nats * (tree.get_n_leaves() - 1)


MODELS: list[Callable[[Array, Array, slice], tuple[Array, float]]] = [_logistic, _rules]
