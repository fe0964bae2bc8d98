"""Chooses a mixture's hyperparameters (its shape): scaling, number of components and smoothing.

Each shape is scored by its cross-validated log loss on partly known rows. Those rows show only the
values that a first mixture with default settings bought for them. That is ten times quicker than
running each shape's own policy.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import replay
from cwcf.core.rows import Rows
from cwcf.core.rules import lost_with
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

# The values to try for each field of `Shape`, in the order in which the search moves along them.
STEPS: dict[str, tuple[Any, ...]] = {
    "components": (1, 2, 4, 8, 16, 32),
    "pooling": (1, 4, 15, 60, 1000),
    "ridge": (0.0003, 0.003, 0.03, 0.15, 0.6),
    "by_rank": (False, True),
    "tails": (10, 100),
}
MOST_COMPONENTS, MOST_COVARIANCES = 160, 500_000  # of all classes, for speed and the file's size
TRIALS = 30  # the most shapes that are tried, at an effort of 1
BRIEF = 0.3  # a lower effort starts from one component a class, as it may not get to try that
# What a step must save, in nats over all judged rows, as in Akaike's criterion. Among dozens of
# shapes, some would be ahead by chance.
GAIN = 1.5
# For speed, the most rows on which a shape is scored, and the most to which it is fitted.
JUDGED_ROWS, LEARNED_ROWS = 1000, 6000
# Prices are lowered until that first mixture buys this many tests a case, so that the rows show
# enough.
FEWEST_BOUGHT = 2
# A test is relied on if it gives the most information, or makes up this share of all purchases.
RELIED_ON = 0.25
RECALIBRATIONS = 3  # the most rounds of calibrating the rows that lack such a test
SLICING_STRENGTH = 1.0  # the inverse of the regression's ridge penalty
LIMIT = 5  # standard deviations, at which a value that is not ranked is clipped


class Shape(NamedTuple):
    """A mixture's hyperparameters: its number of components, smoothing and scaling of features."""

    components: int = 2  # for each class
    pooling: float = 15
    ridge: float = 0.03
    by_rank: bool = True  # or else in standard deviations, which keeps linear relations exact
    tails: float = 10
    sliced: bool = False  # components are slices along a logistic regression's score

    @property
    def smoothing(self) -> Smoothing:
        return Smoothing(self.pooling, self.ridge, self.tails)


# A second starting point, for two classes that a linear boundary separates.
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
        """Finds the best hyperparameters by coordinate descent: each moves while that helps."""
        best, before = Shape(components=1) if effort < BRIEF else self._first, None
        if self.task.classes == 2 and self._fits(SLICED) and self._is_better(SLICED, best):
            best = SLICED
        while best != before:
            before = best
            for name, direction in product(STEPS, (1, -1)):
                steps = STEPS[name][::direction]
                for step in steps[steps.index(getattr(best, name)) + 1 :]:
                    shape = best._replace(**{name: step})
                    if len(self._calibrations) >= TRIALS * effort or not self._fits(shape):
                        break
                    if not self._is_better(shape, best):
                        break
                    best = shape
        return best

    def classifier(self, shape: Shape, density: Density) -> MixtureClassifier:
        """Returns a calibrated classifier for `density`, which was fitted with this `shape`.

        A test that most cases get may be unavailable in use. Rows without it get a calibration of
        their own, if that fits them clearly better.
        """
        usual = self._calibration(shape)
        found = replace(self._uncalibrated(shape, density), slopes=usual.slopes, bias=usual.bias)
        shares = (~np.isnan(np.vstack([own.x for own in self._states]))).mean(0)
        nothing = np.full((1, self.task.features), np.nan)
        information = found.appraised(nothing, self.task.terms.loss).information[0]
        is_relied_on = shares > RELIED_ON * shares.sum()
        is_relied_on[(information * shares).argmax()] = True
        tests = sorted(np.flatnonzero(is_relied_on).tolist(), key=shares.__getitem__)
        apart = {test: self._calibration_without(test, shape) for test in tests}
        apart = {test: own for test, own in apart.items() if own is not usual}
        without = [np.r_[own.slopes, own.bias] for own in apart.values()]
        return replace(found, relied_on=list(apart), without_them=without)

    def _calibration_without(self, test: int, shape: Shape) -> Calibration:
        """Returns the calibration for rows that lack `test`, which may be just the usual one.

        A mixture stops buying as soon as it feels sure, so it is calibrated on the very states in
        which it would stop. A new calibration changes those states, so this is done a few times,
        each time on the states of all rounds so far. The later rounds keep the real prices.
        """
        usual = latest = self._calibration(shape)
        available, states = ~lost_with(test, self.task.terms), list[list[Rows]]()
        for _ in range(RECALIBRATIONS):
            pilots = [
                replace(self._uncalibrated(shape, own), slopes=latest.slopes, bias=latest.bias)
                for own in self.fold_densities(shape)
            ]
            states.append(self._as_bought(pilots, available, 0 if states else FEWEST_BOUGHT))
            joined = [reduce(Rows.joined, own) for own in zip(*states, strict=True)]
            if (latest := self._calibrated_on(joined, shape, usual)) is usual:
                break
        return latest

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
        """For each fold, the held-out rows on which the mixture's hyperparameters are compared.

        A first mixture with default settings buys features for each row, and every value that it
        did not buy is set to NaN. In use, too, a policy classifies only such partly known rows.
        """
        pilots = [self._uncalibrated(self._first, own) for own in self.fold_densities(self._first)]
        return self._as_bought(pilots, np.ones(self.task.features, bool), FEWEST_BOUGHT)

    def _as_bought(
        self, classifiers: list[MixtureClassifier], available: Array, fewest: int
    ) -> list[Rows]:
        """Returns a sample of each fold's held-out rows, with NaN for the values not bought.

        Each fold's mixture in `classifiers` does the buying. It chooses among the features that the
        mask `available` (F,) marks. Prices are lowered until it buys `fewest` tests a case.
        """
        task, every = self.task, np.ones(self.task.features, bool)
        samples = [
            own.judged.at_most(JUDGED_ROWS // len(self.folds), task.classes) for own in self.folds
        ]
        prices = task.terms.quote(~every)
        terms = replace(task.terms, prices=prices, members=np.zeros((task.features, 0)))
        terms = replace(terms, fees=np.zeros(0))
        pilots = [MixturePolicy(own, available, USUAL_RATE) for own in classifiers]
        for _ in range(4):
            steps = [
                replay(own, terms, rows.x).step for own, rows in zip(pilots, samples, strict=True)
            ]
            if (np.vstack(steps) >= 0).sum(1).mean() >= min(fewest, task.features / 2):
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
