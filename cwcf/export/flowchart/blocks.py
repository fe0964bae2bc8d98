"""Text wrapped into blocks, and the frames around it, for either layout."""

import re
from typing import NamedTuple

from cwcf.export.flowchart.chart import Box, Line
from cwcf.export.flowchart.fonts import Ruler
from cwcf.export.flowchart.shapes import Frame, Text

STRONG, PLAIN, LEADING = 9.5, 8.0, 1.22  # font sizes, and a line's height in ems
# A frame's corner radius, line width and grey. Shape tells the kinds apart, so no colour is needed.
LOOKS = {
    "step": (0, 1.2, 255),
    "jump": (0, 1.2, 255),
    "answer": (6, 0.8, 232),
}


class Block(NamedTuple):
    """Lines of text from (0, 0), and the width of each."""

    texts: list[Text]
    widths: list[float]
    height: float

    @property
    def width(self) -> float:
        return max(self.widths, default=0.0)

    def at(self, x: float, y: float) -> list[Text]:
        return [text._replace(x=x + text.x, y=y + text.y) for text in self.texts]

    def side_by_side(self, room: float) -> "Block":
        """Puts an answer and its figures on one line, if each has one line and both fit."""
        if len(self.texts) != 2 or sum(self.widths) + PLAIN > room:
            return self
        answer, figures = self.texts
        figures = figures._replace(x=room - self.widths[1], y=answer.y)
        return Block([answer, figures], self.widths, LEADING * answer.size)

    def centred_at(self, x: float, y: float) -> list[Text]:
        pairs = zip(self.texts, self.widths, strict=True)
        return [text._replace(x=x - width / 2, y=y + text.y, middle=x) for text, width in pairs]


def wrapped(ruler: Ruler, lines: list[Line], room: float, strong: float = STRONG) -> Block:
    texts, y = [], 0.0
    for line in lines:
        size = strong if line.strong else PLAIN
        for text in ruler.wrap(line.text, room, size, line.strong):
            texts.append(Text(0, y + 0.95 * size, text, size, line.strong))
            y += LEADING * size
    return Block(texts, [ruler.width(line.text, line.size, line.bold) for line in texts], y)


def label(ruler: Ruler, result: str, room: float) -> Block:
    """Wraps an arrow's label. A range that needs two lines is broken between its two bounds."""
    fits = ruler.width(result, PLAIN) <= room
    parts = (
        [result]
        if fits
        else re.split(r" (?=and (?:at most|below|up to|before|on or before) )", result)
    )
    return wrapped(ruler, list(map(Line, parts)), room)


def frame(box: Box, x: float, y: float, width: float, height: float, dashed: bool = False) -> Frame:
    radius, stroke, grey = LOOKS[box.kind]
    return Frame(x, y, width, height, radius, stroke, 255 if dashed else grey, dashed, box.target)
