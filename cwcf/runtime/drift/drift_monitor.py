"""What a model remembers of its training rows, to warn when new ones are unlike them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.core.rules import for_sale, ruled_out
from cwcf.core.terms import Terms
from cwcf.files.tables.schema import Schema
from cwcf.runtime.drift.ranges import Ranges
from cwcf.runtime.drift.shifts import Histograms, some_rows

MOST_NAMED = 5


def blank_shares(rows: Rows, terms: Terms) -> Array:
    """Returns (F,) how often each test is blank, in the rows that meet its prerequisites."""
    blank = np.isnan(rows.x)
    applies = for_sale(~ruled_out(rows.x, terms), ~blank, None, None, terms.requires)
    return (rows.weights @ (blank & applies) / (rows.weights @ applies).clip(1e-300)).round(3)


@dataclass(frozen=True, eq=False)
class DriftMonitor:
    STORED_AS: ClassVar[str] = "guard"

    ranges: Ranges
    histograms: Histograms
    answer_counts: Array | None = None  # (A,), stored only if the model keeps no sample rows
    class_shares: Array | None = None  # (C,); formats 1 and 2 do not say
    blank_shares: Array | None = None  # (F,), among the rows that each test applies to

    @staticmethod
    def of(
        x: Array, schema: Schema, persons: Array | None = None, weights: Array | None = None
    ) -> "DriftMonitor":
        """Summarises the training rows `x` (n, F) as ranges and histograms.

        `persons` (n,) says to whom each row belongs, so that no stored number reveals one person's
        value. By default each row is another person. With `weights` (n,), the histograms are those
        of the population that the rows stand for.
        """
        persons = np.arange(len(x)) if persons is None else persons
        weights = np.ones(len(x)) if weights is None else weights
        histograms = Histograms.of(x, persons, schema, weights)
        return DriftMonitor(Ranges.of(x, persons, schema), histograms)

    def about_batch(
        self, x: Array, seen: Array, schema: Schema, shifts: bool = True, quoting: bool = True
    ) -> list[str]:
        """Returns at most one drift warning for each feature, from the `seen` cells of `x` (n, F).

        Pass `quoting=False` if the warnings may end up in a report, so that they quote no row's
        value. With `shifts=False` only the ranges are checked, and not the distributions.
        """
        found, sample = {}, some_rows(len(x))
        for feature in np.flatnonzero(seen.any(0)).tolist():
            column, shown = x[:, feature], seen[:, feature]
            values = column[shown]
            text = self.ranges.about_values(feature, values[~np.isnan(values)], schema, quoting)
            if text is None and shifts:
                values = column[sample][shown[sample]]
                holes = np.isnan(values)
                rows = len(shown[sample]) - holes.sum()
                text = self.histograms.about_values(feature, values[~holes], rows, schema)
            if text is not None:
                found[schema.features[feature]] = text
        texts = list(found.values())[:MOST_NAMED]
        if others := list(found)[MOST_NAMED:]:
            listed = ", ".join(map(repr, others[:20])) + ", ..." * (len(others) > 20)
            texts.append(f"{len(others)} more feature(s) are unlike the training rows: {listed}.")
        return texts
