"""Fitting a `Density` to labelled rows with missing values, by expectation-maximisation (EM).

No component rests on fewer than five people. A class with fewer gets the distribution of all rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough
from cwcf.core.rounding import FEW_ROWS
from cwcf.core.rows import Rows
from cwcf.learners.mixture.completion import Completion, completion, drawn
from cwcf.learners.mixture.density import TAILS, Density

CLUSTERED_ROWS = 500  # of a class: Ward's method takes quadratic time, and only starts EM
ROWS_A_COMPONENT = 8  # on average, at least
LEAST_VARIANCE = 0.1  # added before the ridge is taken, so that a constant column gets one too
BORROWING_ROUNDS = 8  # of EM, for the Gaussian of all rows from which a class borrows a feature


class Smoothing(NamedTuple):
    """How the components are regularised."""

    pooling: float = 30  # rows' worth of the pooled covariance that is added to each
    ridge: float = 0.05  # the share of each pooled variance that is added to the diagonal
    tails: float = TAILS


class Component(NamedTuple):
    """The sufficient statistics of one component."""

    label: int
    weight: float  # in rows
    mean: Array  # (F,)
    scatter: Array  # (F, F): the sum of squares about that mean
    counts: Array  # (levels.sum(),): of each level


@dataclass(frozen=True)
class Statistics:
    """The result of an E-step. Densities with any smoothing can be made from it cheaply."""

    components: list[Component]
    levels: Array  # (F,)
    prior: Array  # (C,)
    people: float  # people per row: under 1 where people have several rows

    def density(self, smoothing: Smoothing) -> Density:
        """Does the M-step, and returns the density with this smoothing."""
        parts: list[Array] = [np.array(part) for part in zip(*self.components, strict=True)]
        labels, weights, means, scatters, counts = parts
        pooled = scatters.sum(0) / weights.sum()
        pooling = smoothing.pooling / self.people
        covariances = (scatters + pooling * pooled) / (weights + pooling)[:, None, None]
        covariances += np.diag(smoothing.ridge * (pooled.diagonal() + LEAST_VARIANCE))
        tables = np.split(self.people * counts, self.levels.cumsum()[:-1], axis=1)
        chances = np.hstack([_shrunk_table(own) if own.size else own for own in tables])
        shares = self.prior[labels] * weights / np.bincount(labels, weights)[labels]
        return Density(labels, shares, means, covariances, self.levels, chances, smoothing.tails)


def _shrunk_table(counts: Array) -> Array:
    """Returns the chances of a feature's levels in each component, from `counts` (K, levels).

    They are shrunk towards the overall shares by empirical Bayes: the prior's strength follows
    from how far the chi-squared statistic exceeds what chance gives. So noise is shrunk away.
    """
    overall, sizes = (counts.sum(0) + 0.5) / (counts.sum() + 0.5 * counts.shape[1]), counts.sum(1)
    expected = np.outer(sizes, overall) + 1e-12
    freedom = (len(counts) - 1) * max(1, int(np.count_nonzero(counts.sum(0))) - 1)
    excess = (np.square(counts - expected) / expected).sum() / max(1, freedom) - 1
    # The usual size of a component, as in a one-way analysis of variance with unequal groups.
    size = (sizes.sum() - sizes @ sizes / (sizes.sum() + 1e-12)) / max(1, len(counts) - 1)
    strength = max(1, size / max(excess, 1e-6) - 1)
    return (counts + strength * overall) / (sizes[:, None] + strength)


@dataclass(frozen=True)
class ScaledRows:
    """Labelled rows whose numbers have a spread of about 1, ready for EM."""

    rows: Rows
    categories: Array  # (F,): a feature's number of levels; 0 for a number
    classes: int
    unrelated: Sequence[int] = ()  # classes of which nothing is to be learned but their share
    score: Array | None = None  # (n,): if given, each class is cut into slices by this number

    @cached_property
    def levels(self) -> Array:
        """(F,): the levels of each feature that gets a table, or 0.

        Two levels are modelled as a number, which keeps their correlation with the others.
        """
        return np.where(self.categories > 2, self.categories, 0)

    def statistics(self, components: Array | int, rounds: int, smoothing: Smoothing) -> Statistics:
        """Clusters each class, runs `rounds` of EM from there, and returns the statistics.

        `components` is the most clusters in a class: one number, or (C,) with one for each.
        """
        most = np.broadcast_to(components, self.classes).tolist()
        clusters = [own for part in self._classes for own in part.clustered(most[part.label])]
        found = self._joined(clusters)
        if max(most) == 1 and not np.isnan(self.rows.x).any():
            return found
        return self.continued(found, rounds, smoothing)

    def continued(self, found: Statistics, rounds: int, smoothing: Smoothing) -> Statistics:
        """Runs `rounds` more of EM on these rows, starting from the statistics `found`."""
        for _ in range(rounds):
            density = found.density(smoothing)
            found = self._joined([own for part in self._classes for own in part.updated(density)])
        return found

    def _joined(self, components: list[Component]) -> Statistics:
        """Collects the components. A class that has none gets one that is shaped like all rows."""
        prior = self.rows.prior(self.classes) + 1e-9
        lacking = sorted(set(range(self.classes)) - {own.label for own in components})
        components += [self._overall._replace(label=label) for label in lacking]
        people = self.rows.person_count / len(self.rows)
        return Statistics(components, self.levels, prior / prior.sum(), people)

    @cached_property
    def _overall(self) -> Component:
        """All rows as one component, scaled down so that it adds little to the pooled figures."""
        whole = self._part(0, np.arange(len(self.rows))).clustered(1)[0]
        share = min(1, FEW_ROWS / whole.weight)
        return Component(
            0, share * whole.weight, whole.mean, share * whole.scatter, share * whole.counts
        )

    @cached_property
    def _classes(self) -> list["_ClassRows"]:
        members = (np.flatnonzero(self.rows.y == label) for label in range(self.classes))
        parts = [
            self._part(label, rows)
            for label, rows in enumerate(members)
            if label not in self.unrelated and are_enough(self.rows.persons[rows])
        ]
        return self._with_borrowed_features(parts) if parts else []

    def _with_borrowed_features(self, parts: list["_ClassRows"]) -> list["_ClassRows"]:
        """Imputes any numeric feature that a whole class lacks, from one Gaussian of all the rows.

        EM would have nothing to learn it from, and would leave it uncorrelated with the other
        features. That would set the class apart from the others, though no record shows it.
        """
        recorded = np.array([~np.isnan(part.z).all(0) for part in parts], bool)
        borrowed = ~recorded & recorded.any(0) & (self.levels == 0)  # (classes, F)
        if not borrowed.any():
            return parts
        unlabelled = replace(self.rows, y=np.zeros_like(self.rows.y))
        smoothing, random = Smoothing(ridge=0.003), np.random.default_rng(0)
        density = fit_density(unlabelled, self.categories, 1, 1, BORROWING_ROUNDS, smoothing)
        return [
            replace(
                part,
                z=np.where(own, drawn(density, part.z, np.zeros(len(part.z), int), random), part.z),
            )
            if own.any()
            else part
            for part, own in zip(parts, borrowed, strict=True)
        ]

    def _part(self, label: int, rows: Array) -> "_ClassRows":
        z, weights = self.rows.x[rows].astype(float), self.rows.weights[rows]
        persons = np.unique(self.rows.persons[rows], return_inverse=True)[1]
        for feature in np.flatnonzero(np.isnan(z).any(0)):
            if not are_enough(persons[~np.isnan(z[:, feature])]):
                z[:, feature] = np.nan
        if _effective_people(weights[:, None], persons)[0] < FEW_ROWS:
            weights = 1 / np.bincount(persons)[persons]  # or a heavy row would be its class's mean
        score = None if self.score is None else self.score[rows]
        return _ClassRows(label, z, weights, persons, self.levels, score)


def fit_density(
    rows: Rows,
    categories: Array,
    classes: int,
    components: int = 3,
    rounds: int = 8,
    smoothing: Smoothing = Smoothing(),  # noqa: B008
) -> Density:
    """Fits a mixture of up to `components` Gaussians to each class of scaled `rows`, by EM.

    `categories` (F,) is each feature's number of categories, or 0. The result is deterministic.
    """
    scaled = ScaledRows(rows, categories, classes)
    return scaled.statistics(components, rounds, smoothing).density(smoothing)


@dataclass(frozen=True)
class _ClassRows:
    label: int
    z: Array  # (n, F)
    weights: Array
    persons: Array
    levels: Array
    score: Array | None

    def clustered(self, components: int) -> list[Component]:
        """Returns EM's starting components: hard clusters, with holes at the column's mean."""
        count = min(components, (self.persons.max() + 1) // ROWS_A_COMPONENT)
        membership = np.ones((len(self.z), 1))
        if count > 1 and self.score is not None:
            ranks = self.score.argsort(stable=True).argsort()
            membership = np.eye(count)[ranks * count // len(ranks)]
        elif count > 1:
            points, some, tree = self._hierarchy
            clusters = fcluster(tree, count, "maxclust")
            centres = np.array([some[clusters == own].mean(0) for own in np.unique(clusters)])
            nearest = (np.vecdot(centres, centres) - 2 * points @ centres.T).argmin(1)
            membership = np.eye(len(centres))[nearest]
        expected = np.broadcast_to(self._filled, (membership.shape[1], *self.z.shape))
        unknown = np.diag((np.isnan(self.z) & (self.levels == 0)).mean(0))  # a hole's variance is 1
        return [
            own._replace(scatter=own.scatter + own.weight * unknown)
            for own in self._components(Completion(membership, expected, []))
        ]

    def updated(self, density: Density) -> list[Component]:
        return self._components(completion(density, self.label, self.z))

    def _components(self, completed: Completion) -> list[Component]:
        """Returns the components' statistics.

        One with too few people is dropped, and the others share its rows.
        """
        membership, expected = completed[:2]
        people = _effective_people(membership * self.weights[:, None], self.persons)
        kept = (people >= FEW_ROWS) & (membership.sum(0) >= FEW_ROWS)
        if not kept.any():
            kept = people == people.max()
        membership = (membership + 1e-12) * kept
        membership *= self.weights[:, None] / membership.sum(1, keepdims=True)
        found = []
        for place in np.flatnonzero(kept).tolist():
            weights = membership[:, place]
            mean = weights @ expected[place] / weights.sum()
            gaps = (expected[place] - mean) * np.sqrt(weights)[:, None] * (self.levels == 0)
            scatter = gaps.T @ gaps + completed.doubt(place, weights)
            found.append(Component(self.label, weights.sum(), mean, scatter, self._counts(weights)))
        return found

    def _counts(self, weights: Array) -> Array:
        rows, features = np.nonzero(~np.isnan(self.z) & (self.levels > 0))
        codes = (self.levels.cumsum() - self.levels)[features] + self.z[rows, features].astype(int)
        return np.bincount(codes, weights[rows], self.levels.sum())

    @cached_property
    def _filled(self) -> Array:
        there = ~np.isnan(self.z) & (self.levels == 0)
        return np.where(there, self.z, self.z.sum(0, where=there) / there.sum(0).clip(1))

    @cached_property
    def _hierarchy(self) -> tuple[Array, Array, Array]:
        """The rows as points with one-hot levels, a sample of them, and Ward's tree of that."""
        tabled = np.flatnonzero(self.levels)
        flags = [self.z[:, [own]] == np.arange(min(self.levels[own], 32)) for own in tabled]
        points = np.hstack([self._filled, *flags])
        some = points[:: 1 + len(points) // CLUSTERED_ROWS]
        return points, some, ward(some)


def _effective_people(weights: Array, persons: Array) -> Array:
    """Returns (k,) Kish's effective sample size, in people, of each column of `weights` (n, k)."""
    totals = np.array([np.bincount(persons, column) for column in weights.T])
    return np.round(totals.sum(1) ** 2 / np.square(totals).sum(1).clip(1e-300), 6)
