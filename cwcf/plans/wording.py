"""Features, values and answers as people read them. cwcf/export/page/words.js does the same."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from cwcf.core.conditions import ANY, Bound, Values, as_values
from cwcf.files.pricing.own_words import OwnWords
from cwcf.files.tables.dates import EPOCH
from cwcf.files.tables.names import as_text
from cwcf.files.tables.schema import Schema

MILLISECONDS = 86_400_000  # of a day
# Categories are put in quotes if one could be taken for a list, or for the words around a list.
CONFUSING = re.compile(r"[,;:]|\bor\b|^(anything|in hand|unavailable|cannot be had)", re.ASCII)


@dataclass(frozen=True)
class Wording:
    """Turns encoded features, values and answers into the user's own words."""

    schema: Schema
    answers: list[Any]  # the classes, then any extra answers such as "refer"
    own_words: Sequence[OwnWords] = ()  # for each feature, or none

    def words(self, feature: int) -> OwnWords:
        return self.own_words[feature] if self.own_words else OwnWords()

    def name(self, feature: int) -> str:
        return self.words(feature).label or str(self.schema.features[feature])

    def names(self, features: Iterable[int]) -> str:
        return ", ".join(map(self.name, features))

    def answer(self, place: int) -> str:
        return as_text(self.answers[place])

    def choices(self, feature: int) -> int:
        """Returns the number of values of a category or a flag, and 0 for any other feature."""
        return 2 if feature in self.schema.flags else len(self.schema.levels[feature] or ())

    def value(self, feature: int, number: float) -> str:
        """Formats one encoded value: in the user's words for it, or else exactly with its unit."""
        levels = self.schema.levels[feature]
        raw = levels[int(number)] if levels else as_text(float(number))
        return self.words(feature).levels.get(raw) or (
            raw if levels else self.amount(feature, number)
        )

    def amount(self, feature: int, number: float) -> str:
        """Formats a number with its unit, or a date, with a time of day if its column has one."""
        if (kind := self.schema.kind(feature)) == "number":
            return f"{exact(number)} {self.words(feature).unit}".strip()
        whole = round(number * MILLISECONDS)
        whole -= bool(whole / MILLISECONDS > number)  # round down, so the same values lie below it
        if kind == "time":
            return self.schema.show(feature, whole / MILLISECONDS)
        moment = (EPOCH + timedelta(milliseconds=whole)).isoformat(" ", "milliseconds")
        moment = re.sub(r"(:00)?\.000$", "", moment)
        return moment.removesuffix(" 00:00") if feature in self.schema.whole_days else moment

    def between(self, feature: int, low: Bound, high: Bound) -> str:
        """Describes the range from `low` to `high`, and names any coded values within it."""
        if low.value == high.value:
            return self.value(feature, low.value)
        is_date = feature in self.schema.dates
        lower = ("from", "after") if is_date else ("at least", "above")
        upper = ("before", "up to") if is_date else ("below", "at most")
        if feature in self.schema.whole_days:
            lower, upper = ("on or after", "after"), ("before", "on or before")
            low, high = _at_a_day(low), _at_a_day(high)
        ends = [
            f"{words[end.after]} {self.amount(feature, end.value)}"
            for words, end in ((lower, low), (upper, high))
            if math.isfinite(end.value)
        ]
        coded = sorted((float(code), words) for code, words in self.words(feature).levels.items())
        named = [words for code, words in coded if low <= Bound(code, False) < high]
        if not ends:
            return "anything"
        return " and ".join(ends) + (f" ({', '.join(named)})" if named else "")

    def among(self, feature: int, codes: Sequence[int], comes_last: bool = False) -> str:
        """Lists some values of a category or a flag.

        `codes` are their indices among the feature's levels. If they include the catch-all level,
        which stands for any unlisted category, the text is "anything but" the other values. It is
        "anything else" if this line `comes_last`, after lines that name the others.
        """
        shown = [self.value(feature, code) for code in range(self.choices(feature))]
        if any(map(CONFUSING.search, shown)):
            shown = [f"\u201c{text}\u201d" for text in shown]
        if self.schema.other_level(feature) not in codes:
            return listed([shown[code] for code in codes], "or")
        if not (rest := [shown[code] for code in sorted(set(range(len(shown))) - set(codes))]):
            return "anything"
        return "anything else" if comes_last else f"anything but {listed(rest, 'or')}"

    def values(self, feature: int, values: Values, comes_last: bool = False) -> str:
        """Describes a set of the feature's values, as in "north or east" or "above 55".

        The set of all values is "in hand", since any result will do. `comes_last` says that this is
        the last of a test's branches to be listed. A set with the catch-all level, which stands for
        any unlisted category, is then "anything else", as the earlier branches name the rest.
        """
        if values == ANY:
            return "in hand"
        codes = [code for code in range(self.choices(feature)) if values.holds(code)]
        if codes and (values.among is None or len(codes) == len(values.among)):
            return self.among(feature, codes, comes_last)
        if values.among is None:
            return self.between(feature, values.low, values.high)
        return listed([self.value(feature, own) for own in values.among], "or")

    def requirement(self, needed: int, value: float | Values | None) -> str:
        """Describes a prerequisite, as in "sex is female" or "age is above 55"."""
        return f"{self.name(needed)} is {self.required(needed, value)}"

    def required(self, needed: int, value: float | Values | None) -> str:
        values = as_values(value)
        is_one = values.among is not None and len(values.among) == 1
        return self.value(needed, values.example) if is_one else self.values(needed, values)


def _at_a_day(bound: Bound) -> Bound:
    """Moves a bound within a day to that day's start, so that it splits whole days as before."""
    return Bound(math.floor(bound.value)) if bound.value % 1 > 0 else bound


def listed(texts: Sequence[str], conjunction: str = "and") -> str:
    *first, last = texts
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def exact(number: float) -> str:
    """Formats a number with the fewest digits that read back exactly, as JavaScript does."""
    if not number or 1e-6 <= abs(number) < 1e21:
        return np.format_float_positional(number + 0.0, trim="-")
    return np.format_float_scientific(number, trim="-", exp_digits=1)


def money(amount: float) -> str:
    """Formats an amount to ten significant digits, so that 0.1 + 0.2 is shown as 0.3."""
    return exact(float(f"{amount:.10g}"))


def percent(share: float) -> str:
    """Formats a share as a percentage, but never as 0% or 100%, which no estimate can promise."""
    whole = math.floor(100 * share + 0.5 + 1e-9)
    return "under 1%" if whole < 1 else "over 99%" if whole > 99 else f"{whole}%"
