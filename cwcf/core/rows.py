"""Labelled rows, and splits of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cwcf.core.arrays import Array

# Groups usually stand for people. If they are very few, or few and large, we take them for sites or
# batches, whose rows are different people.
VERY_FEW_GROUPS, FEW_GROUPS, LARGE_GROUP = 10, 30, 50
# This share of a subsample, divided evenly, is reserved for the classes, so that rare ones remain.
RESERVED_SHARE = 0.25
UNASKED = -1  # in `Rows.final`: the user's own model was not asked about the row


@dataclass(frozen=True)
class Rows:
    x: Array  # (n, F) floats; NaN is missing, a category is its code
    y: Array  # (n,) class numbers
    weight: Array | None = None  # (n,)
    group: Array | None = None  # (n,) numbers: rows that share one belong together
    time: Array | None = None  # (n,) ranks in time, so that splits can test on later rows
    final: Array | None = None  # (n,): the class that the user's own model gives each row
    final_proba: Array | None = None  # (n, C)
    value: Array | None = None  # (n,): the target, if it is a number. `y` then only stratifies

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Array | slice) -> "Rows":
        given = {name: part for name, part in vars(self).items() if part is not None}
        return Rows(**{name: part[rows] for name, part in given.items()})

    def joined(self, other: "Rows") -> "Rows":
        """These rows and then the `other` ones, with no groups or times."""
        given = self.weight is not None and other.weight is not None
        weights = np.r_[self.weight, other.weight] if given else np.r_[self.weights, other.weights]
        value = None if self.value is None else np.r_[self.value, other.truth]
        return Rows(np.vstack([self.x, other.x]), np.r_[self.y, other.y], weights, value=value)

    @property
    def truth(self) -> Array:
        """(n,): what is to be predicted: each row's class number, or its value."""
        return self.y if self.value is None else self.value

    @property
    def answers(self) -> Array:
        """(n,): the answers of the user's own model if the rows hold any, and else the classes."""
        return self.y if self.final is None else self.final

    @property
    def classes(self) -> Array:
        """The classes that occur. There are none for a number, whose `y` only stratifies."""
        return np.unique(self.y) if self.value is None else np.zeros(0, int)

    @property
    def numbers(self) -> Array:
        """A numeric target as one column (n, 1). For classes it has no columns: (n, 0)."""
        return np.zeros((len(self), 0)) if self.value is None else self.value[:, None]

    @property
    def weights(self) -> Array:
        return np.ones(len(self)) if self.weight is None else self.weight / self.weight.mean()

    @property
    def groups(self) -> Array:
        """(n,): each row's group, numbered from 0 with no gaps. Without groups, each is its own."""
        if self.group is None:
            return np.arange(len(self))
        return np.unique(self.group, return_inverse=True)[1]

    @property
    def independent(self) -> int:
        """The number of groups."""
        return len(self) if self.group is None else len(np.unique(self.group))

    @property
    def persons(self) -> Array:
        """(n,): the person to whom each row belongs, numbered from 0, for the privacy rules.

        A group of rows counts as one person. But if the groups are very few, or few and large, they
        are taken for sites such as hospitals, and then each row is a person.
        """
        count = self.independent
        are_sites = count < (FEW_GROUPS if len(self) > LARGE_GROUP * count else VERY_FEW_GROUPS)
        return np.arange(len(self)) if are_sites else self.groups

    @property
    def person_count(self) -> int:
        return int(self.persons.max(initial=-1)) + 1

    def once_a_group(self, feature: int) -> Array:
        """Returns a feature's column (n,), with NaN wherever a value repeats within its group.

        Counting the result then counts people, so that one person's many visits do not make a value
        look common.
        """
        column = self.x[:, feature]
        if self.group is None:
            return column
        first = np.unique([self.group, np.nan_to_num(column, nan=-1)], axis=1, return_index=True)[1]
        return np.where(np.isin(np.arange(len(self)), first), column, np.nan)

    @property
    def measured(self) -> Array:
        """(F,): the features that have a value in some row."""
        return np.isnan(self.x).sum(0) < len(self)

    def prior(self, classes: int) -> Array:
        return np.bincount(self.y, self.weights, classes) / len(self)

    def as_answered(self) -> "Rows":
        """Returns the rows with the answers of the user's own model in place of the labels.

        A number stays as it is, since with such a model the target is already that model's output.
        """
        assert self.final is not None
        return replace(self, y=self.final)

    def hiding(self, holes: Array) -> "Rows":
        """Returns the rows with the cells that are marked in `holes` (n, F) set to NaN."""
        return replace(self, x=np.where(holes, np.nan, self.x))

    def at_most(self, count: int, classes: int) -> "Rows":
        """Returns an evenly spaced subsample of about `count` rows, which oversamples rare classes.

        The weights are adjusted so that the class shares stay those of all the rows.
        """
        if len(self) <= count:
            return self
        sizes = np.bincount(self.y, minlength=classes)
        share = np.clip(RESERVED_SHARE * count / classes / sizes.clip(1), count / len(self), 1)
        kept = []
        for label, size in enumerate(sizes):
            evenly = np.linspace(0, size - 1, round(size * share[label])).astype(int)
            kept.append(np.flatnonzero(self.y == label)[evenly])
        rows = np.sort(np.concatenate(kept))
        return replace(self[rows], weight=self.weights[rows] / share[self.y[rows]])

    def split(self, shares: Sequence[float], random: np.random.Generator) -> list[Array]:
        """Splits the rows into parts of the given `shares`, and returns each part's row indices.

        A group is never split. With times, the parts follow each other in time, and a group is
        placed by its earliest row. Without times, the split is stratified by class.
        """
        if self.group is None and self.time is None:
            return stratified(self.y, shares, random)
        groups = self.groups
        sizes = np.bincount(groups)
        if self.time is not None:
            position = np.full(len(sizes), np.inf)
            np.minimum.at(position, groups, self.time)
        else:  # stratify each group by its rarest class
            rarest_last = np.argsort(-np.bincount(self.y)[self.y], stable=True)
            kinds = np.empty(len(sizes), int)
            kinds[groups[rarest_last]] = self.y[rarest_last]
            position = _spread_by_class(kinds, random)
        order = np.argsort(position, stable=True)
        middles = (sizes[order].cumsum() - sizes[order] / 2) / len(self)
        part = np.cumsum(shares)[:-1].searchsorted(middles)[order.argsort()][groups]
        return [random.permutation(np.flatnonzero(part == own)) for own in range(len(shares))]


def effective_rows(weights: Array, groups: Array) -> float:
    """Returns Kish's effective sample size, counting each group as one unit of its total weight."""
    totals = np.bincount(groups, weights)
    return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


def stratified(y: Array, shares: Sequence[float], random: np.random.Generator) -> list[Array]:
    """Returns the row indices of each part of a stratified split.

    A class of any size works, and one of its rows always goes to the first part.
    """
    position = _spread_by_class(y, random)
    ends = np.round(np.cumsum(shares)[:-1] * len(y)).astype(int)
    return [random.permutation(part) for part in np.split(np.argsort(position, stable=True), ends)]


def _spread_by_class(y: Array, random: np.random.Generator) -> Array:
    """(n,): random positions from 0 to 1, along which each class is spread evenly."""
    position = np.empty(len(y))
    for label in np.unique(y):
        rows = random.permutation(np.flatnonzero(y == label))
        position[rows] = (np.arange(len(rows)) + random.random()) / len(rows)
        position[rows[0]] = 0
    return position
