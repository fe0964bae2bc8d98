"""Trains a method whose error costs are proportional to a column, the stake.

The method may use the stake as a predictor only if a test shows that it is related to the class. A
few large cases can carry nearly all the money, and a method that sees their stakes could memorise
their classes.
"""

from collections.abc import Callable, Container
from dataclasses import replace

import numpy as np
from scipy import stats

from cwcf.core.arrays import Array
from cwcf.core.loss import Stake
from cwcf.core.planner import Planner
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.files.pricing.stake_column import check_stakes_of
from cwcf.fit.records.blanks import completed
from cwcf.fit.training_data import TrainingData
from cwcf.learners.auto.selection import Selection
from cwcf.learners.bands.planner import BandPlanner
from cwcf.learners.bands.stake_bands import median_of_the_money
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.training.task import Task

QUANTILES = (0.25, 0.5, 0.75, 0.95, 0.99)  # at which the stakes are cut for the test
BAND_ROWS = 5000  # the most real rows on which the ranges of stakes are chosen, for speed
# The significance level of that test, and the most other features that it conditions on.
LEVEL, MOST_FEATURES = 0.01, 50


def check_stakes(data: TrainingData, stake: Stake | None) -> None:
    """Raises an `InputError` that names the first row whose stake is missing or negative."""
    for X, rows in [(data.table, data.rows), (data.validation_table, data.validation)]:
        if stake and rows is not None and not (rows.x[:, stake.feature] >= 0).all():
            x = data.schema.encode_rows(X, data.named, "the model")
            check_stakes_of(X, x, stake, data.schema)


def learned_for_stakes(
    learn: Callable[[Task], Planner], task: Task, read: Container[int]
) -> Planner:
    """Returns the planner `learn(task)`, adapted if error costs are proportional to a stake.

    With such costs the method is trained at one typical stake. It is then wrapped in a
    `BandPlanner`, which makes a policy for each of a few ranges of stakes. The stake's column is
    hidden from the method unless it predicts the class, or is among the features `read` by a
    written protocol.
    """
    train, valid, terms = task.train, task.valid, task.terms
    if not (terms.stake and terms.stake.follows.any()):
        return learn(task)
    at_one_stake = terms.at(median_of_the_money(terms.stakes(train.x), train.weights))
    is_read = terms.stake.feature in read
    hidden = terms.is_given & (not is_read and not tells_of_the_class(train, terms))
    task = replace(task, train=train.hiding(hidden), valid=valid.hiding(hidden), terms=at_one_stake)
    planner = learn(task)
    # The bands are chosen on the rows that the candidates were compared on, or else on real ones.
    if isinstance(planner, Selection):
        rows = planner.lesson.holdout
        return BandPlanner(planner, with_stakes_of(train, rows, terms) if hidden.any() else rows)
    some = train.at_most(BAND_ROWS, task.classes)
    some = completed(some, task.unmeasured, terms, task.categories)
    return BandPlanner(planner, SoftRows.of(some, at_one_stake.loss))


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
    others = rows.x[:, rows.measured & ~terms.is_given][:, :MOST_FEATURES]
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
    return replace(rows, x=np.where(terms.is_given, stakes[:, None], rows.x))
