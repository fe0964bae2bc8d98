"""Logistic regression on binned rows, written as one tree for each feature and class.

Boosting that starts from it needs far fewer rows where effects add up, as for a rare class.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough
from cwcf.core.rows import Rows
from cwcf.learners.cascade.boosted_trees import LEAF, NUMBER, BoostedTrees, constant, summed
from cwcf.learners.teacher.binning import Binning

GRAIN = 0.15  # standard deviations: bins whose values are this close share a leaf
MOST_LEVELS = 32  # this many levels of a category get a coefficient of their own
# Limits on the regression's time: cells of its design matrix, the rows that it keeps all the same,
# and iterations of L-BFGS.
MOST_CELLS, FEWEST_ROWS, MOST_STEPS = 2_000_000, 4000, 150
INTERCEPT_PRECISION = 1e-3  # of its prior: nearly flat, so that a rare class keeps its share


class Coding(NamedTuple):
    """How one feature enters the regression.

    Neighbouring bins are merged into runs, and all the bins of a run get the same inputs. Each run
    later becomes one leaf of a tree.
    """

    run_of_bin: Array  # (bins,)
    inputs: Array  # (runs, d)
    sizes: Array  # (runs,): of the training rows


@dataclass(frozen=True, eq=False)
class Linear:
    intercept: Array  # (C,)
    codings: dict[int, Coding]  # by feature
    tables: dict[int, Array]  # by feature: each run's scores (runs, C)
    scored: tuple[int, ...] = ()  # the scores that it sets; if none, all but the first class's

    @staticmethod
    def fit(codings: dict[int, Coding], rows: Rows, classes: int) -> "Linear":
        """Fits a logistic regression with a standard normal prior on each coefficient."""
        widths = [coding.inputs.shape[1] for coding in codings.values()]
        total, rows = (
            len(rows),
            rows.at_most(max(FEWEST_ROWS, MOST_CELLS // (1 + sum(widths))), classes),
        )
        parts = [own.inputs[own.run_of_bin[rows.x[:, at]]] for at, own in codings.items()]
        x = np.hstack([np.ones((len(rows), 1)), *parts], dtype=np.float32)
        weights = rows.weights * total / len(rows)
        counts = np.eye(classes)[:, rows.y] * weights  # classes by rows, for fast sums over classes
        precision = np.r_[INTERCEPT_PRECISION, np.ones(sum(widths))][:, None]

        def loss(flat: Array) -> tuple[float, Array]:
            own = flat.reshape(-1, classes)
            logs = log_softmax((x @ own.astype(np.float32)).T.astype(float, order="C"), axis=0)
            slopes = (np.exp(logs) * weights - counts).astype(np.float32)
            gradient = (slopes @ x).T + precision * own
            return (precision * own**2).sum() / 2 - (counts * logs).sum(), gradient.ravel()

        start = np.zeros((x.shape[1], classes))
        start[0] = np.log(counts.mean(1) + 1e-9)
        options = {"maxiter": MOST_STEPS, "ftol": 1e-6}
        found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
        intercept, *slopes = np.split(found.reshape(-1, classes), np.cumsum([1, *widths])[:-1])
        tables = {at: codings[at].inputs @ own for at, own in zip(codings, slopes, strict=True)}
        return Linear(intercept[0], codings, tables)

    def scores(self, bins: Array) -> Array:
        """Returns (n, C) the log odds, for the bins (n, F)."""
        return self.intercept + sum(self.effect(feature, bins) for feature in self.tables)

    def effect(self, feature: int, bins: Array) -> Array:
        """Returns (n, C) one feature's part of the log odds."""
        return self.tables[feature][self.codings[feature].run_of_bin].take(bins[:, feature], 0)

    def as_trees(self, binning: Binning, categories: Array) -> BoostedTrees:
        """Returns the same model as balanced trees, one for each feature and scored class."""
        parts = [constant(self.intercept)]
        for feature, table in self.tables.items():
            coding, classes = self.codings[feature], len(self.intercept)
            first, middle, end = _halvings(len(table)).T
            is_split, below = end - first > 1, np.r_[0, coding.sizes.cumsum()]
            cuts = coding.run_of_bin.searchsorted(middle[is_split]) - 1
            low_levels = (
                binning.level_bins[feature] <= cuts[: len(cuts) * (categories[feature] > 0), None]
            )
            # Log odds are taken against the first class, which then needs no tree.
            numbers = (table if self.scored else table - table[:, :1])[first]
            numbers[is_split] = 0 if categories[feature] else binning.edges[feature, cuts, None]
            places, low_share = (
                is_split.cumsum() - 1,
                (below[middle] - below[first]) / (below[end] - below[first]),
            )
            parts += [
                BoostedTrees(
                    roots=np.zeros(1, int),
                    scored=np.array([label]),
                    feature=np.where(is_split, feature, LEAF).astype(np.int32),
                    child=(is_split * (2 * places + 1)).astype(np.int32),
                    number=numbers[:, label],
                    low_share=low_share.astype(np.float32),
                    level_set=np.where(is_split & (categories[feature] > 0), places, NUMBER).astype(
                        np.int32
                    ),
                    low_levels=low_levels,
                    start=np.zeros(classes),
                )
                for label in self.scored or range(1, classes)
            ]
        return summed(parts)


