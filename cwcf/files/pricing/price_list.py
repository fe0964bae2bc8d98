"""Reads the features' prices, and the other columns of a price table, into a `PriceList`."""

import difflib
import warnings
from collections.abc import Iterable, Mapping, Sequence, ValuesView
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.core.loss import Loss
from cwcf.core.terms import THESIS_ERROR_COST, THESIS_PRICE, Terms
from cwcf.errors import CwcfWarning, InputError, note, suggest
from cwcf.files.pricing import requirements
from cwcf.files.pricing.directions import read_direction_column
from cwcf.files.pricing.listings import amount, is_path, listing, money, places
from cwcf.files.pricing.own_words import WORD_COLUMNS, OwnWords, read_own_words
from cwcf.files.pricing.requirements import Requirement, read_requirements, write_requirements
from cwcf.files.tables.frames import is_frame, is_records
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.names import fold, stem
from cwcf.files.tables.notation import Notation
from cwcf.files.tables.numbers import to_flag
from cwcf.files.tables.options import Reading
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table

COLUMNS = ["feature", "price", "group", "group_fee", "delayed", "requires", "mandatory"]
COLUMNS += ["billed_if_unavailable", "direction", "blanks", *WORD_COLUMNS]
BLANKS = ("unmeasured", "unavailable", "extrapolated")  # what a blank in past records can mean
TICKS = {"x", "✓", "✔", "ja", "oui", "si", "sí", "wahr", "vrai"}
CROSSES = {"-", "\u2013", "nein", "non", "falsch", "faux"}


def _none() -> Array:
    return np.zeros(0, bool)


