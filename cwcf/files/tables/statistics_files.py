"""Stata, SPSS and SAS files: their text, dates, durations and value labels."""

import re
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError, note
from cwcf.files.limits import LIMITS
from cwcf.files.tables.table import Table, check_size
from cwcf.files.tables.text import NAME_ENCODING
from cwcf.files.tables.typed_files import HEAD, typed_table

KINDS = {"Stata": "dta", "SPSS": "sav", "SAS": "sas7bdat", "SAS transport": "xport"}
# These programs keep a date as a count of units since an epoch, and only its display format says
# so. Each entry is how such formats begin, and the unit. A "duration" is in seconds.
SAS_CLOCKS = [
    (r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|EURDFDT|(E|B|IS)8601(D[TNZX]|LX)", "second"),
    (r"TIME|TOD|HHMM|HOUR|MMSS|NLTIM|(E|B|IS)8601(T|LZ)", "duration"),
    (
        r"DATE|DAY|DDMMYY|DOWNAME|EURDF|JULDAY|JULIAN|MINGUO|MMDDYY|MMYY|MON(NAME|TH|YY)|NENGO"
        r"|NLDATE|QTR|WEEK|WORDDAT|YEAR|YY(MM|MON|Q|WEEK)|(E|B|IS)8601DA",
        "day",
    ),
]
CLOCKS = {
    "Stata": [
        (r"%-?t[cC]", "millisecond"),
        (r"%-?t?d", "day"),
        (r"%-?tw", "week"),
        (r"%-?tm", "month"),
        (r"%-?tq", "quarter"),
        (r"%-?th", "half-year"),
        (r"%-?ty", "year"),
    ],
    "SPSS": [(r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS", "second"), (r"[DM]?TIME", "duration")],
    "SAS": SAS_CLOCKS,
    "SAS transport": SAS_CLOCKS,
}
MILLISECONDS = {"millisecond": 1, "second": 1000, "duration": 1000, "day": 86_400_000}
MONTHS = {"month": 1, "quarter": 3, "half-year": 6}
UNICODE_STATA = re.compile(rb"<stata_dta><header><release>(?!117)")


def read_statistics(
    file: IO[bytes], path: Path, kind: str, encoding: str | None, head: bool
) -> Table:
    """Reads a Stata, SPSS or SAS file.

    A column with value labels becomes categorical only if every value has a label.

    Those categories are ordered if SPSS calls the column ordinal. With `head`, only the first
    rows are read.
    """
    is_old_stata = kind == "Stata" and not UNICODE_STATA.match(file.read(40))
    # Codes that SPSS declares missing are listed only if they are asked for.
    declared = {"user_missing": True} if kind == "SPSS" else {}
    about = _read(file, path, kind, encoding, metadataonly=True, **declared)[1]
    check_size(path, about.number_rows or 0, about.number_columns)  # not all state their rows
    most = (HEAD if head else LIMITS["cells"]) // about.number_columns + 1
    frame = _read(file, path, kind, encoding, row_limit=most, disable_datetime_conversion=True)[0]

    def text(cell: Any) -> Any:
        if not (encoding and isinstance(cell, str)):
            return cell
        try:
            return cell.encode("latin-1").decode(encoding)
        except UnicodeError as error:
            raise InputError(f"{path} is not {encoding} ({error}). {NAME_ENCODING}") from None

    columns, labels, coded, scales = {}, {}, set(), {}
    for stored, column in frame.items():
        name, shown_as = text(stored), about.original_variable_types[stored] or ""
        if column.dtype.kind not in "iuf" and encoding:
            column = column.map(text)
        columns[name] = column
        unit = next((unit for start, unit in CLOCKS[kind] if re.match(start, shown_as)), None)
        if unit and about.readstat_variable_types[stored] != "string":
            epoch = "1582-10-14" if kind == "SPSS" else "1960-01-01"
            columns[name] = _moments(column.to_numpy(float, na_value=np.nan), unit, epoch)
        elif own := about.variable_value_labels.get(stored):
            holes = about.missing_ranges.get(stored, ())
            labels[name] = {
                text(code): text(label)
                for code, label in own.items()
                if not any(hole["lo"] <= code <= hole["hi"] for hole in holes)
            }
            if column.dropna().isin(list(labels[name])).all():
                coded.add(name)
                if about.variable_measure.get(stored) == "ordinal":
                    scales[name] = sorted(labels[name])
    table = typed_table(type(frame)(columns), path)
    if is_old_stata and not encoding:
        _note_guessed_encoding(table, labels, path)
    return replace(table, categorical=frozenset(coded), value_labels=labels, scales=scales)


def _read(file: IO[bytes], path: Path, kind: str, encoding: str | None, **options: Any) -> Any:
    """Calls pyreadstat's reader for this kind of file.

    With an `encoding`, text is read as Latin-1, one character for each byte, and the caller decodes
    it. pyreadstat could decode it, but knows encodings by other names than Python does.
    """
    import pyreadstat

    file.seek(0)
    try:
        read = getattr(pyreadstat, f"read_{KINDS[kind]}")
        return read(file, encoding="ISO-8859-1" if encoding else None, **options)
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise InputError(f"{path} has text that cannot be read. {NAME_ENCODING}") from None
        raise


def _moments(counts: Array, unit: str, epoch: str) -> Array:
    """Converts (n,) counts of a unit since `epoch` to NumPy dates or durations. NaN becomes NaT."""
    if unit in MILLISECONDS:
        since = (counts * MILLISECONDS[unit]).round().astype("timedelta64[ms]")
        return since if unit == "duration" else np.datetime64(epoch) + since
    if unit == "week":  # a Stata year has exactly 52 weeks, and starts a new one on 1 January
        years, weeks = np.floor(counts / 52), counts % 52
        return _moments(1960 + years, "year", epoch) + (7 * weeks).astype("timedelta64[D]")
    months = 12 * (counts - 1960) if unit == "year" else counts * MONTHS[unit]
    return (np.datetime64(epoch, "M") + months.astype("timedelta64[M]")).astype("datetime64[ms]")


def _note_guessed_encoding(table: Table, labels: dict[str, dict[Any, str]], path: Path) -> None:
    """Warns that the encoding was guessed, if the table has text that is not ASCII.

    Files of Stata 13 and earlier do not state their encoding.
    """
    texts = [*table.columns, *(label for own in labels.values() for label in own.values())]
    texts += [
        cell for cells in table.columns.values() for cell in cells[:1000] if type(cell) is str
    ]
    if word := next((text for text in texts if not text.isascii()), None):
        said = f"{path} does not state its encoding, and is read as Windows-1252"
        note(f"{said}, with {word[:40]!r} in it. Does that look wrong? {NAME_ENCODING}")
