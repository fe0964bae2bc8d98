"""What several commands share: loading a model, applying its flags, and output columns."""

import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from cwcf.cli.final_model import named_classifier
from cwcf.cli.output import Columns
from cwcf.cli.reading import open_table, reading_of
from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.files.pricing.goal import NUMBERS
from cwcf.files.pricing.listings import amount
from cwcf.files.pricing.price_list import read_prices
from cwcf.files.pricing.stake_column import multiple, read_error_cost, written
from cwcf.files.tables.numbers import to_number
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table
from cwcf.runtime.model import Model, Training
from cwcf.runtime.totals import has_total_cost

TWO_NUMBERS = re.compile(r"([1-9]\d*), ?(\d+)")


def number_or_text(typed: str, flag: str, decimal: str | None) -> float | str:
    """Returns a flag's value as a number if it is one, and otherwise as it was typed.

    `decimal` is the decimal mark that the user gave, if any. An ambiguous comma is an error.
    """
    readings = {to_number(typed, mark) for mark in decimal or (".," if "," in typed else ".")}
    numbers = [number for number in readings if number is not None]
    if len(numbers) > 1:
        raise InputError(f"{flag} {typed} can be read two ways. Write it without a comma.")
    if (
        numbers
        and (parts := TWO_NUMBERS.fullmatch(typed))
        and numbers[0] != float(parts[1] + parts[2])
    ):
        # Error costs often come in pairs, so there 100,25 may be two numbers. For other flags, 2,5
        # is a decimal.
        doubtful = flag == "--error-cost" or parts[2].endswith("0")
        if len(parts[2]) > 2 or (doubtful and not decimal):
            table = " For costs that differ by class, give a table." * (flag == "--error-cost")
            raise InputError(
                f"{flag} takes one number, and {typed} may be two. Write a decimal as"
                f" {parts[1]}.{parts[2]}.{table}"
            )
    return numbers[0] if numbers else typed


def stated_terms(
    options: Namespace,
    schema: Schema,
    classes: list[Any] | None,
    spare: Sequence[Any] = (),
    model: Model | None = None,
) -> dict[str, Any]:
    """Returns the prices, error costs and limits that the flags give, as keyword arguments.

    Both the estimator and `Model.with_terms` take those keywords. `model` is the fitted model that
    they will change, if any. `classes` is None if the error cost must be one amount and not a
    table, as in regression. A price table may also list the `spare` columns, which are not
    features.
    """
    terms: dict[str, Any] = {}
    reading = reading_of(options).for_terms()
    decimal = options.decimal
    for name in NUMBERS:
        if (typed := vars(options)[name]) is not None:
            flag = f"--{name.replace('_', '-')}"
            terms[name] = amount(number_or_text(typed, flag, decimal), flag)
    costs, extra, stake = None, [], None
    if model:
        costs, extra, stake = model.goal.error_costs, model.goal.extra_answers, model.goal.stake
    if options.error_cost is not None:
        cost = number_or_text(options.error_cost, "--error-cost", decimal)
        if isinstance(cost, str) and not (multiple(cost, schema) or Path(cost).is_file()):
            raise InputError(
                f"--error-cost {cost!r} is neither a number nor a file, and names no feature. Give"
                " one."
            )
        costs, extra, stake = read_error_cost(cost, schema, classes, reading)
    if options.prices is not None:
        free = stake.feature if stake else None
        terms["prices"] = read_prices(options.prices, schema, reading, spare, free)
    if options.error_scale is not None:
        if costs is None or (model and options.error_cost is None and not has_total_cost(model)):
            raise InputError("--error-scale multiplies the error costs. Give --error-cost too.")
        costs = costs * amount(
            number_or_text(options.error_scale, "--error-scale", decimal), "--error-scale"
        )
    if costs is not None and (options.error_cost, options.error_scale) != (None, None):
        cells = written(costs, stake, schema)
        terms["error_cost"] = (
            cells[0][0]
            if classes is None
            else {
                true: dict(zip([*classes, *extra], row, strict=True))
                for true, row in zip(classes, cells, strict=True)
            }
        )
    return terms


