"""Boosted trees for a number: some for its mean, and a few more for the size of its errors."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import lightgbm
import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.moments import MASSES
from cwcf.core.rows import Rows
from cwcf.learners.cascade.boosted_trees import BoostedTrees, constant, summed
from cwcf.learners.cascade.boosting import GAIN_SHARE, PERMUTED_FEATURES, Boosted, Booster, Examples
from cwcf.learners.cascade.linear import Coding, Linear
from cwcf.learners.cascade.links import MEAN, SIGN
from cwcf.learners.ridge import Products
from cwcf.learners.variance import VarianceCurve

LEAST_GAIN = 3e-5  # of the squared error at the start: what a round must save, to count as progress
# Squared errors are far noisier than values, so their trees are few and small.
SIGN_TREES = {"objective": "gamma", "num_leaves": 6, "min_data_in_leaf": 40, "learning_rate": 0.25}
SIGN_ROUNDS, SIGN_PATIENCE = 40, 3
# The signs are stored this small, so that the mean's trees decide which features have influence.
SIGN_UNIT = 1e-3


@dataclass(frozen=True)
class NumberBooster(Booster):
    """The rows' values are on the target's scale from 0 to 1."""

    GRAIN: ClassVar[float] = 0.02  # rounding then adds a 30,000th of a feature's variance

    def linear(self, codings: dict[int, Coding], rows: Rows) -> Linear:
        """Ridge regression, as strong as generalised cross-validation finds best."""
        parts = [own.inputs[own.run_of_bin[rows.x[:, at]]] for at, own in codings.items()]
        products = Products.of(np.hstack(parts), rows.truth, rows.weights)
        fit, unit = products.ridge(np.arange(len(products.means))), np.eye(MASSES)[MEAN]
        slopes = np.split(fit.slopes, np.cumsum([part.shape[1] for part in parts])[:-1])
        tables = {
            at: np.outer(codings[at].inputs @ own, unit)
            for at, own in zip(codings, slopes, strict=True)
        }
        return Linear(fit.intercept * unit, codings, tables, scored=(MEAN,))

    def train(
        self,
        panel: Array,
        learn: Rows,
        stop: Rows | None,
        rounds: int,
        linear: Linear | None = None,
    ) -> "BoostedNumber":
        """With no rows to `stop` on, it has trees for the mean alone."""
        centre = np.average(learn.truth, weights=learn.weights) * np.eye(MASSES)[MEAN]
        start = linear or Linear(centre, {}, {})
        both = [learn] if stop is None else [learn, stop]
        left = [rows.truth - _start_of(start, rows.x) for rows in both]
        settings = self._settings(panel, len(learn)) | {"num_class": 1, "max_delta_step": 0}
        least_gain = LEAST_GAIN * float(np.square(left[-1]).mean())

        def boosted(
            targets: list[Array], own: dict[str, Any], rounds: int, patience: int, gain: float
        ) -> tuple[lightgbm.Booster, BoostedTrees]:
            parts: list[Examples] = [
                (rows, target, rows.weights, None)
                for rows, target in zip(both, targets, strict=True)
            ]
            return self._boosted(panel, parts, settings | own, rounds, patience, gain, 1)

        model, trees = boosted(left, {"objective": "l2"}, rounds, self.patience, least_gain)
        parts = [start.as_trees(self.binning, self.categories), _scoring(trees, MEAN, 1)]
        per_gain = settings["learning_rate"] / len(learn)
        found = BoostedNumber(panel, model, start, self.tilt, summed(parts), per_gain)
        if stop is None:
            return found
        relative = [_relative_squares(rows, found.mean(rows.x)) for rows in both]
        signs, trees = boosted(relative, SIGN_TREES, SIGN_ROUNDS, SIGN_PATIENCE, 1e-3)
        return replace(found, signs=signs, sign_trees=_scoring(trees, SIGN, SIGN_UNIT))


@dataclass(frozen=True, eq=False)
class BoostedNumber(Boosted):
    """Its `trees` are those of the mean."""

    signs: lightgbm.Booster | None = None
    sign_trees: BoostedTrees | None = None

    def mean(self, bins: Array, rounds: int | None = None) -> Array:
        """(n,), from the bins (n, F) of complete rows."""
        assert self.linear
        return self._raw(self.model, bins, rounds) + _start_of(self.linear, bins)

    def sign(self, bins: Array) -> Array:
        """(n,): the log of how much larger a row's squared error is than others of its mean."""
        assert self.signs
        return self._raw(self.signs, bins)

    def importance(self, rows: Rows) -> Array:
        """(F,): the rise in squared error on `rows` when each feature is shuffled."""
        assert self.linear
        importance, features = np.zeros(len(self.panel)), np.flatnonzero(self.panel)
        gains = self.model.feature_importance("gain") * self.loss_per_gain
        rounds, is_wide = self._rounds_to_permute(len(features)), len(features) > PERMUTED_FEATURES
        mean, shuffled = self.mean(rows.x, rounds), np.random.default_rng(0).permutation(rows.x)

        def change(feature: int) -> Array:
            """Of many features, only the linear part is shuffled, and the trees' gain is added."""
            assert self.linear
            x = np.where(np.arange(len(self.panel)) == feature, shuffled, rows.x)
            if not is_wide:
                return self.mean(x, rounds) - mean
            if feature not in self.linear.tables:
                return 0 * mean
            return (self.linear.effect(feature, x) - self.linear.effect(feature, rows.x))[:, MEAN]

        # Against the mean of the truth and the estimate, as the truth alone would be too noisy.
        changes = np.array([change(feature) for feature in features.tolist()])
        rises = (changes * (changes + mean - rows.truth)) @ rows.weights / len(rows)
        importance[features] = rises.clip(0) + gains * (1 if is_wide else GAIN_SHARE)
        return importance


def _start_of(linear: Linear, bins: Array) -> Array:
    return np.broadcast_to(linear.scores(bins)[..., MEAN], len(bins))


def _relative_squares(rows: Rows, mean: Array) -> Array:
    """(n,): the squared errors, over what is usual among these rows for such a mean."""
    squares = np.square(rows.truth - mean)
    return squares / VarianceCurve.fit(mean, squares, rows.weights)(mean) + 1e-3


def _scoring(trees: BoostedTrees, place: int, factor: float) -> BoostedTrees:
    """Trees of one score, made to add `factor` times it to the score at `place` of three."""
    start = trees.start * np.eye(MASSES)[place]
    moved = replace(trees, scored=trees.scored + place, start=start)
    return summed([constant(0 * start), moved.rescaled(factor)])
