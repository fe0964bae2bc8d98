"""The rows that a score is fitted to, with each feature's values cut into bands."""

from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import round_between
from cwcf.core.terms import Terms
from cwcf.learners.teacher.population import Population

MOST_ROWS = 24_000  # for speed; a score has few coefficients, and needs no more
BANDS = 20  # of a number, at most; neighbours with like points are joined afterwards
OUTERMOST = 2.1  # in standard deviations: the outer bands each hold about 2% of the rows
CURVES = 7  # a numeric feature's points are a polynomial in its bands, of at most this degree
# The ridge on a test's coefficients, in real rows. It is light, since the teacher's labels are
# smooth already, and it grows with this power of a polynomial's degree.
RIDGE, RIDGE_POWER = 0.1, 3
Tables = dict[int, Array]  # log odds (bands + 1, C) by feature


class Column(NamedTuple):
    """One feature. Its points are `basis @ coefficients`, so that neighbouring bands are alike."""

    ends: Array | None  # the last of the population's bins in each band; None for a category
    band: Array  # (n,): each row's band. The last band is for no result, and gets no points
    basis: Array  # (bands + 1, m): uncorrelated, of mean 0 and variance 1; the smoothest first
    degrees: Array  # (m,): of each polynomial; all are 1 for a category

    @property
    def present(self) -> Array:
        """(n,): the rows that have a result."""
        return self.band < len(self.basis) - 1


class BandedRows:
    """The rows to which a score is fitted, with each feature cut into bands when first needed.

    Arrays are classes by rows, to make sums over classes fast.
    """

    def __init__(self, population: Population, terms: Terms, most: int = MOST_ROWS) -> None:
        self.population, self.terms = population, terms
        self._columns: dict[int, Column] = {}
        mass = population.mass[:most].T
        self.mass = np.ascontiguousarray(mass / mass.sum(0).mean())  # (C, n); a mean weight of 1
        self.weights = self.mass.sum(0)
        self.risks = (terms.regrets.T @ self.mass).astype(np.float32)  # (A, n), of each answer
        # Each class is weighted by the cost of missing it. The fit is then best near the boundary
        # between answers, and the class with the highest total is the one to answer.
        misses = terms.regrets.max(1).clip(1e-9 * terms.regrets.max() + 1e-300)
        self.tilt = misses / (misses @ population.prior)
        self.targets = (self.mass * self.tilt[:, None]).astype(np.float32)
        # (C,): the log odds before any test
        self.start = np.log(population.prior.clip(1e-12) * self.tilt).astype(np.float32)
        self.blind_cost = terms.at_stake(population.prior)

    def __len__(self) -> int:
        return self.mass.shape[1]

    def __getitem__(self, feature: int) -> Column:
        if feature not in self._columns:
            self._columns[feature] = self._column(feature)
        return self._columns[feature]

    def ridge(self, feature: int) -> Array:
        """Returns (m,) the penalty on each squared coefficient, added to the mean log loss."""
        return RIDGE * self[feature].degrees ** RIDGE_POWER / self.population.real_rows

    def _column(self, feature: int) -> Column:
        band = self.population.bins[: len(self), feature].astype(np.intp)
        ends = None if self.population.categories[feature] else self._round_ends(feature)
        if ends is not None:
            band = ends.searchsorted(np.arange(self.population.width))[band]
        count = self.population.level_bins[feature].max() + 1 if ends is None else len(ends) + 1
        shares = np.bincount(band, self.weights, count) / len(self) + 1e-6
        if ends is None:
            shapes: Array = np.eye(count)[:, 1:]
        else:
            places = _places(self.population.edges[feature, ends], shares)
            shapes = np.polynomial.chebyshev.chebvander(places, min(CURVES, count - 1))[:, 1:]
        root = shares[:, None] ** 0.5
        orthogonal, triangle = np.linalg.qr(root * np.column_stack([np.ones(count), shapes]))
        basis = (orthogonal * np.sign(triangle.diagonal()) / root)[:, 1:]
        degrees = np.arange(1, basis.shape[1] + 1) ** (ends is not None)
        band[self._lacking(feature)] = count
        return Column(ends, band, np.pad(basis, [(0, 1), (0, 0)]).astype(np.float32), degrees)

    def _round_ends(self, feature: int) -> Array:
        """Returns the last bin of each of a numeric feature's bands.

        The cuts are round numbers near quantiles that are evenly spaced on a normal scale, so the
        outer bands hold fewer rows.
        """
        sizes = np.bincount(self.population.bins[: len(self), feature])
        top, edges = len(sizes) - 1, self.population.edges[feature]
        if np.count_nonzero(sizes) <= BANDS:
            return np.flatnonzero(sizes[:-1])
        first, last = sizes.cumsum().searchsorted(self._cut_ranges * len(self)).clip(max=top - 1)
        aims = round_between(edges[first], np.nextafter(edges[last], np.inf))
        return np.unique(abs(edges[:top, None] - aims).argmin(0))

    @cached_property
    def _cut_ranges(self) -> Array:
        """(2, BANDS - 1): the shares of the rows between which each cut is to lie."""
        aims, step = np.linspace(-OUTERMOST, OUTERMOST, BANDS - 1, retstep=True)
        return np.vectorize(NormalDist().cdf)(aims + step * np.array([[-0.3], [0.3]]))

    def _lacking(self, feature: int) -> Array:
        """Returns (n,) a mask of the rows that are to have no result for a test.

        They are drawn at random, at the rate at which it is unavailable, and include those that a
        prerequisite rules out.
        """
        population = self.population
        seed = int(population.search_order.argsort()[feature])  # whatever the columns' order
        lacking = np.random.default_rng(seed).random(len(self)) < population.hole_rates[feature]
        for own, needed, value in self.terms.requires:
            if own == feature:
                lacking |= self._lacking(needed)
                if value is not None:
                    bins = population.bins[: len(self), needed]
                    lacking |= ~population.bins_meeting(needed, value)[bins]
        return lacking


def _places(cuts: Array, shares: Array) -> Array:
    """Returns (bands,) positions from -1 to 1, at which the polynomials are evaluated.

    Each is half way between the band's value and the normal score of its rank.

    Values alone would leave most bands of a skewed number in one spot.
    """
    if len(cuts) < 2:
        return np.linspace(-1, 1, len(shares))
    ranks = (shares.cumsum() - shares / 2) / shares.sum()
    scores = np.vectorize(NormalDist().inv_cdf)(ranks)
    cuts = cuts / abs(cuts).max()
    bounds = np.r_[2 * cuts[0] - cuts[1], cuts, 2 * cuts[-1] - cuts[-2]]
    middles = bounds[:-1] + bounds[1:]
    return np.sum([(own - own[0]) / np.ptp(own) for own in (scores, middles)], 0) - 1
