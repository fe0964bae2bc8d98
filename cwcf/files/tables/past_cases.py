"""Reading a table of past cases, for a fit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cwcf.files.limits import LIMITS
from cwcf.files.tables.columns import kind_of
from cwcf.files.tables.labels import check_classes, with_outcomes
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.levels import read_levels
from cwcf.files.tables.options import Reading
from cwcf.files.tables.reading import read_table
from cwcf.files.tables.table import Table


def named_columns(table: Table, typed: Sequence[Any]) -> list[Any]:
    return table.names.listed(typed, f"{table.source} has no column")


def with_boxes(table: Table) -> Table:
    """Resolves the names that were typed after --blank-is-no to the table's own column names."""
    boxes = tuple(named_columns(table, table.stated.blank_is_no))
    return replace(table, stated=replace(table.stated, blank_is_no=boxes))


def read_past_cases(
    path: str, target: Any, ignore: Sequence[Any], categorical: Sequence[Any], reading: Reading
) -> Table:
    """Reads a table of cases, and keeps the rows that have an outcome."""
    return with_outcomes(read_all_cases(path, target, ignore, categorical, reading), target)


def read_all_cases(
    path: str, target: Any, ignore: Sequence[Any], categorical: Sequence[Any], reading: Reading
) -> Table:
    """Reads a table of cases, including the rows that have no outcome.

    A large file is refused early if its first rows already hold too many classes or categories.
    """

    def check(head: Table) -> None:
        labels = set(head.distinct_codes(head.name(target))[1]) - {None}
        check_classes(len(labels), f"{path}, column {target!r},")
        left_out = named_columns(head, [target, *ignore])
        declared = named_columns(head, categorical)
        for name in head.columns if len(head) > LIMITS["categories"] else ():
            if name not in left_out and (name in declared or kind_of(head, name) == "category"):
                read_levels(head, name)

    return with_boxes(read_table(path, Expected([target]), reading, check))
