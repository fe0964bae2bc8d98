"""Notes on columns that were read in a way that the user may not have meant."""

import datetime
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS
from cwcf.errors import note
from cwcf.files.tables.columns import FEW, is_date_like_code, plain_numbers, sample, zero_led
from cwcf.files.tables.dates import MONTHS, ORDERS, show_days, to_days
from cwcf.files.tables.names import fold, stem
from cwcf.files.tables.notation import is_null
from cwcf.files.tables.numbers import BOUND, is_number
from cwcf.files.tables.table import Table

QUANTITY = re.compile(r"[<>≤≥~=+\- ]*\d")  # how 5 kg and <0.1 begin
SENTINEL = re.compile(r"-?(9{2,}[78]?|8{3,}|7{3,})(\.9+)?|-[1789]|-10{2,}")
FULL_YEAR = re.compile(r"(?<![\d+])(?:1[89]|20)\d\d(?!\d)")
# A year with a few words or digits, as in "Spring 1998" or a month of another language.
LIKE_A_DATE = re.compile(rf".{{0,20}}{FULL_YEAR.pattern}.{{0,12}}|\d\d/\d\d")
MONTH = "|".join(name[:3] for name in MONTHS.split())
SHORTENED_DATE = re.compile(rf"(?i)\d\d?-({MONTH})|({MONTH})-\d\d")  # as a spreadsheet shows 5-9
SHORT_CODE = re.compile(r"\d{1,3} ?[-/\u2013] ?\d{1,3}|[A-Z]{2,}\d\w*")  # bands, ratios and genes
AMOUNT = r"-?(?:0|[1-9]\d{0,2})(?:[.,]\d+)?"
UNIT = r" ?(?:[^\W\d]|[%°'\"])[^\d]{0,8}"
# Several measurements in one cell, as in 118/76, 20 x 31 mm and 5'11".
JOINED = re.compile(rf"{AMOUNT}(?:(?:{UNIT}| ?[-/;:|*\u00d7\\] ?|,? ){AMOUNT}){{1,3}}(?:{UNIT})?")
MEASURED = re.compile(rf"[<>≤≥~]? ?\d+(?:[.,]\d+)?{UNIT}")
LEAVE_OUT = "Leave it out (in `cwcf fit`, with --id or --ignore)."


def about_categories(table: Table, name: Any, levels: list[str], declared: bool) -> None:
    """Warns if a categorical column looks like something else, such as identifiers or dates.

    `levels` are its categories. Most of the warnings are skipped if the user `declared` it
    categorical.
    """
    where = f"{table.source}, column {name!r},"
    about_near_twins(levels, where)
    _about_na(table, name, levels)
    joined, many = list(filter(JOINED.fullmatch, levels)), max(10, len(levels) / 2)
    are_measured = len(joined) + sum(bool(MEASURED.fullmatch(level)) for level in levels) > many
    is_unique = len(table) >= 20 and len(levels) > 0.9 * len(table)
    if is_unique and not are_measured and not _answers(levels):
        _identifier(table, name)
        return
    if declared:
        return
    if len(levels) == 1 and sample(table, name).total() < len(table):
        _about_ticks(table, name, levels[0])
    words = [level for level in levels if not is_number(level)]
    quantities = [level for level in levels if QUANTITY.match(level)]
    phrases = [level for level in levels if " " in level]
    # A few values that recur, such as 20-24 and 25-29, are bands.
    if len(joined) > many and (len(levels) > 2 * FEW or len(levels) > len(table) / 3):
        note(
            f"{where} seems to hold several measurements in a cell, such as {joined[-1]!r}, and is"
            f" read as {len(levels)} unordered categories. Split it into a column for each"
            " measurement, and price those as one group."
        )
    elif answers := _answers(levels):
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
    elif len(dated := list(filter(LIKE_A_DATE.fullmatch, levels))) > many:
        note(
            f"{where} is read as {len(levels)} unordered categories, such as {dated[-1]!r}. If they"
            " are dates, write them as 2024-03-31 or 2024-03; if not, declare the column"
            " categorical."
        )
    elif len(quantities) > many:  # a few bands, such as 20-29, are categories
        note(
            f"{where} is read as {len(levels)} unordered categories, such as {quantities[-1]!r}."
            " If they are amounts, write them as plain numbers; if not, declare the column"
            " categorical."
        )
    elif words and len(levels) - len(words) > 1:
        note(
            f"{where} has words such as {words[0]!r} beside numbers, and is read as {len(levels)}"
            " unordered categories. Correct a slip, name a hole with --missing, or declare the"
            " column categorical."
        )
    elif len(phrases) > len(levels) / 2 > 2 and len(levels) > 0.7 * sample(table, name).total():
        note(
            f"{where} looks like free text, such as {phrases[0]!r}, and is read as categories."
            " Leave it out (in `cwcf fit`, with --ignore), or declare it categorical."
        )


