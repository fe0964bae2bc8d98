"""Masks (True is missing) that hide values as MCAR, MAR or MNAR missingness would."""

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.training.missing_task import at_random, exactly


def _ranks(x: Array) -> Array:
    """Returns each value's rank in its column, scaled from 0 to 1. Ties share their mean rank."""
    ranks = np.empty(x.shape)
    for feature, column in enumerate(x.T):
        ordered = np.sort(column)
        ranks[:, feature] = ordered.searchsorted(column) + ordered.searchsorted(column, "right")
    return ranks / (2 * len(x))


def by_observed_value(x: Array, random: np.random.Generator) -> Array:
    """Returns a mask that is missing at random (MAR), given one feature that is never missing.

    The higher that feature is in a row, the more of the row's other values are missing.
    """
    rows, features = len(x), x.shape[1]
    driver = random.integers(features)
    priority = random.random(x.shape)
    priority[:, driver] = -1
    place = np.lexsort((random.random(rows), x[:, driver])).argsort()
    return exactly(place * features // rows, priority)


def by_own_value(x: Array, random: np.random.Generator) -> Array:
    """Returns a mask that is missing not at random (MNAR): high values go missing more often.

    Each row loses 0 to F-1 values, as under MCAR. A column's highest value has e^4 times the odds
    of its lowest to be among them.
    """
    counts = random.integers(x.shape[1], size=len(x))
    return exactly(counts, 4 * _ranks(x) + random.gumbel(size=x.shape))


def draw(train: Array, valid: Array, test: Array, seed: int, curve_rows: int) -> dict[str, Array]:
    """Draws all the missingness masks of one split, by name.

    "static", "valid" and "random" hide values completely at random in the training, validation and
    test rows. "mar" and "mnar" are further masks of the test rows. The masks named "0", "1", ...
    hide exactly that many features, in the first `curve_rows` test rows.
    """
    random = np.random.default_rng([seed, 4])
    masks = {
        "static": at_random(train.shape, random),
        "valid": at_random(valid.shape, random),
        "random": at_random(test.shape, random),
        "mar": by_observed_value(test, random),
        "mnar": by_own_value(test, random),
    }
    shape = test[:curve_rows].shape
    for count in range(test.shape[1]):
        masks[str(count)] = exactly(np.full(shape[0], count), random.random(shape))
    return masks
