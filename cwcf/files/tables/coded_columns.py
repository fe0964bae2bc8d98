"""What a file or a dataframe says of a column's categories: their order, and their codes."""

from typing import Any

from cwcf.errors import note
from cwcf.files.limits import check_limit
from cwcf.files.tables.names import as_text
from cwcf.files.tables.table import Table


def ordered_levels(table: Table, name: Any, found: list[str]) -> list[str] | None:
    """The column's whole scale from low to high, with the levels that no row has; else None.

    `found` are the levels that occur. If nearly every row has its own, they are names rather than
    a scale, and stay unordered so that a model can withhold them.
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
    """The level that each code of a column with value labels stands for."""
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