@dataclass(frozen=True)
class PriceList:
    """Each feature's price and rules for ordering it. F counts features, and G groups."""

    prices: Array  # (F,)
    members: Array  # (F, G): 1 where the feature belongs to the group
    fees: Array  # (G,)
    delayed: Array = field(default_factory=_none)  # (F,) bool; if left out, all False
    mandatory: Array = field(default_factory=_none)  # (F,) bool; if left out, all False
    requires: tuple[Requirement, ...] = ()
    groups: list[str] = field(default_factory=list)  # (G,) names; if left out, numbered
    words: tuple[OwnWords, ...] = ()  # (F,), or empty
    blanks: list[str | None] = field(default_factory=list)  # (F,) of `BLANKS` or None; or empty
    billed_if_unavailable: Array = field(default_factory=_none)  # like `delayed`
    directions: list[str | None] = field(default_factory=list)  # (F,) as "higher is ill"; or empty

    def __post_init__(self) -> None:
        for name in ("delayed", "mandatory", "billed_if_unavailable"):
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.zeros(len(self.prices), bool))
        if not self.groups:
            numbered = [f"group {place + 1}" for place in range(len(self.fees))]
            object.__setattr__(self, "groups", numbered)

    @property
    def usual_error_cost(self) -> float:
        """The default cost of a mistake: about 67 times the mean price of a feature, with fees.

        That is the ratio in the thesis that cwcf reproduces (200 to 3). If all features are free,
        the mean price is taken as 1.
        """
        mean = (self.prices.sum() + self.fees.sum()) / len(self.prices)
        return float(mean or 1) * THESIS_ERROR_COST / THESIS_PRICE

    def terms(
        self,
        loss: Loss | Array,
        budget: float = np.inf,
        wait_cost: float | None = None,
        max_waits: float | None = None,
    ) -> Terms:
        return Terms(
            self.prices,
            loss if isinstance(loss, Loss) else ErrorMatrix(loss),
            self.members,
            self.fees,
            budget,
            delayed=tuple(np.flatnonzero(self.delayed).tolist()),
            wait_cost=wait_cost or 0.0,
            max_waits=np.inf if max_waits is None else max_waits,
            requires=self.requires,
            mandatory=tuple(np.flatnonzero(self.mandatory).tolist()),
            billed_if_unavailable=tuple(np.flatnonzero(self.billed_if_unavailable).tolist()),
        )

    def with_known(self, feature: int) -> "PriceList":
        """Returns a copy in which `feature` is known from the start: free and mandatory."""
        others = np.arange(len(self.prices)) != feature
        return replace(
            self,
            prices=self.prices * others,
            members=self.members * others[:, None],
            delayed=self.delayed & others,
            mandatory=self.mandatory | ~others,
            requires=tuple(need for need in self.requires if need[0] != feature),
        )

    def as_columns(self, schema: Schema | Sequence[Any]) -> dict[str, list[Any]]:
        """Returns the columns of a price table that `read_prices` can read back.

        The first four columns are always there, and the others only if they are in use.
        """
        schema = _as_schema(schema)
        columns = {
            "feature": list(schema.features),
            "price": self.prices.tolist(),
            "group": [self.groups[row.argmax()] if row.any() else None for row in self.members],
            "group_fee": (self.members @ self.fees).tolist(),
        }
        optional = {
            "delayed": self.delayed.tolist(),
            "requires": write_requirements(self.requires, schema),
            "mandatory": self.mandatory.tolist(),
            "billed_if_unavailable": self.billed_if_unavailable.tolist(),
            "direction": list(self.directions),
            "blanks": list(self.blanks),
        }
        by_feature = [words.cells() for words in self.words]
        optional |= {key: [row[at] for row in by_feature] for at, key in enumerate(WORD_COLUMNS)}
        return columns | {name: cells for name, cells in optional.items() if any(cells)}

    def as_table(self, schema: Schema | Sequence[Any]) -> Any:
        """`as_columns` as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.as_columns(schema))

    def to_json(self) -> dict[str, Any]:
        arrays = ("prices", "members", "fees", "delayed", "mandatory")
        saved = {name: getattr(self, name).tolist() for name in arrays}
        if any(self.blanks):
            saved["blanks"] = list(self.blanks)
        if self.billed_if_unavailable.any():
            saved["billed_if_unavailable"] = self.billed_if_unavailable.tolist()
        if any(self.directions):
            saved["directions"] = list(self.directions)
        if self.words:
            saved["words"] = list(map(asdict, self.words))
        return saved | {
            "requires": requirements.to_json(self.requires),
            "groups": list(self.groups),
        }

    @staticmethod
    def from_json(saved: dict[str, Any]) -> "PriceList":
        prices, fees = np.array(saved["prices"], float), np.array(saved["fees"], float)
        return PriceList(
            prices,
            np.array(saved["members"], float).reshape(len(prices), len(fees)),
            fees,
            np.array(saved["delayed"], bool).reshape(len(prices)),
            np.array(saved["mandatory"], bool).reshape(len(prices)),
            requirements.from_json(saved["requires"]),
            saved["groups"],
            tuple(OwnWords(**words) for words in saved.get("words", ())),
            saved.get("blanks", []),
            np.array(saved.get("billed_if_unavailable", []), bool),
            saved.get("directions", []),
        )


def _as_schema(schema: Schema | Sequence[Any]) -> Schema:
    """Returns a schema as it is, or makes one of numeric features from a list of names."""
    return schema if isinstance(schema, Schema) else Schema(list(schema), [None] * len(schema))


def read_prices(
    given: Any,
    schema: Schema | Sequence[Any],
    reading: Reading | None = None,
    spare: Sequence[Any] = (),
    free: int | None = None,
) -> PriceList:
    """Reads prices from one number, a sequence, a mapping or a price table.

    Prices for the `spare` columns, which are not features, are ignored. The feature with the index
    `free` may be left out, and then costs 0.
    """
    schema = _as_schema(schema)
    features = schema.features
    if isinstance(given, PriceList):
        return given
    if _is_table(given):
        return _from_table(given, schema, reading, spare, [] if free is None else [free])
    if hasattr(given, "keys"):  # a mapping, or a pandas Series
        names, values = list(given.keys()), [value for _, value in given.items()]
        found = places(names, schema.names, "`prices`", "feature", spare, optional=free)
        given = [values[at] if at >= 0 else 0 for at in found]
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


def read_rules(
    given: Any, schema: Schema, reading: Reading | None = None, spare: Sequence[Any] = ()
) -> PriceList:
    """Reads a price table for its prerequisites and `blanks` column alone.

    Unlike `read_prices`, it does not require a price for every feature.
    """
    if not _is_table(given):
        return given if isinstance(given, PriceList) else read_prices(1, schema)
    # `read_prices` warns later.
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):
        return _from_table(given, schema, reading, spare, range(len(schema.features)))


def _is_table(given: Any) -> bool:
    if isinstance(given, Mapping):
        return bool(given) and all(np.ndim(cells) == 1 for cells in given.values())
    return is_path(given) or is_frame(given) or is_records(given) or isinstance(given, Table)


def _columns(table: Table) -> dict[str, Any]:
    """Maps each of `COLUMNS` that the table has to its heading there, such as "Price (EUR)"."""
    keys = {
        name: fold(name).split(" (")[0].rstrip("?:").replace(" ", "_").replace("-", "_")
        for name in table.columns
    }
    column: dict[str, Any] = {}
    for name, key in keys.items():
        if key in COLUMNS and column.setdefault(key, name) != name:
            raise InputError(f"{table.source} has both {column[key]!r} and {name!r}. Keep one.")
    absent = [key for key in COLUMNS if key not in column]
    unused = [name for name, key in keys.items() if key not in COLUMNS]
    for name in unused:  # a misspelt fee column must be an error, and not just ignored
        key = keys[name]
        if ("fee" in key or "group" in key) and {"group", "group_fee"} & set(absent):
            raise InputError(f"{table.source} has a column {name!r}. {suggest(key, COLUMNS)}")
    column |= {key: table.name(key) for key in COLUMNS[:2] if key in absent}
    for name in unused:
        nearest = difflib.get_close_matches(keys[name], absent, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        note(f"{table.source}: the column {name!r} is not used.{hint}")
    return column


def _from_table(
    given: Any, schema: Schema, reading: Reading | None, spare: Sequence[Any], free: Iterable[int]
) -> PriceList:
    table = listing(given, "The price table", Expected(COLUMNS[:4], schema.features), reading)
    table = replace(table, usual=Notation(schema.notation.decimal))
    column = _columns(table)
    for feature in set(free) - set(map(schema.names.find, table.columns[column["feature"]])):
        added = {column["feature"]: schema.features[feature], column["price"]: 0}
        columns = {
            name: np.array([*cells.tolist(), added.get(name)], object)
            for name, cells in table.columns.items()
        }
        table = replace(table, columns=columns, rows=[*table.rows, None])
    names, amounts = column["feature"], money(table, column["price"])
    listed = table.columns[names].tolist()
    rows = places(
        listed, schema.names, table.source, "feature", spare, lambda row: table.spot(row, names)
    )
    for row in (row for row in rows if np.isnan(amounts[row])):
        raise table.error(row, column["price"], "the price is missing. Give 0 if it is free.")
    members, fees, groups = _groups(table, column, rows)
    delayed, mandatory, billed = (
        _ticked(table, column[key])[rows] if key in column else _none()
        for key in ("delayed", "mandatory", "billed_if_unavailable")
    )
    needs = (
        read_requirements(table, column["requires"], rows, schema) if "requires" in column else ()
    )
    words = read_own_words(table, column, rows, schema)
    blanks = _blanks(table, column["blanks"], rows) if "blanks" in column else []
    directions = (
        read_direction_column(table, column["direction"], rows) if "direction" in column else []
    )
    return PriceList(
        amounts[rows],
        members,
        fees,
        delayed,
        mandatory,
        needs,
        groups,
        words,
        blanks,
        billed,
        directions,
    )


def _blanks(table: Table, column: Any, rows: list[int]) -> list[str | None]:
    meanings = [stem(cell) if cell else None for cell in table.text(column)]
    for row in (row for row in rows if meanings[row] not in (None, *BLANKS)):
        message = f"{meanings[row]!r} is not a meaning of a blank. Give {' or '.join(BLANKS)}."
        raise table.error(row, column, message)
    return [meanings[row] for row in rows]


def _groups(
    table: Table, column: dict[str, Any], rows: list[int]
) -> tuple[Array, Array, list[str]]:
    """Returns the (F, G) membership matrix, the (G,) fees and the names of the groups."""
    typed = table.text(column["group"]) if "group" in column else [None] * len(table)
    groups = np.array([stem(name) if name else "" for name in typed])
    fees = money(table, column["group_fee"]) if "group_fee" in column else np.zeros(len(table))
    if (stray := (fees > 0) & (groups == "")).any():
        raise table.error(stray.argmax(), column["group_fee"], "a fee needs a group. Name one.")
    members, group_fees, names = [], [], []
    for group in filter(None, dict.fromkeys(groups[rows].tolist())):
        inside = groups == group
        stated = np.flatnonzero(inside & ~np.isnan(fees))
        for row in stated[fees[stated] != fees[stated[:1]]]:
            message = f"group {group!r} has another fee above. Give one."
            raise table.error(row, column["group_fee"], message)
        members.append(inside[rows])
        group_fees.append(fees[stated[0]] if len(stated) else 0.0)
        names.append(str(typed[inside.argmax()]))
    return np.array(members, float).reshape(-1, len(rows)).T, np.array(group_fees, float), names


def _ticked(table: Table, column: Any) -> Array:
    """Reads a yes/no column as booleans. A blank means no."""
    answers = []
    for row, cell in enumerate(table.text(column)):
        word = stem(cell or "no")
        answer = 1 if word in TICKS else 0 if word in CROSSES else to_flag(word)
        if answer is None:
            raise table.error(row, column, f"{cell!r} is neither yes nor no. Give one of them.")
        answers.append(answer)
    return np.array(answers, bool)
