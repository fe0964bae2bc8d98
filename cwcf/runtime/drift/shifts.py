"""Detects distribution shift, by comparing a batch with histograms of the training rows.

A policy sees a feature only in the rows for which it buys it, so the values seen are a biased
sample of the column. But whatever the policy, the seen values in an interval cannot be a larger
share of *all* the rows than that interval holds in the whole column. So we test only for such an
excess.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough, range_of_people, spaced_by_people
from cwcf.core.rounding import round_quantiles
from cwcf.files.tables.schema import Schema
from cwcf.files.targets import Target

QUANTILES = np.r_[0.01, np.arange(1, 10) / 10, 0.99]
FEWEST_ROWS, MOST_ROWS = 20, 20_000
# A shift must be this large in Cohen's h, and this many standard errors. An h of 0.5 takes a share
# from 1% to 12%, from 10% to 29%, or from 50% to 74%.
LEAST_EFFECT, STANDARD_ERRORS = 0.5, 5.0
# A smaller shift matters for the classes: an h of 0.2 takes a share from 2% to 6%, or from 10% to
# 17%.
LEAST_CLASS_EFFECT, CLASS_STANDARD_ERRORS = 0.2, 4.0
FEWEST_ASKED = 5


@dataclass(frozen=True, eq=False)
class Histograms:
    STORED_AS: ClassVar[str] = "histograms"

    edges: Array  # (F, B - 1): the bins' upper ends; of a category, its commonest codes, then -1
    counts: Array  # (F, B): the last bin holds the rest

    @staticmethod
    def of(x: Array, persons: Array, schema: Schema, weights: Array) -> "Histograms":
        """Counts the rows `x` (n, F). With uneven `weights` (n,), the counts are effective ones."""
        edges = np.full((x.shape[1], len(QUANTILES)), -1.0)
        counts = np.zeros((x.shape[1], len(QUANTILES) + 1), int)
        sample = some_rows(len(x))
        for feature, column in enumerate(x[sample].T):
            values, whose = column[there := ~np.isnan(column)], persons[sample][there]
            if not are_enough(whose):
                continue
            if is_category := schema.levels[feature] is not None:
                commonest = np.argsort(-np.bincount(values.astype(int)), stable=True)
                edges[feature, : len(commonest)] = commonest[: len(QUANTILES)]
            elif feature in schema.flags:
                edges[feature] = 0
            else:
                edges[feature] = _edges(values, whose)
            own = weights[sample][there]
            own = own * own.sum() / (own @ own)
            counts[feature] = _binned(values, edges[feature], is_category, own).round()
        return Histograms(edges, counts)

    def without(self, features: list[int]) -> "Histograms":
        """Returns a copy in which the histograms of these features are empty."""
        edges, counts = self.edges.copy(), self.counts.copy()
        edges[features], counts[features] = -1, 0
        return Histograms(edges, counts)

    def about_values(self, feature: int, values: Array, rows: int, schema: Schema) -> str | None:
        """Returns a warning if some interval or category holds far more rows than in training.

        `values` (m,) are those that were seen, and `rows` counts the batch's rows, seen or not.
        """
        edges, then = self.edges[feature], self.counts[feature]
        if rows < FEWEST_ROWS or not then.any():
            return None
        is_category, bins = schema.levels[feature] is not None, np.arange(len(then))
        first, last = (bins, bins) if is_category else np.triu_indices(len(then))
        stretches = (first[:, None] <= bins) & (bins <= last[:, None])  # (stretches, B)
        now = stretches @ _binned(values, edges, is_category) / rows
        usual = stretches @ then / then.sum()
        if (worst := _clearest_excess(now, rows, usual, then.sum())) is None:
            return None
        where = _stretch(feature, edges, first[worst], last[worst], schema)
        return (
            f"{schema.features[feature]!r} has shifted: it is {where} in {now[worst]:.0%} of these"
            f" rows, against {usual[worst]:.0%} in training. Check its unit, and whether the model"
            " suits these cases."
        )


def about_answers(now: Array, usual: Array, target: Target) -> str | None:
    """Returns a warning if some answer is much commoner in a batch than it was in training.

    `now` and `usual` (A,) count each of the `target`'s answers in the batch and in training.
    """
    rows, shares, usual_shares = now.sum(), now / now.sum(), usual / usual.sum()
    if (worst := moved_class(shares, rows, usual_shares, usual.sum())) is None:
        return None
    return (
        f"The answers have shifted: {shares[worst]:.0%} of these rows {target.GET}"
        f" {target.naming(worst)}, against {usual_shares[worst]:.0%} of the training rows. If the"
        f" units are right, the {target.MOVED}, and the model's terms may no longer suit these"
        " cases."
    )


def moved_class(now: Array, rows: float, usual: Array, usual_rows: int) -> int | None:
    """Returns the class or answer whose share has grown most, or None if that may be chance.

    `now` and `usual` are shares, measured on `rows` and `usual_rows` rows.
    """
    return _clearest_excess(now, rows, usual, usual_rows, LEAST_CLASS_EFFECT, CLASS_STANDARD_ERRORS)


def about_unavailable(
    name: Any, lacking: int, asked: int, usual: float | None, usual_rows: int
) -> str | None:
    """Returns a warning if a test was unavailable far more often than it was blank in training.

    `asked` rows of the batch ordered the test `name`, and `lacking` of them got no result. `usual`
    is the share of blanks among the `usual_rows` training rows. It is None if a promise counts on
    the test in spite of those blanks, as the fit took them for tests that nobody ordered.
    """
    shares = np.array([lacking / asked]), asked, np.array([max(0, usual or 0)]), usual_rows
    if asked < FEWEST_ASKED or _clearest_excess(*shares) is None:
        return None
    found = f"{name!r} is unavailable in {lacking / asked:.0%} of the {asked:,} rows that need it"
    if usual is None:
        return (
            f"{found}. The fit took its blanks for tests that nobody ordered, so the promise counts"
            " on it and does not hold for these rows. If its blanks will stay, fit again with"
            " --blanks unavailable (in Python, blanks='unavailable')."
        )
    return (
        f"{found}, against {usual:.0%} blank in training. Those rows are answered without it, so"
        " the figures and any promise of the fit do not hold for them. Check the column and the"
        " test."
    )


def some_rows(rows: int) -> Array | slice:
    """Returns an index of at most `MOST_ROWS` rows, which is enough to estimate a distribution."""
    if rows <= MOST_ROWS:
        return slice(None)
    return np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False)


def _clearest_excess(
    now: Array,
    rows: float,
    usual: Array,
    usual_rows: int,
    least: float = LEAST_EFFECT,
    errors: float = STANDARD_ERRORS,
) -> int | None:
    """Returns the index of the share that has grown most from `usual` to `now`, or None.

    The shares were measured on `usual_rows` and `rows` rows. Growth is measured by Cohen's h, and
    must exceed both the effect size `least` and `errors` standard errors.
    """
    effect = 2 * (np.arcsin(np.sqrt(now.clip(max=1))) - np.arcsin(np.sqrt(usual.clip(max=1))))
    noise = math.sqrt(1 / rows + 1 / usual_rows)
    return int(effect.argmax()) if effect.max() > max(least, errors * noise) else None


def _edges(values: Array, persons: Array) -> Array:
    """Returns a histogram's edges: rounded quantiles of the values.

    An edge that would leave a bin with fewer than five people is replaced by its neighbour.
    """
    percentiles = round_quantiles(np.sort(values), 100)
    edges = percentiles[(QUANTILES * len(percentiles)).astype(int)]
    distinct = np.unique(edges)
    kept = distinct[spaced_by_people(distinct, values, persons)]
    if not len(kept):  # nearly all have one value: one bin holds them all
        return np.full(len(edges), range_of_people(values, persons)[1])
    return kept[kept.searchsorted(edges).clip(max=len(kept) - 1)]


def _binned(values: Array, edges: Array, is_category: bool, weights: Array | None = None) -> Array:
    if is_category:
        listed = values[:, None] == edges
        bins = np.where(listed.any(1), listed.argmax(1), len(edges))
    else:
        bins = edges.searchsorted(values)
    return np.bincount(bins, weights, len(edges) + 1)


def _stretch(feature: int, edges: Array, first: int, last: int, schema: Schema) -> str:
    """Describes the bins from `first` to `last` in words, such as "above 3 and at most 7"."""
    if schema.levels[feature] is not None:
        return repr(schema.show(feature, edges[first])) if first < len(edges) else "a rare category"
    if feature in schema.flags:
        return "1" if first else "0"
    above = [f"above {schema.show(feature, edges[first - 1])}"] if first else []
    up_to = [f"at most {schema.show(feature, edges[last])}"] if last < len(edges) else []
    return " and ".join(above + up_to)
