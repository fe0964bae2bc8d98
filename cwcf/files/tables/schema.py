"""A table's features, and their values as floats."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError, note, suggest
from cwcf.files.limits import check_limit
from cwcf.files.tables import columns, labels, suspicions
from cwcf.files.tables.coded_columns import label_codes, ordered_levels
from cwcf.files.tables.dates import show_days, show_time
from cwcf.files.tables.frames import as_column, as_table, has_names, is_records
from cwcf.files.tables.levels import (
    Levels,
    common_unit,
    read_levels,
    with_unit_removed,
    with_unticked,
)
from cwcf.files.tables.names import Names, as_text
from cwcf.files.tables.notation import Notation, is_null
from cwcf.files.tables.numbers import to_flag_or_number, to_measurement
from cwcf.files.tables.single_precision import are_single_decimals, as_typed
from cwcf.files.tables.table import Table, plain

OTHER = "(any other)"  # as a feature's last level, it stands for every category that is not listed
EXAMPLES = {
    "number": "a number such as 1234.5",
    "date": "a date such as 2024-03-31",
    "time": "a time such as 14:30",
}


@dataclass(frozen=True)
class Schema:
    """Describes how each feature's values are encoded as floats.

    A missing value is NaN.

    A category is its place in `levels`, a date is days since 1970, and a time is days. The
    levels of an `ordered` category run from low to high, and methods learn from it as a number.

    A date among `whole_days` is read without its time, so that a threshold such as "on or before
    1 March" takes in all of that day.
    """

    features: list[Any]  # as the user typed them
    levels: list[list[str] | None]  # None unless categorical; empty if never filled
    dates: tuple[int, ...] = ()  # indices of the features that are dates
    flags: tuple[int, ...] = ()  # indices of the numeric features that were only ever 0 or 1
    notation: Notation = field(default_factory=Notation)  # of the training table
    times: tuple[int, ...] = ()  # indices of the times of day and durations
    units: dict[int, str] = field(default_factory=dict)  # by index: the kg of cells such as 5 kg
    ordered: tuple[int, ...] = ()  # indices of the categories that have an order
    codes: dict[int, dict[str, str]] = field(default_factory=dict)  # by index: {code: value label}
    whole_days: tuple[int, ...] = ()  # indices of the dates that never had a time of day
    singles: tuple[int, ...] = ()  # indices of the decimals that came in single precision

    def __post_init__(self) -> None:
        # If a level's name is withheld for privacy, drop it from the value labels too.
        listed = {place: set(self.levels[place] or ()) for place in self.codes}
        codes = {
            place: {code: label for code, label in own.items() if label in listed[place]}
            for place, own in self.codes.items()
        }
        object.__setattr__(self, "codes", codes)

    @staticmethod
    def infer(table: Table, features: list[Any], categorical: Iterable[Any] = ()) -> "Schema":
        """Infers each feature's type from a training table, and warns of doubtful columns."""
        check_limit("columns", len(features), table.source, "Keep the columns that you need.")
        if not features:
            raise InputError(
                f"{table.source} has no feature column. Check its separator and header."
            )
        boxes = [name for name in features if name in table.stated.blank_is_no]
        declared = {table.name(name) for name in [*categorical, *boxes]}
        levels: list[list[str] | None] = [None] * len(features)
        dates, times, flags, units, ordered, codes = [], [], [], {}, [], {}
        whole_days, singles, ticked = [], [], []
        for place, name in enumerate(features):
            kind = "category" if name in declared else columns.kind_of(table, name)
            is_text = kind == "category" and name not in {*declared, *table.categorical}
            if is_text and (unit := common_unit(table, name)):
                note(f"{table.source}, column {name!r}, is read as numbers, in {unit}.")
                kind, units[place], table = "number", unit, with_unit_removed(table, name, unit)
            if kind != "number":
                suspicions.check_no_code_became_a_date(table, name)
            if kind == "category":
                filled = with_unticked(table, name) if name in boxes else table
                found = read_levels(filled, name)
                if name not in boxes and (scale := ordered_levels(table, name, found)):
                    found = scale
                    ordered.append(place)
                else:
                    is_meant = name in declared or name in table.value_labels
                    suspicions.about_categories(filled, name, found, is_meant)
                levels[place] = found
                if name in table.value_labels:
                    codes[place] = label_codes(table, name, found)
            elif kind == "date":
                suspicions.about_dates(table, name)
                dates.append(place)
                whole_days += [place] * (not np.nansum(columns.dates(table, name) % 1))
            elif kind == "time":
                suspicions.about_times(table, name)
                times.append(place)
            else:
                values = columns.numbers(table, name, to_measurement)
                if (ticks := suspicions.as_tick_box(table, name, values)) is not None:
                    values, boxes = ticks, [*boxes, as_text(name)]
                    ticked.append(name)
                suspicions.about_numbers(table, name, values)
                if ((values == 0) | (values == 1) | np.isnan(values)).all():
                    flags.append(place)
                singles += [place] * are_single_decimals(values)
        suspicions.about_tick_boxes(table, ticked)
        notation = replace(table.notation, blank_is_no=tuple(boxes))
        return Schema(
            features,
            levels,
            dates=tuple(dates),
            flags=tuple(flags),
            notation=notation,
            times=tuple(times),
            units=units,
            ordered=tuple(ordered),
            codes=codes,
            whole_days=tuple(whole_days),
            singles=tuple(singles),
        )

    @cached_property
    def names(self) -> Names:
        return Names(self.features)

    @cached_property
    def _levels(self) -> list[Levels | None]:
        return [
            None if levels is None else Levels(levels, self.codes.get(place))
            for place, levels in enumerate(self.levels)
        ]

    @property
    def categories(self) -> Array:
        """(F,): each feature's number of categories; 0 for a number, date or ordered category."""
        counts = np.array([len(levels or ()) for levels in self.levels])
        counts[list(self.ordered)] = 0
        return counts

    @property
    def boxes(self) -> Array:
        """(F,): marks the tick boxes, in which a blank means "no"."""
        return np.array([as_text(name) in self.notation.blank_is_no for name in self.features])

    def other_level(self, place: int) -> int | None:
        """Returns the code of the catch-all category of feature `place`, or None if it has none.

        For privacy, a model may leave out the names of very rare categories. Its last level, "(any
        other)", then stands for every category that is not listed.
        """
        levels = self.levels[place]
        return len(levels) - 1 if levels and levels[-1] == OTHER else None

    def kind(self, place: int) -> str:
        """Returns the type of feature `place`: "number", "category", "date" or "time"."""
        if self.levels[place] is not None:
            return "category"
        return "date" if place in self.dates else "time" if place in self.times else "number"

    def show(self, place: int, number: float) -> str:
        """Formats an encoded value or threshold for people: as a category, date, time or number."""
        if math.isnan(number):
            return "missing"
        if levels := self.levels[place]:
            return levels[int(number)]
        if place in self.dates:
            return show_days(number)
        if place in self.times:
            return show_time(number)
        return f"{number:.0f}" if 1e6 <= abs(number) < 1e15 else f"{number + 0.0:.6g}"

    def to_json(self) -> dict[str, Any]:
        return {
            "features": [labels.to_json(name) for name in self.features],
            "levels": self.levels,
            "dates": list(self.dates),
            "whole_days": list(self.whole_days),
            "singles": list(self.singles),
            "flags": list(self.flags),
            "times": list(self.times),
            "units": list(map(list, self.units.items())),
            "ordered": list(self.ordered),
            "codes": list(map(list, self.codes.items())),
            "notation": {
                key: list(value) if isinstance(value, tuple) else value
                for key, value in asdict(self.notation).items()
            },
        }

    @staticmethod
    def from_json(saved: dict[str, Any]) -> "Schema":
        """Restores a schema.

        Only `features` and `levels` are required, since format 1 has no more.
        """
        features = list(map(labels.from_json, saved["features"]))
        if len(features) != len(saved["levels"]):
            raise ValueError("its categories do not fit its features")
        # A model saved without `past_years` read the year 52 as 2052, and must keep doing so.
        notation = {"past_years": False} | saved.get("notation", {})
        notation |= {key: tuple(notation.get(key, ())) for key in ("missing", "blank_is_no")}
        parts: dict[str, Any] = {key: dict(saved.get(key, ())) for key in ("units", "codes")}
        places = "dates", "flags", "times", "ordered", "whole_days", "singles"
        parts |= {key: tuple(saved.get(key, ())) for key in places}
        return Schema(features, saved["levels"], notation=Notation(**notation), **parts)

    def encode_rows(self, X: Any, named: bool, who: str, strict: bool = False) -> Array:
        """Encodes any kind of table as (n, F) floats.

        Columns are matched by name if `X` has names and either the training table had too (`named`)
        or all features are among them. Otherwise they are matched by position. `who` names the
        estimator in errors. With `strict`, an unseen category is an error, and a blank checkbox
        stays missing.
        """
        if type(X) is np.ndarray and self._are_plain_numbers(X):
            return X.astype(float)
        table = as_table(X)
        by_name = isinstance(X, Table) or is_records(X)
        if not by_name and has_names(table):
            by_name = named or all(table.names.find(name) is not None for name in self.features)
        if by_name:
            return self.encode(table, strict)
        if len(table.columns) != len(self.features):
            raise InputError(
                f"X has {len(table.columns)} features, but {who} is expecting "
                f"{len(self.features)} features as input. Give the columns that it was fitted on."
            )
        renamed = dict(zip(self.features, table.columns.values(), strict=True))
        return self.encode(replace(table, columns=renamed), strict)

    def _are_plain_numbers(self, X: Array) -> bool:
        fits = X.dtype.kind in "biuf" and X.shape[1:] == (len(self.features),) and len(X) > 0
        coded = self.dates or self.times or any(levels is not None for levels in self.levels)
        return (
            fits
            and not (coded or self.singles or self.notation.missing or self.notation.blank_is_no)
            and not np.isinf(X).any()
        )

    def encode(self, table: Table, strict: bool = False) -> Array:
        """Encodes a table as (n, F) floats, finding the columns by name.

        By default, an unseen category becomes NaN with a warning, and a blank in one of the model's
        checkbox columns means "no". `strict` is for cases in progress: the category is then an
        error, and the blank stays missing.
        """
        table = replace(table, usual=self.notation)
        x = np.empty((len(table), len(self.features)))
        for place, name in enumerate(self.features):
            x[:, place] = self._encode_column(place, table, table.name(name), strict)
        return x

    def encode_values(self, place: int, values: Any, source: str, rows: Any = None) -> Array:
        """Encodes m values of the feature with the index `place` as (m,) floats.

        In errors, `source` says where they came from, and `rows` gives each value's row.
        """
        name, cells = self.features[place], as_column(values)
        rows = range(len(cells)) if rows is None else rows
        table = Table(source, {name: cells}, rows, usual=self.notation)
        return self._encode_column(place, table, name, False)

    def _encode_column(self, place: int, table: Table, name: Any, strict: bool) -> Array:
        is_box = as_text(self.features[place]) in self.notation.blank_is_no and not strict
        if is_box or name in table.stated.blank_is_no:
            table = with_unticked(table, name, self.levels[place])
        if (known := self._levels[place]) is None:
            return self._numbers(place, table, name)
        shown = table.value_labels.get(name, {}).values()
        if shown and place not in self.codes and not known.exact.keys() & set(shown):
            table = replace(table, value_labels={})  # the fit had the bare codes
        codes, cells = table.distinct_codes(name, real=known.exact)
        found = [np.nan if cell is None or not known.names else known.find(cell) for cell in cells]
        if None in found:
            suspicions.check_no_code_became_a_date(table, name, known.names)
        if (other := self.other_level(place)) is not None:
            found = [other if code is None else code for code in found]
        if None in found:
            row = np.array([code is None for code in found])[codes].argmax()
            problem = f"{cells[codes[row]]!r} was not seen in training"
            if strict:
                raise table.error(
                    row, name, f"{problem}. {suggest(cells[codes[row]], known.names)}"
                )
            note(f"{table.spot(row, name)}: {problem}, and counts as unavailable.")
        return np.array(found, float)[codes]

    def _numbers(self, place: int, table: Table, name: Any) -> Array:
        if place in self.dates:
            return columns.dates(table, name, whole=place in self.whole_days)
        if place in self.times:
            return columns.times(table, name)
        if place in self.units:
            table = with_unit_removed(table, name, self.units[place])
        read = to_flag_or_number if place in self.flags else to_measurement
        values = columns.numbers(table, name, read)
        return as_typed(values) if place in self.singles else values

    def encode_value(self, place: int, value: Any) -> float:
        """Encodes one value of a live case as a table's cell would be, or raises `InputError`."""
        known, name, kind = self._levels[place], self.features[place], self.kind(place)
        if kind == "number" and isinstance(value, float) and math.isfinite(value):
            if not self.notation.missing and place not in self.singles:
                return float(value)
        elif not isinstance(value, str | bytes) and np.iterable(value):
            raise InputError(f"{name!r} takes one value, not {value!r}.")
        value = plain(value)
        is_blank = value is not None and (is_null(value) or value == "")  # None is unavailable
        if is_blank and as_text(name) in self.notation.blank_is_no:
            return float(self.encode_values(place, [value], "The case")[0])
        is_listed = known is not None and isinstance(value, str) and as_text(value) in known.exact
        if self.notation.is_missing(value, among_numbers=known is None) and not is_listed:
            return np.nan
        if known is not None:
            code = known.find(value) if known.names else np.nan
            if code is None and (code := self.other_level(place)):  # 0 if all names are withheld
                note(
                    f"{name!r} is {value!r}, which counts as {OTHER}. {suggest(value, known.names)}"
                )
            if code is None:
                raise InputError(f"{name!r} cannot be {value!r}. {suggest(value, known.names)}")
            return float(code)
        try:
            return float(self.encode_values(place, [value], "The case")[0])
        except InputError:
            raise InputError(f"{name!r} takes {EXAMPLES[kind]}, not {value!r}.") from None
