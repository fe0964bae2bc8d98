"""Training a cascade: a ladder of panels, with boosted trees on each."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import lightgbm
import numpy as np

from cwcf.arrays import Array
from cwcf.candidates.cascade.boosted_trees import LEAF, NUMBER, BoostedTrees
from cwcf.candidates.cascade.boosting import MOST_ROUNDS, Booster
from cwcf.candidates.cascade.panels import better_half, importance_of, smaller_panel, stand_ins
from cwcf.candidates.cascade.policy import Cascade, Ladder, Rung
from cwcf.candidates.settings import AutoSettings
from cwcf.problem.rules import ruled_out
from cwcf.teacher.binning import Binning
from cwcf.teacher.real_rows import (
    DRAWS,
    plain_tree_of,
    prepared,
    with_holes_filled,
    with_unseen_rows,
)
from cwcf.teacher.soft_rows import SoftRows
from cwcf.training.task import Run, Task

LADDER_ROWS = 100_000  # a larger table's other rows reach only the chosen steps
TELLING = 0.98  # stand-ins get a rung if they bring the log loss below this share


def fit(task: Task, settings: AutoSettings, run: Run, final_panel: Array | None = None) -> Cascade:
    """With a `final_panel` (F,), the top rung is a user's own model, which reads those features."""
    split = with_unseen_rows(prepared(task), np.random.default_rng(DRAWS))
    trainer = RungTrainer(split, settings.effort, run)
    usable = split.learnable if final_panel is None else split.learnable & final_panel
    nested = [*trainer.by_elimination(usable)][::-1]
    rungs = nested[:1]
    for lower, upper in pairwise(nested):
        cheap = stand_ins(lower.panel, upper.panel, usable, task.terms)
        rungs += [*[*trainer.beside(lower, cheap)][::-1], upper]
    if final_panel is not None:
        rungs[-1] = Rung(
            final_panel, rungs[-1].model, np.eye(task.classes)[trainer.unseen.final], True
        )
    imitates = final_panel is not None and bool((split.train.y == split.train.final).all())
    ladder = Ladder(rungs, SoftRows.of(trainer.unseen, task.classes), imitates)
    for at in ladder.planner(task.terms).best().steps:
        if at and not rungs[at].is_final:
            rungs[at] = trainer.improved(rungs[at], len(split.train) < len(task.train))
    return ladder.cascade(task.terms)


class RungTrainer:
    """Boosts on the task's training rows, for as long as its validation rows gain."""

    def __init__(self, task: Task, effort: float, run: Run) -> None:
        self.task, self.run = task, run
        terms, random = task.terms, np.random.default_rng(0)
        learn, stop = (with_holes_filled(rows, task, random) for rows in (task.train, task.valid))
        sample = learn.x[random.permutation(len(learn))[:10_000]]
        binning = Binning.of(sample, task.train, plain_tree_of(learn, task))
        self.prior = prior = (task.train.prior(task.classes) + 1e-9) / (1 + 1e-9 * task.classes)
        # Classes that are rare or dear to miss weigh more, so the trees are best where it counts.
        dearness = terms.regrets.max(1) / terms.regrets.max() + 1e-3
        tilt = np.sqrt(dearness / (prior + 1 / len(learn)))
        self.booster = Booster(binning, task.categories, tilt / (tilt @ prior), run.seed, run)
        self.learn, self.stop = self.booster.binned(learn), self.booster.binned(stop)
        self.some = self.learn.at_most(LADDER_ROWS, task.classes)
        self.unseen = task.valid.hiding(ruled_out(task.valid.x, terms))
        self.rounds = max(10, round(MOST_ROUNDS * min(effort, 4)))
        self.models: dict[Rung, lightgbm.Booster] = {}

    def by_elimination(self, panel: Array) -> Iterator[Rung]:
        """Rungs from `panel` down to no features."""
        while panel.any():
            yield (rung := self._rung(panel))
            importance = importance_of(self.booster, self.models[rung], panel, self.stop)
            panel = smaller_panel(panel, importance, self.task.terms)
            self.run.on_progress(1 - panel.sum() / self.task.features)
        yield Rung(panel, _constant(self.prior), np.tile(self.prior, (len(self.stop), 1)))

    def beside(self, lower: Rung, cheap: Array) -> Iterator[Rung]:
        """Rungs that add ever fewer of the features `cheap` to `lower`, while those tell."""
        while cheap.any():
            rung, gains = self._rung(lower.panel | cheap), np.zeros(len(cheap))
            if self._log_loss(rung) >= TELLING * self._log_loss(lower):
                return
            yield rung
            gains[rung.panel] = self.models[rung].feature_importance("gain")
            cheap = better_half(cheap, gains, self.task.terms)

    def improved(self, rung: Rung, may_learn_unseen: bool) -> Rung:
        """With a second model, of all rows. It answers by the mean of the two."""
        rows = self.learn.joined(self.stop) if may_learn_unseen else self.learn
        first, booster = self.models[rung], replace(self.booster, seed=self.run.seed + 1)
        second = booster.train(rung.panel, rows, None, round(1.1 * first.current_iteration()))
        both = [first, second] if len(self.some) == len(self.learn) else [second]
        return replace(rung, model=booster.as_arrays(both, rung.panel))

    def _rung(self, panel: Array) -> Rung:
        model = self.booster.train(panel, self.some, self.stop, self.rounds)
        if not self.models:  # the top rung settles which kind of tree suits the table
            randomised = replace(self.booster, randomised=True)
            other = randomised.train(panel, self.some, self.stop, self.rounds)
            if _loss(other) < _loss(model):
                self.booster, model = randomised, other
        trees = self.booster.as_arrays([model], panel)
        proba = self.booster.proba(model, self.stop.x[:, panel])
        if (holed := np.isnan(self.unseen.x[:, panel]).any(1)).any():
            proba[holed] = trees.predict_proba(self.unseen.x[holed])
        self.models[rung := Rung(panel, trees, proba.astype(np.float32))] = model
        return rung

    def _log_loss(self, rung: Rung) -> float:
        assert rung.unseen_proba is not None
        y, weights = self.unseen.y, self.unseen.weights * self.booster.tilt[self.unseen.y]
        return float(-weights @ np.log(rung.unseen_proba[np.arange(len(y)), y] + 1e-6))


def _loss(model: lightgbm.Booster) -> float:
    (loss,) = model.best_score["valid_0"].values()
    return loss


def _constant(prior: Array) -> BoostedTrees:
    """One tree of one leaf."""
    zero = np.zeros(1, int)
    return BoostedTrees(
        zero,
        zero,
        zero + LEAF,
        zero,
        0.0 * zero,
        0.0 * zero,
        zero + NUMBER,
        np.zeros((0, 1), bool),
        np.log(prior),
    )
