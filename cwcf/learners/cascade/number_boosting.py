"""Boosted trees for a number: some for its mean, and a few more for the size of its errors."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import lightgbm
import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.moments import MASSES
from cwcf.core.rounding import FEW_ROWS
from cwcf.core.rows import Rows
from cwcf.learners.cascade.boosted_trees import BoostedTrees, constant, summed
from cwcf.learners.cascade.boosting import GAIN_SHARE, PERMUTED_FEATURES, Boosted, Booster, Examples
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
NEWTON_STEPS, LEAST_CURVATURE = 6, 1e-5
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
            fit = Products.of(inputs, target, weights).ridge(np.arange(len(inputs.T)))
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
        """Trains trees for the mean."""
        start = linear or Linear(self._centre(learn) * UNIT, {}, {})
        both = [learn] if stop is None else [learn, stop]
        starts = [_start_of(start, rows.x) for rows in both]
        mean = mean_of(starts[-1], self.logistic)
        least_gain = LEAST_GAIN * float(np.square(both[-1].truth - mean).mean())
        # A row's usual second derivative, in which LightGBM counts its ridge and its gains.
        curvature = float(np.mean(mean * (1 - mean))) + LEAST_CURVATURE if self.logistic else 1
        settings = self._settings(panel, len(learn))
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
        """Adds trees that predict how large the errors of the model `found` are."""
        parts: list[Examples] = [
            (rows, found.relative_squares(rows), rows.weights, None) for rows in (learn, stop)
        ]
        settings = self._settings(found.panel, len(learn)) | SIGN_TREES
        signs, trees = self._boosted(
            found.panel, parts, settings, SIGN_ROUNDS, SIGN_PATIENCE, SIGN_GAIN, 1
        )
        return replace(found, signs=signs, sign_trees=_scoring(trees, SIGN, SIGN_UNIT))

    def _settings(self, panel: Array, rows: int) -> dict[str, Any]:
        """As for classes, with finer trees: a row's number tells more than its class does."""
        settings = super()._settings(panel, rows)
        return settings | {
            "num_class": 1,
            "num_leaves": max(FEWEST_LEAVES, settings["num_leaves"]),
            "min_data_in_leaf": int(np.clip(rows * LEAF_SHARE, FEW_ROWS, 20)),
        }


@dataclass(frozen=True, eq=False)
class BoostedNumber(Boosted):
    """A trained model of a number. `trees` give the mean, and `sign_trees` the variance."""

    logistic: bool = False
    signs: lightgbm.Booster | None = None
    sign_trees: BoostedTrees | None = None

    def score(self, bins: Array, rounds: int | None = None) -> Array:
        """Returns (n,) the mean or its log odds, from the bins (n, F) of complete rows."""
        assert self.linear
        return self._raw(self.model, bins, rounds) + _start_of(self.linear, bins)

    def relative_squares(self, rows: Rows) -> Array:
        """Returns (n,) the squared errors, divided by their usual size at that estimate."""
        score = self.score(rows.x)
        squares = np.square(rows.truth - mean_of(score, self.logistic))
        return squares / VarianceCurve.fit(score, squares, rows.weights)(score) + 1e-3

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
