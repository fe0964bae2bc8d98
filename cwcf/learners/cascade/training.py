"""Trains a cascade's model for one set of features, and measures each feature's importance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.core.rules import ruled_out
from cwcf.core.terms import Terms
from cwcf.core.unrelated import are_pooled, with_unrelated_evened, without_unrelated
from cwcf.learners.cascade.boosted_trees import BoostedTrees, constant, summed
from cwcf.learners.cascade.boosting import MOST_ROUNDS, Boosted, Booster
from cwcf.learners.cascade.folds import Folds
from cwcf.learners.cascade.linear import Coding, Linear, coding_of
from cwcf.learners.cascade.rung import Rung
from cwcf.learners.cascade.scaling import FOR_LABELS, scaled, scaling_for
from cwcf.learners.teacher.binning import SAMPLE_ROWS, Binning
from cwcf.learners.teacher.real_rows import class_boost, plain_tree_of, with_holes_filled
from cwcf.learners.training.task import Task

LADDER_ROWS = 100_000  # the most rows for a rung; only the chosen steps also learn from the rest
# For speed: the most rows for a quickly trained rung, and for a permutation importance.
QUICK_ROWS, PERMUTED_ROWS = 30_000, 1000
# Effort scales the boosting rounds only this far, since early stopping ends them anyway.
FEWEST_ROUNDS, MOST_EFFORT = 10, 4
QUICK_DIVISOR = 5  # a quickly trained rung gets this many times fewer rounds
# The last model has no rows to stop by. It learns more rows than the folds' models, and so gets
# this many times their rounds.
LAST_ROUNDS = 1.1


class Style(NamedTuple):
    """The options with which a model is trained. They are chosen once, on the largest panel."""

    quick: bool = False
    randomised: bool = False
    from_linear: bool = False
    logistic: bool = False  # for a number: the trees give its log odds on the scale from 0 to 1


@dataclass(frozen=True, eq=False)
class Trained:
    """A rung, with the models and figures that are needed only during the fit."""

    rung: Rung
    style: Style
    models: list[Boosted]  # one for each fold; none for the rung that reads nothing
    calibration: Any  # what corrects their probabilities, as the trainer keeps it
    loss: float  # the mean log loss on the judged rows, with the classes weighted as in training
    parts: list["Part"]

    @property
    def panel(self) -> Array:
        return self.rung.panel

    @cached_property
    def importance(self) -> Array:
        """(F,): the rise in log loss when each feature is shuffled."""
        pairs = zip(self.models, self.parts, strict=False)
        rises = [model.importance(part.permuted) for model, part in pairs]
        return np.mean(rises or [np.zeros(len(self.panel))], 0)


class Part:
    """The binned training and held-out rows of one fold.

    The mask `own` (m,) marks which of all the held-out rows, `judged`, belong to this fold.
    """

    def __init__(self, learn: Rows, judged: Rows, own: Array, booster: Booster, folds: int) -> None:
        classes, self.own, self.stop = len(booster.tilt), own, (stop := judged[own])
        self.some, self.few = (
            learn.at_most(most // folds, classes) for most in (LADDER_ROWS, QUICK_ROWS)
        )
        self.is_whole, self.permuted = (
            len(self.some) == len(learn),
            stop.at_most(PERMUTED_ROWS // folds, classes),
        )
        self._codings: dict[int, Coding] = {}

    def linear(self, panel: Array, booster: Booster) -> Linear:
        return booster.linear(self.codings(panel, booster), self.some)

    def codings(self, panel: Array, booster: Booster) -> dict[int, Coding]:
        features = np.flatnonzero(panel).tolist()
        for feature in features:
            if feature not in self._codings:
                is_category = booster.categories[feature] > 0
                self._codings[feature] = coding_of(
                    feature, self.some, booster.binning, is_category, booster.GRAIN
                )
        return {own: self._codings[own] for own in features}


class RungTrainer:
    """Trains the model for any set of features, by boosting on each fold.

    Held-out rows serve for early stopping and for calibration. Trained models are cached.
    """

    PRECISION: type = np.float32  # in which a rung keeps its predictions for those rows

    def __init__(
        self, task: Task, folds: Folds, unrelated: list[int], effort: float, seed: int
    ) -> None:
        terms, random, self.unrelated = task.terms, np.random.default_rng(0), unrelated
        real, complete = folds.rows[: folds.learnable], with_holes_filled(folds.rows, task, random)
        # Bins come from the learned rows only, as a threshold set for a judged row would flatter
        # the model.
        learned = complete[folds.learned[0]]
        prior = (terms.loss.prior(real) + 1e-9) / (1 + 1e-9 * task.classes)
        tree = plain_tree_of(without_unrelated(learned, prior, unrelated), task)
        sample = learned.x[random.permutation(len(learned))[:SAMPLE_ROWS]]
        binning = Binning.of(sample, folds.rows[folds.learned[0]], tree)
        self.prior, self.loss = prior, terms.loss
        self.booster = self._booster(task, binning, len(learned), seed)
        binned = self.booster.binned(complete)
        stop, count = self._as_learned(folds.judged_of(binned)), len(folds.learned)
        binned = self._as_learned(binned)
        self.parts = [
            Part(binned[own], stop, folds.fold == number, self.booster, count)
            for number, own in enumerate(folds.learned)
        ]
        self.whole = Part(binned[: folds.learnable], stop, folds.fold >= 0, self.booster, 1)
        self.all_rows, self.stop = binned[: folds.learnable], stop
        judged = folds.judged_of(folds.rows)
        exempt = ruled_out(judged.x, terms)
        self.unseen, self.has_exempt_rows = judged.hiding(exempt), bool(exempt.any())
        self.rounds = max(FEWEST_ROUNDS, round(MOST_ROUNDS * min(effort, MOST_EFFORT)))
        blind = np.tile(prior, (len(stop), 1))
        lowest = Rung(np.zeros(task.features, bool), self._blind(), blind)
        self.lowest = Trained(lowest, Style(), [], None, self._loss(blind), [])
        self._trained: dict[tuple[bytes, Style], Trained] = {}

    def best_style(self, panel: Array, like: Style | None = None) -> Style:
        """Returns the training options with the least validation loss on `panel`.

        It tries plain and randomised trees, and then starting from a linear model or not. Given
        `like`, it keeps those options and decides only the latter.
        """

        def loss(style: Style) -> float:
            return self.trained(panel, style).loss

        trees = like or min(Style(), Style(randomised=True), key=loss)
        return min(trees._replace(from_linear=True), trees._replace(from_linear=False), key=loss)

    def trained(self, panel: Array, style: Style) -> Trained:
        if not panel.any():
            return self.lowest
        for own in (style._replace(quick=False), style):
            if found := self._trained.get((panel.tobytes(), own)):
                return found
        parts, holed = self.parts, np.isnan(self.unseen.x[:, panel]).any(1)
        models = [self._model(panel, style, part) for part in parts]
        calibration, proba = self._calibrated(models)
        for model, part in zip(models, parts, strict=True):
            if (rows := holed & part.own).any():
                proba[rows] = self._joined([model], calibration).predict_proba(self.unseen.x[rows])
        proba = with_unrelated_evened(proba, self.prior, self.unrelated)
        rung = Rung(panel, self._joined(models, calibration), proba.astype(self.PRECISION))
        found = Trained(rung, style, models, calibration, self._loss(proba), parts)
        self._trained[panel.tobytes(), style] = found
        return found

    def other_panels(self, rungs: list[Trained], terms: Terms) -> Iterator[Array]:
        """Yields further feature masks (F,) to train besides those of `rungs`: none for classes.

        The trainer for a numeric target overrides it.
        """
        yield from ()

    def behind(self, rungs: list[Rung]) -> list[Trained]:
        """Returns the training records, with their losses and importances, of these `rungs`.

        A rung that this trainer did not boost, such as a user's own model, is left out.
        """
        return [own for own in self._trained.values() if own.rung in rungs]

    def improved(self, trained: Trained) -> Rung:
        """Trains one more model on all rows, and returns the rung that averages it with the folds'.

        If the folds' models saw only a sample of the rows, the new model replaces them.
        """
        if not trained.models:
            return trained.rung
        style, panel = trained.style, trained.panel
        booster = replace(self._styled(style), seed=self.booster.seed + 1)
        rounds = LAST_ROUNDS * np.mean([own.model.current_iteration() for own in trained.models])
        linear = self.whole.linear(panel, booster) if style.from_linear else None
        last = booster.train(panel, self.all_rows, None, max(1, round(rounds)), linear)
        models = self._with_last(trained.models, last)
        return replace(trained.rung, model=self._joined(models, trained.calibration))

    def _model(self, panel: Array, style: Style, part: Part) -> Any:
        """Trains the model of one fold."""
        booster = self._styled(style)
        rounds = max(FEWEST_ROUNDS, self.rounds // QUICK_DIVISOR) if style.quick else self.rounds
        linear = part.linear(panel, booster) if style.from_linear else None
        return booster.train(
            panel, part.few if style.quick else part.some, part.stop, rounds, linear
        )

    def _styled(self, style: Style) -> Booster:
        return replace(self.booster, quick=style.quick, randomised=style.randomised)

    def _with_last(self, models: list[Any], last: Any) -> list[Any]:
        """Returns the folds' `models` plus `last`, the model of all rows.

        The folds' models are dropped if they saw only a sample of the rows.
        """
        return [*models, last] if self.parts[0].is_whole else [last]

    def _booster(self, task: Task, binning: Binning, rows: int, seed: int) -> Booster:
        """Returns a booster that gives more weight to classes that are rare or costly to miss."""
        tilt = class_boost(self.loss.misses, self.prior, rows, self.unrelated)
        return Booster(binning, task.categories, tilt, seed)

    def _blind(self) -> BoostedTrees:
        """Returns the model that reads no feature."""
        return constant(np.log(self.prior))

    def _calibrated(self, models: list[Any]) -> tuple[Any, Array]:
        """Returns the calibration of the folds' `models`, and their calibrated held-out output."""
        proba = np.empty((len(self.stop), len(self.prior)))
        for model, part in zip(models, self.parts, strict=True):
            proba[part.own] = model.proba(part.stop.x)
        counts = self.loss.mass(self.stop) * self.stop.weights[:, None]
        scaling = scaling_for(proba, counts, FOR_LABELS)
        return scaling, scaled(proba, scaling)

    def _joined(self, models: list[Any], calibration: Any) -> BoostedTrees:
        """Returns trees that give the calibrated mean of the models' scores."""
        trees = summed([model.trees for model in models])
        return trees.rescaled(calibration[0] / len(models), calibration[1:])

    def _as_learned(self, rows: Rows) -> Rows:
        """Hides the classes that the features do not predict, so the trees cannot memorise them.

        They get no weight, or if they are many, become one class.
        """
        unrelated = np.isin(rows.y, self.unrelated)
        if are_pooled(self.prior, self.unrelated):
            return replace(rows, y=np.where(unrelated, self.unrelated[0], rows.y))
        weights = np.ones(len(rows)) if rows.weight is None else rows.weight
        return replace(rows, weight=weights * np.where(unrelated, 1e-12, 1))

    def _loss(self, proba: Array) -> float:
        tilt, rows = self.booster.tilt, self.unseen
        tilted = (proba * tilt)[np.arange(len(rows)), rows.y] / (proba @ tilt)
        return -float(np.average(np.log(tilted + 1e-6), weights=rows.weights * tilt[rows.y]))
