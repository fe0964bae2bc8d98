"""Training the rungs of a cascade whose target is a number."""

from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.moments import MASSES, mean_and_variance
from cwcf.core.rows import Rows
from cwcf.learners.cascade.boosted_trees import BoostedTrees, constant, summed
from cwcf.learners.cascade.boosting import Booster
from cwcf.learners.cascade.links import MEAN, SIGN, Normal, mean_of
from cwcf.learners.cascade.number_boosting import SIGN_UNIT, BoostedNumber, NumberBooster
from cwcf.learners.cascade.training import RungTrainer, Style
from cwcf.learners.teacher.binning import Binning
from cwcf.learners.training.task import Task
from cwcf.learners.variance import VarianceCurve


class NumberTrainer(RungTrainer):
    """Trains rungs that give a mean and a variance, calibrated on the judged rows."""

    def best_style(self, panel: Array, like: Style | None = None) -> Style:
        """Returns the training options of least loss on `panel`, as in `RungTrainer`.

        It also tries learning the mean through its log odds, which suits a target that is a
        probability.
        """
        style = super().best_style(panel, like)
        if like:
            return style
        curved = (style._replace(logistic=True, from_linear=own) for own in (True, False))
        return min(style, *curved, key=lambda own: self.trained(panel, own).loss)

    def _styled(self, style: Style) -> Booster:
        booster: Any = super()._styled(style)
        return replace(booster, logistic=style.logistic)

    def _booster(self, task: Task, binning: Binning, rows: int, seed: int) -> NumberBooster:
        return NumberBooster(binning, task.categories, np.ones(MASSES), seed)

    def _as_learned(self, rows: Rows) -> Rows:
        return replace(rows, value=mean_and_variance(self.loss.mass(rows))[0])

    def _blind(self) -> BoostedTrees:
        mean, variance = mean_and_variance(self.prior)
        link = Normal(VarianceCurve.flat(float(variance)))
        return replace(constant(mean * np.eye(MASSES)[MEAN]), link=link)

    def _calibrated(self, models: list[Any]) -> tuple[Normal, Array]:
        scores = np.zeros((len(self.stop), MASSES))
        for number, (model, part) in enumerate(zip(models, self.parts, strict=True)):
            scores[self.fold == number, MEAN] = model.score(part.stop.x)
            scores[self.fold == number, SIGN] = model.sign(part.stop.x)
        logistic = models[0].logistic
        squares = np.square(self.stop.truth - mean_of(scores[:, MEAN], logistic))
        curve = VarianceCurve.fit(scores[:, MEAN], squares, self.stop.weights, scores[:, SIGN])
        stored = Normal(replace(curve, slope=curve.slope / SIGN_UNIT), logistic)
        return stored, Normal(curve, logistic)(scores)

    def _joined(self, models: list[Any], calibration: Normal) -> BoostedTrees:
        signs = [own.sign_trees for own in models if own.sign_trees]
        parts = [[own.trees for own in models], signs]
        means = [summed(trees).rescaled(1 / len(trees)) for trees in parts]
        return replace(summed(means), link=calibration)

    def _with_last(self, models: list[Any], last: BoostedNumber) -> list[Any]:
        """Returns `models` plus `last`, the model of all rows.

        That model had no held-out rows to learn the variance from, so it takes the first fold's
        trees for that.
        """
        return super()._with_last(models, replace(last, sign_trees=models[0].sign_trees))

    def _loss(self, proba: Array) -> float:
        squares = np.square(self.stop.truth - mean_and_variance(proba)[0])
        return float(np.average(squares, weights=self.stop.weights))
