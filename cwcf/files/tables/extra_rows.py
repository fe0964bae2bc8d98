"""Detects rows of a sheet that are not cases: units, further headers, totals and footnotes."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.files.tables.names import stem
from cwcf.files.tables.numbers import is_number, to_measurement
from cwcf.files.tables.table import Unreadable

SUMMARY = re.compile(
    r"(?:grand |sub-? ?)?(?:totals?|sum|mean|average|avg|median|summe|gesamt|totale|totaal|somme"
    r"|suma|итого|合計|合计)(?: ?\(.*\)|:.*)?"
)
STATISTIC = re.compile(r"sd|std(?:ev)?|s\.d|min(?:imum)?|max(?:imum)?|count|n|variance")
REMARK = re.compile(r"[*†‡©]|# |```|(?:sources?|notes?|quelle|legend)\b.|.*\w: \w", re.I)
CellTest = Callable[[object], bool]
LOOK = 30  # the first rows, from which we judge what each column holds
MOST_SUMMED = 20_000  # rows; a longer table is not summed by hand in a spreadsheet


class ExtraRows:
    """Finds the rows that are not cases, among the rows of `cells` whose indices are in `body`.

    `short` marks the rows with fewer cells than the header. `is_data` tells whether a word is one
    that a case may hold, such as a code for a missing value.
    """

    def __init__(self, cells: Array, body: Array, short: Array, is_data: CellTest) -> None:
        self.cells, self.body, self.short, self.is_data = cells, body, short, is_data
        self.first = cells[body[0]].tolist()
        top = cells[body[:LOOK]].T.tolist()
        self.columns = [[cell for cell in column if not is_data(cell)] for column in top]
        self.numeric = [0 < len(col) <= 2 * sum(map(is_number, col)) for col in self.columns]

    def find(self) -> Iterator[tuple[int, str]]:
        """Yields the index of each row that is not a case, with a description of it."""
        body = self.body.tolist()
        while len(body) > max(1, len(self.body) - 3) and self._is_heading(body):
            yield body.pop(0), "a row of units or of headings"
        while len(body) > 1 and (what := self._footer(body[-1])):
            yield body.pop(), what
        labels = self.cells[:, 0].tolist()
        for place in body:
            if "total" in str(labels[place]).lower() and self._is_summary(place):
                yield place, "a row of totals"

    def _words(self, row: list[Any]) -> list[int]:
        """Returns the positions of the text cells that are neither numbers nor expected data."""
        texts = (place for place, cell in enumerate(row) if isinstance(cell, str))
        return [place for place in texts if not (self.is_data(row[place]) or is_number(row[place]))]

    def _is_units(self, row: list[Any]) -> bool:
        """Tells whether a row gives units, such as "kg" above a column of numbers."""
        if "" in row and set(row) <= {"", "-", "\u2013", "\u2014"}:  # only dashes and blanks
            return True
        words = self._words(row)
        units = [row[place] for place in words if self.numeric[place]]
        if any(map(is_number, row)) or all(unit[0].isdigit() for unit in units):
            return False
        return len(units) == len(words) or len(units) > 1 or units[0][0] in "(["

    def _is_heading(self, body: list[int]) -> bool:
        """Tells whether the first row of `body` holds units or a second line of headings.

        Headings are texts that never recur in their columns, at least two of them above numbers or
        above a few repeated answers.
        """
        row, below = self.cells[body[0]].tolist(), self.cells[body[1:300]].T.tolist()
        if self._is_units(row):
            return True
        new = [at for at in self._words(row) if row[at] not in below[at]]
        unlike = [at for at in new if self.numeric[at] or 3 * len(set(below[at])) < len(below[at])]
        are_amounts = any(row[at][0].isdigit() for at in unlike if self.numeric[at])
        return len(unlike) > 1 and len(new) == len(row) - row.count("") and not are_amounts

    def _footer(self, place: int) -> str | None:
        """Returns a description of the row if it holds totals or a footnote, and otherwise None."""
        row = self.cells[place].tolist()
        if self._is_summary(place) or self._is_statistic(place) or self._is_sum(place):
            return "a row of totals"
        starts_with_text = self._words([cell for cell in row if cell != ""][:1])
        is_footnote = len(row) > 1 and starts_with_text and self._is_remark(place)
        return "a footnote" if is_footnote else None

    def _is_remark(self, place: int) -> bool:
        """Tells whether a row is a footnote: a text that is unlike the values or names above it."""
        text, *rest = (cell for cell in self.cells[place].tolist() if cell != "")
        marked = bool(REMARK.match(text)) and not REMARK.match(str(self.first[0]))
        if rest:  # a remark that was split into cells at its own commas
            sparse = 2 * len(rest) < len(self.first) - 1 and len(self._words(rest)) == len(rest)
            return marked and (self.short[place] or sparse)
        if self.cells[place, 0] == "":  # outside the first column it could be a sparse case
            return marked and self.numeric[self.cells[place].tolist().index(text)]
        if marked or self.numeric[0] or self.short[place]:
            return marked or " " in text
        spaces = [str(cell).count(" ") for cell in self.columns[0][:10] if cell != text]
        return text.count(" ") > max(spaces, default=0) + 1

    def _is_summary(self, place: int) -> bool:
        """Whether a row is labelled Total, Mean or the like, where that cannot be a category."""
        row = self.cells[place].tolist()
        if not (words := self._words(row)) or not SUMMARY.fullmatch(stem(row[words[0]])):
            return False
        others = [cell for cell in self.columns[words[0]] if not SUMMARY.fullmatch(stem(cell))]
        if SUMMARY.fullmatch(stem(self.first[words[0]])):
            return False
        fewest = 10 if words[0] else 0 if "total" in stem(row[0]) else 5
        return self.numeric[words[0]] or len(set(others)) == len(others) >= fewest

    def _is_statistic(self, place: int) -> bool:
        """Tells whether a row is labelled with a statistic, such as SD or Max.

        Max can also be a person's name, so the label counts only in a column of numbers or just
        below a summary row.
        """
        if not STATISTIC.fullmatch(stem(self.cells[place, 0])):
            return False
        above = self.body[self.body < place][-5:].tolist()
        return self.numeric[0] or any(map(self._is_summary, above))

    def _is_sum(self, place: int) -> bool:
        """Tells whether a row's numbers are the sums of their columns, whatever its label says."""
        row = self.cells[place].tolist()
        summed = [column for column, cell in enumerate(row) if is_number(cell)]
        if Unreadable in map(type, row):
            return not summed and "" in row and Unreadable not in map(type, self.first)
        above = self.body[self.body <= place]
        if not 5 < len(above) <= MOST_SUMMED or len(summed) < 2:
            return False
        return all(self._sums_up(self.cells[above, column].tolist()) for column in summed)

    def _sums_up(self, cells: list[Any]) -> bool:
        for mark in ".,":
            *values, total = (to_measurement(cell, mark) or 0.0 for cell in cells)
            if np.count_nonzero(values) > 2 and math.isclose(sum(values), total, rel_tol=1e-3):
                return True
        return False
