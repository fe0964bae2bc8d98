"""What a flowchart says, before it is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Line(NamedTuple):
    text: str
    strong: bool = False


class Row(NamedTuple):
    """A line of a worksheet."""

    kind: str  # "order", "head", "band", "total", "worked", "note", "leads", "stop" or "onward"
    lines: list[Line]  # in the first column
    points: tuple[str, ...] = ()  # for each column of points; an empty one is a box to write in
    example: str = ""  # what the worked example has here, if it passes this way
    outcome: Sequence[Line] = ()  # what to do if the condition in `lines` holds


class Worksheet(NamedTuple):
    """A scorecard as a printed table, on which a person adds up points by hand."""

    columns: list[str]  # the headings of the points: one for two classes, or else each class
    blocks: list[list[Row]]  # each stays on one page


@dataclass(eq=False)
class Box:
    """A step with branches, or else an end: an answer, a jump to another part, or a worksheet."""

    lines: list[Line]
    branches: list["Branch"] = field(default_factory=list)
    kind: str = "step"  # or "answer", "jump", "worksheet"
    target: "Box | None" = None  # of a jump
    worksheet: Worksheet | None = None

    @staticmethod
    def jump_to(target: "Box", part: int = 99, page: int = 99) -> "Box":
        """Returns a box that says "Go to part ..., on page ...", and leads to `target`.

        The real numbers are known only after the layout, so the defaults reserve room for two
        digits.
        """
        return Box([Line(f"Go to part {part}, on page {page}", True)], kind="jump", target=target)

    @property
    def steps(self) -> int:
        """The number of boxes with branches, from this one down to its ends."""
        return bool(self.branches) + sum(branch.box.steps for branch in self.branches)

    @property
    def leaves(self) -> int:
        """The number of ends below this box, less those that directly follow "cannot be had"."""
        counted = (own for own in self.branches if own.box.branches or not own.unavailable)
        return sum(branch.box.leaves for branch in counted) or 1


@dataclass(eq=False)
class Branch:
    result: str  # such as "above 0.006"
    box: Box
    subject: str = ""  # the feature that has the result
    unavailable: bool = False


class Chart(NamedTuple):
    title: str
    legend: list[str]  # below the title of every page
    start: Box
    notes: list[str]  # at the foot of every page
