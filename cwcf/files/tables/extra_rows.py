"""Rows of a sheet that are no cases: units and more headers, totals and footnotes."""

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
LOOK = 30  # rows that show what the columns hold
MOST_SUMMED = 20_000  # rows; a longer table is not summed by hand in a spreadsheet


class ExtraRows:
    """Finds them among the rows `body` of `cells`. `is_data` tells words that a case may hold."""

    def __init__(self, cells: Array, body: Array, short: Array, is_data: CellTest) -> None:
        self.cells, self.body, self.short, self.is_data = cells, body, short, is_data
        self.first = cells[body[0]].tolist()
        top = cells[body[:LOOK]].T.tolist()
        self.columns = [[cell for cell in column if not is_data(cell)] for column in top]
        self.numeric = [0 < len(col) <= 2 * sum(map(is_number, col)) for col in self.columns]

    def find(self) -> Iterator[tuple[int, str]]:
        """Each such row's place, and what it is."""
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
        """The places of the cells that are text."""
        texts = (place for place, cell in enumerate(row) if isinstance(cell, str))
        return [place for place in texts if not (self.is_data(row[place]) or is_number(row[place]))]

    def _is_units(self, row: list[Any]) -> bool:
        if "" in row and set(row) <= {"", "-", "\u2013", "\u2014"}:  # no unit, and no id or label
            return True
        words = self._words(row)
        units = [row[place] for place in words if self.numeric[place]]
        if any(map(is_number, row)) or all(unit[0].isdigit() for unit in units):
            return False
        return len(units) == len(words) or len(units) > 1 or units[0][0] in "(["

    def _is_heading(self, body: list[int]) -> bool:
        """The first row has units, or only text that never recurs above numbers or answers."""
        row, below = self.cells[body[0]].tolist(), self.cells[body[1:300]].T.tolist()
        if self._is_units(row):
            return True
        new = [at for at in self._words(row) if row[at] not in below[at]]
        unlike = [at for at in new if self.numeric[at] or 3 * len(set(below[at])) < len(below[at])]
        are_amounts = any(row[at][0].isdigit() for at in unlike if self.numeric[at])
        return len(unlike) > 1 and len(new) == len(row) - row.count("") and not are_amounts

    def _footer(self, place: int) -> str | None:
        row = self.cells[place].tolist()
        if self._is_summary(place) or self._is_statistic(place) or self._is_sum(place):
            return "a row of totals"
        starts_with_text = self._words([cell for cell in row if cell != ""][:1])
        is_footnote = len(row) > 1 and starts_with_text and self._is_remark(place)
        return "a footnote" if is_footnote else None

    def _is_remark(self, place: int) -> bool:
        """A text that is unlike the values or the names above it."""
        text, *rest = (cell for cell in self.cells[place].tolist() if cell != "")
        marked = bool(REMARK.match(text)) and not REMARK.match(str(self.first[0]))
        if rest:  # a remark that its own commas have cut up
            sparse = 2 * len(rest) < len(self.first) - 1 and len(self._words(rest)) == len(rest)
            return marked and (self.short[place] or sparse)
        if self.cells[place, 0] == "":  # elsewhere it could be a case with one remark
            return marked and self.numeric[self.cells[place].tolist().index(text)]
        if marked or self.numeric[0] or self.short[place]:
            return marked or " " in text
        spaces = [str(cell).count(" ") for cell in self.columns[0][:10] if cell != text]
        return text.count(" ") > max(spaces, default=0) + 1

    def _is_summary(self, place: int) -> bool:
        """It is labelled Total or Mean, in a column where that cannot be a category."""
        row = self.cells[place].tolist()
        if not (words := self._words(row)) or not SUMMARY.fullmatch(stem(row[words[0]])):
            return False
        others = [cell for cell in self.columns[words[0]] if not SUMMARY.fullmatch(stem(cell))]
        if SUMMARY.fullmatch(stem(self.first[words[0]])):
            return False
        fewest = 10 if words[0] else 0 if "total" in stem(row[0]) else 5
        return self.numeric[words[0]] or len(set(others)) == len(others) >= fewest

    def _is_statistic(self, place: int) -> bool:
        """Max can be a person's name, but not among numbers or below a row of means."""
        if not STATISTIC.fullmatch(stem(self.cells[place, 0])):
            return False
        above = self.body[self.body < place][-5:].tolist()
        return self.numeric[0] or any(map(self._is_summary, above))

    def _is_sum(self, place: int) -> bool:
        """Whatever it is called, its numbers are the sums of those above."""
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
