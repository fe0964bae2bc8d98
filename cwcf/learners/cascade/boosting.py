"""Training boosted trees with LightGBM on binned rows, from scratch or from a linear model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import lightgbm
import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS
from cwcf.core.rows import Rows
from cwcf.learners.cascade.boosted_trees import BoostedTrees, constant, summed
from cwcf.learners.cascade.lightgbm_trees import Forest
from cwcf.learners.cascade.linear import GRAIN, Coding, Linear
from cwcf.learners.networks.fitted import softmax
from cwcf.learners.teacher.binning import Binning

# Boosting rounds at an effort of 1, and the rounds without progress after which it stops early.
MOST_ROUNDS, PATIENCE = 500, 12
# LightGBM's cap, set high so that it keeps our own bins and does not merge them.
MOST_BINS = 1023
# Shuffling takes a prediction for each feature, so with more features than this, LightGBM's gain is
# used instead. The second number is the fewest boosting rounds that such a prediction uses.
PERMUTED_FEATURES, PERMUTED_ROUNDS = 40, 40
PERMUTED_TREES = 2500  # about how many trees are scored for one rung's permutation importances
# The small weight of LightGBM's gain, which breaks ties among permutation importances.
GAIN_SHARE = 0.03
LEAST_GAIN = 2e-5  # in log loss: what a round must save, to count as progress
LEAST_PROBABILITY = 1e-3  # added in a permutation's log loss, so that no one row decides it
# The learning rate. It is higher where training would be slow: from so many people, or past so many
# classes. A quick model adds to it, and divides its patience.
RATE, FAST_RATE, MANY_PEOPLE, FEW_CLASSES = 0.1, 0.18, 10_000, 4
QUICK_EXTRA_RATE, QUICK_IMPATIENCE = 0.17, 3
# A leaf's largest step, or the number of classes if that is more. A heavy row that the model is
# surely wrong about would make a Newton step explode.
LONGEST_STEP = 4
# A tree has a leaf for every so many people, within these bounds, and fewer with many classes.
PEOPLE_A_LEAF, FEWEST_LEAVES, MOST_LEAVES = 250, 12, 127
# A leaf needs LightGBM's usual number of people, or one in so many of an average class if that is
# fewer, so that a small class can still be isolated.
USUAL_LEAF, LEAVES_A_CLASS = 20, 20
# LightGBM's defaults for categories suit far larger tables, and would hardly split on one here.
FOR_CATEGORIES = {"min_data_per_group": 10, "cat_smooth": 5, "max_cat_threshold": 256}
FEW_FEATURES = 4  # with more, each split sees a random half of them
# Binned rows with their targets, their weights, and any scores to start from.
Examples = tuple[Rows, Array, Array, Array | None]


@dataclass(frozen=True)
class Booster:
    """Trains boosted trees on bin numbers instead of raw values.

    Each threshold is therefore a bin's rounded edge, and reveals no training row's value.
    """

    GRAIN: ClassVar[float] = GRAIN

    binning: Binning
    categories: Array  # (F,)
    tilt: Array  # (C,): each class's weight in training, which the probabilities undo
    seed: int
    randomised: bool = False  # thresholds are drawn at random, which makes smoother borders
    quick: bool = False  # it takes fewer and longer steps, at a small loss

    def binned(self, rows: Rows) -> Rows:
        """Returns complete rows with each value replaced by its bin number."""
        return replace(rows, x=self.binning.bins(rows.x, self.categories))

    def linear(self, codings: dict[int, Coding], rows: Rows) -> Linear:
        """Fits a linear model for the trees to start from."""
        return Linear.fit(codings, rows, len(self.tilt))

    @property
    def patience(self) -> int:
        return PATIENCE // (QUICK_IMPATIENCE if self.quick else 1)

    def train(
        self,
        panel: Array,
        learn: Rows,
        stop: Rows | None,
        rounds: int,
        linear: Linear | None = None,
    ) -> "Boosted":
        """Fits boosted trees to the binned rows `learn`, on the features in the mask `panel` (F,).

        It runs `rounds` rounds, or stops earlier once the loss on the validation rows `stop`, if
        given, no longer falls. With `linear`, the trees start from that model's log odds and
        correct them.
        """
        settings, classes = self._settings(panel, learn.person_count), len(self.tilt)

        def examples(rows: Rows) -> Examples:
            start = None if linear is None else linear.scores(rows.x) + np.log(self.tilt)
            start = np.diff(start)[:, 0] if start is not None and classes == 2 else start
            return rows, rows.y, rows.weights * self.tilt[rows.y], start

        parts = [examples(rows) for rows in (learn, stop) if rows is not None]
        model, trees = self._boosted(
            panel, parts, settings, rounds, self.patience, LEAST_GAIN, classes
        )
        base = (
            constant(-np.log(self.tilt))
            if linear is None
            else linear.as_trees(self.binning, self.categories)
        )
        return Boosted(
            panel,
            model,
            linear,
            self.tilt,
            summed([base, trees]),
            settings["learning_rate"] / len(learn),
        )

    def _boosted(
        self,
        panel: Array,
        parts: list[Examples],
        settings: dict[str, Any],
        rounds: int,
        patience: int,
        least_gain: float,
        scores: int,
    ) -> tuple[lightgbm.Booster, BoostedTrees]:
        """Trains LightGBM on the first of `parts`, with early stopping on any second one.

        It stops after `patience` rounds that gain less than `least_gain`. `scores` is the number of
        outputs. Returns the model, and its trees as arrays. Leaves of fewer than five people are
        pruned, for privacy.
        """
        # The settings count people, and LightGBM counts rows.
        visits = len(parts[0][0]) / parts[0][0].person_count
        settings = settings | {"min_data_in_leaf": round(visits * settings["min_data_in_leaf"])}
        datasets: list[lightgbm.Dataset] = []
        for rows, targets, weights, start in parts:
            dataset = lightgbm.Dataset(
                rows.x[:, panel].astype(np.float32),
                targets,
                datasets[0] if datasets else None,
                weights / weights.mean(),
                init_score=start,
                categorical_feature=np.flatnonzero(self.categories[panel] > 2).tolist(),
                params=settings,
            )
            datasets.append(dataset)
        stopping: list[Callable[..., object]] = [
            lightgbm.early_stopping(patience, verbose=False, min_delta=least_gain)
        ]
        model = lightgbm.train(
            settings, datasets[0], rounds, datasets[1:], callbacks=stopping[: len(parts) - 1]
        )
        forest, learn = Forest.of(model), parts[0][0]
        people, persons = forest.rows, learn.persons
        if learn.person_count < len(learn):
            people = forest.people_in_leaves(model, learn.x[:, panel].astype(np.float32), persons)
        forest.prune(people, model)
        return model, forest.as_trees(np.flatnonzero(panel), self.binning, self.categories, scores)

    def _settings(self, panel: Array, people: int) -> dict[str, Any]:
        classes = len(self.tilt)
        rate = RATE if people < MANY_PEOPLE and classes <= FEW_CLASSES else FAST_RATE
        leaves = people / PEOPLE_A_LEAF / max(1, classes / 2) ** 0.5
        return {
            "objective": "binary" if classes == 2 else "multiclass",
            "num_class": 1 if classes == 2 else classes,
            "boost_from_average": False,
            "learning_rate": rate + QUICK_EXTRA_RATE * self.quick,
            "max_delta_step": max(LONGEST_STEP, classes),
            "num_leaves": int(np.clip(leaves, FEWEST_LEAVES, MOST_LEAVES)),
            "min_data_in_leaf": int(
                np.clip(people / classes / LEAVES_A_CLASS, FEW_ROWS, USUAL_LEAF)
            ),
            **FOR_CATEGORIES,
            "feature_fraction_bynode": 0.5 if panel.sum() > FEW_FEATURES else 1,
            "extra_trees": self.randomised,
            "lambda_l2": 1,
            "max_bin": MOST_BINS,
            "min_data_in_bin": 1,
            "use_missing": False,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            # OpenMP's threads spin while they wait, which stalls a fit on a busy machine.
            "num_threads": 1,
            "verbose": -1,
        }


@dataclass(frozen=True, eq=False)
class Boosted:
    """A trained model, both as LightGBM's, which is the faster, and as plain arrays."""

    panel: Array  # (F,)
    model: lightgbm.Booster
    linear: Linear | None  # the model that the trees start from
    tilt: Array
    trees: BoostedTrees
    loss_per_gain: float  # about how far LightGBM's unit of gain lowers the mean log loss

    def proba(self, bins: Array, rounds: int | None = None) -> Array:
        """Returns (n, C) class probabilities, from the bins (n, F) of complete rows."""
        scores = self._raw(self.model, bins, rounds)
        scores = np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores
        return softmax(scores + (self.linear.scores(bins) if self.linear else -np.log(self.tilt)))

    def _raw(self, model: lightgbm.Booster, bins: Array, rounds: int | None = None) -> Array:
        x = bins[:, self.panel].astype(np.float32)
        return np.asarray(model.predict(x, num_iteration=rounds, raw_score=True, num_threads=1))

    def _rounds_to_permute(self, features: int) -> int:
        """Returns how many boosting rounds to use in measuring the permutation importance.

        It is as many as time allows with this many `features`, since the late rounds hold the
        irregular effects.
        """
        affordable = PERMUTED_TREES // (features * self.model.num_model_per_iteration())
        return min(max(PERMUTED_ROUNDS, affordable), self.model.current_iteration())

    def importance(self, rows: Rows) -> Array:
        """Returns (F,) each feature's permutation importance: the rise in log loss on `rows`.

        With many features, shuffling each is too slow, so LightGBM's split gain is used for the
        trees.
        """
        importance, features = np.zeros(len(self.panel)), np.flatnonzero(self.panel)
        gains = self.model.feature_importance("gain") * self.loss_per_gain
        if len(features) > PERMUTED_FEATURES and self.linear is None:
            importance[features] = gains
            return importance
        rounds = self._rounds_to_permute(len(features))
        proba, shuffled = self.proba(rows.x, rounds), np.random.default_rng(0).permutation(rows.x)
        # We average the labels with the predictions, as labels alone are too noisy on so few rows.
        targets = (np.eye(len(self.tilt))[rows.y] + proba) / 2 * self.tilt * rows.weights[:, None]

        def shuffling(feature: int) -> Array:
            if self.linear is None or len(features) <= PERMUTED_FEATURES:
                return self.proba(
                    np.where(np.arange(len(self.panel)) == feature, shuffled, rows.x), rounds
                )
            change = self.linear.effect(feature, shuffled) - self.linear.effect(feature, rows.x)
            return softmax(np.log(proba + 1e-12) + change)

        def loss(own: Array) -> float:
            tilted = own * self.tilt / (own @ self.tilt)[:, None]
            return -(targets * np.log(tilted + LEAST_PROBABILITY)).sum() / len(rows)

        rises = np.array([loss(shuffling(feature)) for feature in features.tolist()]) - loss(proba)
        # The gain breaks ties among features whose rise is lost in the noise of so few rows.
        importance[features] = rises.clip(0) + gains * (
            1 if len(features) > PERMUTED_FEATURES else GAIN_SHARE
        )
        return importance
