"""A table of cases in progress, and the next step of each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.model.drift_monitor import DriftMonitor
from cwcf.problem.ledger import Ledger
from cwcf.problem.policy import Policy
from cwcf.problem.resuming import resume
from cwcf.problem.terms import Terms
from cwcf.tables.names import Names, fold
from cwcf.tables.schema import Schema
from cwcf.tables.table import Table

UNAVAILABLE, PENDING = "unavailable", "pending"


@dataclass(frozen=True)
class NextSteps:
    """The result of `Model.next_steps`. All but `warnings` have an entry for each case.

    Attributes
    ----------
    next : list of lists
        The names of the features to order now. Those that are pending are not repeated.
    price : ndarray
        What they would add to the bill.
    done : ndarray of bool
        Nothing is to be ordered and nothing is pending, so `label` is final.
    label, proba, spent, waits : ndarray
        As of now.
    warnings : list of str
        About values far outside their training range. Each is also a `CwcfWarning`.
    """

    next: list[list[Any]]
    price: Array
    done: Array
    label: Array
    proba: Array
    spent: Array
    waits: Array
    warnings: list[str]


def read_open_cases(table: Table, schema: Schema) -> tuple[Array, Array, Array]:
    """(n, F) each: the values, and the cells that say "unavailable" and "pending".

    A feature with no column is not measured in any case. A category of either name is a value.
    """
    marks = np.zeros((2, len(table), len(schema.features)), bool)
    columns = {}
    for place, name in enumerate(schema.features):
        columns[name] = np.full(len(table), np.nan)
        if table.names.find(name) is not None:
            codes, cells = table.distinct(table.name(name))
            for mark, word in zip(marks, (UNAVAILABLE, PENDING), strict=True):
                if Names(schema.levels[place] or []).find(word) is None:
                    mark[:, place] = np.array([fold(cell) == word for cell in cells])[codes]
            columns[name] = table.columns[table.name(name)]
            if (marked := marks[:, :, place].any(0)).any():
                columns[name] = np.where(marked, None, columns[name])  # type: ignore[call-overload]
    return schema.encode(replace(table, columns=columns), strict=True), marks[0], marks[1]


def next_steps(
    policy: Policy,
    terms: Terms,
    table: Table,
    schema: Schema,
    answers: Array,
    known: Array,
    monitor: DriftMonitor,
) -> NextSteps:
    """Filled cells count as bought, but for the columns `known` (F,)."""
    values, unavailable, pending = read_open_cases(table, schema)
    ledger = Ledger(terms, np.where(known, values, np.nan))
    told = unavailable | (~np.isnan(values) & ~known)
    asked, _ = resume(ledger, policy, told, values, pending)
    state = ledger.state
    if len(idle := np.flatnonzero(~asked.any(1))):
        asked[idle] = ledger.next_round(state[idle], policy)
    label, proba = policy.classify(state, terms)
    return NextSteps(
        [[schema.features[each] for each in np.flatnonzero(row)] for row in asked & ~pending],
        terms.bill(state.bought | asked) - terms.bill(state.bought | pending),
        asked.sum(1) == 0,
        answers[label],
        proba,
        state.spent,
        state.waits,
        # Cases that are still open are no fair sample, so their spread is not judged.
        monitor.about_batch(values, ~np.isnan(values), schema, shifts=False),
    )
