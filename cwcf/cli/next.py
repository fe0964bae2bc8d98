"""`cwcf next`: says for each case in progress which tests to order next, or its answer."""

import difflib
import json
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cwcf.cli import shared
from cwcf.cli.output import check_table_output, write_table
from cwcf.cli.reading import open_table, row_names
from cwcf.core.arrays import Array
from cwcf.errors import CwcfWarning, InputError, note, suggest
from cwcf.files.tables.names import Names, fold
from cwcf.files.tables.table import Table
from cwcf.runtime.audit import drawn, with_every_test
from cwcf.runtime.cases.open_cases import NextSteps, steps_of
from cwcf.runtime.model import Model


class OpenCases(NamedTuple):
    id_column: str
    ids: list[Any]
    steps_under: Callable[[Model], NextSteps]
    has_rounds: bool  # the file says which tests went out together; otherwise that is inferred


def run(options: Namespace) -> None:
    check_table_output(options.output, options)
    model = shared.open_model(options)
    read = from_saved_case if Path(options.table).suffix.lower() == ".json" else from_table
    id_column, ids, steps_under, has_rounds = read(options, model)
    steps, audited = steps_under(model), drawn(ids, options.audit)
    if audited.any():
        with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # shown above already
            steps = steps.taking(steps_under(with_every_test(model)), audited)
    for is_over, text in passed_limits(steps, model, has_rounds):
        if len(over := np.flatnonzero(is_over & ~audited)):
            listed = ", ".join(str(ids[row]) for row in over[:10]) + ", ..." * (len(over) > 10)
            note(f"{id_column} {listed}: {text}")
    columns = [
        (id_column, ids),
        ("next", [";".join(map(str, names)) for names in steps.next]),
        ("price", where(shared.money(steps.price), steps.next)),
        *shared.answer_columns(model, steps, steps.done),
        ("spent", shared.money(steps.spent)),
    ]
    columns += [("audited", audited.astype(int).tolist())] * bool(options.audit)
    write_table(options.output, columns + shared.closing_columns(model, steps.waits, steps.proba))


def passed_limits(steps: NextSteps, model: Model, has_rounds: bool) -> Iterator[tuple[Array, str]]:
    """Yields (mask of cases, warning) for those over the budget, then those over the cap on waits.

    `has_rounds` is true if the input records which tests were ordered together. Otherwise the waits
    were inferred, and the warning says so.
    """
    budget, cap = model.terms.budget, model.terms.max_waits
    yield (
        ~model.terms.affords(steps.spent),
        f"more than the budget of {budget:g} has been spent already, so only what is free is"
        " ordered.",
    )
    if has_rounds:
        text = f"there have been more waits than the cap of {cap:g}, so no delayed test is ordered."
    else:
        text = (
            f"if the tests went out in the model's own rounds, there have been more waits than the"
            f" cap of {cap:g}, so no delayed test is ordered. The file does not say which went out"
            " together, so `waits` is inferred. A saved case with `rounds` does say."
        )
    yield steps.waits > cap, text


def from_saved_case(options: Namespace, model: Model) -> OpenCases:
    if options.known:
        raise InputError("A saved case says itself what is known. Leave out --known.")
    case = model.open_case(options.table)
    for text in case.unsettled:
        note(text)
    content = case.to_dict() | {"model": None}  # an audit's model has another fingerprint

    def steps_under(own: Model) -> NextSteps:
        return steps_of(case if own is model else own.open_case(content), own)

    has_rounds = json.loads(Path(options.table).read_text("utf-8-sig")).get("rounds") is not None
    return OpenCases("case", [case.name or Path(options.table).stem], steps_under, has_rounds)


def from_table(options: Namespace, model: Model) -> OpenCases:
    table, known = open_table(options, model), shared.known_features(options, model)
    id_column, ids = row_names(options, model, table)
    if options.audit and (table.names.find(id_column) is None or None in ids):
        raise InputError("--audit draws cases by id, so each needs one. Name its column with --id.")

    def steps_under(own: Model) -> NextSteps:
        steps = own.next_steps(table, known)
        check_columns(table, own, id_column, {name for names in steps.next for name in names})
        return steps

    return OpenCases(id_column, ids, steps_under, has_rounds=False)


def where(cells: list[Any], shown: Any) -> list[Any]:
    return [cell if show else None for cell, show in zip(cells, shown, strict=True)]


def check_columns(table: Table, model: Model, id_column: str, due: set[Any]) -> None:
    """Checks a table of open cases for mistyped column names.

    A feature with no column counts as not measured in any case. `due` names the features that some
    case is about to order. If one of them has no column, and an unknown column has a similar name,
    that is an error, since the test might be ordered twice.
    """
    absent = [name for name in model.features if table.names.find(name) is None]
    needed = [name for name in absent if name in due]
    expected = Names([*model.features, id_column, model.target_column])
    strays = [name for name in table.columns if expected.find(name) is None]
    for stray in strays:
        if difflib.get_close_matches(fold(stray), [fold(name) for name in needed], cutoff=0.75):
            raise InputError(
                f"{table.source} has a column {stray!r} that the model does not know, and lacks one"
                f" like it. Rename it, remove it or name it with --id. {suggest(stray, needed)}"
            )
    if absent and strays:
        note(
            f"{table.source}: the model has no use for {', '.join(map(repr, strays[:10]))}."
            " Features with no column count as not measured yet."
        )
