"""Notes on columns that were read in a way that the user may not have meant."""

import re
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import note
from cwcf.tables.columns import is_date_like_code, plain_numbers, sample, zero_led
from cwcf.tables.names import fold, stem
from cwcf.tables.numbers import BOUND
from cwcf.tables.table import Table

QUANTITY = re.compile(r"[<>≤≥~=+\- ]*\d")  # how 5 kg and <0.1 begin
SENTINEL = re.compile(r"-?(9{2,}[78]?|8{3,}|7{3,})(\.9+)?|-[1789]|-10{2,}")
LEAVE_OUT = "Leave it out (in `cwcf fit`, with --id or --ignore)."


def about_categories(table: Table, name: Any, levels: list[str], declared: bool) -> None:
    where = f"{table.source}, column {name!r},"
    about_near_twins(levels, where)
    if len(table) >= 20 and len(levels) > 0.9 * len(table) and not _answers(levels):
        _identifier(table, name)
    if declared:
        return
    quantities = [level for level in levels if QUANTITY.match(level)]
    phrases = [level for level in levels if " " in level]
    if answers := _answers(levels):
        mark, example = answers
        note(
            f"{where} seems to hold several answers in a cell, such as {example!r}, and each"
            " combination is read as a category of its own. Split it into a yes/no column for each"
            f" answer (in pandas, with .str.get_dummies({mark!r})), and price those as one group."
        )
    elif led := zero_led(levels):
        note(f"{where} is read as codes, since {led[0]!r} has a leading zero.")
    elif codes := list(filter(is_date_like_code, levels)):
        note(
            f"{where} is read as codes, such as {codes[0]!r}. If they are dates, give --date-order"
            " or write them as 2024-03-31; if not, declare the column categorical."
        )
    elif len(quantities) > max(10, len(levels) / 2):  # a few bands, such as 20-29, are categories
        note(
            f"{where} is read as {len(levels)} unordered categories, such as {quantities[-1]!r}."
            " If they are amounts, write them as plain numbers; if not, declare the column"
            " categorical."
        )
    elif len(phrases) > len(levels) / 2 > 2 and len(levels) > 0.7 * sample(table, name).total():
        note(
            f"{where} looks like free text, such as {phrases[0]!r}, and is read as categories."
            " Leave it out (in `cwcf fit`, with --ignore), or declare it categorical."
        )


def about_numbers(table: Table, name: Any, values: Array) -> None:
    where = f"{table.source}, column {name!r},"
    if table.columns[name].dtype.kind not in "biuf":
        is_plain = plain_numbers(table, name) is not None
        found = sample(table, name) if is_plain else table.distinct(name)[1]
        cells = [cell for cell in found if isinstance(cell, str)]
        if censored := [cell for cell in cells if BOUND.fullmatch(cell)]:
            note(
                f"{where} has censored values, such as {censored[0]!r}. Each is read as a number"
                " just past its limit."
            )
        if led := zero_led(cells):
            note(
                f"{where} is read as numbers, though {led[0]!r} has a leading zero. If they are"
                " codes, declare the column categorical."
            )
    if (code := _sentinel(values)) is not None:
        note(
            f"{where} has {code}, far from its other values, and it is read as a measurement. If it"
            f" means missing, give --missing={code} (`missing:` in the pipeline; NaN in Python)."
        )
    if isinstance(name, str) and len(values) >= 20 and (values % 1 == 0).all():
        counted = (np.diff(values) > 0).all() or np.ptp(values) < 2 * len(values)
        named = fold(name).replace("_", " ").split()[-1:] in (["id"], ["no"], ["number"], ["key"])
        if (counted or named) and len(np.unique(values[:1000])) == len(values[:1000]):
            _identifier(table, name)


def about_near_twins(values: list[str], where: str) -> None:
    """They stay apart, because AA and aa can be two things."""
    seen: dict[str, str] = {}
    for value in values:
        if (twin := seen.setdefault(stem(value), value)) != value:
            note(
                f"{where} has both {twin!r} and {value!r}. If they are one thing, spell it one way."
            )
            return


def _identifier(table: Table, name: Any) -> None:
    note(
        f"{table.source}: column {name!r} looks like an identifier, from which nothing true can be"
        f" learned. {LEAVE_OUT}"
    )


def _answers(levels: list[str]) -> tuple[str, str] | None:
    """The mark between answers and an example, if the levels combine a few recurring parts."""
    for mark in ",;|+/":
        joined = [level for level in levels if mark in level]
        parts = {part.strip() for level in levels for part in level.split(mark)}
        wordy = not all(QUANTITY.match(part) for part in parts) or mark != "/"
        if len(joined) >= 3 and len(parts) < len(levels) and wordy:
            return mark, joined[0]
    return None


def _sentinel(values: Array) -> str | None:
    """A code such as -999 or 9999 at either end, with a wide gap between it and the rest."""
    values = values[~np.isnan(values)]
    for end in (values.min(), values.max()) if len(values) >= 10 else ():
        if SENTINEL.fullmatch(code := f"{end:.12g}"):
            rest = np.unique(values[values != end])
            rest = rest[abs(rest - end) > 2] if abs(end) > 9 else rest  # 998 and 999 come in pairs
            if len(rest) > 1:
                gap = abs(rest - end).min()
                lone_negative = end < 0 <= rest[0] and len(rest) > 10 and (values == end).sum() > 2
                if gap > np.ptp(rest) or (lone_negative and gap > 2 * np.median(np.diff(rest))):
                    return code
    return None
