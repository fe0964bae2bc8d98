"""The next step of a case, as POST /api/next gives it."""

import math
import warnings
from bisect import bisect_left
from collections.abc import Hashable
from typing import Any

import numpy as np

from cwcf.candidates.panel.policy import Panel
from cwcf.candidates.protocol.policy import ProtocolTree
from cwcf.errors import CwcfWarning
from cwcf.export.description import feature_names, json_label
from cwcf.model.model import Model
from cwcf.serve.requests import Entry

MOST_REMEMBERED = 4096


class Steps:
    """Works out steps with the library's own `Case`.

    A protocol or a panel treats all values between two thresholds alike. So its steps are
    remembered by those bands, which are few and are no one's values.
    """

    def __init__(self, model: Model) -> None:
        self.model, self.features, self.names = model, model.features, feature_names(model)
        self.classes = [json_label(each) for each in model.classes.tolist()]
        self.remembered: dict[Hashable, dict[str, Any]] = {}
        self.required = {(needed, value) for _, needed, value in model.terms.requires}
        policy, self.cuts = model.acting_policy, list[list[float]]()
        if isinstance(policy, ProtocolTree | Panel):
            self.cuts = [policy.cut_points(each).tolist() for each in range(len(self.names))]

    def after(self, entries: list[Entry]) -> dict[str, Any]:
        ranges, schema = self.model.monitor.ranges, self.model.schema
        texts = (ranges.about_value(each.feature, each.number, schema) for each in entries)
        return self._step(entries) | {"warnings": [text for text in texts if text]}

    def _step(self, entries: list[Entry]) -> dict[str, Any]:
        if not self.cuts:
            return self._worked_out(entries)
        key = frozenset((each.status, each.feature, self._band(each)) for each in entries)
        step = self.remembered.pop(key, None) or self._worked_out(entries)
        self.remembered[key] = step  # last in the dict, so the least recently used is first
        if len(self.remembered) > MOST_REMEMBERED:
            del self.remembered[next(iter(self.remembered))]
        return step

    def _band(self, entry: Entry) -> Hashable:
        feature, number = entry.feature, entry.number
        if math.isnan(number):
            return None
        if self.model.schema.levels[feature] or (feature, number) in self.required:
            return "equal to", number
        return bisect_left(self.cuts[feature], number)

    def _worked_out(self, entries: list[Entry]) -> dict[str, Any]:
        known, bought, unavailable, pending = (
            {self.features[each.feature]: each.given for each in entries if each.status == status}
            for status in ("known", "bought", "unavailable", "pending")
        )
        with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # they hold values
            case = self.model.new_case(known, bought, list(unavailable), list(pending))
        asked = case.ask_all()
        places = [self.features.index(name) for name in asked]
        ordered = [*case.bought, *pending]
        return {
            "next": [self.names[at] for at in places if self.features[at] not in pending],
            "pending": [self.names[at] for at in places if self.features[at] in pending],
            "price": _money(self._bill([*ordered, *asked]) - self._bill(ordered)),
            "label": None if asked else json_label(case.label),
            "proba": dict(zip(self.classes, case.proba.tolist(), strict=True)),
            "spent": _money(case.spent),
            "waits": case.waits,
            "reason": str(case.reason()),
        }

    def _bill(self, names: list[Any]) -> float:
        among = set(names)
        return float(self.model.terms.bill(np.array([name in among for name in self.features])))


def _money(amount: float) -> float:
    return float(f"{amount:.12g}")  # 0.1 + 0.2 is 0.3
