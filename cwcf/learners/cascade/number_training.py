"""Training the rungs of a cascade whose target is a number."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.moments import MASSES, mean_and_variance
from cwcf.core.rows import Rows
from cwcf.core.squared_error import SquaredError
from cwcf.core.terms import Terms
from cwcf.learners.cascade.boosted_trees import BoostedTrees, constant, summed
from cwcf.learners.cascade.boosting import Booster
from cwcf.learners.cascade.links import MEAN, SIGN, Normal, mean_of
from cwcf.learners.cascade.number_boosting import SIGN_UNIT, BoostedNumber, NumberBooster
from cwcf.learners.cascade.number_panels import additive_model, promising_panels
from cwcf.learners.cascade.training import Part, RungTrainer, Style, Trained
from cwcf.learners.paired_test import is_clear_gain
from cwcf.learners.teacher.binning import Binning
from cwcf.learners.teacher.far_scores import FarScores
from cwcf.learners.training.task import Task
from cwcf.learners.variance import VarianceCurve

TRIAL_ROWS = 400  # held-out rows; enough to choose between options that differ much
MOST_STEPWISE = 60  # features; stepwise selection looks only within the rungs that have no more
SIGN_ERRORS = 3  # standard errors by which the variance's trees must predict the errors' size


class NumberTrainer(RungTrainer):
    """Trains rungs that give a mean and a variance, calibrated on the judged rows."""

    # In single precision, rounding would give rows of equal variance different risks, and a
    # stopping threshold could fall between them.
    PRECISION = np.float64

    def __init__(self, task: Task, *others: Any) -> None:
        # Extreme targets are tamed, unless they are a user's own model's outputs, which hold no
        # noise.
        is_kept = task.final_panel is not None
        self.far = None if is_kept else FarScores.of(task.train, task.categories)
        super().__init__(task, *others)

    def best_style(self, panel: Array, like: Style | None = None) -> Style:
        """Returns the training options with the least held-out squared error on `panel`.

        The options are to start from a linear model, to randomise the trees, and to learn the mean
        through its log odds, which suits a probability or a skewed amount. It changes one at a
        time, and uses only some of the folds. Given `like`, it keeps those options and decides only
        the first.
        """
        count = 1 + np.cumsum([len(part.stop) for part in self.parts]).searchsorted(TRIAL_ROWS)

        @cache
        def losses(style: Style) -> Array:
            found = []
            for part in self.parts[:count]:
                score = RungTrainer._model(self, panel, style, part).score(part.stop.x)
                errors = part.stop.truth - mean_of(score, style.logistic)
                found.append(self.stop.weights[part.own] * np.square(errors))
            return np.concatenate(found)

        style = (like or Style())._replace(from_linear=True)
        options = ["from_linear"] if like else ["logistic", "from_linear", "randomised"]
        for name in options if panel.any() else []:
            other = style._replace(**{name: not getattr(style, name)})
            gains = losses(style) - losses(other)
            # Randomised trees take several times as long, so they must win by a standard error.
            if is_clear_gain(gains, standard_errors=name == "randomised"):
                style = other
        return style

    def other_panels(self, rungs: list[Trained], terms: Terms) -> Iterator[Array]:
        """Yields further feature masks (F,) to train, which backward elimination may have missed.

        They come from stepwise selection on an additive surrogate of the best of `rungs`.
        """
        best = min(rungs, key=lambda own: own.loss)
        narrow = [own.panel for own in rungs if own.panel.sum() <= MOST_STEPWISE]
        codings = self.whole.codings(np.any(narrow, 0), self.booster)
        inputs = {
            at: own.inputs[own.run_of_bin[self.stop.x[:, at]]]
            for at, own in codings.items()
            if own.inputs.size
        }
        if not (inputs and best.models):
            return
        assert best.rung.unseen_proba is not None and isinstance(self.loss, SquaredError)
        estimate, width = mean_and_variance(best.rung.unseen_proba)[0], self.loss.width
        regressions = additive_model(
            [*inputs.values()], estimate, self.stop.weights, best.style.logistic, width
        )
        noise = best.loss * width**2
        yield from promising_panels(regressions, np.array([*inputs]), narrow, noise, terms)

    def _model(self, panel: Array, style: Style, part: Part) -> BoostedNumber:
        """Trains the model of one fold, with further trees for the size of its errors.

        A quick model does without those, unless a prerequisite rules a test out for some rows. Such
        rows lose nothing by lacking that test, so their errors are far smaller than the others'.
        """
        model: BoostedNumber = super()._model(panel, style, part)
        booster: Any = self.booster
        if style.quick and not self.has_exempt_rows:
            return model
        return booster.with_signs(model, part.some, part.stop)

    def _styled(self, style: Style) -> Booster:
        booster: Any = super()._styled(style)
        return replace(booster, logistic=style.logistic)

    def _booster(self, task: Task, binning: Binning, rows: int, seed: int) -> NumberBooster:
        return NumberBooster(binning, task.categories, np.ones(MASSES), seed)

    def _as_learned(self, rows: Rows) -> Rows:
        rows = self.far.evened(rows) if self.far else rows
        return replace(rows, value=mean_and_variance(self.loss.mass(rows))[0])

    def _blind(self) -> BoostedTrees:
        mean, variance = mean_and_variance(self.prior)
        link = Normal(VarianceCurve.flat(float(variance)))
        return replace(constant(mean * np.eye(MASSES)[MEAN]), link=link)

    def _calibrated(self, models: list[Any]) -> tuple[Normal, Array]:
        scores, weights = np.zeros((len(self.stop), MASSES)), self.stop.weights
        for model, part in zip(models, self.parts, strict=True):
            scores[part.own, MEAN] = model.score(part.stop.x)
            scores[part.own, SIGN] = model.sign(part.stop.x)
        logistic = models[0].logistic
        squares = np.square(self.stop.truth - mean_of(scores[:, MEAN], logistic))
        curve = VarianceCurve.fit(scores[:, MEAN], squares, weights)
        # Chance differences among the folds' noise scores would let rows stop early that the model,
        # which averages the folds, sends on.
        if _tells(scores[:, SIGN], weights * (squares / curve(scores[:, MEAN]) - 1), self.parts):
            curve = VarianceCurve.fit(scores[:, MEAN], squares, weights, scores[:, SIGN])
        stored = Normal(replace(curve, slope=curve.slope / SIGN_UNIT), logistic)
        return stored, Normal(curve, logistic)(scores)

    def _joined(self, models: list[Any], calibration: Normal) -> BoostedTrees:
        parts = [[own.trees for own in models]]
        if calibration.variance.slope:
            parts.append([own.sign_trees for own in models])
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


def _tells(sign: Array, excess: Array, parts: list[Part]) -> bool:
    """Tests whether, within a fold, rows with a higher noise score `sign` (m,) have larger errors.

    `excess` (m,) is how far each row's squared error exceeds the usual one at its estimate.
    """
    products = np.concatenate([(sign[p.own] - sign[p.own].mean()) * excess[p.own] for p in parts])
    return is_clear_gain(products, SIGN_ERRORS)
