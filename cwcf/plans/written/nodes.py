"""A written protocol as a tree of texts, each of which knows its line."""

from dataclasses import dataclass

from cwcf.errors import InputError

DEEPEST = 100  # nested steps, and comparisons along one path; Python's stack allows a few hundred


@dataclass(frozen=True, eq=False)
class Node:
    """A text, a list or a mapping. All aliases of one anchor are the same node."""

    value: "str | list[Node] | dict[str, Node]"
    where: str  # as in "ours.yaml, line 4"
    parts: int = 1  # this node and all within it, counted again for each alias
    depth: int = 1

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {message}")


@dataclass(frozen=True)
class Source:
    name: str  # of the file
    text: str
    root: Node
