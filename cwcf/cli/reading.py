"""Reading the tables that a command is given."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from cwcf.files.tables.layout import Expected
from cwcf.files.tables.notation import is_null
from cwcf.files.tables.options import Reading
from cwcf.files.tables.past_cases import with_boxes
from cwcf.files.tables.reading import read_table
from cwcf.files.tables.table import Table
from cwcf.runtime.cases.open_cases import PENDING, UNAVAILABLE
from cwcf.runtime.model import Model


def reading_of(options: Namespace, remembered_missing: Sequence[str] = ()) -> Reading:
    given = {key: vars(options).get(key) for key in ("encoding", "sheet", "header", "date_order")}
    missing = [*vars(options).get("missing", ()), *remembered_missing]
    boxes = vars(options).get("blank_is_no", ())
    return Reading.typed(**given, missing=missing, decimal=options.decimal, blank_is_no=boxes)


def open_table(options: Namespace, model: Model) -> Table:
    categories = [level for levels in model.schema.levels for level in levels or ()]
    words = [UNAVAILABLE, PENDING, *categories, *model.classes.tolist()]
    expected = Expected(model.features, words, blank_cases=True)
    reading = reading_of(options, model.schema.notation.missing)
    return with_boxes(read_table(options.table, expected, reading))


def row_names(options: Namespace, model: Model, table: Table) -> tuple[str, list[Any]]:
    """Returns the id column's name and cells, or without one, "row" and the rows' numbers."""
    if options.id or (model.id_column and table.names.find(model.id_column) is not None):
        name = table.name(options.id or model.id_column)
        codes, cells = table.distinct(name)
        return name, [None if is_null(cells[code]) else cells[code] for code in codes.tolist()]
    return "row", [int(row) for row in table.rows]
