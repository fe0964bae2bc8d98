"""What a column holds, and its cells as numbers or dates."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.errors import InputError
from cwcf.tables.dates import ORDERS, to_days
from cwcf.tables.numbers import CURRENCY, to_flag, to_measurement, to_number
from cwcf.tables.table import Table

ZERO_LED = re.compile(r"0\d+(\.\d+)?")
# Versions, sections and mixtures, such as 1.2.10 and 5-10-10, are written like short dates.
THREE_PART_CODE = re.compile(r"[1-9]\d?([.-])[1-9]\d?\1[1-9]\d")
SAMPLE = 2000  # cells that vote on a column's kind
FEW_CODES = 20
HOLES = dict.fromkeys(["", "?", "NA", "N/A", "NULL", "."], "nan")
AS_CATEGORIES = "Correct it, leave it empty or name it with --missing; or declare it categorical."


def sample(table: Table, name: Any) -> Counter[Any]:
    """How often each filled cell occurs, in rows spread evenly over the table."""
    column = table.columns[name]
    step = 1 if column.dtype == object else len(column) // SAMPLE + 1
    for cells in (column[::step], column):  # all of it, if it is nearly empty
        codes, distinct = Table(table.source, {name: cells}, table.rows).distinct(name)
        pairs = zip(distinct[:SAMPLE], np.bincount(codes).tolist(), strict=False)
        counts = Counter({cell: n for cell, n in pairs if not table.is_missing(cell, True)})
        if step == 1 or counts.total() > SAMPLE / 20:
            break
    return counts


def kind_of(table: Table, name: Any) -> str:
    """ "number", "date" or "category": what at least half of the filled cells are."""
    stored = table.columns[name].dtype.kind
    if name in table.categorical or stored == "b":
        return "category"
    if stored in "iuf":
        return "number"
    cells, votes = sample(table, name), Counter[str]()
    if stored == "T" and plain_numbers(table, name) is not None:
        return "category" if _are_codes(list(cells)) else "number"
    for cell, count in cells.items():
        votes[_kind_of_cell(cell)] += count
    # Seasons such as 2011-12 and 2012-13 only look like months.
    seasons = votes["category"] and all(re.fullmatch(r"\d{4}-\d\d", str(cell)) for cell in cells)
    if votes["date"] and not seasons and 2 * votes["date"] >= votes.total():
        return "category" if _only_look_like_dates(table, list(cells)) else "date"
    # Bands such as <40, 40-60 and >60 are categories, but a test may be mostly below its limit.
    censored = votes["number"] and votes["number"] + votes["censored"] == votes.total()
    if censored or 2 * votes["number"] >= votes.total():
        return "category" if _are_codes(list(cells)) else "number"
    return "category"


def _only_look_like_dates(table: Table, cells: list[Any]) -> bool:
    """Cells such as 1.2.10 are dates if all can be, and only day first or in a stated order."""
    if not all(is_date_like_code(cell) for cell in cells if _kind_of_cell(cell) == "date"):
        return False
    fits = [way for way in ORDERS if all(to_days(cell, way) is not None for cell in cells)]
    return not (fits == ["dmy"] or table.stated.date_order in fits)


def is_date_like_code(cell: Any) -> bool:
    return bool(THREE_PART_CODE.fullmatch(str(cell))) and _kind_of_cell(cell) == "date"


def _kind_of_cell(cell: Any) -> str:
    if isinstance(cell, bool):
        return "category"
    for kind, read, ways in [
        ("number", to_number, ".,"),
        ("censored", to_measurement, ".,"),
        ("date", to_days, ORDERS),
    ]:
        if any(read(cell, way) is not None for way in ways):
            return kind
    return "category"


def zero_led(cells: Any) -> list[str]:
    return [cell for cell in cells if isinstance(cell, str) and ZERO_LED.fullmatch(cell)]


def _are_codes(cells: list[Any]) -> bool:
    """Leading zeros mark codes, unless they pad many numbers to one width or are a rare slip."""
    if not (led := zero_led(cells)):
        return False
    padded = len({len(str(cell).split(".")[0]) for cell in cells}) == 1
    return len(cells) <= FEW_CODES or (len(led) >= 3 and not padded)


def numbers(table: Table, name: Any, cure: str = AS_CATEGORIES, exact: bool = False) -> Array:
    """(n,) floats; NaN is missing. If `exact`, a censored value such as <2.5 is refused."""
    values = plain_numbers(table, name)
    if values is None:
        values = _Cells(table, name).numbers(to_number if exact else to_measurement, cure)
    if codes := table.missing.missing_numbers:
        values = np.where(np.isin(values, codes), np.nan, values)
    if (infinite := np.isinf(values)).any():
        raise table.error(infinite.argmax(), name, f"the value is infinite. {cure}")
    return values


def plain_numbers(table: Table, name: Any) -> Array | None:
    """The common case, many times faster: all is written as Python would write it."""
    column = table.columns[name]
    if column.dtype.kind in "biuf":
        return column.astype(float, copy=False)
    if column.dtype == object:
        cells = [None if type(cell) is str and not cell else cell for cell in column.tolist()]
        only_numbers = set(map(type, cells)) <= {float, int, type(None), np.float64}
        return np.array(cells, float) if only_numbers else None
    if id(column) not in table.parsed:
        table.parsed[id(column)] = column, *_parse_plain(column)
    _, values, has_points = table.parsed[id(column)]
    # float has read 1.200 as 1.2, whatever the decimal mark.
    in_doubt = has_points and (table.separator == ";" or table.notation.decimal == ",")
    return None if in_doubt else values


def _parse_plain(column: Array) -> tuple[Array | None, bool]:
    """A file's column of text as floats if it is that simple, and whether any has a point."""
    cells = column.tolist()
    if "_" in (typed := "".join(cells)):  # float would read 1_2 as 12
        return None, False
    try:
        floats = map(float, map(HOLES.get, cells, cells))  # type: ignore[arg-type]
        return np.fromiter(floats, float, len(cells)), "." in typed
    except ValueError:
        return None, False


