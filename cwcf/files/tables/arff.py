"""Weka's ARFF files. SciPy's reader takes no text columns, and liac-arff no dates."""

import re
from datetime import datetime
from pathlib import Path

import numpy as np

from cwcf.files.tables.table import Table, by_name, check_size

VALUE = re.compile(r"""%.*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\{|[^\s,%{]+""")
DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "EEE": "%a", "SSS": "%f"}
DATE_FIELDS |= dict(
    zip("MdHhmsaZX", ["%m", "%d", "%H", "%I", "%M", "%S", "%p", "%z", "%z"], strict=True)
)


def _values(line: str) -> list[str]:
    """Splits one line into its values, removing quotes and any comment."""
    if "'" not in line and '"' not in line and "%" not in line and "{" not in line:
        return line.split(",") if "," in line else line.split()
    found = (value for value in VALUE.findall(line) if value[0] != "%")
    return [re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text for text in found]


def read_arff(text: str, path: Path) -> Table:
    top, body = [*re.split(r"(?im)^[ \t]*@data\b", text, maxsplit=1), ""][:2]
    declared = [_values(f"{line}%") for line in re.findall(r"(?im)^\s*@attribute\s(.*)", top)]
    check_size(path, body.count("\n"), len(declared))
    lines = enumerate(map(_values, body.split("\n")), top.count("\n") + 1)
    rows = {number: row for number, row in lines if row}
    if not rows:
        raise ValueError("it has no @data")
    for number, row in rows.items():
        if len(row) != len(declared) or "{" in row:
            what = "sparse rows or weights" if "{" in row else f"{len(row)} values"
            raise ValueError(f"row {number} has {what}, for {len(declared)} attributes")
    cells = np.strings.strip(np.array(list(rows.values()), np.dtypes.StringDType()))
    columns = by_name(zip((name for name, *_ in declared), cells.T, strict=True))
    for name, kind, *form in declared:
        if kind.lower() == "date" and form:  # in Java's notation
            pattern = re.sub(r"'(.*?)'|([a-zA-Z])\2*", _date_field, form[0])
            dates = [c if c == "?" else datetime.strptime(c, pattern) for c in columns[name]]
            columns[name] = np.array(dates, object)
    nominal = frozenset(name for name, kind, *_ in declared if kind == "{")
    return Table(str(path), columns, list(rows), ",", nominal)


def _date_field(found: re.Match[str]) -> str:
    """Translates one field of a Java date format, such as yyyy, to that of `strptime`."""
    if found[2] and not (DATE_FIELDS.keys() & {found[0], found[2]}):
        raise ValueError(f"{found[0]!r} in a date's format is not supported")
    return DATE_FIELDS.get(found[0]) or DATE_FIELDS.get(found[2]) or found[1]
