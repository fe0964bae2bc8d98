"""A table's features, and their values as one matrix of floats."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cwcf.arrays import Array
from cwcf.data.names import Names, fold, stem
from cwcf.data.tables.table import Table
from cwcf.errors import CwcfWarning, InputError, suggest
from cwcf.limits import check_limit

AS_CATEGORIES = "Correct it or leave it empty, or fit with the column declared categorical."
QUANTITY = re.compile(r"[<>≤≥~=+\- ]*\d")  # how 5 kg, <0.1 and 2024-03-01 begin


@dataclass(frozen=True)
class Schema:
    features: list[Any]  # as the user typed them
    levels: list[list[str] | None]  # None for a number

    @staticmethod
    def infer(table: Table, features: list[Any], categorical: Iterable[Any] = ()) -> "Schema":
        check_limit("columns", len(features), table.source, "Keep the columns that you need.")
        if not features:
            raise InputError(
                f"{table.source} has no feature column. Check its separator and header."
            )
        declared, levels = {table.name(name) for name in categorical}, []
        for name in features:
            found = None
            if name in declared or not table.holds_numbers(name):
                found = sorted(table.codes(name).dropna().unique())
                where = f"{table.source}, column {name!r},"
                check_limit(
                    "categories", len(found), where, "If it is an identifier, leave it out."
                )
                warn_of_near_twins(found, where)
                if name not in declared:
                    warn_of_quantities(found, where)
                    warn_of_remarks(found, table.codes(name).count(), where)
            if looks_like_identifier(table, name, found):
                warnings.warn(
                    f"{table.source}: column {name!r} looks like an identifier, from which nothing "
                    "true can be learned. Leave it out (in `cwcf fit`, with --id or --ignore).",
                    CwcfWarning,
                    stacklevel=2,
                )
            levels.append(found or None)
        return Schema(features, levels)

    @cached_property
    def names(self) -> Names:
        return Names(self.features)

    @property
    def categories(self) -> Array:
        return np.array([len(levels or ()) for levels in self.levels])

    def encode(self, table: Table, strict: bool = False) -> Array:
        """(n, F), the columns found by name. NaN is missing."""
        x = np.empty((len(table.cells), len(self.features)))
        for place, name in enumerate(self.features):
            x[:, place] = self.encode_column(place, table, table.name(name), strict)
        return x

    def encode_column(self, place: int, table: Table, name: Any, strict: bool) -> Array:
        """An unseen category is an error if `strict`, and else missing, with a warning."""
        levels = self.levels[place]
        if levels is None:
            return table.numbers(name, AS_CATEGORIES).to_numpy()
        text, known = table.codes(name), Names(levels)
        codes = {cell: known.find(cell) for cell in text.dropna().unique()}
        if unseen := [cell for cell, code in codes.items() if code is None]:
            row = text.index[(text == unseen[0]).argmax()]
            problem = f"{unseen[0]!r} was not seen in training"
            if strict:
                raise table.error(row, name, f"{problem}. {suggest(unseen[0], levels)}")
            note = table.error(row, name, f"{problem}, and counts as unavailable.")
            warnings.warn(str(note), CwcfWarning, stacklevel=2)
        return pd.to_numeric(text.map(codes)).to_numpy(float, na_value=np.nan)


def warn_of_near_twins(values: list[str], where: str) -> None:
    """They stay apart, because AA and aa can be two things."""
    seen: dict[str, str] = {}
    for value in values:
        if (twin := seen.setdefault(stem(value), value)) != value:
            message = (
                f"{where} has both {twin!r} and {value!r}. If they are one thing, spell it one way."
            )
            warnings.warn(message, CwcfWarning, stacklevel=2)
            return


def warn_of_quantities(values: list[str], where: str) -> None:
    """A few bands, such as 20-29 and 30-39, are real categories."""
    quantities = [value for value in values if QUANTITY.match(value)]
    if len(quantities) > max(10, len(values) / 2):
        message = (
            f"{where} is read as {len(values)} unordered categories, such as {quantities[-1]!r}."
            " If they are amounts or dates, write them as plain numbers; if not, declare the"
            " column categorical."
        )
        warnings.warn(message, CwcfWarning, stacklevel=2)


def warn_of_remarks(values: list[str], filled: int, where: str) -> None:
    """Free text: phrases that seldom repeat. It may also give the answer away."""
    phrases = [value for value in values if " " in value]
    if len(values) >= 5 and len(values) > 0.7 * filled and len(phrases) > len(values) / 2:
        message = (
            f"{where} looks like free text, such as {phrases[0]!r}, and is read as categories."
            " Leave it out (in `cwcf fit`, with --ignore), or declare it categorical."
        )
        warnings.warn(message, CwcfWarning, stacklevel=2)


def looks_like_identifier(table: Table, name: Any, levels: list[str] | None) -> bool:
    rows = len(table.cells)
    if rows < 20:
        return False
    if levels is not None:
        return len(levels) > 0.9 * rows
    if not isinstance(name, str) or table.cells[name].head(1000).duplicated().any():
        return False
    values = table.numbers(name, AS_CATEGORIES)
    counted = values.is_monotonic_increasing or values.max() - values.min() < 2 * rows
    named = fold(name).replace("_", " ").split()[-1:] in (["id"], ["no"], ["number"], ["key"])
    return bool((values % 1 == 0).all() and (counted or named))


def read_labels(table: Table, target: object) -> pd.Series:
    name = table.name(target)
    labels = table.codes(name)
    if labels.isna().any():
        raise table.error(
            labels.isna().idxmax(), name, "the label is missing. Fill it in or remove the row."
        )
    warn_of_near_twins(sorted(labels.unique()), f"{table.source}, column {name!r},")
    return labels


def number_classes(labels: Array, where: str, warn: bool = True) -> tuple[Array, Array]:
    """The classes, sorted, and each row's number among them."""
    classes, y = np.unique(labels, return_inverse=True)
    check_limit("classes", len(classes), where, "Is that the right target? It must hold classes.")
    if len(classes) < 2:
        raise InputError(f"{where} has only one class. Give rows of at least two.")
    if warn and (rare := classes[np.bincount(y) < 5].tolist()):
        message = (
            f"{where}: the classes {rare[:10]} have under 5 rows, too few to learn or judge well."
        )
        warnings.warn(message, CwcfWarning, stacklevel=2)
    return classes, y
