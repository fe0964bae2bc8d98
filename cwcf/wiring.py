"""Supplies the functions that `runtime/extras.py` declares. Each imports its code when called."""

from typing import Any

from cwcf.runtime import extras


def _refitted(model: Any, training: Any, changes: dict[str, Any]) -> Any:
    from cwcf.fit.refit import refitted

    return refitted(model, training, changes)


def _labelled_rows(model: Any, X: Any, y: Any) -> Any:
    from cwcf.fit.training_data import labelled_rows

    return labelled_rows(model, X, y)


def _weigher(model: Any, rows: Any) -> Any:
    from cwcf.fit.records.audit_log import Weigher

    return Weigher.of(model, rows)


def _as_html(model: Any) -> str:
    from cwcf.export.notebook import as_html

    return as_html(model)


def _as_sql(model: Any, *options: Any) -> str:
    from cwcf.export.sql.query import query

    return query(model, *options)


def connect() -> None:
    extras.refitted, extras.labelled_rows = _refitted, _labelled_rows
    extras.weigher, extras.as_html, extras.as_sql = _weigher, _as_html, _as_sql
