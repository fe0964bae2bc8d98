"""Simulates unavailable tests in training, so that a scorecard stays calibrated without one.

Tests are seldom unavailable in the training rows. A fit to those alone settles the weak tests'
points, and the probability of each total, on rows that have the strong tests too. Without a strong
test both can then be far off.
"""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rules import lost_with
from cwcf.core.terms import Terms


def outages(points: dict[int, Array], weights: Array, terms: Terms) -> Array:
    """Returns a mask (n, F) in which each row loses one test, and those that require it.

    `points` holds the rows' points (n, C) for each test of the sum, and `weights` (n,) say how much
    each row matters. A test is lost the more often, the more of the points' variance goes with it.
    """
    variances = np.zeros(len(terms.prices))
    for feature, own in points.items():
        own = own - own.mean(1, keepdims=True)
        variances[feature] = weights @ np.square(own - np.average(own, 0, weights)).sum(1)
    needed = [needed for _, needed, _ in terms.requires]
    lost = np.array([lost_with(feature, terms) for feature in dict.fromkeys([*points, *needed])])
    harm = lost @ variances + 1e-300
    return lost[np.random.default_rng(0).choice(len(lost), len(weights), p=harm / harm.sum())]
