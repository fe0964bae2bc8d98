"""A column's categories, and matching a value to one of them or to a class."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.limits import check_limit
from cwcf.tables.columns import zero_led
from cwcf.tables.names import Names, as_text
from cwcf.tables.notation import is_null
from cwcf.tables.numbers import first_number, is_missing, is_number, to_flag
from cwcf.tables.table import Table


class Levels(Names):
    """Like `Names`; also 2 finds 2.0, and 1 or yes finds True. 0389 does not find 389."""

    @cached_property
    def _by_value(self) -> dict[float | None, int | None]:
        flags = [to_flag(name) for name in self.names]
        places: dict[float | None, int | None] = {}
        for place, value in enumerate(map(first_number, self.names) if None in flags else flags):
            places[value] = None if value in places else place
        return places | {None: None}

    def find(self, name: object) -> int | None:
        place = super().find(name)
        if place is None and not zero_led([name]):
            only_flags = self._by_value.keys() <= {0, 1, None}
            place = self._by_value.get(to_flag(name) if only_flags else first_number(name))
        return place


def read_levels(table: Table, name: Any) -> list[str]:
    levels = set(table.distinct_codes(name, real_words(table, name))[1]) - {None}
    where = f"{table.source}, column {name!r},"
    check_limit("categories", len(levels), where, "If it is an identifier, leave it out.")
    return sorted(levels)


def real_words(table: Table, name: Any, is_target: bool = False) -> set[str]:
    """The categories of a column that look like holes and are none, as NA for North America."""
    labels = table.value_labels.get(name, {})
    cells = [labels.get(cell, cell) for cell in table.distinct(name)[1]]
    texts = {"" if is_null(cell) else as_text(cell) for cell in cells}
    holes = set(filter(is_missing, texts))
    if table.typed:
        return holes - {""}
    if holes != {"NA"} or texts == holes or any(map(is_number, texts)):
        return set()
    if all(re.fullmatch("[A-Z]{2,}", text) and to_flag(text) is None for text in texts):
        return holes
    others = (column[:300] for other, column in table.columns.items() if other != name)
    is_usual = any(is_missing(cell) and cell != "" for column in others for cell in column)
    return set() if is_target or is_usual else holes


def with_unticked(table: Table, name: Any, levels: list[str] | None = None) -> Table:
    """The column's empty cells say no, spelt as its other cells or the `levels` spell it."""
    codes, cells = table.distinct(name)
    no = next((cell for cell in levels or cells if to_flag(cell) == 0), "no")
    filled = np.array([no if is_null(cell) or cell == "" else cell for cell in cells], object)
    return replace(table, columns=table.columns | {name: filled[codes]})
