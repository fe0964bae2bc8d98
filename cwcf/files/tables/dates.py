"""Dates as days since 1970, and times of day and durations as days.

Only the standard library is used, since a saved model reads them with NumPy alone.
"""

import re
from datetime import UTC, date, datetime, time, timedelta

EPOCH, DAY = datetime(1970, 1, 1), timedelta(days=1)
ORDERS = ("dmy", "mdy")
MONTHS = "january february march april may june july august september october november december"
ISO = re.compile(r"\d{4}(-\d\d-\d\d|(-\d\d-\d\d[T ]\d\d|\d{4}T)[\d:.,Z+-]*)")
WEEKDAY = r"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
CLOCK = re.compile(  # the time after a date, with any UTC offset and zone name
    r"(?:,?\s+(?:at )?|[T:_-])([01]?\d|2[0-4])[:.]([0-5]\d)(?:[:.](\d\d(?:[.,]\d+)?))?(?!\d)"
    r"\s*(?:([ap])\.?m\b\.?)?\s*(?:Z|(?-i:[A-Z]{3,4}))?\s*(?:([+-])(\d\d?):?(\d\d)?)?"
    r"\s*(?:\(.*\)|\[.*\]|[a-z][\w/]{2,})?",
    re.I,
)
YEAR, NAME, DAY_NUMBER = r"(?P<y>\d{4}|\d\d)", r"(?P<m>[a-z]{3,9})", r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
FULL_YEAR = r"(?P<y>(?:19|20)\d\d)"
FORMS = [
    r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
    rf"{DAY_NUMBER}\.?[- /]?{NAME}[-.,/ ]*{YEAR}",
    rf"{NAME}[-. ]+{DAY_NUMBER}[-, ]+{YEAR}",
    # A month, a quarter or a week stands for its first day.
    rf"{FULL_YEAR}(?:[-/](?=\d\d)|-?m)(?P<m>\d\d?)",
    rf"(?P<m>\d\d?)(?:[-/]|(?<=\d\d)\.){FULL_YEAR}",
    rf"{NAME}[-.,/ ]*{FULL_YEAR}",
    rf"{FULL_YEAR}[-/ ]?{NAME}",
    r"(?P<m>[a-z]{3}|[a-z]{4,9}(?=\W))(?:[-/]| ?['\u2019])?(?P<y>\d\d)",  # but Apr 12 is a day
    rf"{FULL_YEAR}[-/ ]?q(?P<q>[1-4])",
    rf"q(?P<q>[1-4])[-/ ]?{FULL_YEAR}",
    rf"{FULL_YEAR}-?w(?P<w>\d\d?)",
]
YEAR_LAST = {way: rf"(?P<{way[0]}>\d\d?)([-/.]) ?(?P<{way[1]}>\d\d?)\2 ?{YEAR}" for way in ORDERS}
DATES = {way: [re.compile(WEEKDAY + form) for form in (YEAR_LAST[way], *FORMS)] for way in ORDERS}
TIME = re.compile(
    r"(?:(-?\d+) days?,? )?([+-]?)(\d+)(?=:| ?[ap])"
    r"(?::([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?)(?:Z|[+-]\d\d(?::\d\d)?)?)?)?\s*(?:([ap])\.?m\.?)?",
    re.I,
)
UNITS = ("d(?:ays?)?", "h(?:ours?|rs?)?", "m(?:in(?:ute)?s?)?", "s(?:ec(?:ond)?s?)?")
DURATION = re.compile(
    r"P?(?=T?\d)" + "T?".join(rf"(?:(\d+(?:\.\d+)?) ?{unit}[, ]*)?" for unit in UNITS), re.I
)


def to_days(cell: object, order: str, past: bool = False, whole: bool = False) -> float | None:
    """Parses a date as days since 1970, or returns None if it is not a date.

    `order` is "dmy" or "mdy", and says how to read 03/04/2024. A time with a UTC offset is
    converted to UTC. If `whole` is true, the time and the offset are dropped instead.

    A two-digit year lies in 1969 to 2068. If `past` is true and the date would then lie in the
    future, it is moved back a century.
    """
    if isinstance(cell, str):
        try:
            cell = _parse(cell.strip(), order, past, whole)
        except (ValueError, OverflowError):
            return None
    cell = getattr(cell, "start_time", cell)  # a pandas Period stands for its start
    if whole and isinstance(cell, datetime):
        cell = cell.date()
    if isinstance(cell, datetime):
        return (cell - (EPOCH.replace(tzinfo=UTC) if cell.tzinfo else EPOCH)) / DAY
    return float((cell - EPOCH.date()).days) if isinstance(cell, date) else None


def to_time(cell: object) -> float | None:
    """Parses a time of day or a duration as days, or returns None.

    It accepts forms such as "14:30", "2:30 PM", "1 day, 2:00:00", "PT90M" and "1h 30m".
    """
    if isinstance(cell, timedelta):
        return cell / DAY
    text = str(cell).strip() if isinstance(cell, str | time) else ""
    if found := TIME.fullmatch(text):
        seconds = _seconds(*found.group(3, 4, 5, 6)) * (-1 if found[2] == "-" else 1)
        return (86400 * float(found[1] or 0) + seconds) / 86400
    if found := DURATION.fullmatch(text):
        days, hours, minutes, seconds = map(float, found.groups("0"))
        return (86400 * days + 3600 * hours + 60 * minutes + seconds) / 86400
    return None


def show_days(days: float) -> str:
    moment = EPOCH + timedelta(seconds=round(days * DAY.total_seconds()))
    return moment.isoformat(" ").removesuffix(":00").removesuffix(" 00:00")


def show_time(days: float) -> str:
    minutes, seconds = divmod(round(abs(days) * 86400, 6), 60)
    text = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
    return "-" * bool(days < 0) + text.removesuffix(":00")


def _seconds(hours: str, minutes: str | None, seconds: str | None, half: str | None) -> float:
    hour = float(hours) % 12 + 12 * (half.lower() == "p") if half else float(hours)
    return 3600 * hour + 60 * int(minutes or 0) + float((seconds or "0").replace(",", "."))


def _parse(text: str, order: str, past: bool, whole: bool) -> datetime:
    if ISO.fullmatch(text):
        return datetime.fromisoformat(text)
    seconds = 0.0
    if clock := CLOCK.search(text):
        ahead = clock[5] and _seconds(clock[6], clock[7], None, None) * int(f"{clock[5]}1")
        seconds = _seconds(*clock.group(1, 2, 3, 4)) - (ahead or 0)
        text = f"{text[: clock.start()]} {text[clock.end() :]}".strip()
    if not (found := next(filter(None, (form.fullmatch(text) for form in DATES[order])), None)):
        raise ValueError(text)
    parts = found.groupdict()
    year, day = int(parts["y"]), int(parts.get("d", 1))
    if "w" in parts:
        return datetime.fromisocalendar(year, int(parts["w"]), 1)
    month: str | int = parts["m"].lower() if "m" in parts else 3 * int(parts["q"]) - 2
    if isinstance(month, str) and not month.isdecimal():
        month = 1 + [name.startswith(month) for name in MONTHS.split()].index(True)
    if len(found["y"]) == 2:
        year += 2000 if year < 69 else 1900
        year -= 100 * (past and date(year, int(month), day) > date.today() + DAY)
    return datetime(year, int(month), day) + timedelta(seconds=0 if whole else seconds)
