"""The rivals of a model that estimates a number."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome, replay
from cwcf.core.panels import FixedSet
from cwcf.core.rows import Rows
from cwcf.core.rules import with_prerequisites
from cwcf.core.squared_error import SquaredError
from cwcf.evidence.comparisons import COMPARED
from cwcf.evidence.rivals import EVERYTHING, LEARN_AND_JUDGE, MOST_ENSEMBLE_ROWS, NOTHING, PANEL
from cwcf.fit.records.blanks import completed
from cwcf.learners.ridge import Products
from cwcf.learners.running_estimate import fitting
from cwcf.learners.running_estimate.inputs import Input
from cwcf.learners.training.task import Run, Task
from cwcf.runtime.model import Model

FEWEST_FOR_TREES = 100  # rows
MOST_LEVELS = 255  # of a category that scikit-learn's boosting takes as such
Regression = Callable[[Array], Array]


def rival_outcomes(
    model: Model, train: Rows, x: Array, compared: Array | None, holder: object = None
) -> dict[str, Outcome]:
    """Fits each rival to `train`, and returns its outcome on the rows `x`.

    The best fixed panel is found by stepwise ridge regression, within the budget and the cap on
    waits. Each set of features is then read by a blend of ridge regression and boosted trees.
    """
    terms, categories = model.terms, model.schema.categories
    assert isinstance(loss := terms.loss, SquaredError)
    train = completed(train, model.unmeasured, terms, categories)
    train = train.at_most(MOST_ENSEMBLE_ROWS, loss.classes)
    task = Task(train, train[:0], terms.with_stake(None), categories)
    allowed, unlimited = replace(task, train=train.hiding(model.barred)), terms.unlimited()
    sets = {
        PANEL: fitting.fit(allowed, None, Run()).plan(task.terms).asks_for,
        COMPARED: compared,
        EVERYTHING: task.learnable,
        NOTHING: np.zeros(task.features, bool),
    }

    def outcome(name: str, features: Array) -> Outcome:
        features = terms.with_bundles(with_prerequisites(features, terms))
        with threadpool_limits(1):
            regression = _blend(train, features | terms.is_given, categories)
            policy = FixedSet(features, lambda values: loss.of_normal(regression(values)))
            return replay(policy, terms if name == PANEL else unlimited, x)

    return {name: outcome(name, own) for name, own in sets.items() if own is not None}


def _blend(rows: Rows, features: Array, categories: Array) -> Regression:
    """Blends ridge regression and boosted trees, with the weight that is best on held-out rows."""
    used = np.flatnonzero(features & rows.measured)
    learn, judge = (rows[part] for part in rows.split(LEARN_AND_JUDGE, np.random.default_rng(0)))
    linear = _ridge(rows, used, categories)
    if not len(used) or len(learn) < FEWEST_FOR_TREES or not len(judge):
        return linear
    first, second = (fit(learn, used, categories)(judge.x) for fit in (_ridge, _trees))
    gap = judge.weights * (second - first)
    share = float(np.clip(gap @ (judge.truth - first) / (gap @ (second - first) or 1), 0, 1))
    trees = _trees(rows, used, categories)
    return lambda x: (1 - share) * linear(x) + share * trees(x)


def _ridge(rows: Rows, used: Array, categories: Array) -> Regression:
    inputs = [Input(rows.x, own, categories[own], rows.persons) for own in used.tolist()]

    def columns(x: Array) -> Array:
        return np.hstack(
            [np.zeros((len(x), 0)), *(own.columns(x) for own in inputs if own.is_usable)]
        )

    products = Products.of(columns(rows.x), rows.truth, rows.weights, rows.persons)
    fit = products.ridge(np.arange(len(products.means)))
    return lambda x: fit.intercept + columns(x) @ fit.slopes


def _trees(rows: Rows, used: Array, categories: Array) -> Regression:
    used = used[rows.measured[used]]
    if not len(used):
        return _ridge(rows, used, categories)
    coded = (categories[used] > 0) & (categories[used] <= MOST_LEVELS)
    trees = HistGradientBoostingRegressor(categorical_features=coded, random_state=0)
    trees.fit(rows.x[:, used], rows.truth, sample_weight=rows.weights)
    return lambda x: trees.predict(x[:, used])
