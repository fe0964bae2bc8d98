"""Boosted trees for a numeric target: some predict its mean, and a few the size of its errors.

The output of the second kind is a noise score, which the code calls the `sign` (of noise).
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import lightgbm
import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.moments import MASSES
from cwcf.core.rounding import FEW_ROWS
from cwcf.core.rows import Rows
from cwcf.learners.cascade.boosted_trees import BoostedTrees, constant, summed
from cwcf.learners.cascade.boosting import (
    GAIN_SHARE,
    PERMUTED_FEATURES,
    USUAL_LEAF,
    Boosted,
    Booster,
    Examples,
)
from cwcf.learners.cascade.linear import Coding, Linear
from cwcf.learners.cascade.links import MEAN, SIGN, mean_of
from cwcf.learners.ridge import Products
from cwcf.learners.variance import VarianceCurve

LEAST_GAIN = 3e-5  # of the squared error at the start: what a round must save, to count as progress
FEWEST_LEAVES, LEAF_SHARE = 31, 0.003  # of a tree; of the rows, at least, in a leaf
# Squared errors are far noisier than values, so their trees are few and small.
SIGN_TREES = {"objective": "gamma", "num_leaves": 6, "min_data_in_leaf": 40, "learning_rate": 0.25}
SIGN_ROUNDS, SIGN_PATIENCE, SIGN_GAIN = 40, 3, 1e-3
# The variance's trees are scaled down by this, so that only the mean's trees decide which features
# have influence.
SIGN_UNIT = 1e-3
# For a linear model of the log odds: the rounds of reweighted least squares, and a floor that keeps
# each row's weight above 0.
NEWTON_STEPS, LEAST_CURVATURE = 6, 1e-5
LEAST_SQUARE = 1e-3  # added to each relative squared error, as the gamma loss needs one above 0
UNIT = np.eye(MASSES)[MEAN]


@dataclass(frozen=True)
class NumberBooster(Booster):
    """Trains boosted trees for a number. The rows' values are on a scale from 0 to 1."""

    GRAIN: ClassVar[float] = 0.02  # rounding then adds a 30,000th of a feature's variance

    logistic: bool = False

    def linear(self, codings: dict[int, Coding], rows: Rows) -> Linear:
        """Fits a ridge regression, with the penalty chosen by generalised cross-validation.

        For log odds it is repeated, as iteratively reweighted least squares.
        """
        parts = [own.inputs[own.run_of_bin[rows.x[:, at]]] for at, own in codings.items()]
        inputs, target, weights = np.hstack(parts), rows.truth, rows.weights
        score = np.full(len(rows), self._centre(rows))
        for _ in range(NEWTON_STEPS if self.logistic else 1):
            if self.logistic:
                mean = mean_of(score, logistic=True)
                curvature = mean * (1 - mean) + LEAST_CURVATURE
                target, weights = score + (rows.truth - mean) / curvature, rows.weights * curvature
            products = Products.of(inputs, target, weights, rows.persons)
            fit = products.ridge(np.arange(len(inputs.T)))
            score = fit.intercept + inputs @ fit.slopes
        slopes = np.split(fit.slopes, np.cumsum([part.shape[1] for part in parts])[:-1])
        tables = {
            at: np.outer(codings[at].inputs @ own, UNIT)
            for at, own in zip(codings, slopes, strict=True)
        }
        return Linear(fit.intercept * UNIT, codings, tables, scored=(MEAN,))

    def _centre(self, rows: Rows) -> float:
        """Returns the rows' mean as a score: itself, or its log odds."""
        mean = float(np.clip(np.average(rows.truth, weights=rows.weights), 1e-9, 1 - 1e-9))
        return float(np.log(mean / (1 - mean))) if self.logistic else mean

    def train(
        self,
        panel: Array,
        learn: Rows,
        stop: Rows | None,
        rounds: int,
        linear: Linear | None = None,
    ) -> "BoostedNumber":
        """Fits boosted trees for the mean to the binned rows `learn`, on the features in `panel`.

        It runs `rounds` rounds, or stops early by the validation rows `stop`. The trees start from
        the `linear` model if one is given, and otherwise from the overall mean.
        """
        start = linear or Linear(self._centre(learn) * UNIT, {}, {})
        both = [learn] if stop is None else [learn, stop]
        starts = [_start_of(start, rows.x) for rows in both]
        mean = mean_of(starts[-1], self.logistic)
        least_gain = LEAST_GAIN * float(np.square(both[-1].truth - mean).mean())
        # A row's usual second derivative, in which LightGBM counts its ridge and its gains.
        curvature = float(np.mean(mean * (1 - mean))) + LEAST_CURVATURE if self.logistic else 1
        settings = self._settings(panel, learn.person_count)
        own = {"objective": "cross_entropy" if self.logistic else "l2", "metric": "l2"}
        parts: list[Examples] = [
            (rows, rows.truth.clip(0, 1), rows.weights, np.array(score))
            for rows, score in zip(both, starts, strict=True)
        ]
        of_mean = settings | own | {"lambda_l2": curvature}
        model, trees = self._boosted(panel, parts, of_mean, rounds, self.patience, least_gain, 1)
        trees = summed([start.as_trees(self.binning, self.categories), _scoring(trees, MEAN, 1)])
        per_gain = curvature * settings["learning_rate"] / len(learn)
        return BoostedNumber(panel, model, start, self.tilt, trees, per_gain, self.logistic)

    def with_signs(self, found: "BoostedNumber", learn: Rows, stop: Rows) -> "BoostedNumber":
        """Returns the model `found` with further trees, which predict how large its errors are.

        They are fitted to the rows `learn`, with early stopping on the rows `stop`.
        """
        parts: list[Examples] = [
            (rows, found.relative_squares(rows), rows.weights, None) for rows in (learn, stop)
        ]
        settings = self._settings(found.panel, learn.person_count) | SIGN_TREES
        signs, trees = self._boosted(
            found.panel, parts, settings, SIGN_ROUNDS, SIGN_PATIENCE, SIGN_GAIN, 1
        )
        return replace(found, signs=signs, sign_trees=_scoring(trees, SIGN, SIGN_UNIT))

    def _settings(self, panel: Array, people: int) -> dict[str, Any]:
        """Returns LightGBM's settings, with finer trees: a number says more than a class."""
        settings = super()._settings(panel, people)
        return settings | {
            "num_class": 1,
            "num_leaves": max(FEWEST_LEAVES, settings["num_leaves"]),
            "min_data_in_leaf": int(np.clip(people * LEAF_SHARE, FEW_ROWS, USUAL_LEAF)),
        }


