"""Numbers as people type them: decimal commas, grouped digits, currency signs."""

import re
import unicodedata
from datetime import timedelta
from decimal import Decimal
from numbers import Real

MISSING = {"", "?", "na", "n/a", "n.a.", "nan", "null", "#n/a", "#null!", "<na>", "\\n"}
# These could be real categories, so they mean "missing" only among numbers.
MISSING_NUMBER = MISSING | {"none", "-", "--", "\u2013", "\u2014", ".", "missing"}
SHEET_ERROR = re.compile(r"#[¡¿]?[A-ZА-ЯÀ-Ý][A-ZА-ЯÀ-Ý/0.]+[!?]|#N/?[ABDV]|Err:5\d\d")  # as #DIV/0!
CURRENCY = re.compile(
    r"(?:US|CA|AU|NZ|HK|[CAR])?[$€£¥₹₩₽₺₪]|\b(?:USD|EUR|GBP|CAD|CHF|JPY|AUD|BRL|CZK|PLN|INR|Kč|zł|kr)\b"
)


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?![,\d])"
    return re.compile(
        rf"[+-]?(?:(?:{groups}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?", re.ASCII
    )


BOUND = re.compile(r"\s*([<>]=?|[≤≥])\s*(.+)")
BEYOND = 1e-5  # <2.5 is read as this share below 2.5, which is enough to survive single precision
TWO_NUMBERS = re.compile(r"[1-9]\d*,[1-9]\d{3,}")  # 100,1000 is more often a list than 100.1
FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0}
PLAIN = {mark: re.compile(rf"-?\d+(?:[{mark}]\d+)?", re.ASCII) for mark in ".,"}
PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_missing(cell: object, among_numbers: bool = False) -> bool:
    words = MISSING_NUMBER if among_numbers else MISSING
    return isinstance(cell, str) and (cell.strip().casefold() in words or is_sheet_error(cell))


def is_sheet_error(cell: object) -> bool:
    return isinstance(cell, str) and cell[:1] in "#E" and bool(SHEET_ERROR.fullmatch(cell))


def to_number(cell: object, decimal: str) -> float | None:
    """Parses a cell as a number with this decimal mark, or returns None."""
    if not isinstance(cell, str):
        if isinstance(cell, timedelta):
            return cell / timedelta(days=1)
        try:
            return float(cell) if isinstance(cell, Real | Decimal) else None
        except OverflowError:
            return None
    if PLAIN[decimal].fullmatch(cell):  # the common case, many times faster
        return float(cell.replace(",", "."))
    text = CURRENCY.sub("", unicodedata.normalize("NFKC", cell)).strip().removeprefix("'")
    text = re.sub(r"^[-\u2212\u2013]\s*", "-", text).replace("\u2212", "-")
    text = text[2:-1] if text.startswith('="') else text  # ="007" escapes Excel's conversions
    if accounting := re.fullmatch(r"\(\s*(.*?)\s*\)|(.*\d)-", text):
        text = f"-{accounting[1] or accounting[2]}"
    if text.casefold().lstrip("+-") in ("inf", "infinity"):
        return float(text)
    divisor, text = (100, text[:-1].rstrip()) if text.endswith("%") else (1, text)
    if not PATTERNS[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^\d{decimal}eE+-]", "", text).replace(decimal, ".")) / divisor


def to_measurement(cell: object, decimal: str) -> float | None:
    """Like `to_number`, but also reads a censored value such as <2.5, as just past its limit."""
    if not (isinstance(cell, str) and (bound := BOUND.fullmatch(cell))):
        return to_number(cell, decimal)
    if (limit := to_number(bound[2], decimal)) is None:
        return None
    step = BEYOND * (abs(limit) or BEYOND)
    return limit - step if bound[1][0] in "<≤" else limit + step


def first_number(cell: object, marks: str = ".,") -> float | None:
    """The cell's value under the first decimal mark that fits it."""
    return next((found for mark in marks if (found := to_number(cell, mark)) is not None), None)


def is_number(cell: object) -> bool:
    return any(to_measurement(cell, mark) is not None for mark in ".,")


def to_flag_or_number(cell: object, decimal: str) -> float | None:
    """Like `to_measurement`, but also reads words such as True and no as 1 and 0.

    It is for a feature that held only 0 and 1 in training.
    """
    return FLAGS.get(str(cell).strip().casefold(), to_measurement(cell, decimal))


def to_flag(cell: object) -> float | None:
    """1 or 0 for True, yes, 1.0 and their opposites; None for anything else."""
    number = FLAGS.get(str(cell).strip().casefold(), first_number(cell))
    return number if number in (0, 1) else None
