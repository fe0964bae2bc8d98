"""The classifier on all features that labels synthetic rows: the ensemble, or a plain tree."""

from dataclasses import dataclass, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.learners.paired_test import is_clear_gain
from cwcf.learners.teacher.encoding import Encoding
from cwcf.learners.teacher.members import TrainingSet
from cwcf.learners.teacher.plain_tree import PlainTree
from cwcf.learners.teacher.stacking import Ensemble, fit_ensemble, held_out_folds

BLOCK = 2000  # rows that are predicted at a time, to bound the memory
# Past this many classes, a tree this accurate spares us the slow ensemble.
MANY_CLASSES, NEARLY_ALL = 32, 0.9
CLEAR_LEAD = 2  # standard errors, by which another kind of teacher must beat the one ensemble


@dataclass(frozen=True)
class Teacher:
    encoding: Encoding
    tree: PlainTree
    ensemble: Ensemble | None  # None where the tree is clearly better
    boost: Array  # (C,): how much more than its share each class weighed in training
    folds: tuple[
        tuple[Array, "Teacher"], ...
    ] = ()  # row numbers, and a teacher that never saw them

    @staticmethod
    def fit(rows: Rows, z: Array, encoding: Encoding, boost: Array, seed: int) -> "Teacher":
        """Fits the teacher: the ensemble, or the plain tree if that is clearly better.

        `z` (n, F) is the scaled form of `rows`, with its holes filled, and `boost` (C,) are the
        classes' weights in training.
        """
        x, y, categories = encoding.snapped(z)[0], rows.y, encoding.scaler.categories
        x, folds = np.where(np.isnan(rows.x), x, rows.x), held_out_folds(rows, seed)
        weights = rows.weights * boost[y]
        weights, held = weights / weights.mean(), np.concatenate(folds)

        def tree_without(fold: Array) -> PlainTree:
            return PlainTree.fit(np.delete(x, fold, 0), np.delete(y, fold), categories, len(boost))

        def right(teachers: list[Teacher]) -> Array:
            pairs = zip(teachers, folds, strict=True)
            return (
                np.vstack([own.predict_proba(x[at], z[at]) for own, at in pairs]).argmax(1)
                == y[held]
            )

        by_fold = [Teacher(encoding, tree_without(fold), None, boost) for fold in folds]
        tree_right, ensemble = right(by_fold), None
        if len(boost) <= MANY_CLASSES or tree_right.mean() < NEARLY_ALL:
            examples = TrainingSet(encoding.inputs(z), y, weights, len(boost), seed)
            whole, parts = fit_ensemble(examples, folds, boost)
            smooth = [replace(own, ensemble=part) for own, part in zip(by_fold, parts, strict=True)]
            lead = weights[held] * (tree_right.astype(int) - right(smooth))
            if not is_clear_gain(lead, CLEAR_LEAD):
                ensemble, by_fold = whole, smooth
        return Teacher(
            encoding,
            tree_without(held[:0]),
            ensemble,
            boost,
            tuple(zip(folds, by_fold, strict=True)),
        )

    def mass(self, x: Array, z: Array, prior: Array) -> Array:
        """Returns (n, C) soft labels for complete rows, weighted so the classes sum to `prior`."""
        mass = self.predict_proba(x, z) / self.boost + 1e-12
        return mass * prior / mass.sum(0)

    def predict_proba(self, x: Array, z: Array) -> Array:
        """Returns (n, C) probabilities with classes weighted by `boost`. `z` is `x` scaled."""
        if self.ensemble is None:
            mass = self.tree.predict_proba(x) * self.boost
            return mass / mass.sum(1, keepdims=True)
        blocks = (z[start : start + BLOCK] for start in range(0, len(z), BLOCK))
        return np.vstack([self.ensemble.predict_proba(self.encoding.inputs(z)) for z in blocks])
