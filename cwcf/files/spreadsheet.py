"""Escaping of CSV cells, so that a spreadsheet never runs users' text as a formula."""

import re
from collections.abc import Iterable

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
AFTER_SEPARATOR = re.compile(r"[;,\t|]\s*[=+\-@]")
CALL_AFTER_SEPARATOR = re.compile(r"([;,\t|\n]\s*)(?=[=+\-@][^;]*[(|!])")
QUOTED = re.compile(r'["\r\n]')


def inert(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would take for a formula, as `=1+1`."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def csv_line(texts: Iterable[str], separator: str = ",") -> str:
    """Formats one CSV line in which no cell can run as a formula.

    That holds even if the spreadsheet splits the line at another separator than ours.
    """
    cells: list[str] = []
    for text in map(inert, texts):
        is_risky = bool(AFTER_SEPARATOR.search(text))
        if is_risky and cells:  # such a spreadsheet heeds a quote only at the start of the line
            text = CALL_AFTER_SEPARATOR.sub(r"\1'", text)
        if is_risky or separator in text or QUOTED.search(text):
            text = '"' + text.replace('"', '""') + '"'
        cells.append(text)
    return separator.join(cells) + "\n"
