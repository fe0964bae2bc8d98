"""Fitting a flowchart on one A4 page, or cutting it into linked parts."""

from collections.abc import Iterator
from dataclasses import dataclass

from cwcf.export.flowchart.blocks import STRONG, wrapped
from cwcf.export.flowchart.chart import Box, Branch, Line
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


@dataclass
class Pager:
    ruler: Ruler
    title: str
    legend: str
    notes: list[str]

    def pages(self, start: Box) -> list[Page]:
        page = next(filter(self._fits, self._single_pages(start)), None)
        return [page] if page else self._linked_pages(start, LINKED_SCALE)

    def _single_pages(self, start: Box) -> Iterator[Page]:
        """Ways to put the whole chart on one page, the easiest to read first."""
        if not start.gives_points:  # a scorecard is a list, not a tree
            tree = TopDown(self.ruler, start)
            for scale in TOP_DOWN_SCALES:
                wide_enough = (
                    s for s in (PORTRAIT, LANDSCAPE) if tree.width * scale <= s[0] - 2 * MARGIN
                )
                yield from (self._top_down(tree, Page(scale, size)) for size in wide_enough)
        yield from (self._page([(start, [])], scale) for scale in LADDER_SCALES)
        if start.leaves <= ONE_PAGE_LEAVES:
            yield from (self._page([(start, [])], scale, air=0) for scale in SQUEEZED_SCALES)

    def _linked_pages(self, start: Box, scale: float) -> list[Page]:
        self._cut(start, scale)
        parts = dict(_parts(start))
        sheets: list[list[Part]] = []
        found_on: dict[Box, int] = {}
        for number, (box, parent) in enumerate(parts.items(), 1):
            origin = [] if parent is None else [Line(f"continued from page {found_on[parent]}")]
            part = box, [Line(f"Part {number}", True), *origin] if origin else []
            if sheets and self._fits(self._page([*sheets[-1], part], scale)):
                sheets[-1].append(part)
            else:
                sheets.append([part])
            found_on[box] = len(sheets)
        numbers = {box: number for number, box in enumerate(parts, 1)}
        for jump in (each for box in parts for each in _jumps(box)):
            assert jump.target
            jump.lines = _go_to(numbers[jump.target], found_on[jump.target])
        return [
            self._shrunk(sheet, scale, f" ({number} of {len(sheets)})" if sheets[1:] else "")
            for number, sheet in enumerate(sheets, 1)
        ]

    def _cut(self, box: Box, scale: float) -> float:
        """Turns the tallest branches into jumps until the rest fits a page. Returns its height."""
        onward = [each for each in box.branches if each.box.branches]
        heights: dict[Branch, float] = {each: self._cut(each.box, scale) for each in onward}
        part = [(box, [Line("Part 99", True), Line("continued from page 99")])]
        while not self._fits(page := self._page(part, scale)) and heights:
            del heights[tallest := max(heights, key=heights.__getitem__)]
            tallest.result = tallest.result or "then"
            tallest.box = Box(_go_to(99, 99), kind="jump", target=tallest.box)
        return page.bottom

    def _shrunk(self, parts: list[Part], scale: float, number: str) -> Page:
        """One step alone can be taller than a page, if it lists hundreds of categories."""
        while not self._fits(page := self._page(parts, scale, number)):
            scale *= 0.95
        return page

    @staticmethod
    def _fits(page: Page) -> bool:
        return page.bottom * page.scale <= page.size[1] - MARGIN

    def _top_down(self, tree: TopDown, page: Page) -> Page:
        self._begin(page)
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
        self._write(page, [Line(self.title + number, True), Line(self.legend)], TITLE)

    def _finish(self, page: Page) -> Page:
        page.bottom += GAP if self.notes else 0
        self._write(page, list(map(Line, self.notes)))
        return page

    def _write(self, page: Page, lines: list[Line], strong: float = STRONG) -> None:
        block = wrapped(self.ruler, lines, (page.size[0] - 2 * MARGIN) / page.scale, strong)
        page.shapes += block.at(MARGIN / page.scale, page.bottom)
        page.bottom += block.height


def _go_to(part: int, page: int) -> list[Line]:
    return [Line(f"Go to part {part}, on page {page}", True)]


def _jumps(box: Box) -> Iterator[Box]:
    if box.target:
        yield box
    for branch in box.branches:
        yield from _jumps(branch.box)


def _parts(box: Box, parent: Box | None = None) -> Iterator[tuple[Box, Box | None]]:
    """The first box of each part, with that of the part that leads to it."""
    yield box, parent
    for jump in _jumps(box):
        assert jump.target
        yield from _parts(jump.target, box)
