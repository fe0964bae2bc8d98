"""Dates as people type them, as days since 1970."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

EPOCH, DAY = datetime(1970, 1, 1), timedelta(days=1)
ORDERS = ("dmy", "mdy")
MONTHS = "january february march april may june july august september october november december"
TIME = re.compile(r"(?:,?\s+|T)(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?$", re.I)
YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
YEAR_MONTH = re.compile(r"((?:19|20)\d\d)-(\d\d)")
YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
DAY_NAME = re.compile(r"(\d\d?)(?:st|nd|rd|th|\.)?[- /]?([a-z]{3,9})[-.,/ ]*(\d{4}|\d\d)", re.I)
NAME_DAY = re.compile(r"([a-z]{3,9})[-. ]+(\d\d?)(?:st|nd|rd|th)?[-, ]+(\d{4}|\d\d)", re.I)


def to_days(cell: Any, order: str) -> float | None:
    """None if the cell is no date with day and month in that `order`. Zones are moved to UTC."""
    if isinstance(cell, str):
        try:
            cell = _parse(cell.strip(), order)
        except ValueError:
            return None
    if isinstance(cell, datetime):
        return (cell - (EPOCH.replace(tzinfo=UTC) if cell.tzinfo else EPOCH)) / DAY
    return float((cell - EPOCH.date()).days) if isinstance(cell, date) else None


def show_days(days: float) -> str:
    moment = EPOCH + timedelta(seconds=round(days * DAY.total_seconds()))
    return moment.isoformat(" ").removesuffix(":00").removesuffix(" 00:00")


def _parse(text: str, order: str) -> datetime:
    if re.match(r"\d{4}-\d\d-\d\d.*(Z|[+-]\d\d:?\d\d)$", text):
        return datetime.fromisoformat(text)
    clock = TIME.search(text)
    year, month, day = _parts(text[: clock.start()] if clock else text, order)
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # as POSIX has it
    moment = datetime(century + int(year), month, int(day))
    if not clock:
        return moment
    hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
    return moment.replace(hour=hour, minute=int(clock[2])) + timedelta(seconds=float(clock[3] or 0))


def _parts(text: str, order: str) -> tuple[str, int, str]:
    """Year, month and day."""
    if found := YEAR_FIRST.fullmatch(text):
        return found[1], int(found[3]), found[4]
    if found := YEAR_MONTH.fullmatch(text):
        return found[1], int(found[2]), "1"
    if found := YEAR_LAST.fullmatch(text):
        day, month = (found[1], found[3]) if order == "dmy" else (found[3], found[1])
        return found[4], int(month), day
    if found := DAY_NAME.fullmatch(text):
        return found[3], _month(found[2]), found[1]
    if found := NAME_DAY.fullmatch(text):
        return found[3], _month(found[1]), found[2]
    raise ValueError(text)


def _month(name: str) -> int:
    return 1 + [each.startswith(name.lower()) for each in MONTHS.split()].index(True)
