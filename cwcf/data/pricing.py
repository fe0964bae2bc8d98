"""Prices and error costs as users give them, turned into terms."""

import os
from collections.abc import Mapping, Sequence, ValuesView
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from cwcf.arrays import Array
from cwcf.data.names import Names, fold, stem
from cwcf.data.tables.table import Table, read_table
from cwcf.errors import InputError, suggest
from cwcf.problem.terms import THESIS_ERROR_COST, THESIS_PRICE

COLUMNS = ["feature", "price", "group", "group_fee"]


@dataclass(frozen=True)
class PriceList:
    prices: Array  # (F,)
    members: Array  # (F, G)
    fees: Array  # (G,)

    @property
    def usual_error_cost(self) -> float:
        """The thesis's ratio to the mean price."""
        mean = (self.prices.sum() + self.fees.sum()) / len(self.prices)
        return float(mean or 1) * THESIS_ERROR_COST / THESIS_PRICE

    def as_table(self, features: Sequence[Any]) -> pd.DataFrame:
        groups = [f"group {row.argmax() + 1}" if row.any() else None for row in self.members]
        columns = [list(features), self.prices, groups, self.members @ self.fees]
        return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def amount(value: Any, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{what} is {value!r}. Give a finite number, 0 or more.")
    return float(value)


def _as_table(given: Any, what: str, expected: Sequence[Any], decimal: str | None) -> Table | None:
    if isinstance(given, str | os.PathLike):
        return read_table(os.fspath(given), expected, decimal)
    return Table(what, given) if isinstance(given, pd.DataFrame) else None


def _places(
    given: Sequence[Any] | pd.Series,
    wanted: Sequence[Any],
    where: str,
    kind: str,
    spare: Sequence[Any] = (),
) -> list[int]:
    """For each of `wanted`, where in `given` it stands: once, and with nothing but `spare` left.

    A Series is a table's column, and errors name its rows.
    """
    names, ignored = Names(wanted), Names(spare)
    found: dict[int, int] = {}
    for position, name in enumerate(given):
        if names.find(name) is None and ignored.find(name) is not None:
            continue
        spot = where
        if isinstance(given, pd.Series):
            spot = f"{where}, row {given.index[position]}, column {given.name!r},"
        if names.find(name) is None and (pd.isna(name) is True or name == ""):
            raise InputError(f"{spot} names no {kind}. Fill it in or remove the row.")
        place = names.place(name, f"{spot} names an unknown {kind},")
        if found.setdefault(place, position) != position:
            raise InputError(f"{spot} names the {kind} {name!r} twice. Keep one.")
    if absent := [name for place, name in enumerate(wanted) if place not in found]:
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        raise InputError(
            f"{where} lacks the {kind} {', '.join(map(repr, absent[:5]))}{more}. Add it."
        )
    return [found[place] for place in range(len(wanted))]


def read_prices(
    given: Any, features: Sequence[Any], decimal: str | None = None, spare: Sequence[Any] = ()
) -> PriceList:
    """From one number, a sequence, a mapping or a price table. It may price `spare` columns."""
    if table := _as_table(given, "The price table", COLUMNS, decimal):
        return _from_table(table, features, spare)
    if isinstance(given, Mapping | pd.Series):
        names, values = list(given.keys()), [value for _, value in given.items()]
        given = [values[place] for place in _places(names, features, "`prices`", "feature", spare)]
    elif isinstance(given, list | tuple | ValuesView):
        given = list(given)
    elif np.ndim(given) == 0:
        given = [1 if given is None else given] * len(features)
    if len(given) != len(features):
        raise InputError(
            f"`prices` has {len(given)} values for {len(features)} features. Give one each."
        )
    prices = [
        amount(price, f"The price of {name!r}") for price, name in zip(given, features, strict=True)
    ]
    return PriceList(np.array(prices), np.zeros((len(features), 0)), np.zeros(0))


def _money(table: Table, column: Any) -> pd.Series:
    values = table.numbers(column, "Give a number.")
    if (values < 0).any():
        raise table.error((values < 0).idxmax(), column, "it is negative. Give 0 or more.")
    return values


def _from_table(table: Table, features: Sequence[Any], spare: Sequence[Any]) -> PriceList:
    # "Group fee" and "Price (EUR)" are understood; a misspelt fee must not pass for a remark.
    column = {
        fold(name).split(" (")[0].replace(" ", "_").replace("-", "_"): name for name in table.cells
    }
    for key in column.keys() - COLUMNS:
        if ("fee" in key or "group" in key) and not column.keys() >= set(COLUMNS):
            raise InputError(
                f"{table.source} has a column {column[key]!r}. {suggest(key, COLUMNS)}"
            )
    names, prices = (column.get(key) or table.name(key) for key in COLUMNS[:2])
    listed, amounts = table.cells[names], _money(table, prices)
    rows = _places(listed, features, table.source, "feature", spare)
    if (empty := amounts.iloc[rows].isna()).any():
        raise table.error(empty.idxmax(), prices, "the price is missing. Give 0 if it is free.")
    nothing = pd.Series(np.nan, listed.index)
    groups = table.text(column["group"]).map(stem, "ignore") if "group" in column else nothing
    fees = _money(table, column["group_fee"]) if "group_fee" in column else nothing
    if (stray := (fees > 0) & groups.isna()).any():
        raise table.error(stray.idxmax(), column["group_fee"], "a fee needs a group. Name one.")
    members, group_fees = [], []
    for group in groups.iloc[rows].dropna().unique():
        stated = fees[groups == group].dropna()
        if stated.nunique() > 1:
            row = (stated != stated.iloc[0]).idxmax()
            raise table.error(
                row, column["group_fee"], f"group {group!r} has another fee above. Give one."
            )
        members.append((groups == group).to_numpy(float)[rows])
        group_fees.append(stated.iloc[0] if len(stated) else 0.0)
    membership = np.array(members).reshape(-1, len(features)).T
    return PriceList(amounts.to_numpy()[rows], membership, np.array(group_fees, float))


def read_error_costs(given: Any, classes: Sequence[Any], decimal: str | None = None) -> Array:
    """(C, C) from one number, or from a table whose rows are true classes and columns answers."""
    if isinstance(given, Mapping):
        if not all(isinstance(row, Mapping | pd.Series) for row in given.values()):
            raise InputError("Give error costs by label as {true class: {answer: cost}}.")
        given = pd.DataFrame.from_dict(dict(given), orient="index")
        own = np.array([[fold(true) == fold(answer) for answer in given] for true in given.index])
        given = given.mask(own & given.isna(), 0)
    if isinstance(given, pd.DataFrame):
        costs = _cost_table(Table("The error-cost table", given), classes, list(given.index))
    elif isinstance(given, str | os.PathLike):
        table = read_table(os.fspath(given), classes, decimal, corner="true class")
        costs = _cost_table(table, classes)
    elif not np.iterable(given):
        costs = amount(given, "The error cost") * (1 - np.eye(len(classes)))
    elif np.array(given, object).shape == (len(classes),) * 2:
        costs = np.array([[amount(cost, "An error cost") for cost in row] for row in given])
    else:
        raise InputError(
            f"The error-cost table must have a row and a column for each of {list(classes)}."
        )
    if not (costs - costs.min(1, keepdims=True)).any():
        raise InputError("No answer costs more than another. Give mistakes a cost above 0.")
    return costs


def _cost_table(table: Table, classes: Sequence[Any], index: list[Any] | None = None) -> Array:
    """The true classes stand in the column that names most of them, or in a DataFrame's `index`."""
    names = Names(classes)
    others = [column for column in table.cells if names.find(column) is None]
    choices: list[Any] = [table.codes(column).rename(column) for column in others]
    if index is not None:  # last, because a default index 0, 1, ... can pass for labels
        choices.append(index)
    if not choices:
        raise InputError(f"{table.source} has no column of true classes. Add one on the left.")
    truths = max(choices, key=lambda labels: sum(names.find(each) is not None for each in labels))
    # Text is a remark, but numbers under an unknown name are costs that must not go unread.
    answers = [column for column in table.cells if column not in others] + [
        column
        for column, cells in zip(others, choices, strict=False)
        if cells is not truths and cells.notna().any() and table.holds_numbers(column)
    ]
    rows = _places(truths, classes, table.source, "true class")
    columns = [answers[place] for place in _places(answers, classes, table.source, "answer")]
    costs = np.column_stack([_money(table, column).to_numpy()[rows] for column in columns])
    np.fill_diagonal(costs, np.nan_to_num(costs.diagonal()))
    for row, column in np.argwhere(np.isnan(costs))[:1]:
        raise table.error(
            table.cells.index[rows[row]], columns[column], "the cost is missing. Fill it in."
        )
    return costs