def flags(table: Table, name: Any) -> Array:
    """A column that held 0 and 1 in training, and may now say True or yes."""
    if table.columns[name].dtype.kind not in "biuf":
        cells = _Cells(table, name)
        if None not in (values := list(cells.read(lambda cell, _: to_flag(cell), ""))):
            return np.array(values)[cells.codes]
    return numbers(table, name)


def dates(table: Table, name: Any) -> Array:
    """(n,) days since 1970; NaN is missing."""
    cells, stated = _Cells(table, name), table.stated.date_order
    complaint = f"is not a date like the others, such as 2024-03-31. {AS_CATEGORIES}"
    readings = cells.readings(to_days, [stated] if stated else ORDERS, complaint)
    order = next(iter(readings))
    if (place := _first_difference(readings)) is not None:
        if (settled := table.notation.date_order) is None:
            raise cells.refuse(
                place,
                "can be read with the day or the month first. Say which with --date-order dmy or"
                " mdy (`date_order:` in the pipeline), or write dates as 2024-03-31. If these are"
                " no dates, declare the column categorical.",
            )
        order = settled
    return readings[order][cells.codes]


def _first_difference(readings: dict[str, Array]) -> int | None:
    first, last = (list(readings.values())[each] for each in (0, -1))
    differs = (first != last) & ~np.isnan(first)
    return int(differs.argmax()) if differs.any() else None


class _Cells:
    """A column's distinct cells, each read once."""

    def __init__(self, table: Table, name: Any) -> None:
        self.table, self.name = table, name
        self.codes, self.cells = table.distinct(name)
        self.missing = [table.is_missing(cell, True) for cell in self.cells]

    def refuse(self, place: int, message: str) -> InputError:
        row = (self.codes == place).argmax()
        return self.table.error(row, self.name, f"{self.cells[place]!r} {message}")

    def read(self, read: Callable[[Any, str], Any], way: str) -> Iterator[Any]:
        pairs = zip(self.cells, self.missing, strict=True)
        return (np.nan if missing else read(cell, way) for cell, missing in pairs)

    def readings(self, read: Callable[..., Any], ways: Any, complaint: str) -> dict[str, Array]:
        """The cells' values under each way of reading that fits them all."""
        whole = {}
        for way in ways:  # a wrong way is given up at the first cell that it cannot read
            values = list(takewhile(lambda value: value is not None, self.read(read, way)))
            if len(values) == len(self.cells):
                whole[way] = np.array(values)
        if not whole:
            tried = [list(self.read(read, way)) for way in ways]
            closest = min(tried, key=lambda reading: reading.count(None))
            raise self.refuse(closest.index(None), complaint)
        return whole

    def numbers(self, read: Callable[[Any, str], Any], cure: str) -> Array:
        table, complaint = self.table, f"is not a number like the others. {cure}"
        readings = self.readings(read, table.stated.decimal or ".,", complaint)
        mark: str | None = next(iter(readings))
        self._check_units(next(iter(readings.values())))
        if (place := _first_difference(readings)) is not None:  # such as 1,234 throughout
            mark = table.notation.decimal
            if mark is None and (table.separator == ";" or "," in self.cells[place]):
                raise self.refuse(
                    place,
                    "can be read with a decimal point or a decimal comma. Say which with --decimal"
                    " (`decimal:` in the pipeline), or save numbers without thousands separators.",
                )
        return readings[mark or "."][self.codes]

    def _check_units(self, values: Array) -> None:
        typed = "\n".join(cell for cell in self.cells if isinstance(cell, str))
        if len(signs := list(dict.fromkeys(CURRENCY.findall(typed)))) > 1:
            other = [signs[1] in CURRENCY.findall(str(cell)) for cell in self.cells]
            raise self.refuse(other.index(True), f"mixes the currencies {signs}. Use one.")
        if "%" in typed:  # beside 5%, a bare 7 could be 7% or 700%
            for place in np.flatnonzero(abs(values) > 1).tolist():
                if "%" not in str(self.cells[place]):
                    raise self.refuse(place, "stands among percentages. Give all or none a % sign.")
