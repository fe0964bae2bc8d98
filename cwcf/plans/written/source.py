"""Reads a written protocol from a YAML file, a text or a mapping.

Only YAML's syntax is used. Every scalar stays text, so a class named `no` is not taken for false,
and no tag is followed, so nothing is built or run on a file's word.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from cwcf.errors import InputError, suggest
from cwcf.files.tables.names import as_text, fold
from cwcf.files.tables.options import Reading
from cwcf.files.tables.text import decode
from cwcf.plans.written.nodes import DEEPEST, Node, Source

ENDINGS = (".yaml", ".yml")
KEYS = ("order", "if", "then", "else", "unavailable", "answer")
# Far above any protocol that a person can follow, and low enough to be read within seconds.
MOST_BYTES = 1_000_000
MOST_PARTS = 100_000  # keys' values and lists' items, counted again for each alias to them
CURES = {
    "'`'": "Remove the lines of backticks around the protocol.",
    "'\\t'": "Indent with spaces, and not with tabs.",
    "mapping values are not allowed": (
        "Start a nested step on a line of its own, and indent its keys alike. Put a text that holds"
        " a colon in quotes."
    ),
    "block end": "Indent the keys of one step alike, and put quotes only around a whole text.",
    "expected ':'": "Write each line as `key: value`, with a space after the colon.",
}
USUAL_CURE = "Check that line's indentation, and put a text that starts with a sign in quotes."


def is_protocol(given: Any) -> bool:
    """Tells whether `given` is a mapping, or the name of a YAML file."""
    is_name = isinstance(given, str | os.PathLike)
    return isinstance(given, Mapping) or (is_name and str(given).lower().endswith(ENDINGS))


def read_protocol(given: Any) -> Source:
    """Reads a path, a mapping, or a text of several lines. It checks only syntax and size."""
    if isinstance(given, Mapping):
        text = yaml.safe_dump(_plain(given, 1, {}), sort_keys=False, allow_unicode=True)
        return Source("the protocol", text, _Reader("protocol", by_line=False).read(text))
    if isinstance(given, str) and "\n" in given:
        name, text = "the protocol", given
    elif isinstance(given, str | os.PathLike):
        name, text = Path(given).name, _text_of(Path(given))
    else:
        raise InputError(f"protocol is {given!r}. Give a YAML file's path, or a mapping.")
    # A word processor leaves other kinds of space, which YAML does not take for indentation.
    text = re.sub(r"(?m)^[ \xa0\u3000]+|(?<=:)\xa0", lambda own: " " * len(own[0]), text)
    text = text.removesuffix("\n") + "\n"
    return Source(name, text, _Reader(name if name == "the protocol" else str(given)).read(text))


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    _check_size(len(raw), path)
    try:
        return decode(raw, path, Reading())
    except InputError:
        raise InputError(f"{path} is not plain text. Save it as text, in UTF-8.") from None


def _check_size(size: int, name: object) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name} has over {MOST_BYTES:,} bytes, too many for a protocol.")


def _too_deep(where: str) -> InputError:
    return InputError(f"{where}: the steps are nested more than {DEEPEST} deep. Use fewer.")


def _plain(value: Any, depth: int, done: dict[int, Any]) -> Any:
    """Returns a copy with every scalar as text. Objects that were shared stay shared."""
    if not isinstance(value, Mapping | list | tuple):
        return "" if value is None else as_text(value)
    if depth > DEEPEST:
        raise _too_deep("protocol")
    if id(value) not in done:
        if isinstance(value, Mapping):
            done[id(value)] = {str(key): _plain(own, depth + 1, done) for key, own in value.items()}
        else:
            done[id(value)] = [_plain(own, depth + 1, done) for own in value]
    return done[id(value)]


class _Reader:
    """Builds nodes from the parser's events, so that a limit stops it as soon as it is passed."""

    def __init__(self, name: str, by_line: bool = True) -> None:
        self.name, self.by_line = name, by_line
        self.anchors: dict[str, Node] = {}
        self.events: Iterator[Any] = iter(())

    def read(self, text: str) -> Node:
        _check_size(len(text), self.name)
        self.events, roots = yaml.parse(text, yaml.BaseLoader), []
        try:
            for event in self.events:
                if isinstance(event, yaml.DocumentStartEvent):
                    roots.append(self._node(next(self.events), ()))
        except yaml.YAMLError as error:
            raise self._unreadable(error, text) from None
        if not (roots := [root for root in roots if root.value]):
            raise InputError(f"{self.name} is empty. Start it with a line such as `if: age > 55`.")
        if len(roots) > 1:
            raise roots[1].error("a second protocol starts here. Remove the `---` above it.")
        return roots[0]

    def _unreadable(self, error: Any, text: str) -> InputError:
        if isinstance(error, yaml.reader.ReaderError):
            line = text.count("\n", 0, error.position) + 1
            return InputError(f"{self.name}, line {line} holds a control character. Remove it.")
        is_unclosed = re.search("simple key|quoted|flow", error.context or "")
        mark = error.context_mark if is_unclosed else error.problem_mark
        cure = next((own for key, own in CURES.items() if key in error.problem), USUAL_CURE)
        if is_unclosed and "key" not in error.context:
            cure = "Close the quote or the bracket that opens there."
        return InputError(
            f"{self.name}, line {mark.line + 1} is not YAML ({error.problem}). {cure}"
        )

    def _where(self, event: Any, path: tuple[Any, ...]) -> str:
        if self.by_line:
            return f"{self.name}, line {event.start_mark.line + 1}"
        return self.name + "".join(f"[{key!r}]" for key in path)

    def _node(self, event: Any, path: tuple[Any, ...]) -> Node:
        where = self._where(event, path)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(
                    f"{where}: no finished step above is marked &{event.anchor}. Mark one, or if"
                    f" *{event.anchor} is a name, put it in quotes."
                )
            return self.anchors[event.anchor]
        if event.tag:
            raise InputError(
                f"{where}: tags are not read. Put a text that starts with ! in quotes."
            )
        if len(path) > DEEPEST:
            raise _too_deep(where)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(event.value.strip(), where)
        else:
            is_list = isinstance(event, yaml.SequenceStartEvent)
            value = self._items(path) if is_list else self._entries(path)
            within = list(value.values() if isinstance(value, dict) else value)
            depth = 1 + max((own.depth for own in within), default=0)
            node = Node(value, where, 1 + sum(own.parts for own in within), depth)
        if node.depth > DEEPEST + 1:
            raise _too_deep(where)
        if node.parts > MOST_PARTS:
            raise node.error(f"with its aliases this has over {MOST_PARTS:,} parts. Use fewer.")
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _items(self, path: tuple[Any, ...]) -> list[Node]:
        items: list[Node] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.append(self._node(event, (*path, len(items))))
        return items

    def _entries(self, path: tuple[Any, ...]) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            key = self._node(event, (*path, "key"))
            where = self._where(event, path)
            if not isinstance(key.value, str):
                raise InputError(f"{where}: a key must be one word, such as `if` or `then`.")
            if (word := fold(key.value)) in entries:
                raise InputError(
                    f"{where}: this step has `{word}` twice. If the second belongs to a nested"
                    " step, indent it."
                )
            if word not in KEYS:
                raise InputError(f"{where}: {key.value!r} is not a key. {suggest(word, KEYS)}")
            entries[word] = self._node(next(self.events), (*path, word))
        return entries
