"""The classifier on all features that labels synthetic rows: the ensemble, or a plain tree."""

from dataclasses import dataclass

import numpy as np

from cwcf.arrays import Array
from cwcf.problem.rows import Rows
from cwcf.teacher.encoding import Encoding
from cwcf.teacher.members import TrainingSet
from cwcf.teacher.plain_tree import PlainTree
from cwcf.teacher.stacking import Ensemble, fit_ensemble, held_out_folds

BLOCK = 2000  # rows at a time
MANY_CLASSES, NEARLY_ALL = 32, 0.9  # the ensemble is slow there, and is spared if the tree will do
STANDARD_ERRORS = 2  # by which the tree must be ahead


@dataclass(frozen=True)
class Teacher:
    encoding: Encoding
    tree: PlainTree
    ensemble: Ensemble | None  # None where the tree is clearly better
    boost: Array  # (C,): how much more than its share each class weighed in training

    @staticmethod
    def fit(rows: Rows, z: Array, encoding: Encoding, boost: Array, seed: int) -> "Teacher":
        """`z` (n, F) is the scaled form of `rows`, with its holes filled."""
        x, y, categories = encoding.snapped(z)[0], rows.y, encoding.scaler.categories
        x, folds = np.where(np.isnan(rows.x), x, rows.x), held_out_folds(y, seed)
        weights = rows.weights * boost[y]
        weights, held = weights / weights.mean(), np.concatenate(folds)

        def tree_without(fold: Array) -> PlainTree:
            return PlainTree.fit(np.delete(x, fold, 0), np.delete(y, fold), categories, len(boost))

        proba = np.vstack([tree_without(fold).predict_proba(x[fold]) for fold in folds])
        tree_right, ensemble = (proba * boost).argmax(1) == y[held], None
        if len(boost) <= MANY_CLASSES or tree_right.mean() < NEARLY_ALL:
            examples = TrainingSet(encoding.inputs(z), y, weights, len(boost), seed)
            ensemble, proba = fit_ensemble(examples, folds)
            lead = weights[held] * (tree_right.astype(int) - (proba.argmax(1) == y[held]))
            if lead.sum() > STANDARD_ERRORS * np.linalg.norm(lead):
                ensemble = None
        return Teacher(encoding, tree_without(held[:0]), ensemble, boost)

    def predict_proba(self, x: Array, z: Array) -> Array:
        """(n, C) for classes boosted as in training, from complete rows and their scaled form."""
        if self.ensemble is None:
            mass = self.tree.predict_proba(x) * self.boost
            return mass / mass.sum(1, keepdims=True)
        blocks = (z[start : start + BLOCK] for start in range(0, len(z), BLOCK))
        return np.vstack([self.ensemble.predict_proba(self.encoding.inputs(z)) for z in blocks])
