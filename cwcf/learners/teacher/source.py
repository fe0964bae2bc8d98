"""Synthetic rows that the teacher has labelled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.loss import Loss
from cwcf.core.rows import Rows
from cwcf.learners.missing.filling import filled
from cwcf.learners.teacher.encoding import Encoding
from cwcf.learners.teacher.neighbours import class_effect
from cwcf.learners.teacher.number_teacher import NumberTeacher
from cwcf.learners.teacher.real_rows import (
    hole_rates,
)
from cwcf.learners.teacher.sampler import Sampler
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.teacher.teacher import Teacher
from cwcf.learners.training.task import Task


@dataclass(frozen=True)
class SyntheticSource:
    """An endless supply of synthetic rows that the teacher has labelled."""

    encoding: Encoding
    sampler: Sampler
    teacher: Teacher | NumberTeacher
    prior: Array
    hole_rates: Array  # (F,)
    noise: list[int]  # features whose patterns among the real rows are taken for chance
    unrelated: list[int]  # classes that the features do not predict

    def complete(self, count: int, random: np.random.Generator) -> SoftRows:
        """Draws `count` rows with no hole, whose classes have the shares of the real ones."""
        z = self.sampler(count, random)
        for feature in self.noise:
            random.shuffle(z[:, feature])
        x, z = self.encoding.snapped(z)
        return SoftRows(x, self.teacher.mass(x, z, self.prior)).evened(self.prior, self.unrelated)

    def proba(self, x: Array) -> Array:
        """Returns (n, C) the teacher's probabilities for real rows, with holes at usual values."""
        mass = self.teacher.mass(
            *self.encoding.snapped(np.nan_to_num(self.encoding.scaler(x))), self.prior
        )
        return mass / mass.sum(1, keepdims=True)

    def misfits(self, rows: Rows, loss: Loss) -> Array:
        """Returns (n,) the teacher's out-of-fold deviance on each of its own training `rows`.

        It is NaN for a row that no fold has held out.
        """
        found, mass = np.full(len(rows), np.nan), loss.mass(rows)
        for fold, teacher in self.teacher.folds:
            proba = replace(self, teacher=teacher).proba(rows.x[fold])
            found[fold] = [*map(loss.deviance, mass[fold, None], proba[:, None])]
        return found

    def blurred(self, factor: float) -> "SyntheticSource":
        return replace(self, sampler=self.sampler.blurred(factor))

    def by_fold(
        self, rows: Rows, random: np.random.Generator
    ) -> Iterator[tuple[Rows, "SyntheticSource"]]:
        """Yields each fold's held-out real `rows`, and a source that was fitted without them."""
        points = self.encoding.inputs(self.sampler.z)
        for fold, teacher in self.teacher.folds:
            sampler = self.sampler.without(fold, points, rows, random)
            yield rows[fold], replace(self, sampler=sampler, teacher=teacher)

    def with_holes(self, count: int, random: np.random.Generator) -> SoftRows:
        """Draws `count` rows, with values missing at random as often as they will be in use."""
        rows = self.complete(count, random)
        return replace(
            rows, x=np.where(random.random(rows.x.shape) < self.hole_rates, np.nan, rows.x)
        )


def source_for(
    task: Task, seed: int, random: np.random.Generator, unrelated: Sequence[int] = ()
) -> SyntheticSource:
    """Fits a teacher and a sampler to the task's training rows, and returns their source."""
    train, unrelated = task.train, list(unrelated)
    prior = (train.prior(task.classes) + 1e-9) / (1 + 1e-9 * task.classes)
    encoding = Encoding.fit(train, task.categories)
    z = filled(encoding.scaler(train.x), train, task.categories, random)
    teacher: Teacher | NumberTeacher
    if train.value is None:
        # Classes that are rare or dear to miss are drawn more often, and weighted back.
        misses = task.terms.loss.misses
        boost = np.sqrt((misses / misses.max() + 1e-3) / (prior + 1 / len(train)))
        boost[unrelated] = boost.min()  # more rows around their members would teach nothing
        boost /= boost @ prior
        teacher = Teacher.fit(train, z, encoding, boost, seed)
        weights = train.weights * boost[train.y]
    else:
        teacher = NumberTeacher.fit(train, task.terms.loss.mass(train), z, encoding, seed)
        weights = train.weights
    # Neighbours would hand on any chance pattern in the features that a plain tree passes over.
    inputs = encoding.inputs(z)
    noise = [
        feature
        for feature in np.setdiff1d(np.arange(len(z.T)), teacher.reads).tolist()
        if not class_effect(inputs[:, encoding.owners == feature], train.y)
    ]
    sampler = Sampler.fit(z, inputs, train, weights, encoding.numeric, random)
    return SyntheticSource(encoding, sampler, teacher, prior, hole_rates(task), noise, unrelated)
