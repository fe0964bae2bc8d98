"""Infers a column's type, and parses its cells as numbers, dates or times."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.files.tables.dates import ORDERS, to_days, to_time
from cwcf.files.tables.numbers import CURRENCY, TWO_NUMBERS, to_measurement, to_number
from cwcf.files.tables.table import Table

ZERO_LED = re.compile(r"0\d+(\.\d+)?")
# Versions, sections and mixtures, such as 1.2.10 and 5-10-10, are written like short dates.
THREE_PART_CODE = re.compile(r"[1-9]\d?([.-])[1-9]\d?\1[1-9]\d")
DOTTED_MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
SAMPLE = 2000  # at most so many distinct cells are examined to infer a column's type
FEW = 20  # a column with at most so many distinct cells may hold survey answers or codes
HOLES = dict.fromkeys(["", "?", "NA", "N/A", "NULL", "."], "nan")
AS_CATEGORIES = "Correct it, leave it empty or name it with --missing; or declare it categorical."
TWO_MARKS = (
    "can be read with a decimal point or a decimal comma. Say which with --decimal (`decimal:` in"
    " the pipeline), or save one number in a cell, without thousands separators."
)
TWO_ORDERS = (
    "can be read with the day or the month first. Say which with --date-order dmy or mdy"
    " (`date_order:` in the pipeline), write dates as 2024-03-31, or declare it categorical."
)
Reader = Callable[[Any, str], float | None]  # a cell, and a decimal mark or an order of dates
ByWay = dict[str, Array]  # the values under each decimal mark, or each order of dates
READERS: dict[str, tuple[Reader, Sequence[str]]] = {
    "time": (lambda cell, _: to_time(cell), "-"),
    "number": (to_number, ".,"),
    "censored": (to_measurement, ".,"),
    "date": (to_days, ORDERS),
}


def sample(table: Table, name: Any) -> Counter[Any]:
    """Returns a sample from which to infer a column's type: {cell: its number of rows}.

    It holds the first `SAMPLE` distinct cells, less those that are missing.
    """
    codes, cells = table.distinct(name)
    pairs = zip(cells[:SAMPLE], np.bincount(codes).tolist(), strict=False)
    return Counter({cell: count for cell, count in pairs if not table.is_missing(cell, True)})


def kind_of(table: Table, name: Any) -> str:
    """Infers whether a column is a "number", "date", "time" or "category".

    It takes the type that at least half of the filled cells have, unless they look like codes or
    survey answers.
    """
    if name in table.categorical or table.columns[name].dtype == bool:
        return "category"
    if plain_numbers(table, name) is not None:
        return "number"
    cells, votes = sample(table, name), Counter[str]()
    if zero_led(list(cells)) and all(DOTTED_MONTH.fullmatch(str(cell)) for cell in cells):
        return "date"  # 04.1998, though 11.1998 alone is a number
    for cell, count in cells.items():
        votes[kind_of_cell(cell)] += count
    # Bands such as <40, 40-60 and >60 are categories, but a test may be mostly below its limit.
    if votes["number"] and votes["number"] + votes["censored"] == votes.total():
        votes = Counter(number=votes.total())
    kind = next((k for k in ("number", "date", "time") if 2 * votes[k] >= votes.total()), None)
    are_answers = votes["category"] and len(cells) <= min(FEW, votes.total() / 3)  # as 0, 1, "more"
    is_text = (are_answers and kind != "date") or (table.typed and not cells)
    return "category" if not kind or is_text or _are_codes(table, list(cells), kind) else kind


def kind_of_cell(cell: object) -> str:
    """Returns the first kind in `READERS` that can parse the cell, or else "category"."""
    for kind, (read, ways) in () if isinstance(cell, bool) else READERS.items():
        if any(read(cell, way) is not None for way in ways):
            return kind
    return "category"


def _are_codes(table: Table, cells: list[Any], kind: str) -> bool:
    """Tells whether the cells are category codes that only look like numbers, times or dates."""
    texts = list(map(str, cells))
    if kind == "number":  # leading zeros mean codes, unless they are padding or a rare typo
        led, widths = zero_led(cells), {len(text.split(".")[0]) for text in texts}
        return bool(led) and (len(cells) <= FEW or (len(led) >= 3 and len(widths) > 1))
    if kind == "time":  # 5 m may be metres, and 1:40 a titre
        is_clock = any(re.search(r"(?i):|PT|[ap]\.?m|[dh]\D*\d", text) for text in texts)
        return not is_clock or all(re.fullmatch(r"1:\d+", text) for text in texts)
    fits = (way for way in ORDERS if all(to_days(cell, way) is not None for cell in cells))
    if all(re.fullmatch(r"1/\d+", text) for text in texts):  # titres, such as 1/2000
        return True
    if all(re.fullmatch(r"\d{4}[-/]\d\d", text) for text in texts):  # seasons, such as 2012-13
        return not any(fits)
    are_short = all(is_date_like_code(cell) for cell in cells if kind_of_cell(cell) == "date")
    return are_short and not ((ways := list(fits)) == ["dmy"] or table.stated.date_order in ways)


def is_date_like_code(cell: object) -> bool:
    return bool(THREE_PART_CODE.fullmatch(str(cell))) and kind_of_cell(cell) == "date"


def zero_led(cells: Sequence[object]) -> list[str]:
    return [cell for cell in cells if isinstance(cell, str) and ZERO_LED.fullmatch(cell)]


def numbers(table: Table, name: Any, read: Reader, cure: str = AS_CATEGORIES) -> Array:
    """Parses a column as (n,) floats, with NaN where a value is missing.

    `read(cell, decimal_mark)` parses the cells that are not plain numbers, and `cure` is the advice
    that ends an error message.
    """
    if (values := plain_numbers(table, name)) is None:
        values = _written_numbers(_Cells(table, name), read, cure)
    labels = table.value_labels.get(name, {})
    codes = [code for code, label in labels.items() if table.missing.is_missing_code(label)]
    if codes := codes + table.missing.missing_numbers:
        values = np.where(np.isin(values, codes), np.nan, values)
    if (infinite := np.isinf(values)).any():
        raise table.error(infinite.argmax(), name, f"the value is infinite. {cure}")
    return values


def plain_numbers(table: Table, name: Any) -> Array | None:
    """The fast path: (n,) floats if every cell is a number as Python writes it, or else None."""
    if (column := table.columns[name]).dtype.kind in "biuf":
        return column.astype(float, copy=False)
    values, has_points = table.once(name, _parse_plain)
    # `float` reads 1.200 as 1.2, which is wrong if the table has decimal commas.
    in_doubt = has_points and (table.separator == ";" or table.notation.decimal == ",")
    return None if in_doubt else values


def _parse_plain(table: Table, name: Any) -> tuple[Array | None, bool]:
    """Returns the cells as floats (None if `float` fails), and whether any text has a point."""
    cells = table.columns[name].tolist()
    if are_objects := table.columns[name].dtype == object:
        cells = [None if type(cell) is str and not cell else cell for cell in cells]
        is_simple, text = set(map(type, cells)) <= {float, int, type(None), np.float64}, ""
    else:  # float would read 1_2 as 12, and drop the zero of 0389
        text = "\n" + "\n".join(cells)
        is_simple = "_" not in text and not re.search(r"\n0\d", text)
    try:
        floats = cells if are_objects else map(float, map(HOLES.get, cells, cells))  # type: ignore
        return np.fromiter(floats, float, len(cells)) if is_simple else None, "." in text
    except (ValueError, OverflowError):
        return None, False


def dates(table: Table, name: Any, whole: bool = False) -> Array:
    """Parses a column of dates as (n,) days since 1970, with NaN where a value is missing.

    If `whole` is true, any time of day is dropped. It raises if the order of day and month is
    neither stated nor evident.
    """
    cells, stated = _Cells(table, name), table.stated.date_order
    read = partial(to_days, past=table.usual.past_years, whole=whole)
    complaint = f"is not a date like the others, such as 2024-03-31. {AS_CATEGORIES}"
    readings, doubts = cells.readings(read, [stated] if stated else ORDERS, complaint)
    order = table.notation.date_order if doubts.any() else next(iter(readings))
    cells.refuse(doubts & (order is None), TWO_ORDERS)
    return readings[order or ""][cells.codes]


def times(table: Table, name: Any) -> Array:
    """Parses a column of times of day or durations as (n,) days, with NaN where one is missing."""
    cells, complaint = _Cells(table, name), f"is not a time such as 14:30. {AS_CATEGORIES}"
    return cells.readings(*READERS["time"], complaint)[0]["-"][cells.codes]


class _Cells:
    """A column's distinct cells, so that each is parsed once however many rows hold it."""

    def __init__(self, table: Table, name: Any) -> None:
        self.table, self.name = table, name
        self.codes, cells = table.distinct(name)
        self.cells = [None if table.is_missing(cell, True) else cell for cell in cells]

    def refuse(self, faulty: Array | list[bool], message: str) -> None:
        """Raises for the first row whose cell is `faulty`, if there is one."""
        for row in np.flatnonzero(np.asarray(faulty)[self.codes])[:1]:
            raise self.table.error(row, self.name, f"{self.cells[self.codes[row]]!r} {message}")

    def readings(self, read: Reader, ways: Sequence[str], fault: str) -> tuple[ByWay, Array]:
        """Parses the cells in each of the `ways`, such as with a decimal point or a decimal comma.

        Returns the values for each way that can parse all the cells, and a mask of the cells on
        which those ways disagree. If no way can, it raises with the message `fault`.
        """
        whole = {}
        for way in ways:  # a wrong way is given up at the first cell that it cannot read
            lazy = (np.nan if cell is None else read(cell, way) for cell in self.cells)
            whole[way] = np.array(list(takewhile(lambda value: value is not None, lazy)))
        if not (whole := {way: whole[way] for way in ways if len(whole[way]) == len(self.cells)}):
            faults = ([c is not None and read(c, way) is None for c in self.cells] for way in ways)
            self.refuse(min(faults, key=sum), fault)
        first, last = next(iter(whole.values())), next(reversed(whole.values()))
        return whole, (first != last) & ~np.isnan(first)


