"""The layout of a worksheet: a table with the results on the left, the points, and the example."""

import math
from string import ascii_uppercase

from cwcf.export.flowchart.blocks import LOOKS, PLAIN, STRONG, Block, wrapped
from cwcf.export.flowchart.chart import Line, Row, Worksheet
from cwcf.export.flowchart.fonts import Ruler
from cwcf.export.flowchart.shapes import Frame, Shape, Stroke

PAD_X, PAD_Y, APART = 5.0, 2.0, 7.0
EXAMPLE_WIDTH, RESULT_WIDTH = 76.0, 155.0  # the results' column shrinks if the others need room
NARROWEST_COLUMN, WIDEST_COLUMN = 28.0, 84.0
HANDWRITING = 20.0  # the height of a box to write a total in
SHADE = 232
OUTCOME_SHARE = 0.52  # of the width left of the example


class Grid:
    """Draws between `left` and `right`. Each method that draws returns the y below its drawing."""

    def __init__(self, ruler: Ruler, sheet: Worksheet, left: float, right: float) -> None:
        self.ruler, self.left, self.right, self.shapes = ruler, left, right, list[Shape]()
        self.example_start, count = right - EXAMPLE_WIDTH, len(sheet.columns)
        even = (self.example_start - left - RESULT_WIDTH) / count
        self.column = min(WIDEST_COLUMN, max(NARROWEST_COLUMN, even))
        self.points_start = self.example_start - count * self.column
        # If a class name would be broken inside a word, the columns get letters and a key.
        words = (word for name in sheet.columns for word in name.split())
        self.headings, self.key = sheet.columns, ""
        if any(ruler.width(word, PLAIN, True) > self.column - PAD_X for word in words):
            self.headings = list(ascii_uppercase[:count])
            self.key = "; ".join(map(" is ".join, zip(self.headings, sheet.columns, strict=True)))

    def block(self, rows: list[Row], y: float, with_key: bool) -> float:
        if with_key and self.key:
            key = wrapped(self.ruler, [Line(f"Columns: {self.key}.")], self.right - self.left)
            self.shapes += key.at(self.left, y)
            y += key.height + APART
        for row in rows:
            if row.kind == "order":
                y = self._order(row, y)
            elif row.kind == "note":
                note = wrapped(self.ruler, row.lines, self.example_start - self.left - PAD_X)
                y = self._finish(row, note, y, note.height + 3 * PAD_Y)
            else:
                y = self._way(row, y) if row.outcome else self._points(row, y)
        return y + (APART if rows[-1].outcome else 2 * PAD_Y)

    def _order(self, row: Row, y: float) -> float:
        """Draws an order's box, with its lines side by side as far as they fit."""
        room, x, top, tallest = self.right - self.left - 2 * PAD_X, 0.0, y + 2 * PAD_Y, 0.0
        texts: list[Shape] = []
        for line in row.lines:
            text = wrapped(self.ruler, [line], room)
            if x + text.width > room:
                x, top, tallest = 0.0, top + tallest, 0.0
            drop = 0.0 if line.strong else 0.95 * (STRONG - PLAIN)  # to share the baseline
            texts += text.at(self.left + PAD_X + x, top + drop)
            x, tallest = x + text.width + 2 * PAD_X, max(tallest, text.height + drop)
        bottom = top + tallest + 2 * PAD_Y
        self.shapes.append(Frame(self.left, y, self.right - self.left, bottom - y, *LOOKS["step"]))
        self.shapes += texts
        return bottom + PAD_Y

    def _example(self, row: Row) -> Block:
        lines = [Line("Example", True)] if row.kind == "head" else [Line(row.example)]
        return wrapped(self.ruler, lines, EXAMPLE_WIDTH - 3 * PAD_X, PLAIN)

    def _finish(self, row: Row, first: Block, y: float, height: float) -> float:
        """Draws a row's first column, the text `first`, and its last, the worked example."""
        example, start = self._example(row), self.example_start + PAD_X
        self.shapes += first.at(self.left + PAD_X, y + (height - first.height) / 2)
        if row.example:
            self.shapes.append(Frame(start, y + 1, self.right - start, height - 2, 0, 0, SHADE))
        self.shapes += example.at(start + PAD_X, y + (height - example.height) / 2)
        return y + height

    def _points(self, row: Row, y: float) -> float:
        is_head = row.kind == "head"
        first = wrapped(self.ruler, row.lines, self.points_start - self.left - 2 * PAD_X)
        room = self.column - PAD_X if is_head else math.inf  # a number is never broken
        cells = [
            wrapped(self.ruler, [Line(text, row.kind != "worked")], room, PLAIN)
            for text in (self.headings if is_head else row.points)
        ]
        height = max(own.height for own in (first, *cells, self._example(row))) + 2 * PAD_Y
        if row.kind == "total":
            height = max(height, HANDWRITING + 2 * PAD_Y)
        for place, cell in enumerate(cells):
            x, width = self.points_start + place * self.column + 2, self.column - 4
            if row.kind == "total":
                self.shapes.append(Frame(x, y + PAD_Y, width, height - 2 * PAD_Y, 0, 0.8, 255))
            elif row.kind == "worked":
                self.shapes.append(Frame(x, y + 1, width, height - 2, 0, 0, SHADE))
            self.shapes += cell.centred_at(x + width / 2, y + (height - cell.height) / 2)
        if row.kind in ("head", "band", "leads"):
            rule = [(self.left, y + height), (self.example_start, y + height)]
            self.shapes.append(Stroke(rule, width=0.8 if is_head else 0.25))
        return self._finish(row, first, y, height)

    def _way(self, row: Row, y: float) -> float:
        """Draws a condition on the totals, and the answer or the step that it leads to."""
        width = OUTCOME_SHARE * (self.example_start - self.left)
        start, y = self.example_start - width, y + PAD_Y
        first = wrapped(self.ruler, row.lines, start - self.left - 2 * PAD_X)
        text = wrapped(self.ruler, list(row.outcome), width - 2 * PAD_X)
        if len(row.outcome) == 2:
            text = text.side_by_side(width - 2 * PAD_X)
        height = max(own.height for own in (first, text, self._example(row))) + 2 * PAD_Y
        if row.kind == "stop":
            self.shapes.append(Frame(start, y, width, height, *LOOKS["answer"][:2], 255))
        self.shapes += text.at(start + PAD_X, y + (height - text.height) / 2)
        return self._finish(row, first, y, height)
