"""Reads checkbox columns in the records that a deployed model has logged.

In a checkbox column, a blank usually means "no". But a log also has a blank wherever the model did
not order the test. Replaying the model distinguishes the two: the box was looked at if the model
ordered it, or if the row was audited, which gives it every test.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.errors import CwcfWarning
from cwcf.files.tables.table import Table
from cwcf.fit.records.audit_log import as_log
from cwcf.fit.records.censoring import Log
from cwcf.fit.records.reference import Needs
from cwcf.runtime.model import Model

STRAY_TICKS = 0.02  # the share of a log's ticks that may stand where nothing was ordered


def with_unordered_boxes_blank(model: Model, X: Any, x: Array) -> Array:
    """Returns `x`, the table `X` once encoded, with NaN in the checkboxes that nobody looked at.

    It is unchanged unless the table is a log of the model in use, where a box that the model did
    not order is blank too. If all of a row's unordered tests are boxes, it can be recognised as
    audited only when one is ticked. Using just those rows would overstate the ticks, so all such a
    row's unordered boxes become NaN.
    """
    if not model.schema.boxes.any():
        return x
    empty = _empty_cells(model, X) & ~np.isnan(x)
    only_ticks = np.array(
        [
            own.any() and not np.isin(column[own], column[~own]).any()
            for column, own in zip(x.T, empty.T, strict=True)
        ]
    )
    # A box whose zeros are written out is like any other column: its blanks were not ordered.
    written = np.where(empty & ~only_ticks, np.nan, x)
    if not empty.any() or (log := as_log(model, written)) is None:
        return x
    unordered = _unordered(model, x, log)
    doubtful = unordered & only_ticks & ~log.audited[:, None]
    # If rows that were plainly not audited have ticks, the box was filled in for everyone.
    plain = doubtful & (unordered & ~only_ticks).any(1, keepdims=True)
    doubtful &= (plain & ~empty).sum(0) <= STRAY_TICKS * (~empty).sum(0)
    return np.where(doubtful | (np.isnan(written) & ~log.ordered), np.nan, x)


def _unordered(model: Model, x: Array, log: Log) -> Array:
    """Returns an (n, F) mask of the cells of `x` that the model did not order but an audit gets."""
    absent = np.isnan(x).all(0) & log.audited.any()  # not even an audit gets these
    return Needs(model.unmeasured, model.terms).due(x) & ~log.ordered & ~absent


def _empty_cells(model: Model, X: Any) -> Array:
    """Returns a mask of the cells of `X` that would be missing if no column were a tick box."""
    schema = replace(model.schema, notation=replace(model.schema.notation, blank_is_no=()))
    if isinstance(X, Table):
        X = replace(X, stated=replace(X.stated, blank_is_no=()))
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # shown once already
        return np.isnan(schema.encode_rows(X, model.named, "the model"))


def about_tick_boxes(model: Model, rows: Rows) -> list[str]:
    """Returns a note if a model's log cannot show the values of checkboxes that it did not order.

    That is so if some rows lack only checkboxes, and none of them is known to be audited. An
    alternative that needs such a box may then have no figures. Otherwise the list is empty.
    """
    boxes = model.schema.boxes
    if not boxes.any() or (log := as_log(model, rows.x)) is None or not log.audited.any():
        return []
    unordered = _unordered(model, rows.x, log)
    own = unordered.any(1) & ~(unordered & ~boxes).any(1)
    if not own.any() or log.audited[own].any():
        return []
    names = ", ".join(repr(model.features[at]) for at in np.flatnonzero(unordered[own].any(0)))
    return [
        f"In {own.sum():,} rows of this log the model ordered everything but {names}, and a blank"
        " there may be an unticked box or one that nobody looked at. A rival that needs it may"
        " have no figure. To avoid that, write 0 for an unticked box."
    ]
