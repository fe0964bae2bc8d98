"""Panels that backward elimination misses, found by stepwise selection on an additive model.

Where several features hold the same information, the trees use a little of each, so each looks
important. Elimination may then keep them all, or drop the cheapest. A regression can be refitted
on any set of features at once, and so shows what each adds to the others.
"""

from collections.abc import Iterator

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.panels import within_limits
from cwcf.core.terms import Terms
from cwcf.learners.ridge import Products
from cwcf.learners.running_estimate.selection import Regressions, Selection

# Factors on the error cost. A cascade's early steps serve rows whose errors are small, and its late
# steps rows whose errors are large.
FACTORS = (1, 4, 1 / 4, 16, 1 / 16)
LEAST_SAVING = 0.01  # of the total cost: what a panel must promise, to be worth training
# Keeps an estimate away from 0 and 1, so that its log odds are finite.
LEAST_SLOPE = 1e-4


def additive_model(
    inputs: list[Array], estimate: Array, weights: Array, logistic: bool, width: float
) -> Regressions:
    """Returns an additive surrogate of the best boosted model, to refit on any set of features.

    It regresses that model's predictions `estimate` (m,), which are less noisy than the truth, on
    `inputs`: an array (m, d) for each feature. The predictions are on a scale from 0 to 1, and
    `width`, the target's range, converts errors back to its units. If `logistic`, the regression is
    on their log odds, with the rows weighted so that errors are still about those of the estimate.
    """
    if logistic:
        estimate = estimate.clip(LEAST_SLOPE, 1 - LEAST_SLOPE)
        squares = np.square(estimate * (1 - estimate))
        width *= float(np.average(squares, weights=weights)) ** 0.5
        estimate, weights = np.log(estimate / (1 - estimate)), weights * squares
    inputs = [*map(_with_bends, inputs)]
    owners = np.repeat(np.arange(len(inputs)), [own.shape[1] for own in inputs])
    return Regressions(Products.of(np.hstack(inputs), width * estimate, weights), owners)


def _with_bends(inputs: Array) -> Array:
    """Adds hinge functions at a numeric feature's quartiles, so that its effect can be nonlinear.

    Otherwise another feature might be selected only to make up for that curvature.
    """
    if inputs.shape[1] > 1:  # a category's indicators
        return inputs
    knots = np.unique(np.quantile(inputs, [0.25, 0.5, 0.75]))
    knots = knots[(inputs.min() < knots) & (knots < inputs.max())]
    return np.hstack([inputs, (inputs - knots).clip(0)])


def promising_panels(
    regressions: Regressions, features: Array, panels: list[Array], noise: float, terms: Terms
) -> Iterator[Array]:
    """Yields feature masks (F,) that stepwise selection expects to beat all existing `panels`.

    It selects at several multiples of the error cost, and a panel's cost is its price plus its
    error cost under the `regressions`. `features` are the table's indices of their features.
    `noise` is the best model's mean squared error, which counts towards the total that a saving is
    measured against.
    """
    selection = Selection(features, terms)
    known = [
        frozenset(np.flatnonzero(panel[features]).tolist())
        for panel in panels
        if not panel.any() or within_limits(panel, terms)
    ]
    for factor in FACTORS:
        tests = frozenset(selection.best(regressions, factor))
        own, *others = (selection.cost(regressions, each, factor) for each in [tests, *known])
        if min(others) - own > LEAST_SAVING * (own + factor * terms.mistake * noise):
            known.append(tests)
            yield selection.alone[list(tests)].any(0)
