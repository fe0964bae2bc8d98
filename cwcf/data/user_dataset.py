"""A user's table as a dataset of the pipeline."""

from collections.abc import Sequence
from typing import Any

from cwcf.data.error_costs import read_error_costs
from cwcf.data.labels import number_classes, read_labels
from cwcf.data.pricing import read_prices
from cwcf.data.rows import Dataset
from cwcf.data.schema import Schema
from cwcf.data.tables.reading import read_table
from cwcf.problem.terms import Terms


def read_dataset(
    path: str,
    target: str,
    prices: Any = None,
    error_cost: Any = None,
    categorical: Sequence[str] = (),
    ignore: Sequence[str] = (),
    decimal: str | None = None,
    test_rows: int = 0,
) -> Dataset:
    table = read_table(path, [target], decimal)
    classes, y = number_classes(read_labels(table, target), path)
    left_out = [table.name(name) for name in (target, *ignore)]
    schema = Schema.infer(
        table, [name for name in table.columns if name not in left_out], categorical
    )
    terms = None
    if prices is not None or error_cost is not None:
        listed = read_prices(prices, schema, decimal, left_out)
        cost = listed.usual_error_cost if error_cost is None else error_cost
        costs = read_error_costs(cost, classes.tolist(), decimal)
        terms = Terms(listed.prices, costs, listed.members, listed.fees)
    levels = {name: each for name, each in zip(schema.features, schema.levels, strict=True) if each}
    x = schema.encode(table)
    return Dataset(x, y, schema.features, classes.tolist(), levels, terms, test_rows=test_rows)
