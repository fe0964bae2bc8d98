"""What a file or a dataframe says of a column's categories: their order, and their codes."""

from typing import Any

from cwcf.errors import note
from cwcf.files.limits import check_limit
from cwcf.files.tables.names import as_text
from cwcf.files.tables.table import Table


def ordered_levels(table: Table, name: Any, found: list[str]) -> list[str] | None:
    """Returns an ordered column's levels from low to high, or None if it is to stay unordered.

    The result includes declared levels that no row has; `found` lists those that occur. If nearly
    every row has its own level, the levels are identifiers rather than a scale. They stay
    unordered, so that a model can withhold their names.
    """
    labels = table.value_labels.get(name, {})
    cells = (cell for cell in table.scales.get(name, ()) if not table.missing.is_missing_code(cell))
    texts = dict.fromkeys(as_text(labels.get(cell, cell)) for cell in cells)
    scale = [text for text in texts if text in found or not table.is_missing(text)]
    if len(scale) <= 2 or len(found) > max(20, len(table) / 2):
        return None
    check_limit(
        "categories", len(scale), f"{table.source}, column {name!r},", "Give it as numbers."
    )
    return scale


def label_codes(table: Table, name: Any, levels: list[str]) -> dict[str, str]:
    """Maps each stored code of a column with value labels to its label.

    If some code is also the label of another, a cell would be ambiguous, so we warn and return no
    codes.
    """
    labels = table.value_labels.get(name, {})
    codes = {as_text(code): as_text(label) for code, label in labels.items()}
    for code, label in codes.items():
        if code in levels and label != code:
            note(
                f"{table.source}, column {name!r}: {code} is both a value label and the code of"
                f" {label!r}. Give later cases with their labels, and not as codes."
            )
            return {}
    return codes
