"""Generates synthetic rows, labelled by an ensemble on all features (the "teacher")."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from cwcf.core.arrays import Array
from cwcf.core.loss import Loss
from cwcf.core.rows import Rows
from cwcf.learners.missing.filling import filled
from cwcf.learners.teacher.blending import Blend, matching_share
from cwcf.learners.teacher.encoding import Encoding
from cwcf.learners.teacher.number_teacher import NumberTeacher
from cwcf.learners.teacher.real_rows import class_boost, hole_rates
from cwcf.learners.teacher.sampler import Sampler
from cwcf.learners.teacher.soft_rows import SoftRows
from cwcf.learners.teacher.teacher import Teacher
from cwcf.learners.training.task import Task

TRIAL_ROWS = 1500  # synthetic ones, on which each share of blending is tried


@dataclass(frozen=True)
class SyntheticSource:
    """An endless supply of synthetic rows, with soft labels from a model on all features."""

    encoding: Encoding
    sampler: Sampler
    teacher: Teacher | NumberTeacher
    prior: Array
    hole_rates: Array  # (F,)
    unrelated: list[int]  # classes that the features do not predict

    def complete(self, count: int, random: np.random.Generator) -> SoftRows:
        """Draws `count` rows with no hole, whose classes have the shares of the real ones."""
        x, z = self.encoding.snapped(self.sampler(count, random))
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
        # Classes that are rare or costly to miss are drawn more often, and weighted back.
        boost = class_boost(task.terms.loss.misses, prior, len(train), unrelated)
        teacher = Teacher.fit(train, z, encoding, boost, seed)
        weights = train.weights * boost[train.y]
    else:
        teacher = NumberTeacher.fit(train, task.terms.loss.mass(train), z, encoding, seed)
        weights = train.weights
    inputs = encoding.inputs(z)
    sampler = Sampler.fit(z, inputs, train, weights, encoding.numeric, random)
    if isinstance(teacher, Teacher) and teacher.ensemble and not sampler.flags.all():
        sampler = _as_hard_as_new_rows(sampler, teacher, inputs)
    return SyntheticSource(encoding, sampler, teacher, prior, hole_rates(task), unrelated)


def _as_hard_as_new_rows(sampler: Sampler, teacher: Teacher, inputs: Array) -> Sampler:
    """Returns the sampler with enough noise to make its rows as ambiguous as new real ones.

    Ambiguity is the entropy of the `teacher`'s probabilities, which for real rows is taken out of
    fold. `inputs` (n, D) are those of the real rows, with the numbers first.
    """
    plain = np.flatnonzero(~sampler.flags)
    blend = Blend.fit(inputs[:, plain], np.delete(inputs, plain, 1), sampler.weights)

    def labels(own: Teacher, z: Array) -> Array:
        return own.predict_proba(*teacher.encoding.snapped(z))

    def blended(share: float) -> Sampler:
        return replace(sampler, blend=replace(blend, share=share)) if share else sampler

    def labels_at(share: float) -> Array:
        return labels(teacher, blended(share)(TRIAL_ROWS, np.random.default_rng(0)))

    held = np.concatenate([fold for fold, _ in teacher.folds])
    found = np.vstack([labels(own, sampler.z[fold]) for fold, own in teacher.folds])
    entropy = np.average(entr(found).sum(1), weights=sampler.weights[held])
    return blended(matching_share(labels_at, entropy))