def _about_na(table: Table, name: Any, levels: list[str]) -> None:
    """Says how "NA" was read, since it can be a missing value or a category."""
    where = f"{table.source}, column {name!r}, has 'NA', which is read as"
    if table.typed or table.missing.is_missing_code("NA") or all(map(is_number, levels)):
        return
    if "NA" in levels:
        note(f"{where} a category. If it means missing, give --missing NA (None in Python).")
    elif any(isinstance(cell, str) and cell == "NA" for cell in table.distinct(name)[1]):
        note(f"{where} missing. If it is a category, spell it out, as in 'North America'.")


def as_tick_box(table: Table, name: Any, values: Array) -> Array | None:
    """Reads a column of only ones and empty cells as a checkbox.

    Returns the parsed `values` (n,) with 0 for the blanks, or None for any other kind of column. If
    the blanks were taken as unmeasured, the feature would always be 1, and so be useless.
    """
    ticked, blank = values == 1, np.isnan(values)
    if not (blank.any() and (ticked | blank).all() and ticked.sum() >= FEW_ROWS):
        return None
    if not any(is_null(cell) or cell == "" for cell in table.distinct(name)[1]):
        return None  # a word such as NA says "missing" outright
    return 1.0 * ticked


def about_tick_boxes(table: Table, names: list[Any]) -> None:
    """Names, in one warning, all the columns that `as_tick_box` has read as checkboxes."""
    if names:
        which = "column {}, has" if len(names) == 1 else "columns {}, each have"
        note(
            f"{table.source}, {which.format(', '.join(map(repr, names)))} only 1 and blanks. Such"
            " a column is read as a tick box, in which a blank is 0. If a blank may also mean that"
            " nobody looked, write 0 for each unticked box."
        )


def _about_ticks(table: Table, name: Any, value: str) -> None:
    """Warns that a column of one value and blanks may be a checkbox."""
    if len(table) >= 10:
        note(
            f"{table.source}, column {name!r}, has only {value!r} and blanks, which count as"
            " missing. If a blank is an unticked box, name the column with --blank-is-no"
            " (`blank_is_no:` in the pipeline; in Python, fill the blanks with 'no')."
        )


def _is_date_cell(cell: object) -> bool:
    return isinstance(cell, datetime.date) or bool(SHORTENED_DATE.fullmatch(str(cell)))


def check_no_code_became_a_date(table: Table, name: Any, levels: Sequence[str] = ()) -> None:
    """Raises if a spreadsheet seems to have turned some of a column's codes into dates.

    For example, it turns the band 5-9 into 9 May, and leaves 15-19 beside it as it is. `levels` are
    the categories that a fitted model knows for this column, if any.
    """
    codes, cells = table.distinct(name)
    texts = (text for text in [*cells, *levels] if isinstance(text, str))
    if not (code := next(filter(SHORT_CODE.fullmatch, texts), None)):
        return
    unlisted = (None if is_null(cell) or str(cell) in levels else cell for cell in cells)
    are_dates = np.array(list(map(_is_date_cell, unlisted)))
    if are_dates.any():
        rows = np.flatnonzero(are_dates[codes])
        raise table.error(
            rows[0],
            name,
            f"{str(cells[codes[rows[0]]]).removesuffix(' 00:00:00')} is one of {len(rows):,} dates"
            f" among codes such as {code!r}. A spreadsheet makes a date of a code such as 5-9."
            " Format the column as text, and enter these cells again.",
        )


