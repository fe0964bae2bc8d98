"""A model's names and units, for putting its policy into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cwcf.data.schema import Schema
from cwcf.problem.terms import Terms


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
