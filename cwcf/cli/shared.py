"""What several commands read alike."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cwcf.arrays import Array
from cwcf.cli.output import Columns
from cwcf.cli.reading import reading_of
from cwcf.errors import InputError
from cwcf.model.model import Model
from cwcf.problem.error_costs import read_answer_costs
from cwcf.problem.goal import NUMBERS
from cwcf.problem.listings import amount
from cwcf.problem.price_list import read_prices
from cwcf.tables.numbers import to_number
from cwcf.tables.schema import Schema


def number_or_text(typed: str, flag: str, decimal: str | None) -> float | str:
    readings = {to_number(typed, mark) for mark in decimal or (".," if "," in typed else ".")}
    numbers = [each for each in readings if each is not None]
    if len(numbers) > 1:
        raise InputError(f"{flag} {typed} can be read two ways. Write it without a comma.")
    return numbers[0] if numbers else typed


def stated_terms(
    options: Namespace, schema: Schema, classes: list[Any], spare: Sequence[Any] = ()
) -> dict[str, Any]:
    """The terms that the flags give, as the estimator and `with_terms` take them."""
    terms: dict[str, Any] = {}
    reading = reading_of(options).for_terms()
    for name in NUMBERS:
        if (typed := vars(options)[name]) is not None:
            flag = f"--{name.replace('_', '-')}"
            terms[name] = amount(number_or_text(typed, flag, options.decimal), flag)
    if options.prices is not None:
        terms["prices"] = read_prices(options.prices, schema, reading, spare)
    if options.error_cost is not None:
        cost = number_or_text(options.error_cost, "--error-cost", options.decimal)
        if isinstance(cost, str) and not Path(cost).is_file():
            raise InputError(f"--error-cost {cost!r} is neither a number nor a file. Give one.")
        costs, extra = read_answer_costs(cost, classes, reading)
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


def known_features(options: Namespace, model: Model) -> list[Any]:
    return model.schema.names.listed(options.known, "--known: the model has no feature")


def money(amounts: Array) -> list[float]:
    """Without the dust of adding floats: 0.1 + 0.2 is 0.3."""
    return [float(f"{each:.12g}") for each in amounts.tolist()]


def closing_columns(model: Model, waits: Array, proba: Array) -> Columns:
    """`waits` if the model has delayed features, and a probability for each class."""
    chances = zip(model.classes, proba.round(6).T.tolist(), strict=True)
    columns = [(f"p_{label}", cells) for label, cells in chances]
    return [("waits", waits.tolist()), *columns] if model.terms.delayed else columns
