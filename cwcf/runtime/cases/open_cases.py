"""A table of cases in progress, and the next step of each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import Freezes, to_hand_over
from cwcf.core.ledger import Ledger
from cwcf.core.resuming import has_prerequisites, in_use, resume
from cwcf.core.rules import owed_at_first, with_prerequisites
from cwcf.errors import FinalModelError, InputError
from cwcf.files.pricing.stake_column import check_stakes_of
from cwcf.files.tables.frames import as_table, has_names, is_frame, is_records
from cwcf.files.tables.names import Names, fold
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table
from cwcf.runtime.cases.case import Case
from cwcf.runtime.final.handing_over import handed_over
from cwcf.runtime.fitted import Fitted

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
    label, proba, spent : ndarray
        As of now.
    waits : ndarray
        Inferred, since a table does not say which tests went out together. They are taken to have
        gone out in the rounds that the model asks for, and any others in one last round.
    value, low, high : ndarray or None
        For a numeric target: the estimate as of now, which is also its `label`, and its interval.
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
    value: Array | None = None
    low: Array | None = None
    high: Array | None = None

    def taking(self, other: "NextSteps", cases: Array) -> "NextSteps":
        """Returns a copy in which the rows that the mask `cases` (n,) marks come from `other`."""
        due = [
            pair[marked]
            for *pair, marked in zip(self.next, other.next, cases.tolist(), strict=True)
        ]
        arrays: dict[str, Any] = {
            name: own.copy() for name, own in vars(self).items() if isinstance(own, np.ndarray)
        }
        for name, own in arrays.items():
            own[cases] = getattr(other, name)[cases]
        return replace(self, next=due, **arrays)


def steps_of(case: Case, model: Fitted) -> NextSteps:
    """Returns what one live case should order next and its answer so far, as a one-row batch."""
    pending = [name for name in case.pending if name not in case.set_aside]
    asked = case.ask_all()
    paid = model.terms.paid(model.mask(case.bought), model.mask(case.unavailable))
    before, after = (model.terms.bill(paid | model.mask(own)) for own in (pending, asked))
    parts = after - before, not asked, case.proba, case.spent, case.waits
    price, done, proba, spent, waits = (np.array([part]) for part in parts)
    estimate = {name: np.array([own]) for name, own in (case.estimate or {}).items()}
    label = (
        estimate["value"] if estimate else model.answers[[model.wording.answers.index(case.label)]]
    )
    due = [name for name in asked if name not in pending]
    return NextSteps([due], price, done, label, proba, spent, waits, case.warnings, **estimate)


def _as_open_cases(rows: Any, schema: Schema) -> Table:
    """Returns any kind of table with named columns. Cases that have just begun may have none."""
    is_list = isinstance(rows, list | tuple)
    if (is_list and is_records(rows) and not any(rows)) or (
        is_frame(rows) and not len(rows.columns)
    ):
        rows = {schema.features[0]: [None] * len(rows)}
    table = as_table(rows)
    is_named = has_names(table) or is_records(rows) or isinstance(rows, Table)
    if is_named or all(schema.names.find(name) is not None for name in table.columns):
        return table
    if len(table.columns) != len(schema.features):
        raise InputError(
            f"The table has {len(table.columns)} columns with no names, and the model has"
            f" {len(schema.features)} features. Name the columns, or give them all in order."
        )
    return replace(table, columns=dict(zip(schema.features, table.columns.values(), strict=True)))


def read_open_cases(table: Table, schema: Schema, unused: Array) -> tuple[Array, Array, Array]:
    """Returns a table's values, and masks of its "unavailable" and "pending" cells, each (n, F).

    A feature with no column is not measured in any case. If a feature has a category called
    "unavailable" or "pending", that word is read as the category. `unused` (F,) marks the features
    whose values the model never reads. Their cells are not parsed, and a filled one gives 0.
    """
    marks = np.zeros((2, len(table), len(schema.features)), bool)
    columns, filled = {}, np.zeros_like(marks[0])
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
            if unused[place]:
                among_numbers = schema.levels[place] is None
                blank = [schema.notation.is_missing(cell, among_numbers) for cell in cells]
                filled[:, place] = ~np.array(blank)[codes] & ~marked
                columns[name] = np.full(len(table), np.nan)
    values = schema.encode(replace(table, columns=columns), strict=True)
    return np.where(filled, 0, values), marks[0], marks[1]


def unread_features(model: Fitted) -> Array:
    """Returns an (F,) mask of the features that can change neither an order nor an answer."""
    policy, terms = model.acting_policy, model.acting_terms
    if not isinstance(policy, Freezes):
        return np.zeros(len(model.features), bool)
    read = terms.with_bundles(with_prerequisites(policy.asks_for | owed_at_first(terms), terms))
    return ~with_prerequisites(read, terms)


def next_steps(model: Fitted, rows: Any, known: Array) -> NextSteps:
    """Works out each open case's next step. Filled cells count as bought, unless `known` (F,)."""
    table = _as_open_cases(rows, model.schema)
    policy, terms, schema = model.acting_policy, model.acting_terms, model.schema
    unused = unread_features(model)
    values, unavailable, pending = read_open_cases(table, schema, unused)
    check_stakes_of(table, values, terms.stake, schema)
    ledger = Ledger(terms, np.where(known, values, np.nan))
    told = unavailable | (~np.isnan(values) & ~known)
    used = in_use(values, told, terms)
    pending = pending & has_prerequisites(used, terms)  # the others are set aside
    rounds = resume(ledger, policy, told, values, pending, all_marked=True)
    ledger.state.values[:] = used
    asked, state = (rounds >= 0) & ~told, ledger.state
    waiting = asked.any(1, keepdims=True) & (rounds == rounds.max(1, keepdims=True))
    # A wait does not count against the cap until its round is over.
    standing = replace(
        state, waits=state.waits - (waiting & state.bought & terms.is_delayed).any(1)
    )
    if len(idle := np.flatnonzero(~asked.any(1))):
        asked[idle] = ledger.next_round(state[idle], policy)
    own, due = policy.classify(standing, terms), to_hand_over(policy, standing, terms)
    cells = model.cells(rows if due.any() and hasattr(rows, "iloc") and has_names(rows) else table)
    (label, proba), errors = handed_over(model, own, due, state.values, cells)
    for row, error in errors.items():
        raise FinalModelError(f"{table.source}, row {table.rows[row]}: {error}") from error
    return NextSteps(
        [[schema.features[feature] for feature in np.flatnonzero(row)] for row in asked & ~pending],
        terms.bill(state.paid(terms) | asked) - terms.bill(state.paid(terms) | pending),
        asked.sum(1) == 0,
        model.target.labels(label),
        proba,
        state.spent,
        state.waits,
        # Open cases are not a fair sample, so we do not test them for drift.
        model.monitor.about_batch(values, ~np.isnan(values) & ~unused, schema, shifts=False),
        **{name: own for name, own in model.target.fields(label, proba).items() if name != "label"},
    )
