"""The layout for a tree of any size: steps go down the page, with answers to their right.

Every box has rows of its own, so nothing can overlap however deep the tree or long the names.
"""

from cwcf.export.flowchart.blocks import PLAIN, STRONG, Block, frame, label, wrapped
from cwcf.export.flowchart.chart import Box, Branch, Line
from cwcf.export.flowchart.fonts import Ruler
from cwcf.export.flowchart.shapes import Arrow, Shape

PAD_X, PAD_Y, BETWEEN_ENDS = 6.0, 2.2, 2.5
TRUNK, INDENT = 9.0, 22.0  # from a step's left edge: its trunk, and the steps that branch off it
COLUMNS = 0.39, 0.63  # where the steps end and their ends start, as shares of the width


class Ladder:
    """Draws a tree down the page between `left` and `right`, collecting the result in `shapes`.

    `air` is extra space between the steps, in points. Each method that draws returns the y below
    what it has drawn.
    """

    def __init__(self, ruler: Ruler, left: float, right: float, air: float) -> None:
        self.ruler, self.left, self.right, self.air = ruler, left, right, air
        self.steps_end, self.ends_start = (left + share * (right - left) for share in COLUMNS)
        self.shapes: list[Shape] = []

    def tree(self, box: Box, x: float, top: float) -> float:
        """Draws a step, with its answers and jumps beside it and the further steps below it."""
        own = wrapped(self.ruler, box.lines, self.steps_end - x - 2 * PAD_X)
        ends = [branch for branch in box.branches if not branch.box.branches]
        rows = [self._end_row(branch) for branch in ends]
        beside = sum(height + BETWEEN_ENDS for _, _, height in rows) - BETWEEN_ENDS
        height = max(own.height + 3 * PAD_Y, beside)
        self.shapes.append(frame(box, x, top, self.steps_end - x, height))
        self.shapes += own.at(x + PAD_X, top + (height - own.height) / 2)
        y = top + (height - beside) / 2
        for branch, row in zip(ends, rows, strict=True):
            y = self._end(branch, *row, y) + BETWEEN_ENDS
        onward = [branch for branch in box.branches if branch.box.branches]
        if x > self.left:  # the largest goes last, with no indent, so that indents stay few
            onward.sort(key=lambda branch: branch.box.leaves)
        y = fork = top + height
        for branch in onward:
            y, fork = self._onward(branch, x, y, fork, branch is onward[-1])
        return y

    def _onward(
        self, branch: Branch, x: float, y: float, fork: float, last: bool
    ) -> tuple[float, float]:
        """Draws a branch that leads to a further step, and that step, below `y`.

        The trunk is the vertical line from which the branches leave, and has been drawn down to the
        height `fork`. The `last` branch continues it without an indent. Returns the y below the
        drawing, and the new `fork`.
        """
        trunk, inner = x + TRUNK, x if last else x + INDENT
        start = trunk + 7 if last else inner
        said = f"If {branch.subject} {'' if branch.unavailable else 'is '}{branch.result}"
        words = wrapped(self.ruler, [Line(said)] if branch.result else [], self.right - start)
        y += (3 + self.air) * (1 if y == fork else 2)  # keeps it apart from the box above
        self.shapes += words.at(start, y)
        top = y + max(words.height, 8) + 1.5
        if last:
            self.shapes.append(Arrow([(trunk, fork), (trunk, top)], branch.unavailable))
        else:
            turn = [(trunk, fork), (trunk, fork := top + 9), (inner, fork)]
            self.shapes.append(Arrow(turn))  # not dashed, as other branches share the trunk
        return self.tree(branch.box, inner, top), fork

    def _end_row(self, branch: Branch) -> tuple[Block, Block, float]:
        """Returns the arrow label, box text and row height of a branch to an answer or a jump."""
        words = label(self.ruler, branch.result, self.ends_start - self.steps_end - 13)
        room = self.right - self.ends_start - 2 * PAD_X
        text = wrapped(self.ruler, branch.box.lines, room, PLAIN if branch.unavailable else STRONG)
        if len(branch.box.lines) == 2:
            text = text.side_by_side(room)
        return words, text, max(text.height + 2 * PAD_Y, words.height + 4.4)

    def _end(self, branch: Branch, words: Block, text: Block, height: float, y: float) -> float:
        left, dashed = self.ends_start, branch.unavailable
        self.shapes.append(frame(branch.box, left, y, self.right - left, height, dashed))
        self.shapes += text.at(left + PAD_X, y + (height - text.height) / 2)
        level = y + max(height / 2, words.height + 0.8)
        self.shapes += words.at(self.steps_end + 5, level - words.height - 0.8)
        self.shapes.append(Arrow([(self.steps_end, level), (left, level)], dashed))
        return y + height
