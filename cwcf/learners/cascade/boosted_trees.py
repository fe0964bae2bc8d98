"""Gradient-boosted trees as flat arrays, run in NumPy."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.learners.cascade.links import Link, Normal, Softmax
from cwcf.learners.cascade.many_rows import ManyRows

LEAF, NUMBER, NONE = -1, -1, -1
BLOCK = 100_000  # scores at a time, for the rows, quantiles and classes together
MANY_ROWS = 8  # from this many rows on, it is faster to apply every split to every row
# A missing number is tried at these quantiles. They crowd in the tails, where rare classes lie.
_EDGES = (1 - np.cos(np.linspace(0, np.pi, 129))) / 2
QUANTILES, QUANTILE_SHARES = (_EDGES[:-1] + _EDGES[1:]) / 2, np.diff(_EDGES)
# Iterations in estimating how common each category is, from the shares of rows at the splits.
EM_STEPS = 30
# There a split counts by this power of the share of rows that reach it, since a deep one shows only
# the distribution within its own branch.
REACH_POWER = 4
# The fields that hold one entry for each tree or node, and so are concatenated in a sum of models.
LISTED = ("roots", "scored", "feature", "child", "number", "low_share", "level_set")


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """The nodes of all trees in one list. A node's low child is at `child`, its high one next."""

    STORED_AS: ClassVar[str] = "boosted_trees"

    roots: Array  # (T,)
    scored: Array  # (T,): the class that each tree adds its value to
    feature: Array  # (N,): or LEAF
    child: Array  # (N,)
    number: Array  # (N,): the threshold, up to which a value goes low; of a leaf, its value
    low_share: Array  # (N,): of the training rows at the node, those that went low
    level_set: Array  # (N,): a row of `low_levels`, or NUMBER
    low_levels: Array  # (sets, most levels) bool
    start: Array  # (C,): the scores before any tree
    link: Link = field(default_factory=Softmax, kw_only=True)  # from the scores to probabilities

    def __post_init__(self) -> None:
        splits = np.flatnonzero(self.feature != LEAF)
        if (self.child[splits] <= splits).any():  # a damaged file must not loop
            raise ValueError("a tree's branch leads backwards")

    def predict_proba(self, x: Array) -> Array:
        """Returns (n, C) class probabilities for rows (n, F), in which NaN is a missing value.

        The probabilities are averaged over the possible values of the row's most influential
        missing feature. Averaging the log odds instead would make the usual class look certain.
        """
        proba, missing = np.empty((len(x), len(self.start))), self.main_missing_feature(x)
        for feature in np.unique(missing).tolist():
            rows = np.flatnonzero(missing == feature)
            size = (1 if feature == NONE else len(QUANTILES)) * len(self.start)
            for block in np.array_split(rows, min(len(rows), 1 + len(rows) * size // BLOCK)):
                proba[block] = self._averaged_over(feature, x[block])
        if isinstance(self.link, Normal) and (holed := missing != NONE).any():
            lacking = np.isnan(x[holed, : len(self.influence)]) * self.influence
            if (others := lacking.sum(1) / lacking.max(1) - 1).any():
                unaveraged = self._averaged_over(NONE, x[holed])
                proba[holed] = self.link.widened(proba[holed], others, unaveraged)
        return proba

    def from_mean_scores(self, x: Array) -> Array:
        """Returns (n, C) the probabilities of the scores' mean over any missing values."""
        return self._averaged_over(NONE, x)

    def main_missing_feature(self, x: Array) -> Array:
        """Returns (n,) the most influential feature that each row lacks, or NONE."""
        lacking = np.isnan(x[:, : len(self.influence)]) * self.influence
        return np.where(lacking.any(1), lacking.argmax(1), NONE)

    @cached_property
    def influence(self) -> Array:
        """Each feature's influence: the variance of the trees' scores due to its splits.

        The array ends at the last feature that some split reads, so it may be shorter than F.
        """
        means, gaps = self.number.astype(float), np.zeros(len(self.number))
        for splits in reversed(self._splits_by_depth):
            low, high = means[self.child[splits]], means[self.child[splits] + 1]
            means[splits], gaps[splits] = high + self.low_share[splits] * (low - high), low - high
        variances = self._reach * self.low_share * (1 - self.low_share) * gaps**2
        return np.bincount(self.feature.clip(0), variances)

    @cached_property
    def _splits_by_depth(self) -> list[Array]:
        depths, nodes = [], self.roots
        while len(splits := nodes[self.feature[nodes] != LEAF]):
            depths.append(splits)
            nodes = np.unique([self.child[splits], self.child[splits] + 1])
        return depths

    @cached_property
    def _reach(self) -> Array:
        """(N,): the share of the training rows that got to each node."""
        reach = np.ones(len(self.feature))
        for splits in self._splits_by_depth:
            reach[self.child[splits]] = reach[splits] * self.low_share[splits]
            reach[self.child[splits] + 1] = reach[splits] * (1 - self.low_share[splits])
        return reach

    def _averaged_over(self, feature: int, x: Array) -> Array:
        """Returns (n, C) probabilities averaged over `feature`, which all these rows lack."""
        if feature == NONE:
            return self.link(self.start + self._scores(x)[:, 0])
        if (self.level_set[self.feature == feature] == NUMBER).all():
            scores = self._scores(x, feature).T
            scores += self.start[:, None, None]
            return self.link.averaged(scores, QUANTILE_SHARES)
        proba, x = np.zeros((len(x), len(self.start))), x.copy()
        for level, share in zip(*self._level_shares(feature), strict=True):
            x[:, feature] = level
            proba += share * self._averaged_over(NONE, x)
        return proba

    def _level_shares(self, feature: int) -> tuple[Array, Array]:
        """Estimates a categorical feature's distribution from the trees, to average over it.

        Categories that every split treats alike form one set. Returns one category of each set, and
        the sets' shares of the training rows. The shares are fitted by EM to the splits' shares of
        rows, with most weight on the splits near a root.
        """
        splits = np.flatnonzero(self.feature == feature)
        low, levels = np.unique(self.low_levels[self.level_set[splits]], axis=1, return_index=True)
        sides, weights = np.vstack([low, ~low]), np.tile(self._reach[splits] ** REACH_POWER, 2)
        weights *= np.r_[self.low_share[splits], 1 - self.low_share[splits]]
        shares = np.ones(len(levels))
        for _ in range(EM_STEPS):
            shares *= (weights / (sides @ shares + 1e-300)) @ sides
            shares /= shares.sum()
        return levels, shares

    def _scores(self, x: Array, feature: int = NONE) -> Array:
        """Returns (n, Q, C) the scores at each quantile of the missing `feature`; Q is 1 for NONE.

        A split on `feature` divides the range of quantiles that gets there between its branches.
        Any other missing value goes both ways, weighted by the shares of the training rows.
        """
        quantiles = np.array([0.5]) if feature == NONE else QUANTILES
        if len(x) < MANY_ROWS:
            return self._scores_along_paths(x, feature, quantiles)
        if feature == NONE and not np.isnan(x[:, self.read]).any():
            return self._many_rows.scores(x)[:, None]
        return self._many_rows.scores_by_quantile(x, feature, quantiles)

    @cached_property
    def _many_rows(self) -> ManyRows:
        return ManyRows(self)

    @cached_property
    def read(self) -> Array:
        """The indices of the features that some split looks at."""
        return np.unique(self.feature[self.feature != LEAF])

    def _scores_along_paths(self, x: Array, feature: int, quantiles: Array) -> Array:
        """Computes `_scores` by following each row down each tree."""
        shape, cells = (
            (len(x), len(self.start), len(quantiles) + 1),
            np.ascontiguousarray(x).ravel(),
        )
        steps = np.zeros(np.prod(shape))  # by how much the score changes at each quantile
        rows, nodes = np.arange(len(x)).repeat(len(self.roots)), np.tile(self.roots, len(x))
        slots = (rows * shape[1] + np.tile(self.scored, len(x))) * shape[2]
        offsets, paths = rows * x.shape[1], np.zeros(len(rows), int)
        # Each path's weight, and its first and last quantile. Paths without a fork share row 0.
        forks = np.array([[1.0, 0.0, 1.0]])
        while len(nodes):
            features = self.feature.take(nodes)
            if (done := features == LEAF).any():
                ended, at = paths[done], slots[done]
                values = forks[ended, 0] * self.number.take(nodes[done])
                if feature != NONE:
                    first, last = quantiles.searchsorted(forks.take(ended, 0).T[1:])
                    steps -= np.bincount(at + last, values, len(steps))
                    at = at + first
                steps += np.bincount(at, values, len(steps))
                going = np.flatnonzero(~done)
                nodes, slots, paths, offsets, features = (
                    part.take(going) for part in (nodes, slots, paths, offsets, features)
                )
            values = cells.take(offsets + features)
            missing, high = np.isnan(values), values > self.number.take(nodes)
            if len(self.low_levels):
                coded = np.flatnonzero((self.level_set.take(nodes) != NUMBER) & ~missing)
                high[coded] = ~self.low_levels[
                    self.level_set[nodes[coded]], values[coded].astype(int)
                ]
            both, following = np.flatnonzero(missing), self.child.take(nodes) + high
            if len(both):
                shares, divides = (
                    self.low_share[nodes[both]].astype(float),
                    features[both] == feature,
                )
                new = len(forks) + np.arange(len(both))
                forks = np.vstack([forks, *_forked(forks[paths[both]], shares, divides)])
                paths[both] = new
                following, paths = (
                    np.r_[following, following[both] + 1],
                    np.r_[paths, new + len(new)],
                )
                slots, offsets = np.r_[slots, slots[both]], np.r_[offsets, offsets[both]]
            nodes = following
        return steps.reshape(shape).cumsum(2)[:, :, :-1].transpose(0, 2, 1)

    def rescaled(self, factor: float, biases: Array | float = 0) -> "BoostedTrees":
        """Returns the trees with their scores multiplied by `factor`, and `biases` (C,) added."""
        number = np.where(self.feature == LEAF, factor, 1) * self.number
        return replace(self, number=number, start=factor * self.start + biases)

    def thresholds(self, feature: int) -> Array:
        return self.number[(self.feature == feature) & (self.level_set == NUMBER)]


def _forked(paths: Array, low_shares: Array, divides: Array) -> tuple[Array, Array]:
    """Returns what is left of `paths` in the low branch and in the high branch of a split.

    A path (m, 3) is a weight, and a range of quantiles of the missing feature that is being
    averaged over. Where the split is on that feature (`divides`), the range is cut in the ratio
    `low_shares`. Elsewhere the weight is.
    """
    weight, first, last = paths.T
    middle = first + low_shares * (last - first)
    low = np.where(divides, [weight, first, middle], [weight * low_shares, first, last])
    high = np.where(divides, [weight, middle, last], [weight * (1 - low_shares), first, last])
    return low.T, high.T


def constant(scores: Array) -> BoostedTrees:
    """Returns a model of one leaf, which gives every row the log odds `scores` (C,)."""
    zero, no_sets = np.zeros(1, np.int32), np.zeros((0, 1), bool)
    share = np.zeros(1, np.float32)
    return BoostedTrees(
        zero, zero, zero + LEAF, zero, np.zeros(1), share, zero + NUMBER, no_sets, scores
    )


def summed(parts: list[BoostedTrees]) -> BoostedTrees:
    """Returns trees whose scores are the sum of those of `parts`."""
    nodes = np.cumsum([0, *(len(part.feature) for part in parts)]).tolist()
    sets = np.cumsum([0, *(len(part.low_levels) for part in parts)]).tolist()
    moved = [
        vars(part)
        | {
            "roots": part.roots + first_node,
            "child": part.child + first_node,
            "level_set": np.where(part.level_set == NUMBER, NUMBER, part.level_set + first_set),
        }
        for part, first_node, first_set in zip(parts, nodes, sets, strict=False)
    ]
    joined: dict[str, Any] = {
        name: np.concatenate([part[name] for part in moved]) for name in LISTED
    }
    level_sets = [part.low_levels for part in parts if len(part.low_levels)]
    low_levels = np.vstack(level_sets or [parts[0].low_levels])
    return BoostedTrees(
        **joined, low_levels=low_levels, start=np.sum([part.start for part in parts], 0)
    )
