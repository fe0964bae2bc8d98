"""Matching the names that people type to the names that a table has."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from cwcf.errors import InputError, suggest


def fold(name: object) -> str:
    """Normalises a name for comparison, ignoring spacing, letter case and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", as_text(name)).split()).casefold()


def stem(value: object) -> str:
    """Normalises a typed entry for comparison, ignoring case, spacing and closing punctuation."""
    return fold(value).rstrip(" .,;:") or fold(value)


def as_text(value: Any) -> str:
    """A category or label as text, in which 2, 2.0 and "2" are one and the same."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text).strip()


class Names:
    """Looks up names: exactly, or else ignoring case and spacing if that is unambiguous."""

    def __init__(self, names: Sequence[Any]) -> None:
        self.names = list(names)
        self.exact = {as_text(name): place for place, name in enumerate(names)}
        self.loose: dict[str, int | None] = {}
        for place, name in enumerate(names):
            self.loose[fold(name)] = None if fold(name) in self.loose else place

    def find(self, name: object) -> int | None:
        place = self.exact.get(as_text(name))
        return self.loose.get(fold(name)) if place is None else place

    def place(self, name: object, complaint: str) -> int:
        """Returns the name's index, or raises.

        `complaint` opens the error: "There is no column".
        """
        place = self.find(name)
        if place is None:
            raise InputError(f"{complaint} {name!r}. {suggest(name, self.names)}")
        return place

    def listed(self, typed: Sequence[Any], complaint: str) -> list[Any]:
        """Returns the exact names that the `typed` entries refer to, in one flat list.

        Each entry is split at commas, unless it is itself a name. An unknown name raises an error
        that opens with `complaint`.
        """
        pieces = [[text] if self.find(text) is not None else str(text).split(",") for text in typed]
        found = (name for each in pieces for name in each if str(name).strip())
        return [self.names[self.place(name, complaint)] for name in found]
