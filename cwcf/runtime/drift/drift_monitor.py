"""What a model remembers of its training rows, to warn when new ones are unlike them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cwcf.core.arrays import Array
from cwcf.files.tables.schema import Schema
from cwcf.runtime.drift.ranges import Ranges
from cwcf.runtime.drift.shifts import Histograms, some_rows

MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class DriftMonitor:
    STORED_AS: ClassVar[str] = "guard"

    ranges: Ranges
    histograms: Histograms
    answer_counts: Array | None = None  # (A,), kept only once there is no sample to count them on
    class_shares: Array | None = None  # (C,); formats 1 and 2 do not say

    @staticmethod
    def of(x: Array, schema: Schema, persons: Array | None = None) -> "DriftMonitor":
        """`persons` (n,) says whose row each is. By default each is another person's."""
        persons = np.arange(len(x)) if persons is None else persons
        return DriftMonitor(Ranges.of(x, persons, schema), Histograms.of(x, persons, schema))

    def about_batch(
        self, x: Array, seen: Array, schema: Schema, shifts: bool = True, quoting: bool = True
    ) -> list[str]:
        """Warnings about the cells of `x` (n, F) that are marked `seen`, one to a feature.

        Warnings that may end up in a report must not be `quoting` a row's value.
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
