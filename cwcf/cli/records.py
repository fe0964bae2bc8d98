"""The flags that say which rows belong together: --id, --split-by, --time and --weights."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

import numpy as np

from cwcf.errors import InputError
from cwcf.files.tables.table import Table
from cwcf.fit.records.grouping import RecordColumns, Records
from cwcf.fit.records.lookalikes import is_repeating_id, named_like_an_id, note_repeating_id
from cwcf.runtime.model import Model


def given_columns(options: Namespace) -> RecordColumns:
    return RecordColumns(**{own.name: vars(options).get(own.name) for own in fields(RecordColumns)})


def records_of(options: Namespace, model: Model, table: Table, of_the_fit: bool = False) -> Records:
    """Reads the rows' groups, times and weights from the columns that the flags name.

    Without a flag, it uses the column that the fit used, if the table has it. `of_the_fit` says
    that this is the model's training table. Only then are times read, and it is an error if the
    table lacks a column by which the fit grouped, ordered or weighted its rows.
    """
    remembered = {"id": model.id_column} | model.fitted_with.get("columns", {})
    found = {
        key: name for key, name in remembered.items() if name and table.names.find(name) is not None
    }
    needless = set() if "groups" in model.fitted_with.get("stated", ()) else {"id", "split_by"}
    lacking = [name for key, name in remembered.items() if name and key not in {*found, *needless}]
    if of_the_fit and lacking:
        raise InputError(
            f"{table.source} lacks the column {lacking[0]!r}, by which the fit grouped, ordered or"
            " weighed its rows. Give the table of the fit."
        )
    given = {key: name for key, name in vars(given_columns(options)).items() if name is not None}
    return RecordColumns(**found | given | ({} if of_the_fit else {"time": None})).read(table)


def note_ignored_ids(table: Table, ignored: list[Any]) -> None:
    """Warns if a column of --ignore looks like an id that several rows share.

    Ignoring it does not keep those rows together, so one person could be on both sides of a split.
    """
    for name in filter(named_like_an_id, ignored):
        codes = table.distinct_codes(name)[0].astype(float)
        if is_repeating_id(name, codes, np.zeros((len(codes), 0))):
            note_repeating_id(name)


def check_apart(training: Table, validation: Table, columns: list[Any]) -> None:
    """Refuses validation rows whose group, such as a person or a site, is also in training."""
    for name in (name for name in columns if name and validation.names.find(name) is not None):
        past, new = (table.distinct_codes(table.name(name))[1] for table in (training, validation))
        if len(past) < len(training) and (shared := (set(past) & set(new)) - {None}):
            raise InputError(
                f"{len(shared):,} values of {name!r} are in both {training.source} and"
                f" {validation.source}, which flatters the model. Keep each in one of the two."
            )
