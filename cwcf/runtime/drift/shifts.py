"""How values and answers were spread in training, and warnings about a batch that differs.

A policy sees a feature only in the rows that it picks, so the values that it sees are not spread
as the column was. But no stretch of values can hold a larger share of *all* the rows than it does
in the whole column. Only such an excess is looked for, which is fair under any policy.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.people import are_enough, range_of_people, spaced_by_people
from cwcf.core.rounding import round_quantiles
from cwcf.files.tables.schema import Schema

QUANTILES = np.r_[0.01, np.arange(1, 10) / 10, 0.99]
FEWEST_ROWS, MOST_ROWS = 20, 20_000
# In Cohen's h, 0.5 takes a share from 1% to 12%, from 10% to 29%, or from 50% to 74%.
LEAST_EFFECT, STANDARD_ERRORS = 0.5, 5.0
# Classes' shares matter sooner: 0.2 takes one from 2% to 6%, or from 10% to 17%.
LEAST_CLASS_EFFECT, CLASS_STANDARD_ERRORS = 0.2, 4.0
FEWEST_ASKED = 5


@dataclass(frozen=True, eq=False)
class Histograms:
    STORED_AS: ClassVar[str] = "histograms"

    edges: Array  # (F, B - 1): the bins' upper ends; of a category, its commonest codes, then -1
    counts: Array  # (F, B): the last bin holds the rest

    @staticmethod
    def of(x: Array, persons: Array, schema: Schema) -> "Histograms":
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
            counts[feature] = _binned(values, edges[feature], is_category)
        return Histograms(edges, counts)

    def without(self, features: list[int]) -> "Histograms":
        """A copy that knows nothing of these features."""
        edges, counts = self.edges.copy(), self.counts.copy()
        edges[features], counts[features] = -1, 0
        return Histograms(edges, counts)

    def about_values(self, feature: int, values: Array, rows: int, schema: Schema) -> str | None:
        """A warning if the `values` (m,) that were seen among so many `rows` crowd anywhere."""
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


def about_answers(now: Array, usual: Array, answers: list[Any]) -> str | None:
    """A warning if some answer is much commoner than usual. Both are counts (A,)."""
    rows, shares, usual_shares = now.sum(), now / now.sum(), usual / usual.sum()
    if (worst := moved_class(shares, rows, usual_shares, usual.sum())) is None:
        return None
    return (
        f"The answers have shifted: {shares[worst]:.0%} of these rows get {answers[worst]!r},"
        f" against {usual_shares[worst]:.0%} of the training rows. If the units are right, the"
        " classes' shares have moved, and the model's terms may no longer suit these cases."
    )


def moved_class(now: Array, rows: float, usual: Array, usual_rows: int) -> int | None:
    """Which class or answer has grown most, if that is beyond chance. Both are shares."""
    return _clearest_excess(now, rows, usual, usual_rows, LEAST_CLASS_EFFECT, CLASS_STANDARD_ERRORS)


def about_unavailable(
    name: Any, lacking: int, asked: int, usual: float, usual_rows: int
) -> str | None:
    """A warning if a test was `lacking` far more often than its `usual` share of blanks."""
    shares = np.array([lacking / asked]), asked, np.array([max(0, usual)]), usual_rows
    if asked < FEWEST_ASKED or _clearest_excess(*shares) is None:
        return None
    return (
        f"{name!r} is unavailable in {lacking / asked:.0%} of the {asked:,} rows that need it,"
        f" against {usual:.0%} blank in training. Those rows are answered without it, so the"
        " figures and any promise of the fit do not hold for them. Check the column and the test."
    )


def some_rows(rows: int) -> Array | slice:
    """Enough of a table's rows to tell its spread."""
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
    """Which share has grown most, if that is both much and beyond chance."""
    effect = 2 * (np.arcsin(np.sqrt(now.clip(max=1))) - np.arcsin(np.sqrt(usual.clip(max=1))))
    noise = math.sqrt(1 / rows + 1 / usual_rows)
    return int(effect.argmax()) if effect.max() > max(least, errors * noise) else None


def _edges(values: Array, persons: Array) -> Array:
    """Round quantiles. One that would end a bin of a few people repeats its neighbour instead."""
    percentiles = round_quantiles(np.sort(values), 100)
    edges = percentiles[(QUANTILES * len(percentiles)).astype(int)]
    distinct = np.unique(edges)
    kept = distinct[spaced_by_people(distinct, values, persons)]
    if not len(kept):  # nearly all have one value: one bin holds them all
        return np.full(len(edges), range_of_people(values, persons)[1])
    return kept[kept.searchsorted(edges).clip(max=len(kept) - 1)]


def _binned(values: Array, edges: Array, is_category: bool) -> Array:
    if not is_category:
        return np.bincount(edges.searchsorted(values), minlength=len(edges) + 1)
    counts = (values[:, None] == edges).sum(0)
    return np.append(counts, len(values) - counts.sum())


def _stretch(feature: int, edges: Array, first: int, last: int, schema: Schema) -> str:
    if schema.levels[feature] is not None:
        return repr(schema.show(feature, edges[first])) if first < len(edges) else "a rare category"
    if feature in schema.flags:
        return "1" if first else "0"
    above = [f"above {schema.show(feature, edges[first - 1])}"] if first else []
    up_to = [f"at most {schema.show(feature, edges[last])}"] if last < len(edges) else []
    return " and ".join(above + up_to)
