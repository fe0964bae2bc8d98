"""A column of the user's table as subgroups: one for each value, or for each band of a number."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from cwcf.core.arrays import Array
from cwcf.errors import CwcfWarning, InputError
from cwcf.files.pricing.own_words import OwnWords
from cwcf.files.tables.names import as_text
from cwcf.files.tables.schema import OTHER, Schema
from cwcf.files.tables.table import Table
from cwcf.plans.wording import Wording
from cwcf.runtime.model import Model

FEW_VALUES = 12  # a number with more is cut into bands; the months of a year still fit
MOST_SUBGROUPS = 50  # of one column, so that its table can be read. The smallest are pooled
FIRST_ROWS = 200  # enough to see that most columns have many values, without reading them whole
BLANK = "(blank)"


@dataclass(frozen=True)
class Subgroups:
    """The rows of a table, divided by one column."""

    codes: Array  # (n,): each row's place among `values`
    values: list[str]  # as the table has them: "0", or "50 to under 60"
    descriptions: list[str]  # in the user's own words: "Sex is female"
    price: float = 0  # of the column, if it is a feature

    def __getitem__(self, rows: Array) -> "Subgroups":
        return replace(self, codes=self.codes[rows])

    def members(self) -> Iterator[tuple[str, str, Array]]:
        """Yields each subgroup that has any row: its value, its description and its mask (n,)."""
        for code in np.unique(self.codes).tolist():
            yield self.values[code], self.descriptions[code], self.codes == code


def read_subgroups(table: Table, name: Any, model: Model, is_category: bool = False) -> Subgroups:
    """Divides the rows by the column `name`. A feature is described in the model's words."""
    place, words = model.schema.names.find(name), OwnWords()
    if place is not None:
        words = model.wording.words(place)
        is_category |= bool(model.schema.categories[place])
    table = replace(table, usual=model.schema.notation)
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # they are about fitting
        schema = Schema.infer(table, [name], [name] * is_category)
        return _divided(schema.encode(table)[:, 0], Wording(schema, [], [words]), 0)


def with_few_values(table: Table, x: Array, model: Model) -> dict[str, Subgroups]:
    """Returns the subgroups of every column that has few distinct values, by column name.

    It covers the model's features, encoded as `x`, and the other columns in `table`.
    """
    found, prices = {}, model.terms.quote(np.zeros(x.shape[1], bool))
    for place, name in enumerate(model.features):
        if _has_few_values(x[:, place]):
            own = _divided(x[:, place], model.wording, place)
            found[str(name)] = replace(own, price=float(prices[place]))
    for name, cells in table.columns.items():
        with suppress(InputError, TypeError):  # nobody asked for it, so it may hold anything
            if _has_few_values(cells):
                found[str(name)] = read_subgroups(table, name, model)
    return found


def _has_few_values(cells: Array) -> bool:
    return all(pd.Series(part).nunique() <= FEW_VALUES for part in (cells[:FIRST_ROWS], cells))


def _divided(column: Array, wording: Wording, place: int) -> Subgroups:
    """Divides the rows into subgroups by a column (n,): by value, or by quartile if it has many.

    The column is encoded as the feature with the index `place` in `wording.schema`. Blanks make a
    subgroup of their own.
    """
    schema, filled = wording.schema, ~np.isnan(column)
    distinct, codes, sizes = np.unique(column[filled], return_inverse=True, return_counts=True)
    if schema.levels[place] is None and len(distinct) > FEW_VALUES:
        edges = _round_quartiles(column[filled], schema.kind(place))
        codes = edges.searchsorted(column[filled], "right")
        values = _bands([schema.show(place, edge) for edge in edges], schema.kind(place))
        spoken = [
            f"{band} ({unit})" if (unit := wording.words(place).unit) else band for band in values
        ]
    else:
        largest = np.sort(np.argsort(-sizes, stable=True)[:MOST_SUBGROUPS])
        codes = np.where(np.isin(codes, largest), largest.searchsorted(codes), len(largest))
        is_number = schema.kind(place) == "number"
        values = [
            as_text(own) if is_number else schema.show(place, own) for own in distinct[largest]
        ]
        spoken = [wording.words(place).levels.get(value, value) for value in values]
        values, spoken = [*values, OTHER], [*spoken, OTHER]
    every = np.full(len(column), len(values))
    every[filled] = codes
    descriptions = [f"{wording.name(place)} is {value}" for value in [*spoken, "blank"]]
    return Subgroups(every, [*values, BLANK], descriptions)


def _round_quartiles(values: Array, kind: str) -> Array:
    """Returns up to three round numbers that cut `values` into bands of about equal size."""
    unit = 1 / 24 if kind == "time" else 1  # a time is held in days, and rounded in hours
    values = values / unit
    quartiles = np.quantile(values, [0.25, 0.5, 0.75], method="lower")
    if len(np.unique(quartiles)) == 1:  # most rows have one value, such as 0
        quartiles = np.quantile(np.unique(values), [0.25, 0.5, 0.75], method="lower")
    gap = np.diff(np.unique(quartiles)).min()
    steps = np.array([0.5, 1, 2, 5]) * 10 ** np.floor(np.log10(gap))
    step = steps[steps <= gap].max()
    step = max(step, 1) if kind == "date" else step
    edges = np.unique([float(f"{edge:.12g}") for edge in np.floor(quartiles / step + 0.5) * step])
    return edges[edges > values.min()] * unit


def _bands(edges: list[str], kind: str) -> list[str]:
    if not edges:
        return ["any value"]
    under, over = ("under", "or over") if kind == "number" else ("before", "or later")
    middle = [f"{low} to {under} {high}" for low, high in pairwise(edges)]
    return [f"{under} {edges[0]}", *middle, f"{edges[-1]} {over}"]
