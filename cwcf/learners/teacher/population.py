"""The rows that protocols and panels are searched on, with their values in bins."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import Values, as_values
from cwcf.core.rows import Rows
from cwcf.learners.teacher.binning import Binning
from cwcf.learners.teacher.real_people import BLANK, People
from cwcf.learners.teacher.row_cache import RowCache
from cwcf.learners.teacher.soft_rows import SoftRows

# A number has about this many coarse bins. A split is found quickly among those, and its threshold
# is then refined among all bins.
COARSE = 32
LEAST_HOLE_RATE = 0.005  # any test may be unavailable now and then, though it never was before
MOST_HOLE_RATE = 0.9  # and any may be available, so that a branch that uses it keeps some rows
SAMPLE_ROWS = 5000  # enough to place the coarse bins


@dataclass(frozen=True, eq=False)
class Population:
    """Binned rows with soft labels, synthetic or real, on which readable policies are searched."""

    STORED_AS: ClassVar[str] = "population"

    bins: Array  # (M, F), in a random order
    mass: Array  # (M, C): each row's share of all cases, by class; the whole sums to 1
    edges: Array  # (F, width - 1): a number is in the first bin whose edge it does not exceed
    level_bins: Array  # (F, most levels): each level's bin; those that do not matter share one
    categories: Array  # (F,): the number of levels; 0 for a number
    learnable: Array  # (F,)
    hole_rates: Array  # (F,): how often each feature is expected to be unavailable
    real_rows: int  # the number of independent real cases behind these rows
    sharp: Array | None = None  # like `edges`: those at which the classes are known to change
    optimism: float = 0.0  # the share of a policy's claimed gain over the prior that real rows lack
    context: int | None = None  # a feature that says which others matter
    # Real rows, by which a tree counts the people in its branches. Older files have none.
    real_bins: Array | None = None  # (n, F)
    persons: Array | None = None  # (n,): whose row each is
    unrelated: list[int] | None = None  # the classes that the features do not predict
    fixed_order: Array | None = None  # (F,): the features, in an order that their values decide

    @staticmethod
    def of(
        rows: SoftRows,
        binning: Binning,
        categories: Array,
        learnable: Array,
        holes: Array,
        real_rows: int,
    ) -> "Population":
        """Builds the population from complete rows in the user's units."""
        bins = binning.bins(rows.x, categories)
        return Population(
            bins=bins,
            mass=rows.mass.astype(np.float32),
            categories=categories,
            learnable=learnable & (np.ptp(bins, 0) > 0),
            hole_rates=holes.clip(LEAST_HOLE_RATE, MOST_HOLE_RATE),
            real_rows=real_rows,
            **vars(binning),
        )

    def with_rows(self, rows: SoftRows) -> "Population":
        """Returns a population of other rows, in the same bins."""
        assert self.sharp is not None
        binning = Binning(self.edges, self.sharp, self.level_bins)
        other = Population.of(
            rows, binning, self.categories, self.learnable, self.hole_rates, self.real_rows
        )
        return replace(
            other, real_bins=self.real_bins, persons=self.persons, fixed_order=self.fixed_order
        )

    def with_features_in(self, order: Array) -> "Population":
        """Returns the population whose kth feature is `order[k]`."""
        by_feature = ("edges", "level_bins", "categories", "learnable", "hole_rates", "sharp")
        parts = {name: own[order] for name in by_feature if (own := vars(self)[name]) is not None}
        place = order.argsort()
        return replace(
            self,
            **parts,
            bins=self.bins.take(order, 1),
            real_bins=None if self.real_bins is None else self.real_bins.take(order, 1),
            context=None if self.context is None else int(place[self.context]),
            fixed_order=place[self.search_order],
        )

    @property
    def search_order(self) -> Array:
        """(F,): the order in which a search takes the features, whatever order the table had."""
        return np.arange(len(self.edges)) if self.fixed_order is None else self.fixed_order

    def counting(self, real: Rows, binning: Binning) -> "Population":
        """Returns a copy with the `real` rows attached, in the bins of `binning`.

        A tree counts the real people in each branch by them. For privacy, it makes no branch that
        fewer than five take.
        """
        bins = binning.bins(np.nan_to_num(real.x), self.categories)
        bins[np.isnan(real.x)] = BLANK
        return replace(self, real_bins=bins, persons=real.groups)

    @cached_property
    def people(self) -> People:
        """The real people, as a tree counts them in each branch for privacy.

        An older file holds no real rows, and then each of the population's own rows counts as one.
        """
        bins = self.bins if self.real_bins is None else self.real_bins
        every = np.arange(len(bins))
        persons = every if self.persons is None else self.persons
        return People(np.ascontiguousarray(bins.T), persons, every, RowCache())

    def __len__(self) -> int:
        return len(self.bins)

    @property
    def width(self) -> int:
        """The most bins that a feature can have."""
        return self.edges.shape[1] + 1

    @cached_property
    def _columns(self) -> Array:
        return np.ascontiguousarray(self.bins.T)

    @cached_property
    def cache(self) -> RowCache:
        """How sets of its rows divide at the splits that a search has tried."""
        return RowCache()

    def bins_of(self, feature: int, rows: Array) -> Array:
        return self._columns[feature].take(rows)

    @cached_property
    def prior(self) -> Array:
        totals = self.mass.sum(0, dtype=float)
        return totals / totals.sum()

    @cached_property
    def coarse_of(self) -> Array:
        """(F, width): for each bin, the wider bin that the quick search for a split uses.

        A category's levels are never merged, nor are two bins with a `sharp` edge between them, at
        which the classes are known to change.
        """
        table, every = np.zeros((len(self.edges), self.width), np.uint16), np.arange(self.width)
        for feature, (column, top) in enumerate(
            zip(self.bins[:SAMPLE_ROWS].T, self.bins.max(0), strict=True)
        ):
            if self.categories[feature] or top < COARSE:
                table[feature] = every.clip(max=top)
                continue
            sizes = np.bincount(column, minlength=self.width)
            slots = ((sizes.cumsum() - sizes / 2) * COARSE / len(column)).astype(int)
            ends = np.diff(slots.clip(max=COARSE - 1)) > 0
            table[feature, 1:] = (
                ends if self.sharp is None else ends | self.sharp[feature]
            ).cumsum()
        return table

    def bins_meeting(self, feature: int, required: float | Values) -> Array:
        """Returns a mask of the bins of `feature` that hold a prerequisite's `required` values.

        Of a range of numbers, those are the bins whose upper edge lies in it.
        """
        values, meeting = as_values(required), np.zeros(self.width, bool)
        if values.among is None:
            meeting = values.holds(np.append(self.edges[feature], np.inf))
        if not meeting.any():
            meeting[[self.bin_of(feature, own) for own in values.among or [values.example]]] = True
        return meeting

    def bin_of(self, feature: int, value: float) -> int:
        if self.categories[feature]:
            return int(self.level_bins[feature, int(value)])
        return int(self.edges[feature].searchsorted(value))
