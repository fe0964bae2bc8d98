"""Fitting a flowchart on one A4 page, or cutting it into linked parts."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from cwcf.export.flowchart.blocks import STRONG, wrapped
from cwcf.export.flowchart.chart import Box, Branch, Chart, Line
from cwcf.export.flowchart.fonts import Ruler
from cwcf.export.flowchart.ladder import Ladder
from cwcf.export.flowchart.shapes import LANDSCAPE, PORTRAIT, Page
from cwcf.export.flowchart.top_down import TopDown

MARGIN, TITLE, GAP, AIR = 32.0, 15.0, 12.0, 4.0
ONE_PAGE_LEAVES = 16
# Each is tried in turn. At scale 1 the smallest text has 8 points.
TOP_DOWN_SCALES = 1.4, 1.3, 1.2, 1.1, 1.0, 0.95, 0.9
LADDER_SCALES, LINKED_SCALE = (1.1, 1.0, 0.95, 0.9), 0.95
SQUEEZED_SCALES = 0.9, 0.85, 0.8, 0.75  # with no air, and only for a chart that must be one page

Part = tuple[Box, list[Line]]  # its first box, and its heading
Drawing = Callable[[str], Page]  # draws a page, given its number as it stands after the title


@dataclass
class Pager:
    ruler: Ruler
    chart: Chart

    def pages(self) -> list[Page]:
        """The main tree, on one page if it fits; then the other parts; then any table."""
        start = self.chart.start
        first = next((draw for draw in self._single_pages(start) if self._fits(draw(""))), None)
        for box in [jump.target for jump in _jumps(start)] + [start] * (first is None):
            assert box
            self._cut(box, LINKED_SCALE)
        sheets = self._sheets(start, first is not None)
        drawings = [partial(self._shrunk, sheet, LINKED_SCALE) for sheet in sheets]
        drawn: list[Drawing] = [first or drawings[0], *drawings[1:], *self._table_pages()]
        return [
            draw(f" ({number} of {len(drawn)})" if drawn[1:] else "")
            for number, draw in enumerate(drawn, 1)
        ]

    def _single_pages(self, start: Box) -> Iterator[Drawing]:
        """Ways to put the whole chart on one page, the easiest to read first."""
        if not start.gives_points:  # a scorecard is a list, not a tree
            width = TopDown(self.ruler, start).width
            for scale in TOP_DOWN_SCALES:
                for size in (PORTRAIT, LANDSCAPE):
                    if width * scale <= size[0] - 2 * MARGIN:
                        yield partial(self._top_down, scale, size)
        yield from (partial(self._page, [(start, [])], scale) for scale in LADDER_SCALES)
        if start.leaves <= ONE_PAGE_LEAVES:
            yield from (
                partial(self._page, [(start, [])], tight, air=0) for tight in SQUEEZED_SCALES
            )

    def _sheets(self, start: Box, start_alone: bool) -> list[list[Part]]:
        """The parts that share each page. It also writes where each jump leads."""
        main = set(_main_parts(start))
        parts = dict(sorted(_parts(start), key=lambda part: part[0] not in main))
        sheets: list[list[Part]] = []
        found_on: dict[Box, int] = {}
        for number, (box, parent) in enumerate(parts.items(), 1):
            origin = [] if parent is None else [Line(f"continued from page {found_on[parent]}")]
            part = box, [Line(f"Part {number}", True), *origin] if origin else []
            may_share = len(sheets) > start_alone
            if may_share and self._fits(self._page([*sheets[-1], part], LINKED_SCALE)):
                sheets[-1].append(part)
            else:
                sheets.append([part])
            found_on[box] = len(sheets)
        numbers = {box: number for number, box in enumerate(parts, 1)}
        for jump in (jump for box in parts for jump in _jumps(box)):
            assert jump.target
            jump.lines = Box.jump_to(jump.target, numbers[jump.target], found_on[jump.target]).lines
        return sheets

    def _table_pages(self) -> Iterator[Drawing]:
        """Each repeats the table's heading."""
        heading, *rows = self.chart.table or [""]

        def draw(own: list[str], number: str = "") -> Page:
            self._begin(page := Page(LINKED_SCALE), number)
            page.bottom += GAP
            self._write(page, [Line(heading, True), *map(Line, own)])
            return page

        while rows:
            tried = range(1, len(rows) + 1)
            count = bisect_left(tried, True, key=lambda n: not self._fits(draw(rows[:n]))) or 1
            yield partial(draw, rows[:count])
            rows = rows[count:]

    def _cut(self, box: Box, scale: float) -> float:
        """Turns the tallest branches into jumps until the rest fits a page. Returns its height."""
        onward = [branch for branch in box.branches if branch.box.branches]
        heights: dict[Branch, float] = {branch: self._cut(branch.box, scale) for branch in onward}
        part = [(box, [Line("Part 99", True), Line("continued from page 99")])]
        while not self._fits(page := self._page(part, scale)) and heights:
            del heights[tallest := max(heights, key=heights.__getitem__)]
            tallest.result = tallest.result or "then"
            tallest.box = Box.jump_to(tallest.box)
        return page.bottom

    def _shrunk(self, parts: list[Part], scale: float, number: str) -> Page:
        """One step alone can be taller than a page, if it lists hundreds of categories."""
        while not self._fits(page := self._page(parts, scale, number)):
            scale *= 0.95
        return page

    @staticmethod
    def _fits(page: Page) -> bool:
        return page.bottom * page.scale <= page.size[1] - MARGIN

    def _top_down(self, scale: float, size: tuple[float, float], number: str) -> Page:
        tree, page = TopDown(self.ruler, self.chart.start), Page(scale, size)
        self._begin(page, number)
        page.shapes += tree.shapes((page.size[0] / page.scale - tree.width) / 2, page.bottom + GAP)
        page.bottom += GAP + tree.height
        return self._finish(page)

    def _page(self, parts: list[Part], scale: float, number: str = "", air: float = AIR) -> Page:
        """Parts as ladders, one below the other."""
        self._begin(page := Page(scale), number)
        for box, heading in parts:
            page.parts[box] = page.bottom = page.bottom + GAP
            self._write(page, heading)
            ladder = Ladder(self.ruler, box, MARGIN / scale, (page.size[0] - MARGIN) / scale, air)
            page.bottom = ladder.tree(box, ladder.left, page.bottom + (3 if heading else 0))
            page.shapes += ladder.shapes
        return self._finish(page)

    def _begin(self, page: Page, number: str = "") -> None:
        page.bottom = MARGIN / page.scale
        title = Line(self.chart.title + number, True)
        self._write(page, [title, *map(Line, self.chart.legend)], TITLE)

    def _finish(self, page: Page) -> Page:
        page.bottom += GAP if self.chart.notes else 0
        self._write(page, list(map(Line, self.chart.notes)))
        return page

    def _write(self, page: Page, lines: list[Line], strong: float = STRONG) -> None:
        block = wrapped(self.ruler, lines, (page.size[0] - 2 * MARGIN) / page.scale, strong)
        page.shapes += block.at(MARGIN / page.scale, page.bottom)
        page.bottom += block.height


def _jumps(box: Box) -> Iterator[Box]:
    if box.target:
        yield box
    for branch in box.branches:
        yield from _jumps(branch.box)


def _main_parts(box: Box) -> Iterator[Box]:
    """The boxes that are reached while every test can be had."""
    yield box
    for following in [box.target, *(own.box for own in box.branches if not own.unavailable)]:
        yield from _main_parts(following) if following else ()


def _parts(box: Box, parent: Box | None = None) -> Iterator[tuple[Box, Box | None]]:
    """The first box of each part, with that of the part that leads to it."""
    yield box, parent
    for jump in _jumps(box):
        assert jump.target
        yield from _parts(jump.target, box)