def _written_numbers(cells: _Cells, read: Reader, cure: str) -> Array:
    """The slow path: parses formatted numbers, and refuses those whose meaning is ambiguous."""
    table, texts = cells.table, [cell if isinstance(cell, str) else "" for cell in cells.cells]
    complaint, joined = f"is not a number like the others. {cure}", "\n".join(texts)
    readings, doubts = cells.readings(read, table.stated.decimal or ".,", complaint)
    mark = (table.notation.decimal or ".") if doubts.any() else next(iter(readings))
    if len(signs := list(dict.fromkeys(CURRENCY.findall(joined)))) > 1:
        is_other = [signs[1] in CURRENCY.findall(text) for text in texts]
        cells.refuse(is_other, f"mixes the currencies {signs}. Use one.")
    if "%" in joined:  # beside 5%, a bare 7 could be 7% or 700%
        is_bare = (abs(readings[mark]) > 1) & ["%" not in text for text in texts]
        cells.refuse(is_bare, "stands among percentages. Give all or none a % sign.")
    if table.separator != ";":  # then a point alone is a decimal point, as in 1.234
        commas = np.array(["," in text for text in texts])
        are_lists = all(TWO_NUMBERS.fullmatch(text) for text in texts if "," in text)
        doubts = commas & (doubts | are_lists)
    if doubts.any() and table.notation.decimal is None:
        cells.refuse(doubts, TWO_MARKS)
    return readings[mark][cells.codes]
