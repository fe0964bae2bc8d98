"""Merges some categories into one unnamed level that stands for any other."""

from dataclasses import dataclass, replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.conditions import as_values
from cwcf.files.pricing.goal import Goal
from cwcf.files.tables.schema import OTHER, Schema


@dataclass(frozen=True)
class Pooling:
    schema: Schema  # this and `goal` are as they stand after pooling
    goal: Goal
    new_codes: dict[int, Array]  # for each feature that changed, by old code

    @staticmethod
    def keeping(kept: dict[int, Array], schema: Schema, goal: Goal) -> "Pooling":
        """Returns the pooling that merges all levels but the `kept` ones into one "any other".

        `kept` maps a feature to a mask of its levels. A level that a prerequisite names is kept
        too. An ordered category keeps all its levels: they are its scale, which is listed whatever
        the rows hold.
        """
        levels, new_codes = list(schema.levels), {}
        for feature, own in kept.items():
            if feature in schema.ordered:
                continue
            names = np.array(levels[feature], object)
            requires = goal.prices.requires + goal.recorded_for
            needs = [value for _, needed, value in requires if needed == feature]
            required = [code for value in needs for code in as_values(value).among or ()]
            own = (own | [code in required for code in range(len(own))]) & (names != OTHER)
            if not own.all():
                levels[feature] = [*names[own], OTHER]
                new_codes[feature] = np.where(own, own.cumsum() - 1, own.sum())
        pooled = replace(schema, levels=levels)
        return Pooling(pooled, goal.recoded(schema, pooled), new_codes)

    def recoded(self, x: Array) -> Array:
        """Returns the rows (n, F) in the new codes."""
        x = x.copy() if self.new_codes else x
        for feature, codes in self.new_codes.items():
            there = ~np.isnan(x[:, feature])
            x[there, feature] = codes[x[there, feature].astype(int)]
        return x
