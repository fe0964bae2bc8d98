"""Keeping a method from reading the stake as evidence, unless the rows show that it is.

A few large cases can carry nearly all the money. A method that may read their stakes learns their
classes by heart, and then answers every large case alike.
"""

from dataclasses import replace

import numpy as np
from scipy import stats

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.teacher.soft_rows import SoftRows

QUANTILES = (0.25, 0.5, 0.75, 0.95, 0.99)  # at which the stakes are cut for the test
LEVEL, MOST_FEATURES = 0.01, 50


def tells_of_the_class(rows: Rows, terms: Terms) -> bool:
    """Tells whether the stake carries information about the class.

    It uses chi-squared tests, over all people and within each half of each other feature. A stake
    that is a prerequisite always counts.
    """
    assert terms.stake
    if any(needed == terms.stake.feature for _, needed, _ in terms.requires):
        return True
    rows = rows[np.unique(rows.persons, return_index=True)[1]]
    stakes = terms.stakes(rows.x)
    bands = np.quantile(stakes, QUANTILES).searchsorted(stakes)
    others = rows.x[:, rows.measured & ~terms.is_stake][:, :MOST_FEATURES]
    halves = [side for low in (others <= np.nanmedian(others, 0)).T for side in (low, ~low)]
    within = [_p_value(bands[half], rows.y[half]) * len(halves) for half in halves if half.any()]
    return min([_p_value(bands, rows.y), *within]) < LEVEL


def _p_value(bands: Array, y: Array) -> float:
    return float(stats.chi2_contingency(stats.contingency.crosstab(bands, y).count).pvalue)


def with_stakes_of(train: Rows, rows: SoftRows, terms: Terms) -> SoftRows:
    """Returns the synthetic `rows` with a stake filled in, drawn from those of `train`.

    The rows were made with the stake hidden. It is assigned at random, so it says nothing about the
    class.
    """
    levels = np.random.default_rng(0).permutation(np.linspace(0, 1, len(rows.x)))
    stakes = np.quantile(
        terms.stakes(train.x), levels, method="inverted_cdf", weights=train.weights
    )
    return replace(rows, x=np.where(terms.is_stake, stakes[:, None], rows.x))