def coding_of(
    feature: int, rows: Rows, binning: Binning, is_category: bool, grain: float = GRAIN
) -> Coding:
    """Returns a feature's `Coding` for the regression, from the binned `rows`.

    A number is coded as the standardised middle of its bin, and bins within about `grain` standard
    deviations are merged. A category is coded as indicators.
    """
    edges = binning.edges[feature][np.isfinite(binning.edges[feature])]
    count = 1 + (int(binning.level_bins[feature].max()) if is_category else len(edges))
    sizes = np.bincount(rows.x[:, feature], minlength=count)
    values = np.zeros(count) if is_category else _standardised(_middles(edges), sizes)
    slots = np.arange(count).clip(max=MOST_LEVELS) if is_category else (values / grain).round()
    starts = _with_enough_people(
        np.flatnonzero(np.diff(slots)) + 1, rows.x[:, feature], rows.persons
    )
    run_of_bin = starts.searchsorted(np.arange(count), "right")
    run_sizes = np.bincount(run_of_bin, sizes)
    means = np.bincount(run_of_bin, sizes * values) / run_sizes
    return Coding(run_of_bin, np.eye(len(means)) if is_category else means[:, None], run_sizes)


def _middles(edges: Array) -> Array:
    """Returns the bins' middles, up to a factor. An outer bin is twice as wide as its neighbour."""
    if len(edges) < 2:
        return np.arange(len(edges) + 1.0)
    edges = edges / abs(edges).max()
    return np.r_[2 * edges[0] - edges[1], (edges[:-1] + edges[1:]) / 2, 2 * edges[-1] - edges[-2]]


def _standardised(values: Array, sizes: Array) -> Array:
    centred = values - np.average(values, weights=sizes)
    return centred / (np.average(centred**2, weights=sizes) ** 0.5 or 1)


def _with_enough_people(starts: Array, bins: Array, persons: Array) -> Array:
    """Returns those of `starts` that leave at least five people in every run of bins.

    `starts` are the bins at which a new run would begin. `bins` and `persons` (n,) are each row's
    bin and person.
    """
    order = np.argsort(bins, stable=True)
    persons, kept, last = persons[order], [], 0
    for start, place in zip(starts, bins[order].searchsorted(starts), strict=True):
        if are_enough(persons[last:place]) and are_enough(persons[place:]):
            kept.append(start)
            last = place
    return np.array(kept, int)


def _halvings(count: int) -> Array:
    """Returns (2 count - 1, 3) each node's first, middle and end leaf, in a balanced tree."""
    nodes = [(0, count)]
    for first, end in nodes:  # it grows as it is read, breadth first
        if end - first > 1:
            nodes += [(first, (first + end) // 2), ((first + end) // 2, end)]
    return np.array([(first, (first + end) // 2, end) for first, end in nodes])
