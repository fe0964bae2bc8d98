"""What is drawn, in points from a page's top left corner."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cwcf.export.flowchart.chart import Box

PORTRAIT, LANDSCAPE = (595.28, 841.89), (841.89, 595.28)  # A4
DASH = 2.5
Point = tuple[float, float]


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    size: float
    bold: bool = False
    middle: float | None = None  # of a line that is centred


class Frame(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    radius: float
    stroke: float  # 0 for no outline
    grey: int  # of the fill; 255 is white
    dashed: bool = False
    target: Box | None = None  # a click leads to the part that starts with this box


class Stroke(NamedTuple):
    points: list[Point]
    dashed: bool = False
    width: float = 0.8


class Arrow(NamedTuple):
    points: list[Point]  # the last stretch goes right or down
    dashed: bool = False
    width: float = 0.8

    @property
    def head(self) -> list[Point]:
        (_, before), (x, y) = self.points[-2:]
        if before == y:
            return [(x, y), (x - 5.5, y - 2.6), (x - 5.5, y + 2.6)]
        return [(x, y), (x - 2.6, y - 5.5), (x + 2.6, y - 5.5)]

    @property
    def shaft(self) -> list[Point]:
        """The arrow's line, which ends inside the head so that the tip stays sharp."""
        _, (x1, y1), (x2, y2) = self.head
        return [*self.points[:-1], ((x1 + x2) / 2, (y1 + y2) / 2)]


Shape = Text | Frame | Stroke | Arrow


@dataclass
class Page:
    """One page. Its shapes are laid out in an area of `size` / `scale`, then scaled to `size`."""

    scale: float
    size: tuple[float, float] = PORTRAIT
    shapes: list[Shape] = field(default_factory=list)
    parts: dict[Box, float] = field(default_factory=dict)  # the first box of each, and its y
    bottom: float = 0.0  # of the last shape
