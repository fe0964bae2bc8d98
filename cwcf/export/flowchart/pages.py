"""Fitting a flowchart on one A4 page, or cutting it into linked parts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from cwcf.export.flowchart.blocks import STRONG, wrapped
from cwcf.export.flowchart.chart import Box, Branch, Chart, Line
from cwcf.export.flowchart.fonts import Ruler
from cwcf.export.flowchart.grid import Grid
from cwcf.export.flowchart.ladder import Ladder
from cwcf.export.flowchart.shapes import LANDSCAPE, PORTRAIT, Page
from cwcf.export.flowchart.top_down import TopDown

MARGIN, TITLE, GAP, AIR = 32.0, 15.0, 12.0, 4.0
ONE_PAGE_LEAVES = 16
# Each is tried in turn. At scale 1 the smallest text has 8 points.
TOP_DOWN_SCALES = 1.4, 1.3, 1.2, 1.1, 1.0, 0.95, 0.9
LADDER_SCALES, LINKED_SCALE = (1.1, 1.0, 0.95, 0.9), 0.95
# With no spacing, and only for a chart that must be one page.
SQUEEZED_SCALES = 0.9, 0.85, 0.8, 0.75


class Piece(NamedTuple):
    """A unit that is never split across pages: a part of the tree, or a block of a worksheet."""

    box: Box
    heading: list[Line]
    block: int = 0

    @property
    def steps(self) -> int:
        return 1 if self.box.worksheet else self.box.steps


@dataclass(frozen=True)
class Sheet:
    """The pieces on one page, and the scale and layout in which they are drawn."""

    pieces: list[Piece]
    scale: float = LINKED_SCALE
    size: tuple[float, float] = PORTRAIT
    is_top_down: bool = False  # for the first part only; the rest are ladders or tables
    air: float = AIR

    @property
    def steps(self) -> int:
        return sum(piece.steps for piece in self.pieces)

    def adding(self, pieces: list[Piece]) -> "Sheet":
        return replace(self, pieces=[*self.pieces, *pieces])


@dataclass
class Pager:
    ruler: Ruler
    chart: Chart

    def pages(self) -> list[Page]:
        """Lays out the main tree, on one page if it fits, and then the other parts."""
        start = self.chart.start
        first = next(filter(self._fits, self._single_sheets(start)), None)
        for box in list(parts_of(start))[1:] + [start] * (first is None):
            self._cut(box)
        main = _main_parts(start)
        parts = dict(sorted(parts_of(start).items(), key=lambda part: part[0] not in main))
        sheets = [first] if first else []
        for box in list(parts)[len(sheets) :]:
            pieces = _pieces(box, _heading(99, 99) if parts[box] else [])
            self._place(pieces, sheets, may_share=bool(sheets) and sheets[-1] is not first)
        sheets = _numbered(self._without_lone_steps(sheets), parts)
        return [
            self._page(self._shrunk(sheet), f" ({number} of {len(sheets)})" if sheets[1:] else "")
            for number, sheet in enumerate(sheets, 1)
        ]

    def _single_sheets(self, start: Box) -> Iterator[Sheet]:
        """Yields the ways to put the whole first part on one page, the easiest to read first."""
        pieces = _pieces(start, [])
        if not start.worksheet:
            sizes = [PORTRAIT] if any(_jumps(start)) else [PORTRAIT, LANDSCAPE]
            for scale in TOP_DOWN_SCALES:
                yield from (Sheet(pieces, scale, size, is_top_down=True) for size in sizes)
        yield from (Sheet(pieces, scale) for scale in LADDER_SCALES)
        if start.branches and start.leaves <= ONE_PAGE_LEAVES:
            yield from (Sheet(pieces, scale, air=0) for scale in SQUEEZED_SCALES)

    def _place(self, pieces: list[Piece], sheets: list[Sheet], may_share: bool) -> None:
        """Adds the `pieces` of one part of the chart to `sheets`, in place.

        They join the last sheet if `may_share` and they all fit there. Otherwise they start a new
        sheet, and run on over as many as they need.
        """
        if may_share and self._fits(whole := sheets[-1].adding(pieces)):
            sheets[-1] = whole
            return
        sheets.append(Sheet(pieces[:1]))
        for piece in pieces[1:]:
            if self._fits(longer := sheets[-1].adding([piece])):
                sheets[-1] = longer
            else:
                sheets.append(Sheet([piece]))

    def _without_lone_steps(self, sheets: list[Sheet]) -> list[Sheet]:
        """Merges a page of one step with its neighbour, if the type stays large enough to read."""
        kept: list[Sheet] = []
        for sheet in sheets:
            if kept and 1 in (sheet.steps, kept[-1].steps):
                joined = self._shrunk(kept[-1].adding(sheet.pieces))
                if joined.scale >= SQUEEZED_SCALES[-1]:
                    kept[-1] = joined
                    continue
            kept.append(sheet)
        return kept

    def _cut(self, box: Box) -> float:
        """Moves the tallest subtrees of `box` to separate parts until the rest fits on a page.

        Each is replaced, in place, by a "Go to part" box. Returns the height of what is left.
        """
        onward = [branch for branch in box.branches if branch.box.branches]
        heights: dict[Branch, float] = {branch: self._cut(branch.box) for branch in onward}
        sheet = Sheet([Piece(box, _heading(99, 99))])
        while heights and not self._fits(sheet):
            del heights[tallest := max(heights, key=heights.__getitem__)]
            tallest.box = Box.jump_to(tallest.box)
        return self._page(sheet).bottom

    def _shrunk(self, sheet: Sheet) -> Sheet:
        """Scales a sheet down until it fits.

        Even one step can overflow, with hundreds of categories.
        """
        while not self._fits(sheet):
            sheet = replace(sheet, scale=0.97 * sheet.scale)
        return sheet

    def _fits(self, sheet: Sheet) -> bool:
        if sheet.is_top_down:
            width = TopDown(self.ruler, self.chart.start).width
            if width * sheet.scale > sheet.size[0] - 2 * MARGIN:
                return False
        page = self._page(sheet, " (99 of 99)")
        return page.bottom * page.scale <= page.size[1] - MARGIN

    def _page(self, sheet: Sheet, number: str = "") -> Page:
        page = Page(sheet.scale, sheet.size, bottom=MARGIN / sheet.scale)
        title = Line(self.chart.title + number, True)
        self._write(page, [title, *map(Line, self.chart.legend)], TITLE)
        for place, piece in enumerate(sheet.pieces):
            is_new = not place or not piece.block  # else it goes on from the piece above
            page.bottom += GAP * is_new
            if not piece.block:
                page.parts[piece.box] = page.bottom
            if piece.heading and is_new:
                self._write(page, piece.heading)
                page.bottom += 3
            self._draw(page, sheet, piece, is_new)
        page.bottom += GAP if self.chart.notes else 0
        self._write(page, list(map(Line, self.chart.notes)))
        return page

    def _draw(self, page: Page, sheet: Sheet, piece: Piece, is_new: bool) -> None:
        box, left, right = piece.box, MARGIN / page.scale, (page.size[0] - MARGIN) / page.scale
        if box.worksheet:
            grid = Grid(self.ruler, box.worksheet, left, right)
            page.bottom = grid.block(box.worksheet.blocks[piece.block], page.bottom, is_new)
            page.shapes += grid.shapes
        elif sheet.is_top_down and box is self.chart.start:
            tree = TopDown(self.ruler, box)
            page.shapes += tree.shapes((left + right - tree.width) / 2, page.bottom)
            page.bottom += tree.height
        else:
            ladder = Ladder(self.ruler, left, right, sheet.air)
            page.bottom = ladder.tree(box, left, page.bottom)
            page.shapes += ladder.shapes

    def _write(self, page: Page, lines: list[Line], strong: float = STRONG) -> None:
        block = wrapped(self.ruler, lines, (page.size[0] - 2 * MARGIN) / page.scale, strong)
        page.shapes += block.at(MARGIN / page.scale, page.bottom)
        page.bottom += block.height


def _heading(part: int, from_page: int) -> list[Line]:
    return [Line(f"Part {part}", True), Line(f"continued from page {from_page}")]


def _pieces(box: Box, heading: list[Line]) -> list[Piece]:
    blocks = len(box.worksheet.blocks) if box.worksheet else 1
    return [Piece(box, heading, block) for block in range(blocks)]


def _numbered(sheets: list[Sheet], parents: dict[Box, Box | None]) -> list[Sheet]:
    """Fills in the real part and page numbers, in the headings and (in place) in the jumps."""
    numbers = {box: number for number, box in enumerate(parents, 1)}
    placed = [(piece, page) for page, sheet in enumerate(sheets, 1) for piece in sheet.pieces]
    pages = {piece.box: page for piece, page in placed if not piece.block}
    for jump in (jump for box in parents for jump in _jumps(box)):
        assert jump.target
        jump.lines = Box.jump_to(jump.target, numbers[jump.target], pages[jump.target]).lines

    def headed(piece: Piece, page: int) -> Piece:
        if (parent := parents[piece.box]) is None:
            return piece
        origin = page - 1 if piece.block else pages[parent]
        return piece._replace(heading=_heading(numbers[piece.box], origin))

    return [
        replace(sheet, pieces=[headed(piece, page) for piece in sheet.pieces])
        for page, sheet in enumerate(sheets, 1)
    ]


def _jumps(box: Box) -> Iterator[Box]:
    if box.target:
        yield box
    for branch in box.branches:
        yield from _jumps(branch.box)


def _main_parts(start: Box) -> set[Box]:
    """Returns the boxes that a case can reach if no test is unavailable."""
    found, left = set[Box](), [start]
    while left:
        if (box := left.pop()) not in found:
            found.add(box)
            left += filter(None, [box.target, *(b.box for b in box.branches if not b.unavailable)])
    return found


def parts_of(start: Box) -> dict[Box, Box | None]:
    """Maps the first box of each part to the first box of the part that first jumps to it."""
    found: dict[Box, Box | None] = {}

    def add(box: Box | None, parent: Box | None) -> None:
        if box and box not in found:
            found[box] = parent
            for jump in _jumps(box):
                add(jump.target, box)

    add(start, None)
    return found
