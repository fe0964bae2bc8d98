"""The layout for a small tree: each step above its results, which stand side by side.

As in Reingold and Tilford's tidy trees, subtrees are pushed together until their outlines meet.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from cwcf.export.flowchart.blocks import PLAIN, Block, frame, label, wrapped
from cwcf.export.flowchart.chart import Box, Branch, Line
from cwcf.export.flowchart.fonts import Ruler
from cwcf.export.flowchart.shapes import Arrow, Shape, Stroke

PAD_X, PAD_Y, APART = 6.0, 4.0, 8.0
STEP_ROOM, ANSWER_ROOM, LABEL_ROOM = 135.0, 85.0, 85.0  # the widest lines of text
# A branch goes down by STEM, across, down by STUB to its label, and down by TIP to its box.
STEM, STUB, TIP = 9.0, 5.0, 10.0


@dataclass
class Node:
    branch: Branch  # that leads here
    words: Block  # on that branch
    text: Block
    footer: Block  # the answer if the test is unavailable; a footer saves it a column
    children: list["Node"]
    offset: float = 0.0  # of its middle from its parent's

    @property
    def width(self) -> float:
        return max(self.text.width, self.footer.width) + 2 * PAD_X

    @property
    def height(self) -> float:
        return sum(block.height + 2 * PAD_Y for block in (self.text, self.footer) if block.texts)


class TopDown:
    def __init__(self, ruler: Ruler, start: Box) -> None:
        self.root = _node(ruler, Branch("", start))
        outline = _arrange(self.root)
        self.left = min(left for left, _ in outline)
        self.width = max(right for _, right in outline) - self.left
        self.rows: list[tuple[float, float]] = []  # the y of each row's boxes, and of their forks
        row, top = [self.root], 0.0
        while row:
            self.height = top + max(node.height for node in row)
            self.rows.append((top, self.height + STEM))
            row = [child for node in row for child in node.children]
            tallest_words = max((node.words.height for node in row), default=0.0)
            top = self.height + STEM + STUB + tallest_words + TIP

    def shapes(self, left: float, top: float) -> list[Shape]:
        rows = [(top + boxes, top + forks) for boxes, forks in self.rows]
        return list(_draw(self.root, left - self.left, rows))


def _node(ruler: Ruler, branch: Branch) -> Node:
    box, children, footer = branch.box, [], list[Line]()
    for onward in box.branches:
        if onward.unavailable and not onward.box.branches:
            verb = ", answer" if len(onward.box.lines) == 2 else ""  # else it orders or jumps
            footer = [Line(f"If it {onward.result}{verb or ':'}"), *onward.box.lines]
        else:
            children.append(_node(ruler, onward))
    lines = box.lines
    if box.kind == "answer":  # its two figures go on a line each, to keep it narrow
        lines = [*lines[:-1], *map(Line, lines[-1].text.split(", "))]
    text = wrapped(ruler, lines, STEP_ROOM if box.branches or box.lines[2:] else ANSWER_ROOM)
    words = label(ruler, branch.result, LABEL_ROOM)
    return Node(branch, words, text, wrapped(ruler, footer, STEP_ROOM, PLAIN), children)


def _arrange(node: Node) -> list[tuple[float, float]]:
    """Sets the offsets of the nodes below `node`, and returns the outline of its subtree.

    The outline is the left and right edge of each row, measured from the node's middle.
    """
    rows: list[tuple[float, float]] = []
    for child in node.children:
        own = _arrange(child)
        clear = (taken[1] + APART - new[0] for taken, new in zip(rows, own, strict=False))
        child.offset = max(clear, default=0.0)
        own = [(left + child.offset, right + child.offset) for left, right in own]
        joined = [(taken[0], new[1]) for taken, new in zip(rows, own, strict=False)]
        rows = joined + rows[len(own) :] + own[len(rows) :]
    usual = [child.offset for child in node.children if not child.branch.unavailable] or [0.0]
    middle = (usual[0] + usual[-1]) / 2
    for child in node.children:
        child.offset -= middle
    half = max(node.width, node.words.width) / 2
    return [(-half, half), *((left - middle, right - middle) for left, right in rows)]


def _draw(node: Node, x: float, rows: list[tuple[float, float]]) -> Iterator[Shape]:
    """Yields the shapes of a subtree. `x` is the node's middle, and `rows[0]` is its row."""
    (top, fork), left = rows[0], x - node.width / 2
    in_footer = (own.box.target for own in node.branch.box.branches if own.unavailable)
    outline = frame(node.branch.box, left, top, node.width, node.height)
    yield outline._replace(target=next(in_footer, outline.target))
    yield from node.text.centred_at(x, top + PAD_Y)
    if node.footer.texts:
        y = top + node.text.height + 2 * PAD_Y
        yield Stroke([(left, y), (left + node.width, y)], dashed=True)
        yield from node.footer.centred_at(x, y + PAD_Y)
    reached = x  # a dashed line starts where the solid ones end
    for child in node.children:
        there, dashed = x + child.offset, child.branch.unavailable
        above_words = rows[1][0] - TIP - child.words.height
        start = [(reached, fork)] if dashed else [(x, top + node.height), (x, fork)]
        yield Stroke([*start, (there, fork), (there, above_words - 1)], dashed)
        yield from child.words.centred_at(there, above_words)
        below_words = rows[1][0] - TIP + (1 if child.words.texts else -1)
        yield Arrow([(there, below_words), (there, rows[1][0])], dashed)
        yield from _draw(child, there, rows[1:])
        reached = there
