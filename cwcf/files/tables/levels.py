"""A column's categories, and matching a value to one of them or to a class."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import note
from cwcf.files.limits import check_limit
from cwcf.files.tables.columns import sample, zero_led
from cwcf.files.tables.names import Names, as_text, stem
from cwcf.files.tables.notation import is_null
from cwcf.files.tables.numbers import first_number, is_missing, is_number, to_flag
from cwcf.files.tables.table import Table

WORDS = re.compile(r"(?i)([^\W\d]{3}\D*|no)\.?")  # shorter ones are symbols, such as mA and MA
GENOTYPE = re.compile(r"(?i)(?:(\w)\1)+")  # AABB is not Aabb
# pandas writes the band (0, 10] as (0.0, 10.0] wherever its column has a hole.
BAND_ZEROS = re.compile(r"\.0(?=, |[\])]$)")
WITH_UNIT = re.compile(r"([-+<>≤≥]?[\d., ]*\d) ?([^\W\d][\w/^%]*|°\w?)")


class Levels(Names):
    """Finds a value among categories or classes, more leniently than `Names`.

    "low." also matches low, 2 matches 2.0, and yes matches True, but 0389 does not match 389. For a
    column with value labels, `codes` maps each stored code to its level.
    """

    def __init__(self, names: Sequence[Any], codes: dict[str, str] | None = None) -> None:
        super().__init__(names)
        self.by_code = {code: self.exact[label] for code, label in (codes or {}).items()}

    @cached_property
    def _by_value(self) -> dict[float | None, int | None]:
        """Maps each level's numeric value to its index, so that 2 finds the level "2.0".

        If every level is a yes/no flag, the values are 1 and 0. A value that two levels share maps
        to None, meaning no match. So does the key None, which stands for text with no such value.
        """
        flags = [to_flag(name) for name in self.names]
        places: dict[float | None, int | None] = {}
        for place, value in enumerate(map(first_number, self.names) if None in flags else flags):
            places[value] = None if value in places else place
        return places | {None: None}

    @cached_property
    def _bands(self) -> dict[str, int]:
        return {BAND_ZEROS.sub("", text): place for text, place in self.exact.items()}

    def find(self, name: object) -> int | None:
        place = super().find(name)
        if place is None and isinstance(name, str):
            place = super().find(name.rstrip(" ."))
        if place is None:
            place = self._bands.get(BAND_ZEROS.sub("", as_text(name)))
        if place is None and self.by_code and not isinstance(name, bool):
            # Before the flags below, since 1 may well be the code of "no".
            codes = (as_text(name), as_text(first_number(name)))
            place = next((self.by_code[code] for code in codes if code in self.by_code), None)
        if place is None and not zero_led([name]):
            only_flags = self._by_value.keys() <= {0, 1, None}
            place = self._by_value.get(to_flag(name) if only_flags else first_number(name))
        return place


def read_levels(table: Table, name: Any) -> list[str]:
    """Returns the sorted categories that occur in a column."""
    where = f"{table.source}, column {name!r},"
    codes, texts = table.distinct_codes(name, real_words(table, name))
    levels = set(in_one_spelling(codes, texts, where)) - {None}
    check_limit("categories", len(levels), where, "If it is an identifier, leave it out.")
    return sorted(levels)


def in_one_spelling(
    codes: Array, texts: list[Any], where: str, kept: Container[str] = ()
) -> list[Any]:
    """Returns `texts` with variants such as Sick, SICK and "sick." in their commonest spelling.

    `texts` are the column's distinct cells, and `codes` each row's index among them. Texts in
    `kept` are left as they are. A warning names the column as `where`.
    """
    counts = Counter[str]()
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=False):
        if text and WORDS.fullmatch(text) and not GENOTYPE.fullmatch(text):
            counts[text] += count
    ranked = sorted(counts, key=lambda text: (text.endswith("."), -counts[text], text))
    usual = {stem(text): text for text in reversed(ranked)}
    slips = {text: usual[stem(text)] for text in ranked if usual[stem(text)] != text}
    slips = {slip: right for slip, right in slips.items() if slip not in kept}
    for slip, right in list(slips.items())[:1]:
        note(f"{where} has both {right!r} and {slip!r}, which are read as one and the same.")
    return [slips.get(text, text) for text in texts]


def with_unit_removed(table: Table, name: Any, unit: str) -> Table:
    codes, cells = table.distinct(name)
    bare = [
        cell.strip().removesuffix(unit).strip() if isinstance(cell, str) else cell for cell in cells
    ]
    return replace(table, columns=table.columns | {name: np.array(bare, object)[codes]})


def common_unit(table: Table, name: Any) -> str | None:
    """Returns the unit that all cells share, such as "kg" for 5 kg and 7.5 kg, or else None.

    A column with ten distinct amounts or fewer also gives None, and so stays categorical.
    """
    found = [WITH_UNIT.fullmatch(str(cell).strip()) for cell in sample(table, name)]
    units = {amount[2] if amount and is_number(amount[1]) else None for amount in found}
    return units.pop() if len(found) > 10 and len(units) == 1 else None


def real_words(table: Table, name: Any, is_target: bool = False) -> set[str]:
    """Returns the texts in a column that look like missing values but are real categories.

    In a format with real nulls, such as Parquet, all such texts are real. In other files only "NA"
    can be: among codes in capitals, such as EU and US, or if no other column marks missing values
    with a word. That second rule is not applied to the target column (`is_target`).
    """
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
    """Fills a checkbox column's empty cells with "no", spelt as in `levels` or its other cells."""
    codes, cells = table.distinct(name)
    no = next((cell for cell in levels or cells if to_flag(cell) == 0), "no")
    filled = np.array([no if is_null(cell) or cell == "" else cell for cell in cells], object)
    return replace(table, columns=table.columns | {name: filled[codes]})
