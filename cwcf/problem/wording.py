"""A model's names and units, for putting its policy into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cwcf.arrays import Array
from cwcf.problem.terms import Terms
from cwcf.tables.schema import Schema


@dataclass(frozen=True)
class Wording:
    schema: Schema
    answers: list[Any]  # the classes, then any answers that are no class

    def name(self, feature: int) -> str:
        return str(self.schema.features[feature])

    def value(self, feature: int, number: float) -> str:
        """A threshold, with all the digits that it takes to be exact."""
        short = self.schema.show(feature, number)
        is_cut = self.schema.kind(feature) == "number" and float(short) != number
        return repr(float(number)) if is_cut else short

    def between(self, feature: int, low: float, high: float) -> str:
        """The values above `low` and up to `high`, either of which may be infinite."""
        if feature in self.schema.flags and (low < 0 <= high) != (low < 1 <= high):
            return "0" if low < 0 else "1"
        above = [f"above {self.value(feature, low)}"] if low > -np.inf else []
        up_to = [f"at most {self.value(feature, high)}"] if high < np.inf else []
        return " and ".join(above + up_to) or "anything"

    def among(self, feature: int, levels: Sequence[int]) -> str:
        *first, last = [self.schema.show(feature, level) for level in levels]
        return f"{', '.join(first)} or {last}" if first else last

    def order(self, features: Sequence[int], price: float, terms: Terms) -> str:
        """The line that tells a person to get these features."""
        waits = bool(terms.is_delayed[list(features)].any())
        together = " together" if len(features) > 1 else ""
        names = ", ".join(map(self.name, features))
        verb, then = ("Order", ", and wait") if waits else ("Get", "")
        return f"{verb} {names}{together} (price {price:.6g}{then})"

    def verdict(self, proba: Array, share: float, terms: Terms) -> str:
        """The line that gives an answer, with the estimated share of cases that end there."""
        answer = int(terms.answer(proba))
        right = f", {percent(proba[answer])} right" if answer < len(proba) else ""
        return f"Answer {self.answers[answer]} ({percent(share)} of cases{right})"

    def house_rules(self, terms: Terms, fixed: Array | None = None) -> list[str]:
        """A line for each mandatory feature, and each of a `fixed` set (F,) with prerequisites."""
        lines = []
        for feature in range(len(terms.prices)):
            needs = [each for each in terms.requires if each[0] == feature]
            when = " and ".join(
                f"{self.name(needed)} is "
                + ("in hand" if value is None else self.schema.show(needed, value))
                for _, needed, value in needs
            )
            if feature in terms.mandatory:
                lines.append(f"Always get {self.name(feature)}{f' if {when}' if when else ''}.")
            elif needs and fixed is not None and fixed[feature]:
                lines.append(f"Get {self.name(feature)} only if {when}.")
        return lines


def percent(share: float) -> str:
    """Never rounded to none or all, which an estimate cannot promise."""
    return "under 1%" if share < 0.005 else "over 99%" if share > 0.995 else f"{share:.0%}"
