"""Choosing a mixture's shape: the scaling, the number of components and their smoothing.

Each shape is judged by its cross-validated log loss on the values that a first, plain mixture has
bought. That is ten times quicker than running its own policy.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.rows import Rows
from cwcf.core.terms import Terms
from cwcf.learners.judging import Fold
from cwcf.learners.mixture.calibration import USUAL_SLOPE, Calibration, calibration
from cwcf.learners.mixture.classifier import MixtureClassifier, conditioned_in_blocks
from cwcf.learners.mixture.density import Density
from cwcf.learners.mixture.em import ROWS_A_COMPONENT, ScaledRows, Smoothing, Statistics
from cwcf.learners.mixture.planner import USUAL_RATE
from cwcf.learners.mixture.policy import MixturePolicy
from cwcf.learners.networks.rank_scaler import RankScaler
from cwcf.learners.teacher.members import TrainingSet, linear
from cwcf.learners.training.task import Task

STEPS: dict[str, tuple[Any, ...]] = {
    "components": (1, 2, 4, 8, 16, 32),
    "pooling": (1, 4, 15, 60, 1000),
    "ridge": (0.0003, 0.003, 0.03, 0.15, 0.6),
    "by_rank": (False, True),
    "shrinkage": (0, 1),
    "tails": (10, 100),
}
MOST_COMPONENTS, MOST_COVARIANCES = 160, 500_000  # of all classes, for speed and the file's size
TRIALS = 30  # the most shapes that are tried, at an effort of 1
BRIEF = 0.3  # a lower effort starts from one component a class, as it may not get to try that
# What a step must save, in nats over all judged rows, as in Akaike's criterion. Among dozens of
# shapes, some would be ahead by chance.
GAIN = 1.5
JUDGED_ROWS, LEARNED_ROWS = 1000, 6000
FEWEST_BOUGHT = 2  # the pilot's prices are lowered until it buys this many tests a case
SLICING_STRENGTH = 1.0  # the inverse of the regression's ridge penalty
LIMIT = 5  # standard deviations, at which a value that is not ranked is clipped


class Shape(NamedTuple):
    components: int = 2  # for each class
    pooling: float = 15
    ridge: float = 0.03
    by_rank: bool = True  # or else in standard deviations, which keeps linear relations exact
    shrinkage: float = 0
    tails: float = 10
    sliced: bool = False  # see `_logit`

    @property
    def smoothing(self) -> Smoothing:
        return Smoothing(self.pooling, self.ridge, self.shrinkage, self.tails)


SLICED = Shape(4, 1000, 0.003, by_rank=False, tails=100, sliced=True)


@dataclass(frozen=True)
class ShapeSearch:
    task: Task  # with only the features that the mixture models
    folds: list[Fold]
    unrelated: list[int]
    _scaled: dict[tuple[int, bool, bool], ScaledRows] = field(default_factory=dict)
    _statistics: dict[tuple[int, bool, bool, int], Statistics] = field(default_factory=dict)
    _calibrations: dict[Shape, Calibration] = field(default_factory=dict)

    def best(self, effort: float) -> Shape:
        """Finds the best shape by coordinate descent: each setting moves while that helps."""
        best, before = Shape(components=1) if effort < BRIEF else self._first, None
        if self.task.classes == 2 and self._fits(SLICED) and self._is_better(SLICED, best):
            best = SLICED
        while best != before:
            before = best
            for name, direction in product(STEPS, (1, -1)):
                steps, failures = STEPS[name][::direction], 0
                for step in steps[steps.index(getattr(best, name)) + 1 :]:
                    shape = best._replace(**{name: step})
                    if len(self._calibrations) >= TRIALS * effort or not self._fits(shape):
                        break
                    if self._is_better(shape, best):
                        best, failures = shape, 0
                    # Clusters often show only once there are enough components for them all.
                    elif (failures := failures + 1) > (name == "components"):
                        break
        return best

    def classifier(self, shape: Shape, density: Density) -> MixtureClassifier:
        """Returns the calibrated classifier. Its dominant test may be unavailable in use."""
        usual = self._calibration(shape)
        found = replace(self._uncalibrated(shape, density), slopes=usual.slopes, bias=usual.bias)
        bought = ~np.isnan(np.vstack([own.x for own in self._states]))
        nothing = np.full((1, self.task.features), np.nan)
        information = found.appraised(nothing, self.task.terms.loss).information[0]
        dominant = int((information * bought.mean(0)).argmax())
        others = self._as_bought(np.arange(self.task.features) != dominant)
        if (own := self._calibrated_on(others, shape, usual)) is usual:
            return found
        return replace(found, dominant=dominant, without_it=np.r_[own.slopes, own.bias])

    def fold_densities(self, shape: Shape) -> list[Density]:
        densities = []
        for place, fold in enumerate(self.folds):
            if (scaling := (place, shape.by_rank, shape.sliced)) not in self._scaled:
                self._scaled[scaling] = self._scaled_rows(fold.learned, shape, LEARNED_ROWS)
            if (key := (*scaling, shape.components)) not in self._statistics:
                self._statistics[key] = _statistics(self._scaled[scaling], shape)
            densities.append(self._statistics[key].density(shape.smoothing))
        return densities

    def density(self, rows: Rows, shape: Shape, most_rows: int) -> Density:
        return _statistics(self._scaled_rows(rows, shape, most_rows), shape).density(
            shape.smoothing
        )

    @cached_property
    def _first(self) -> Shape:
        return Shape() if self._fits(Shape()) else Shape(components=1)

    def _fits(self, shape: Shape) -> bool:
        sizes = np.bincount(self.task.train.y) // ROWS_A_COMPONENT
        count = sizes.clip(1, shape.components).sum()
        small = count <= min(MOST_COMPONENTS, MOST_COVARIANCES / self.task.features**2)
        return shape.components == 1 or (small and shape.components <= sizes.max())

    def _is_better(self, shape: Shape, best: Shape) -> bool:
        """Compares two shapes by log loss. Fewer components are quicker, so they win a near tie."""
        gain = -GAIN if shape.components < best.components else GAIN
        return self._calibration(shape).log_loss < self._calibration(best).log_loss - gain

    def _calibration(self, shape: Shape) -> Calibration:
        if shape not in self._calibrations:
            self._calibrations[shape] = self._calibrated_on(self._states, shape)
        return self._calibrations[shape]

    def _calibrated_on(
        self, states: list[Rows], shape: Shape, rival: Calibration | None = None
    ) -> Calibration:
        parts, loss = [], self.task.terms.loss
        for density, own in zip(self.fold_densities(shape), states, strict=True):
            z = self._scalers[shape.by_rank](own.x)
            parts.append(evidence := np.empty((len(z), self.task.classes)))
            for rows, _, given in conditioned_in_blocks(density, z):
                evidence[rows] = density.evidence(given)
        counts = np.concatenate([(~np.isnan(own.x)).sum(1) for own in states])
        mass = np.vstack([loss.mass(own) * own.weights[:, None] for own in states])
        return calibration(np.vstack(parts), counts, mass, loss.misses, rival)

    @cached_property
    def _states(self) -> list[Rows]:
        """The rows that shapes are compared on: a policy only classifies such partial rows."""
        return self._as_bought(np.ones(self.task.features, bool))

    def _as_bought(self, available: Array) -> list[Rows]:
        """For each fold, some of its judged rows, with only the values that a plain mixture buys.

        It chooses among the features that are `available` (F,).
        """
        task, every = self.task, np.ones(self.task.features, bool)
        samples = [
            own.judged.at_most(JUDGED_ROWS // len(self.folds), task.classes) for own in self.folds
        ]
        prices = task.terms.quote(~every)
        terms = Terms(prices, task.terms.loss, np.zeros((task.features, 0)), np.zeros(0))
        pilots = [
            MixturePolicy(self._uncalibrated(self._first, density), available, USUAL_RATE)
            for density in self.fold_densities(self._first)
        ]
        for _ in range(4):
            steps = [
                replay(own, terms, rows.x).step for own, rows in zip(pilots, samples, strict=True)
            ]
            if (np.vstack(steps) >= 0).sum(1).mean() >= min(FEWEST_BOUGHT, task.features / 2):
                break
            terms = replace(terms, prices=terms.prices / 4)
        return [rows.hiding(step < 0) for rows, step in zip(samples, steps, strict=True)]

    def _uncalibrated(self, shape: Shape, density: Density) -> MixtureClassifier:
        slopes, bias = np.full(2, USUAL_SLOPE), np.zeros(self.task.classes)
        columns, scaler = np.arange(self.task.features), self._scalers[shape.by_rank]
        return MixtureClassifier(columns, scaler, density, slopes, bias, self.unrelated)

    def _scaled_rows(self, rows: Rows, shape: Shape, most_rows: int) -> ScaledRows:
        rows = replace(rows, group=rows.persons).at_most(most_rows, self.task.classes)
        scaled = replace(rows, x=self._scalers[shape.by_rank](rows.x))
        score = _logit(scaled, self.task.categories) if shape.sliced else None
        return ScaledRows(scaled, self.task.categories, self.task.classes, self.unrelated, score)

    @cached_property
    def _scalers(self) -> dict[bool, RankScaler]:
        """The scalers by rank and by standard deviation. They see no label, so folds share them."""
        by_rank = RankScaler.for_saving(self.task.train, self.task.categories)
        knots = by_rank.knots / abs(by_rank.knots).max(1, keepdims=True).clip(1e-300)
        inner = knots[:, 4:-4]  # the knots are quantiles, and the outermost may be outliers
        spread = np.where(np.ptp(inner, axis=1) > 0, inner.std(1), np.ptp(knots, axis=1) / LIMIT)
        scores = (knots - inner.mean(1, keepdims=True)) / spread.clip(1e-300)[:, None]
        return {True: by_rank, False: replace(by_rank, scores=scores.clip(-LIMIT, LIMIT))}


def _statistics(rows: ScaledRows, shape: Shape) -> Statistics:
    """Runs EM on `rows` for this shape of mixture, and returns its sufficient statistics.

    Two rounds after Ward's clustering do as well as eight, but rows with holes need more.
    """
    rounds = 2 + round(8 * np.isnan(rows.rows.x).mean())
    if shape.sliced:  # EM would blur the slices
        return rows.statistics(shape.components, rounds - 2, SLICED.smoothing)
    return rows.statistics(shape.components, rounds, Shape().smoothing)


def _logit(rows: Rows, categories: Array) -> Array:
    """(n,): the scores of a logistic regression on the numbers, for a table with two classes.

    Where the class is a threshold on a sum, neither class is normal, but thin slices across that
    sum are. With one component for each slice, the mixture acts like the regression.
    """
    inputs = np.nan_to_num(rows.x) * (categories <= 2)
    examples = TrainingSet(inputs, rows.y, rows.weights, 2, seed=0)
    return linear(examples, SLICING_STRENGTH)(inputs)[:, 1]
