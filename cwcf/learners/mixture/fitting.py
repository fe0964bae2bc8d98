"""Fitting the mixture to a task."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.judging import Fold, judging_folds
from cwcf.learners.missing.filled_copies import class_gaps_in_holes
from cwcf.learners.missing.row_model import shows_the_class
from cwcf.learners.mixture.planner import MixturePlanner
from cwcf.learners.mixture.shapes import LEARNED_ROWS, ShapeSearch
from cwcf.learners.networks.rank_scaler import RankScaler
from cwcf.learners.teacher.encoding import Encoding
from cwcf.learners.teacher.real_rows import DRAWS, as_in_use, columns_in_fixed_order, prepared
from cwcf.learners.teacher.unrelated_classes import unrelated_classes
from cwcf.learners.training.task import Run, Task

MOST_FEATURES = 100  # a covariance matrix grows with their square
MOST_ROWS = 30_000  # more would hardly move the components
# If the classes' shares of rows that had a test differ by more than this, the blanks are imputed
# before the mixture is tuned. A smaller difference does little harm.
TELLING_GAP = 0.25


def fit(task: Task, settings: AutoSettings, run: Run) -> MixturePlanner:
    with threadpool_limits(1):
        task = prepared(task)
        columns, folds = _modelled_features(task), judging_folds(task)
        as_recorded = [fold.truth for fold in folds]
        if _ordering_tells_the_class(task):
            task = as_in_use(task, np.random.default_rng(DRAWS))
            folds = judging_folds(task)

        def narrowed(rows: Rows) -> Rows:
            return replace(rows, x=rows.x[:, columns])

        terms, place = task.terms, {own: at for at, own in enumerate(columns.tolist())}
        terms = Terms(
            terms.prices[columns],
            replace(terms.loss, stake=None),
            terms.members[columns],
            terms.fees,
            requires=tuple(
                (place[own], place[needed], value)
                for own, needed, value in terms.requires
                if own in place and needed in place
            ),
        )
        own = Task(narrowed(task.train), narrowed(task.valid), terms, task.categories[columns])
        search = ShapeSearch(
            own,
            [Fold(narrowed(learned), narrowed(judged), truth) for learned, judged, truth in folds],
            unrelated_classes(own.train, own.categories),
        )
        shape = search.best(settings.effort)
        run.on_progress(0.5)
        densities = search.fold_densities(shape)
        if len(task.train) > 2 * LEARNED_ROWS:  # the search has learned from a sample
            densities = [search.density(fold.learned, shape, MOST_ROWS) for fold in search.folds]
        classifier = search.classifier(shape, search.density(own.train, shape, MOST_ROWS))
        return MixturePlanner(replace(classifier, columns=columns), densities, as_recorded)


def _ordering_tells_the_class(task: Task) -> bool:
    """Tells whether some test was ordered far more often for one class than for another.

    On such records, merely having a value reveals the class. Tuning would favour a mixture that
    exploits that, and it would fail in use, where our policy decides what is ordered. So the caller
    then tunes on imputed rows.
    """
    rows = task.train.at_most(LEARNED_ROWS, task.classes)
    if not (np.isnan(rows.x) & task.unmeasured & task.learnable).any():
        return False
    scaled = replace(rows, x=RankScaler.fit(rows.x, task.categories)(rows.x))
    return bool((class_gaps_in_holes(scaled) * task.unmeasured > TELLING_GAP).any())


def _modelled_features(task: Task) -> Array:
    """Returns the indices of the features that vary, in an order independent of the table's.

    A wide table is cut to `MOST_FEATURES`: those whose means differ most between the classes, for
    their price. Only a significant difference counts, and any places left go to the cheapest. All
    folds share this choice, so otherwise the luckiest of many useless features would look useful in
    every fold.
    """
    rows, order = task.train.at_most(LEARNED_ROWS, task.classes), columns_in_fixed_order(task.train)
    varies = np.fmax.reduce(task.train.x) > np.fmin.reduce(task.train.x)
    order = order[varies[order]] if varies.any() else order[:1]
    if len(order) <= MOST_FEATURES:
        return order
    encoding = Encoding.fit(rows, task.categories)
    z = encoding.scaler(rows.x)
    inputs, mass = encoding.inputs(z), task.terms.loss.mass(rows)
    sums = mass.T @ (inputs - inputs.mean(0))
    between = (np.square(sums) / mass.sum(0).clip(1)[:, None]).sum(0) / (inputs.var(0) + 1e-9)
    strength = np.zeros(task.features)
    np.maximum.at(strength, encoding.owners, between)
    prices = task.terms.quote(np.zeros(task.features, bool))
    scaled = replace(rows, x=z[:, order])
    strength[order] *= shows_the_class(scaled, task.categories[order])
    bargains = strength / np.sqrt(prices + 0.01 * prices.mean() + 1e-300)
    return order[np.sort(np.lexsort([prices[order], -bargains[order]])[:MOST_FEATURES])]
