"""What several commands do alike."""

import csv
import io
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from cwcf.arrays import Array
from cwcf.data.error_costs import read_answer_costs
from cwcf.data.labels import read_labels
from cwcf.data.listings import amount
from cwcf.data.names import Names
from cwcf.data.pricing import read_prices
from cwcf.data.schema import Schema
from cwcf.data.tables.numbers import to_number
from cwcf.data.tables.reading import read_table
from cwcf.data.tables.table import Table
from cwcf.errors import InputError, suggest
from cwcf.files import write_text
from cwcf.model.model import Model
from cwcf.spreadsheet import inert

UNAVAILABLE = "unavailable"


def number_or_text(typed: str, flag: str, decimal: str | None) -> float | str:
    readings = {to_number(typed, mark) for mark in decimal or (".," if "," in typed else ".")}
    numbers = [each for each in readings if each is not None]
    if len(numbers) > 1:
        raise InputError(f"{flag} {typed} can be read two ways. Write it without a comma.")
    return numbers[0] if numbers else typed


def stated_terms(
    options: Namespace, schema: Schema | list[Any], classes: list[Any], spare: Sequence[Any] = ()
) -> dict[str, Any]:
    terms: dict[str, Any] = {}
    for name, flag in [("budget", "--budget"), ("mean_budget", "--mean-budget")]:
        if (typed := vars(options)[name]) is not None:
            terms[name] = amount(number_or_text(typed, flag, options.decimal), flag)
    if options.prices is not None:
        terms["prices"] = read_prices(options.prices, schema, options.decimal, spare)
    if options.error_cost is not None:
        cost = number_or_text(options.error_cost, "--error-cost", options.decimal)
        if isinstance(cost, str) and not Path(cost).is_file():
            raise InputError(f"--error-cost {cost!r} is neither a number nor a file. Give one.")
        costs, extra = read_answer_costs(cost, classes, options.decimal)
        terms["error_cost"] = {
            true: dict(zip([*classes, *extra], row, strict=True))
            for true, row in zip(classes, costs.tolist(), strict=True)
        }
    return terms


def open_model(options: Namespace) -> Model:
    model = Model.load(options.model)
    spare = [name for name in (model.id_column, model.target_column) if name]
    terms = stated_terms(options, model.schema, model.classes.tolist(), spare)
    return model.with_terms(**terms) if terms else model


def open_table(options: Namespace, model: Model) -> Table:
    return read_table(options.table, model.schema.features, options.decimal)


def known_labels(table: Table, target: Any, classes: list[Any]) -> Array:
    labels, known = read_labels(table, target), Names(classes)
    for row, label in enumerate(labels):
        if known.find(label) is None:
            message = f"the model knows no class {label!r}. {suggest(label, classes)}"
            raise table.error(row, table.name(target), message)
    return labels


def row_names(options: Namespace, model: Model, table: Table) -> tuple[str, list[Any]]:
    """The id column if there is one, and else each row's number in the file."""
    if options.id or (model.id_column and table.names.find(model.id_column) is not None):
        name = table.name(options.id or model.id_column)
        return name, [
            "" if cell is None or cell != cell else cell for cell in table.columns[name].tolist()
        ]
    return "row", list(table.rows)


def check_output(path: str | None, options: Namespace) -> None:
    """Before any work, so that neither an input nor a long fit is lost."""
    if path is None:
        return
    given = [
        vars(options).get(name) for name in ("table", "model", "prices", "error_cost", "validation")
    ]
    target = Path(path)
    if target.exists() and any(
        each and Path(each).exists() and target.samefile(each) for each in given
    ):
        raise InputError(f"{path} is one of the inputs. Give the output another name.")
    if target.is_dir() or not target.resolve().parent.is_dir():
        raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")


def write_csv(path: str | None, header: list[Any], rows: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in [header, *rows]:
        writer.writerow(
            f"{cell:.10g}" if isinstance(cell, float) else inert(str(cell)) for cell in row
        )
    if path and not Path(path).is_char_device() and not Path(path).is_fifo():
        write_text(path, text.getvalue())
    elif path:
        Path(path).write_text(text.getvalue(), "utf-8")
    else:
        sys.stdout.write(text.getvalue())