def open_model(options: Namespace) -> Model:
    """Loads the command's model, and applies any prices, error costs or limits in the flags."""
    model = Model.load(options.model, named_classifier(options))
    return under_flags(model, options, lambda: training_rows(options, model))


def under_flags(model: Model, options: Namespace, training: Callable[[], Training | None]) -> Model:
    """Returns the model remade for the flags' prices, error costs and limits, if they give any.

    `training` returns the training rows, which a frozen model (one saved without them) needs in
    order to be remade. It is called only if some flag changes the model.
    """
    spare = [
        name
        for name in (
            model.id_column,
            model.target_column,
            *model.fitted_with.get("columns", {}).values(),
        )
        if name
    ]
    classes = None if model.goal.loss else model.classes.tolist()
    terms = stated_terms(options, model.schema, classes, spare, model)
    return model.with_terms(**terms, training=training()) if terms else model


def training_rows(options: Namespace, model: Model) -> Training | None:
    """Returns the table of --training, its labels, and its rows' groups, times and weights.

    Without that flag it returns None.
    """
    if not options.training:
        return None
    from cwcf.cli.records import records_of  # it imports pandas, which using a model does not need

    table = open_table(Namespace(**vars(options) | {"table": options.training}), model)
    table, labels = with_labels(options, model, table)
    return table, labels, records_of(Namespace(), model, table, of_the_fit=True)


def with_labels(options: Namespace, model: Model, table: Table) -> tuple[Table, Array | None]:
    """Returns the rows that have an outcome, and their outcomes.

    A model that hands its last step to the user's own classifier (--final-model) can be judged
    against that classifier's answers. For such a model, a table with no target column is returned
    whole, with None for the outcomes.
    """
    target = vars(options).get("target") or model.target_column
    is_absent = target is None or table.names.find(target) is None
    if model.final_model and is_absent and not vars(options).get("target"):
        return table, None
    return model.target.read(table, target_of(options, model, table))


def target_of(options: Namespace, model: Model, table: Table) -> Any:
    """Returns the target column: that of the flag, that of the fit, or the only non-feature."""
    others = [name for name in table.columns if model.schema.names.find(name) is None]
    only_other = others[0] if len(others) == 1 else None
    if target := vars(options).get("target") or model.target_column or only_other:
        return target
    raise InputError(
        f"{table.source} has {len(others)} columns that are not features. Leave only the class, or"
        " in `cwcf evaluate` name it with --target."
    )


def known_features(options: Namespace, model: Model) -> list[Any]:
    return model.schema.names.listed(options.known, "--known: the model has no feature")


def money(amounts: Array) -> list[float]:
    """Rounds amounts to twelve significant digits, so that 0.1 + 0.2 is written as 0.3."""
    return [float(f"{amount:.12g}") for amount in amounts.tolist()]


def answer_columns(model: Model, answers: Any, shown: Any) -> Columns:
    """Returns the output column `label`, or in regression `value`, `low` and `high`.

    `answers` has an attribute of each name. A row's cells are blank where the mask `shown` is
    false.
    """
    columns = []
    for name in model.target.FIELDS:
        cells = model.target.cells(getattr(answers, name))
        columns.append(
            (name, [own if show else None for own, show in zip(cells, shown, strict=True)])
        )
    return columns


def closing_columns(model: Model, waits: Array, proba: Array) -> Columns:
    """Returns the column `waits` if there are delayed features, and each class's probability."""
    chances = model.target.chances(proba.round(6))
    columns = [(f"p_{label}", cells.tolist()) for label, cells in chances.items()]
    return [("waits", waits.tolist()), *columns] if model.terms.delayed else columns