def about_dates(table: Table, name: Any) -> None:
    """Warns if a two-digit year was moved back a century to keep it out of the future."""
    order = table.notation.date_order or ORDERS[0]
    texts = [cell for cell in table.distinct(name)[1] if isinstance(cell, str)]
    for text in (text for text in texts if not FULL_YEAR.search(text)):
        if (days := to_days(text, order, past=True)) != to_days(text, order) and days is not None:
            note(
                f"{table.source}, column {name!r}, has two-digit years. No past case lies in the"
                f" future, so {text!r} is taken to be in the 20th century, in"
                f" {show_days(days)[:4]}. If that is wrong, write four-digit years."
            )
            return


def about_times(table: Table, name: Any) -> None:
    """Warns if a column mixes 12:30 with 1:12:30, since the former may be minutes and seconds."""
    texts = {str(cell).count(":"): cell for cell in sample(table, name) if isinstance(cell, str)}
    if 1 in texts and 2 in texts:
        note(
            f"{table.source}, column {name!r}, has both {texts[1]!r} and {texts[2]!r}. The first is"
            " read as hours and minutes. If it is minutes and seconds, put 0: before it."
        )


@np.errstate(over="ignore")  # the gap between two huge values is infinite
def about_numbers(table: Table, name: Any, values: Array) -> None:
    """Warns if a numeric column may hold checkboxes, codes, censored values or identifiers."""
    where = f"{table.source}, column {name!r},"
    filled = values[~np.isnan(values)]
    if 0 < len(filled) < len(values) and filled.min() == filled.max():
        _about_ticks(table, name, f"{filled[0]:g}")
    labels = table.value_labels.get(name, {})
    if met := [code for code in labels if not isinstance(code, str) and code in filled]:
        met.sort(key=lambda code: not table.is_missing(labels[code], True))  # likely holes first
        examples = ", ".join(f"{code:g} has {labels[code]!r}" for code in met[:5])
        note(
            f"{where} is read as numbers, since only some have labels, as {examples}. The file does"
            " not declare these missing. If one is, give its label or its code with --missing."
        )
    if plain_numbers(table, name) is None:
        cells = [cell for cell in table.distinct(name)[1] if isinstance(cell, str)]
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
    about_sentinels(values, where, "`missing:` in the pipeline; NaN in Python")
    if isinstance(name, str) and len(values) >= 20 and (values % 1 == 0).all():
        counted = (np.diff(values) > 0).all() or np.ptp(values) < 2 * len(values)
        named = fold(name).replace("_", " ").split()[-1:] in (["id"], ["no"], ["number"], ["key"])
        if (counted or named) and len(np.unique(values[:1000])) == len(values[:1000]):
            _identifier(table, name)


def about_sentinels(values: Array, where: str, elsewhere: str) -> None:
    """Warns if `values` hold a number such as -999 that is probably a code for missing.

    `where` names the values in the warning. It suggests the `--missing` option, and `elsewhere`
    says how to do the same outside the command line.
    """
    if (code := _sentinel(values)) is not None:
        note(
            f"{where} has {code}, far from its other values, and it is read as a measurement. If it"
            f" means missing, give --missing={code} ({elsewhere})."
        )


def about_near_twins(values: list[str], where: str) -> None:
    """Warns of values that differ only in case or punctuation.

    They are not merged, because AA and aa can be different things.
    """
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
    """Detects multiple-choice cells such as "a;b", whose levels combine a few recurring parts.

    Returns the separator and an example, or None.
    """
    for mark in ",;|+/":
        joined = [level for level in levels if mark in level]
        parts = {part.strip() for level in levels for part in level.split(mark)}
        wordy = not all(QUANTITY.match(part) for part in parts) or mark != "/"
        if len(joined) >= 3 and len(parts) < len(levels) and wordy:
            return mark, joined[0]
    return None


def _sentinel(values: Array) -> str | None:
    """Returns a likely missing-value code such as -999 or 9999, or None.

    It must be the least or greatest value, with a wide gap between it and the rest.
    """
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
