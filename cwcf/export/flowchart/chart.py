"""What a flowchart says, before it is laid out."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Line(NamedTuple):
    text: str
    strong: bool = False


@dataclass(eq=False)
class Box:
    """A step with branches, or else an end: an answer, some points, or a jump to another page."""

    lines: list[Line]
    branches: list["Branch"] = field(default_factory=list)
    kind: str = "step"  # or "answer", "points", "jump"
    target: "Box | None" = None  # of a jump

    @staticmethod
    def jump_to(target: "Box", part: int = 99, page: int = 99) -> "Box":
        """Until the pages are known, its numbers only hold the room."""
        return Box([Line(f"Go to part {part}, on page {page}", True)], kind="jump", target=target)

    @property
    def gives_points(self) -> bool:
        return self.kind == "points" or any(branch.box.gives_points for branch in self.branches)

    @property
    def leaves(self) -> int:
        """Its ends, not counting those reached at once when a test cannot be had."""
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
    table: list[str]  # a heading and its rows, after the boxes; or none
