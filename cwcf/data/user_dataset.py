"""A user's table of past cases, as a dataset of the pipeline."""

from collections.abc import Sequence
from typing import Any

from cwcf.core.rows import Rows
from cwcf.core.rules import check_feasible
from cwcf.data.rows import Dataset
from cwcf.errors import InputError
from cwcf.files.pricing.error_costs import read_answer_costs
from cwcf.files.pricing.price_list import read_prices
from cwcf.files.tables.labels import number_classes, read_labels, with_outcomes
from cwcf.files.tables.options import Reading
from cwcf.files.tables.past_cases import named_columns, read_all_cases
from cwcf.files.tables.schema import Schema
from cwcf.fit.records.grouping import RecordColumns


def read_dataset(
    path: str,
    target: str,
    prices: Any = None,
    error_cost: Any = None,
    categorical: Sequence[str] = (),
    ignore: Sequence[str] = (),
    decimal: str | None = None,
    test_rows: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    header: int | str | None = None,
    missing: Any = None,
    date_order: str | None = None,
    wait_cost: float | None = None,
    max_waits: int | None = None,
    blank_is_no: Sequence[str] = (),
    id: str | None = None,
    split_by: str | None = None,
    time: str | None = None,
    weights: str | None = None,
) -> Dataset:
    """Reads a user's table. The arguments are the keys of an entry under `tables` in the config."""
    columns = RecordColumns(id, split_by, time, weights)
    if test_rows and columns.names:
        raise InputError(
            f"The test rows of {path} cannot be fixed by `test_rows` together with `id`,"
            " `split_by`, `time` or `weights`. Remove `test_rows`."
        )
    ignore = [*ignore, *columns.names]
    reading = Reading.typed(
        encoding, sheet, header, missing, decimal, date_order, blank_is_no or ()
    )
    cases = read_all_cases(path, target, ignore, categorical, reading)
    table = with_outcomes(cases, target)
    if test_rows:  # count only those of the file's last rows that have an outcome
        test_rows = len(set(table.rows) & set(cases.rows[-test_rows:]))
    classes, y = number_classes(read_labels(table, target), path)
    left_out = named_columns(table, [target, *ignore])
    features = [name for name in table.columns if name not in left_out]
    schema, terms = Schema.infer(table, features, named_columns(table, categorical)), None
    if prices is not None or error_cost is not None:
        listed = read_prices(prices, schema, reading.for_terms(), left_out)
        cost = listed.usual_error_cost if error_cost is None else error_cost
        costs, extra = read_answer_costs(cost, classes.tolist(), reading.for_terms())
        if extra:
            raise InputError(
                f"The error costs of {path} have the answer {extra[0]!r}, which is not a class. The"
                " pipeline's methods answer with classes only: remove that column."
            )
        if any(listed.directions):
            raise InputError(
                f"The prices of {path} hold a feature to a direction, which the papers' methods"
                " cannot do. For the pipeline, remove the column direction."
            )
        terms = listed.terms(costs, wait_cost=wait_cost, max_waits=max_waits)
        check_feasible(terms, features)
    # An ordered category goes on as its rank, a number.
    unordered = zip(features, schema.levels, schema.categories, strict=True)
    levels = {name: found for name, found, count in unordered if found and count}
    rows = Rows(schema.encode(table), y)
    if columns.names:
        rows = columns.read(table).applied_to(rows, classes)
    return Dataset(
        rows.x,
        rows.y,
        features=features,
        classes=classes.tolist(),
        levels=levels,
        own_terms=terms,
        test_rows=test_rows,
        weight=rows.weight,
        group=rows.group,
        time=rows.time,
    )