@dataclass(frozen=True, eq=False)
class BoostedNumber(Boosted):
    """A trained regression model. `trees` give the mean, and `sign_trees` the noise score."""

    logistic: bool = False
    signs: lightgbm.Booster | None = None
    sign_trees: BoostedTrees | None = None

    def score(self, bins: Array, rounds: int | None = None) -> Array:
        """Returns each row's predicted mean or its log odds, from its binned values (n, F).

        The rows must have no missing value. `rounds` limits the number of boosting rounds used.
        """
        assert self.linear
        return self._raw(self.model, bins, rounds) + _start_of(self.linear, bins)

    def relative_squares(self, rows: Rows) -> Array:
        """Returns (n,) each row's squared error, divided by the mean one at a similar estimate.

        These are the targets of the trees that predict the noise.
        """
        score = self.score(rows.x)
        squares = np.square(rows.truth - mean_of(score, self.logistic))
        return squares / VarianceCurve.fit(score, squares, rows.weights)(score) + LEAST_SQUARE

    def sign(self, bins: Array) -> Array:
        """Returns (n,) each row's noise score, which this package calls its sign (of noise).

        It is the predicted log of the row's squared error, relative to the usual squared error at
        the same estimate. It is 0 for every row if no trees were trained to predict that.
        """
        return self._raw(self.signs, bins) if self.signs else np.zeros(len(bins))

    def importance(self, rows: Rows) -> Array:
        """Returns (F,) the rise in squared error on `rows` when each feature is shuffled."""
        assert self.linear
        importance, features = np.zeros(len(self.panel)), np.flatnonzero(self.panel)
        gains = self.model.feature_importance("gain") * self.loss_per_gain
        rounds, is_wide = self._rounds_to_permute(len(features)), len(features) > PERMUTED_FEATURES
        score, shuffled = self.score(rows.x, rounds), np.random.default_rng(0).permutation(rows.x)

        def shuffling(feature: int) -> Array:
            """Returns the scores with `feature` shuffled.

            In a wide table it is shuffled only in the linear part of the model, for speed.
            """
            assert self.linear
            if not is_wide:
                is_own = np.arange(len(self.panel)) == feature
                return self.score(np.where(is_own, shuffled, rows.x), rounds)
            if feature not in self.linear.tables:
                return score
            change = self.linear.effect(feature, shuffled) - self.linear.effect(feature, rows.x)
            return score + change[:, MEAN]

        # The error is measured against the average of the truth and the estimate, as the truth
        # alone is too noisy.
        mean = mean_of(score, self.logistic)
        changes = mean_of(np.array([*map(shuffling, features.tolist())]), self.logistic) - mean
        rises = (changes * (changes + mean - rows.truth)) @ rows.weights / len(rows)
        importance[features] = rises.clip(0) + gains * (1 if is_wide else GAIN_SHARE)
        return importance


def _start_of(linear: Linear, bins: Array) -> Array:
    return np.broadcast_to(linear.scores(bins)[..., MEAN], len(bins))


def _scoring(trees: BoostedTrees, place: int, factor: float) -> BoostedTrees:
    """Converts trees of one score into trees that add `factor` times it to score `place` of 3."""
    start = trees.start * np.eye(MASSES)[place]
    moved = replace(trees, scored=trees.scored + place, start=start)
    return summed([constant(0 * start), moved.rescaled(factor)])
