"""Panels that backward elimination misses, found by stepwise selection on an additive model.

Where several features hold the same information, the trees use a little of each, so each looks
important. Elimination may then keep them all, or drop the cheapest. A regression can be refitted
on any set of features at once, and so shows what each adds to the others.
"""

from collections.abc import Iterator

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.learners.cascade.stopping import within_limits
from cwcf.learners.ridge import Products
from cwcf.learners.running_estimate.selection import Regressions, Selection

# Factors on the error cost. A cascade's early steps serve rows whose errors are small, and its late
# steps rows whose errors are large.
FACTORS = (1, 4, 1 / 4, 16, 1 / 16)
LEAST_SAVING = 0.01  # of the total cost: what a panel must promise, to be worth training
LEAST_SLOPE = 1e-4


def additive_model(
    inputs: list[Array], estimate: Array, weights: Array, logistic: bool, width: float
) -> Regressions:
    """Returns the regressions of the best model's `estimate` (m,), which has little noise.

    `inputs` has an array (m, d) for each feature. The estimate is on the scale from 0 to 1, and the
    errors are in the units of a target whose range has this `width`. If `logistic`, effects add up
    in the log odds, and each row's error is weighted by how far it moves the estimate.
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
    """Lets a number's effect bend at its quartiles, so that no other feature has to."""
    if inputs.shape[1] > 1:  # a category's indicators
        return inputs
    knots = np.unique(np.quantile(inputs, [0.25, 0.5, 0.75]))
    knots = knots[(inputs.min() < knots) & (knots < inputs.max())]
    return np.hstack([inputs, (inputs - knots).clip(0)])


def promising_panels(
    regressions: Regressions, features: Array, panels: list[Array], noise: float, terms: Terms
) -> Iterator[Array]:
    """Yields each panel (F,) that promises to be cheaper than all `panels`, at some error cost.

    `features` are the regressions' own. `noise` is the best model's mean squared error.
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
