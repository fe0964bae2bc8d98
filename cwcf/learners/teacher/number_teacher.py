"""The regression on all features that labels synthetic rows, where the target is a number."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import xgboost
from scipy.optimize import nnls
from sklearn.kernel_approximation import Nystroem

from cwcf.core.arrays import Array
from cwcf.core.moments import as_mass, mean_and_variance
from cwcf.core.rows import Rows
from cwcf.learners.ridge import Products
from cwcf.learners.teacher.encoding import Encoding
from cwcf.learners.teacher.members import DEEP, LEAST_RELEVANCE, RATE, SHALLOW, SUBSAMPLING
from cwcf.learners.teacher.plain_tree import PlainTree
from cwcf.learners.teacher.stacking import held_out_folds
from cwcf.learners.variance import VarianceCurve

# Rounds of boosting, and the kernel's Nystroem centres. Both are few, as each fold is a refit.
ROUNDS, CENTRES = 80, 300
FEWEST_IN_LEAF = 5  # rows, so that no tree fits one noisy value
Member = Callable[[Array], Array]


@dataclass(frozen=True)
class NumberTeacher:
    """Boosted trees, ridge and kernel ridge regression, stacked by their out-of-fold errors.

    It has the methods of `Teacher`. All values are on the target's scale from 0 to 1.
    """

    encoding: Encoding
    tree: PlainTree  # fitted to bands of the target, only to suggest the edges of bins
    members: list[Member]
    mix: Array  # each member's weight
    centre: float
    variance: VarianceCurve
    folds: tuple[tuple[Array, "NumberTeacher"], ...] = ()

    @staticmethod
    def fit(rows: Rows, mass: Array, z: Array, encoding: Encoding, seed: int) -> "NumberTeacher":
        """Fits the ensemble to `rows`, and one without each fold of them.

        `mass` (n, 3) is their target as `as_mass` encodes it, and `z` (n, F) their scaled features
        with any holes filled.
        """
        values, weights, inputs = mean_and_variance(mass)[0], rows.weights, encoding.inputs(z)
        centre, folds = float(np.average(values, weights=weights)), held_out_folds(rows, seed)

        def members_without(fold: Array) -> list[Member]:
            kept = np.setdiff1d(np.arange(len(rows)), fold)
            return _members(inputs[kept], values[kept] - centre, weights[kept], seed)

        held, by_fold = np.concatenate(folds), [members_without(fold) for fold in folds]
        pairs = list(zip(folds, by_fold, strict=True))
        unseen = np.hstack([[member(inputs[fold]) for member in own] for fold, own in pairs]).T
        root = weights[held] ** 0.5
        mix = nnls(unseen * root[:, None], (values[held] - centre) * root)[0]
        estimate = centre + unseen @ mix
        variance = VarianceCurve.fit(estimate, np.square(values[held] - estimate), weights[held])
        x = np.where(np.isnan(rows.x), encoding.snapped(z)[0], rows.x)
        tree = PlainTree.fit(x, rows.y, encoding.scaler.categories, mass.shape[1])
        whole = NumberTeacher(encoding, tree, members_without(held[:0]), mix, centre, variance)
        return replace(whole, folds=tuple((at, replace(whole, members=own)) for at, own in pairs))

    def mass(self, x: Array, z: Array, prior: Array) -> Array:
        """Returns (n, 3) each complete row's predicted mean and variance, encoded by `as_mass`.

        The result sums to 1 over all rows. Only the scaled rows `z` are used; `x` and `prior` are
        there to match `Teacher.mass`.
        """
        inputs, estimate = self.encoding.inputs(z), np.full(len(z), self.centre)
        for weight, member in zip(self.mix, self.members, strict=True):
            estimate += weight * member(inputs) if weight else 0
        estimate = estimate.clip(0, 1)
        return as_mass(estimate, self.variance(estimate)) / len(z)


def _members(inputs: Array, values: Array, weights: Array, seed: int) -> list[Member]:
    spread = float(values.std()) or 1.0
    shallow, deep = (
        xgboost.XGBRegressor(
            n_estimators=ROUNDS,
            max_depth=depth,
            learning_rate=RATE,
            min_child_weight=FEWEST_IN_LEAF,
            importance_type="total_gain",
            n_jobs=1,
            random_state=seed,
            **SUBSAMPLING,
        ).fit(inputs, values / spread, sample_weight=weights)
        for depth in (SHALLOW, DEEP)
    )
    # The shallow trees tell the kernel which inputs matter.
    gains = np.nan_to_num(shallow.feature_importances_)
    relevance = (gains + LEAST_RELEVANCE / len(gains)) ** 0.5
    points = inputs * relevance
    bumps = Nystroem(
        gamma=0.5 / (points.var(0).sum() + 1e-9),
        n_components=min(CENTRES, len(points)),
        random_state=seed,
    ).fit(points)
    linear, smooth = (
        Products.of(own.astype(float), values, weights).ridge(np.arange(own.shape[1]))
        for own in (inputs, bumps.transform(points))
    )
    return [
        lambda inputs: spread * shallow.predict(inputs),
        lambda inputs: spread * deep.predict(inputs),
        lambda inputs: linear.intercept + inputs @ linear.slopes,
        lambda inputs: smooth.intercept + bumps.transform(inputs * relevance) @ smooth.slopes,
    ]
