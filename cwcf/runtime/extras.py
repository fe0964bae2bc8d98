"""Hooks through which a model calls the code for fitting and exporting, without importing it.

A model that is only used must load with NumPy alone. So this module just declares the functions
that a model may call, and `cwcf/wiring.py` supplies them whenever `cwcf` is imported.
"""

from collections.abc import Callable
from typing import Any

refitted: Callable[[Any, Any, dict[str, Any]], Any]  # (model, training, changes) -> a new model
labelled_rows: Callable[[Any, Any, Any], Any]  # (model, X, y) -> `Rows`, where some have blanks
weigher: Callable[[Any, Any], Any]  # (model, rows) -> the `Weigher` of rows that have blanks
as_html: Callable[[Any], str]  # (model) -> what a notebook shows
as_sql: Callable[..., str]  # (model, and the arguments of `Model.to_sql`) -> the query
