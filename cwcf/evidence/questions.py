"""The comparisons and subgroups that a user asks for, beyond the model's own figures."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.rows import Rows
from cwcf.errors import CwcfWarning, InputError
from cwcf.evidence.comparisons import Comparisons, on_the_models_terms, read_comparisons
from cwcf.evidence.guidelines import check_protocols
from cwcf.evidence.subgroups.columns import (
    MOST_SUBGROUPS,
    Subgroups,
    read_subgroups,
    with_few_values,
)
from cwcf.files.tables.frames import as_table, has_names, is_frame
from cwcf.files.tables.table import Table
from cwcf.fit import inputs
from cwcf.fit.records.audit_log import as_log
from cwcf.fit.records.grouping import Records
from cwcf.fit.records.reference import Needs
from cwcf.fit.training_data import labelled_rows
from cwcf.runtime.model import Model


@dataclass(frozen=True)
class Questions:
    """The comparisons and subgroups to report on. Each array has an entry for each judged row."""

    comparisons: Comparisons = field(default_factory=Comparisons)
    replayed: dict[str, Outcome] = field(default_factory=dict)  # of the compared models
    by: dict[str, Subgroups] = field(default_factory=dict)  # by the column's name
    sites: dict[str, Subgroups] = field(default_factory=dict)  # one column, or none
    # The columns to search for a neglected subgroup.
    searched: dict[str, Subgroups] = field(default_factory=dict)
    people: Array | None = None  # (n,): each row's person, if the rows' groups are sites
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, rows: Array) -> "Questions":
        parts: dict[str, Any] = {
            key: {name: own[rows] for name, own in getattr(self, key).items()}
            for key in ("replayed", "by", "sites", "searched")
        }
        return replace(self, **parts, people=None if self.people is None else self.people[rows])

    def among_weighted(self, weights: Array | None) -> "Questions":
        """Drops the rows of weight 0, to stay aligned with the evaluated rows."""
        return self if weights is None else self[weights > 0]


def questions_about(
    model: Model,
    X: Any,
    rows: Rows,
    comparisons: Comparisons,
    by: Table | None = None,
    sites: Table | None = None,
    ids: Records | None = None,
) -> Questions:
    """Returns the `Questions` for all rows of the table `X`, which are `rows` once encoded.

    `by` holds the columns whose subgroups the user wants figures for. `sites` is the column that
    folds are split by, such as the hospital, and `ids` any grouping of the rows into people.
    """
    check_protocols(comparisons.protocols, model)
    replayed, notes = {}, []
    for name, other in comparisons.models.items():
        if type(other.target) is not type(model.target):
            raise InputError(
                f"Of this model and {name}, one estimates a score and one gives classes."
            )
        outcome = _replayed(other, name, X, model.target.labels(rows.truth))
        replayed[name], own = on_the_models_terms(outcome, other, name, model, rows.x)
        notes += own
    held_out, people = _sites(model, rows, sites, ids or Records())
    asked = {}
    if by is not None:
        asked = {
            str(name): held_out.get(str(name)) or read_subgroups(by, name, model)
            for name in by.columns
        }
    searched = with_few_values(_other_columns(model, X), rows.x, model)
    partial = _partly_logged(model, rows)
    notes += [
        f"This is the model's own log, which holds {name!r} only where it was ordered. Its groups"
        " are of those cases alone, and their figures do not hold for all cases with that value."
        for name in asked
        if name in partial
    ]
    searched = {name: own for name, own in searched.items() if name not in [*asked, *partial]}
    searched = held_out | asked | searched
    return Questions(comparisons, replayed, asked, held_out, searched, people, notes)


def _partly_logged(model: Model, rows: Rows) -> list[str]:
    """Returns the tests that the model ordered for only some rows, if the rows are its own log.

    Subgroups by such a test would mislead: only the cases that the model was in doubt about have a
    value. The list is empty if the rows are not a log.
    """
    if (log := as_log(model, rows.x)) is None:
        return []
    due = Needs(model.unmeasured, model.terms).due(rows.x)
    skipped = (due & np.isnan(rows.x) & ~log.ordered).any(0)
    return [str(model.features[place]) for place in np.flatnonzero(skipped)]


def _replayed(other: Model, name: str, X: Any, labels: Array) -> Outcome:
    try:
        if other.final_model is None:
            return other.replay(other.encode(X))
        rows = labelled_rows(other, X, labels)
    except InputError as error:
        raise InputError(f"These rows cannot be read by {name}. {error}") from None
    return other.replay(rows.x).with_final_answers(rows)


def _sites(
    model: Model, rows: Rows, sites: Table | None, ids: Records
) -> tuple[dict[str, Subgroups], Array | None]:
    """Returns {column name: its subgroups} for the `sites` column, and each row's person (n,).

    The people are the groups of `ids`. It returns ({}, None) if there is no such column, or if it
    has more than `MOST_SUBGROUPS` values.
    """
    if sites is None:
        return {}, None
    [name] = sites.columns
    if len(set(sites.distinct_codes(name)[1])) > MOST_SUBGROUPS:
        return {}, None
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # copies are noted once
        people = ids.applied_to(replace(rows, weight=None), model.classes, learning=False).groups
    return {str(name): read_subgroups(sites, name, model, is_category=True)}, people


def _other_columns(model: Model, X: Any) -> Table:
    """Returns the columns of `X` other than the features, target, id, time and weight."""
    table = as_table(X)
    if not (has_names(table) and model.named):  # its columns are the features, by position
        return table.select([])
    records = model.fitted_with.get("columns", {}).values()
    used = [*model.features, model.target_column, model.id_column, *records]
    places = {table.names.find(name) for name in used if name is not None}
    return table.select(name for place, name in enumerate(table.columns) if place not in places)


def from_arguments(
    model: Model,
    X: Any,
    rows: Rows,
    records: Records,
    compare: Any,
    rivals: bool,
    by: Any,
    groups: Any,
) -> Questions:
    """Reads the comparisons, subgroups and sites from the arguments of `evaluate` or its like."""
    classifier = model.final_model and model.final_model.classifier
    comparisons = read_comparisons(compare, model.schema, classifier)
    if comparisons.panel is not None and not rivals:
        raise InputError("A panel to compare with is a rival. Leave it out, or allow the rivals.")
    columns, sites = _columns_of(by, X, len(rows)), _sites_among(groups, rows, records)
    return questions_about(model, X, rows, comparisons, columns, sites)


def _columns_of(by: Any, X: Any, rows: int) -> Table | None:
    """Returns the argument `by` as a table. It may name columns of `X`, or hold the values."""
    if by is None:
        return None
    is_list = isinstance(by, list | tuple)
    if isinstance(by, str) or (is_list and len(by) != rows and all(map(np.isscalar, by))):
        table = as_table(X)
        if len(by := list(by) if is_list else [by]) <= len(table.columns):
            return table.select(map(table.name, by)) if by else None
    if is_list and all(isinstance(own, pd.Series) for own in by):
        by = pd.concat(by, axis=1)
    inputs.check_same_order(X, by=by)
    if not (is_frame(by) or isinstance(by, Mapping)):
        by = _one_column(by, "by", "group")
    if len(table := as_table(by, "by")) != rows:
        raise InputError(f"by has {len(table):,} values, and X has {rows:,} rows. Give one a row.")
    return table


def _one_column(values: Any, argument: str, usual_name: str) -> pd.DataFrame:
    """Returns the values as a one-column frame, under their own name if they have one."""
    if np.ndim(values) == 0 or np.shape(values)[1:] not in [(), (1,)]:
        raise InputError(f"{argument} must name columns of X, or hold one value for each row.")
    if not isinstance(values, pd.Series):
        values = pd.Series(
            values if np.ndim(values) == 1 else np.ravel(values), name=getattr(values, "name", None)
        )
    return values.to_frame(values.name or usual_name)


def _sites_among(groups: Any, rows: Rows, records: Records) -> Table | None:
    """Returns `groups` as a table if they are few and large enough to be sites, not people."""
    if not records.groups:
        return None
    grouped = replace(rows, group=records.groups[0])
    if len(np.unique(grouped.persons)) == grouped.independent:
        return None
    return as_table(groups if is_frame(groups) else _one_column(groups, "groups", "site"), "groups")
