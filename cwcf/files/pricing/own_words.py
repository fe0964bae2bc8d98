"""The columns of a price table that only change what people read: label, unit, question, levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cwcf.errors import InputError, note
from cwcf.files.tables.levels import Levels
from cwcf.files.tables.names import as_text, fold
from cwcf.files.tables.numbers import to_number
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table

WORD_COLUMNS = ["label", "unit", "question", "levels"]


@dataclass(frozen=True)
class OwnWords:
    """The user's wording for one feature. An empty string means that it was not given."""

    label: str = ""
    unit: str = ""
    question: str = ""
    levels: dict[str, str] = field(default_factory=dict)  # by category, or by a number as text

    def cells(self) -> list[str | None]:
        """Returns this feature's cells of a price table, in the order of `WORD_COLUMNS`."""
        levels = ";".join(f"{value}={words}" for value, words in self.levels.items())
        return [text or None for text in (self.label, self.unit, self.question, levels)]

    def among(self, categories: Sequence[str] | None) -> "OwnWords":
        """Returns a copy without the words for any category that is not among `categories`."""
        if categories is None:
            return self
        kept = {value: words for value, words in self.levels.items() if value in categories}
        return replace(self, levels=kept)


def read_own_words(
    table: Table, columns: Mapping[str, Any], rows: Sequence[int], schema: Schema
) -> tuple[OwnWords, ...]:
    """Reads each feature's label, unit, question and words for its values from a price table.

    It returns an empty tuple if the table gives none. `columns` maps a key such as "label" to the
    table's own heading for it, and `rows` holds each feature's row in the table.
    """
    blank = [None] * len(table)
    cells = [table.text(columns[key]) if key in columns else blank for key in WORD_COLUMNS]
    found, shown_names = [], dict[str, Any]()
    for feature, row in enumerate(rows):
        label, unit, question, levels = (" ".join((own[row] or "").split()) for own in cells)
        try:
            found.append(OwnWords(label, unit, question, _read_levels(levels, feature, schema)))
        except InputError as error:
            raise table.error(row, columns["levels"], str(error)) from None
        name = schema.features[feature]
        if (first := shown_names.setdefault(label or str(name), name)) != name:
            message = f"{name!r} and {first!r} would be shown alike. Give each its own label."
            raise table.error(row, columns["label"], message)
    return tuple(found) if any(words != OwnWords() for words in found) else ()


def _read_levels(text: str, feature: int, schema: Schema) -> dict[str, str]:
    """Parses a cell such as `0=female;1=male` into a mapping from values to their words."""
    found: dict[str, str] = {}
    for pair in filter(str.strip, text.split(";")):
        value, words = _read_pair(pair, feature, schema)
        if value in found or fold(words) in map(fold, found.values()):
            raise InputError(f"{pair.strip()!r} repeats a value or its words. Give each once.")
        if value is not None:
            found[value] = words
    shown = [found.get(category, category) for category in schema.levels[feature] or ()]
    if len(set(shown)) < len(shown):
        raise InputError("two categories would be shown alike. Give each its own words.")
    return found


def _read_pair(pair: str, feature: int, schema: Schema) -> tuple[str | None, str]:
    """Splits one `value=words` pair.

    The value is None if the model has no such category. A category may contain an = of its own, so
    each = is tried as the separator.
    """
    cuts = [place for place, letter in enumerate(pair) if letter == "="]
    readings = [(pair[:cut].strip(), pair[cut + 1 :].strip()) for cut in cuts]
    if not (readings := [reading for reading in readings if all(reading)]):
        raise InputError(f"{pair.strip()!r} is not a pair. Write levels as 0=female;1=male.")
    if (categories := schema.levels[feature]) is None:
        number = to_number(readings[0][0], ".")
        if number is None or schema.kind(feature) != "number":
            raise InputError(
                f"{readings[0][0]!r} is not a code of this feature. Remove or mend it."
            )
        return as_text(number), readings[0][1]
    known = Levels(categories)
    for value, words in readings:
        if (code := known.find(value)) is not None:
            return categories[code], words
    if schema.other_level(feature) is None:
        name = schema.features[feature]
        note(f"The levels of {name!r} name {readings[0][0]!r}, which no training row has.")
    return None, readings[0][1]
