"""The next step of a case, as POST /api/next gives it."""

import math
from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.capabilities import Explains
from cwcf.core.conditions import as_values
from cwcf.errors import FinalModelError
from cwcf.export.description import feature_names, json_label
from cwcf.runtime.audit import checked_share, drawn, with_every_test
from cwcf.runtime.cases.case import Case
from cwcf.runtime.cases.case_file import NAMES_ONLY, WITH_VALUES, censored
from cwcf.runtime.cases.what_if import acts_in_steps
from cwcf.runtime.model import Model
from cwcf.serve.log import kept_out_of_the_log, log_failure
from cwcf.serve.ordinary_cases import as_money
from cwcf.serve.requests import CaseRequest, Entry, Refusal

MOST_REMEMBERED = 4096
FINAL_MODEL_FAILED = "The final model failed on this case. The service's log says where."


class Steps:
    """Works out a request's next step with the library's own `Case`, and caches it if it can.

    Without `hints`, a step gives no reasons.

    A model that only compares values with thresholds treats all values between two thresholds
    alike. So its steps are cached by those ranges, which are few, and the cache holds no person's
    value.
    """

    def __init__(self, model: Model, hints: bool = True) -> None:
        self.model, self.hints, self.features = model, hints, model.features
        self.texts = dict(zip(self.features, feature_names(model), strict=True))
        self.billed_anyway = {self.features[at] for at in model.terms.billed_if_unavailable}
        self.remembered: dict[Hashable, dict[str, Any]] = {}
        policy, self.cuts = model.acting_policy, list[list[float]]()
        if acts_in_steps(policy) and isinstance(policy, Explains) and model.picks_from_answers:
            self.cuts = [policy.cut_points(place).tolist() for place in range(len(self.features))]
            for _, needed, value in model.terms.requires:
                bounds = [bound.cut for bound in as_values(value).bounds]
                self.cuts[needed] = sorted([*self.cuts[needed], *bounds])
        labels = list(map(model.wording.name, range(len(self.features))))
        self.labelled = replace(model.schema, features=labels)

    def after(self, request: CaseRequest, found: dict[str, Any] | None = None) -> dict[str, Any]:
        """Returns the response to a request: the case's next step, with its warnings.

        If `OrdinaryCases` has already worked out the step in a batch, pass that as `found`.
        """
        try:
            with kept_out_of_the_log():
                step = self._with_warnings(request, found)
        except FinalModelError as error:  # its text is the user's, and may hold their secrets
            log_failure(error.__cause__ or error)
            raise Refusal(502, "final_model", FINAL_MODEL_FAILED) from None
        return step | {"warnings": request.notes + step["warnings"]}

    def _with_warnings(self, request: CaseRequest, found: dict[str, Any] | None) -> dict[str, Any]:
        entries, ranges = (
            sorted(request.entries, key=lambda own: own.feature),
            self.model.monitor.ranges,
        )
        texts = (
            ranges.about_value(entry.feature, entry.number, self.labelled) for entry in entries
        )
        far_out = [text for text in texts if text]
        if found:
            return found | {"warnings": far_out}
        if not self.cuts or any(censored(entry.given, entry.number) for entry in entries):
            case = self._case(request)
            fresh = self._step(case, request.explained)
            return fresh | {"warnings": fresh["warnings"] + far_out + case.unsettled}
        bands = tuple((own.status, own.feature, self._band(own)) for own in entries)
        key = bands, request.rounds, request.waited, request.explained
        step = self.remembered.pop(key, None) or self._step(self._case(request), request.explained)
        self.remembered[key] = step  # last in the dict, so the least recently used is first
        if len(self.remembered) > MOST_REMEMBERED:
            del self.remembered[next(iter(self.remembered))]
        return step | {"warnings": step["warnings"] + far_out}

    def _band(self, entry: Entry) -> Hashable:
        """Returns a cache key for a value: its category, or the thresholds that it lies between."""
        feature, number = entry.feature, entry.number
        if math.isnan(number):
            return None
        is_choice = number.is_integer() and 0 <= number < self.model.wording.choices(feature)
        if is_choice:
            return "equal to", number
        return bisect_left(self.cuts[feature], number)

    def _case(self, request: CaseRequest) -> Case:
        known, bought, unavailable, pending = (
            {self.features[own.feature]: own.given for own in request.entries if own.status == key}
            for key in WITH_VALUES + NAMES_ONLY
        )
        rounds = None
        if request.rounds is not None:
            rounds = [[self.features[feature] for feature in own] for own in request.rounds]
        waited = [self.features[feature] for feature in request.waited]
        return self.model.new_case(known, bought, [*unavailable], [*pending], rounds, None, waited)

    def _step(self, case: Case, explained: bool) -> dict[str, Any]:
        pending = [name for name in case.pending if name not in case.set_aside]
        # Asking marks the delayed tests as pending, and the caller has not ordered them yet.
        passed, cannot_order = case.passed_limits, case.cannot_order
        bought, asked = list(case.bought), case.ask_all()
        bought += [name for name in case.unavailable if name in self.billed_anyway]
        paid, ordered = self._bill(bought), self._bill([*bought, *pending])
        proba = {
            json_label(name): float(own)
            for name, own in self.model.target.chances(case.proba).items()
        }
        estimate = {"estimate": case.estimate if self.hints or not asked else None}
        return {
            "next": [self.texts[name] for name in asked if name not in pending],
            "pending": [self.texts[name] for name in pending],
            "price": as_money(self._bill([*bought, *asked]) - ordered),
            "label": None if asked else json_label(case.label),
            "proba": proba if self.hints or not asked else {},
            "spent": as_money(case.spent),
            "ordered": as_money(ordered - paid),
            "waits": case.waits,
            "rounds": [[self.texts[name] for name in own] for own in case.rounds],
            "waited": [self.texts[name] for name in case.waited],
            "cannot_order": {self.texts[name]: why for name, why in cannot_order.items()},
            "why_it_stops": None if asked else case.why_it_stops,
            "stopped_by": [] if asked else case.stopped_by,
            "warnings": passed,
            "set_aside": [self.texts[name] for name in case.set_aside],
            "reason": str(case.reason()) if self.hints and explained else "",
        } | (estimate if case.estimate else {})

    def _bill(self, names: list[Any]) -> float:
        among = set(names)
        return float(self.model.terms.bill(np.array([name in among for name in self.features])))


class AuditedSteps:
    """Like `Steps`, but a `share` of cases get every test, as an audit.

    They are chosen by a hash of the case's name, so that every request for one case is treated
    alike.
    """

    def __init__(self, model: Model, hints: bool, share: float) -> None:
        self.share = checked_share(share)
        self.usual, self.thorough = Steps(model, hints), Steps(with_every_test(model), hints)

    def after(self, request: CaseRequest) -> dict[str, Any]:
        if not request.name:
            message = (
                "This service audits cases, and draws them by name. Give the case's id as name."
            )
            raise Refusal(422, "name", message)
        audited = bool(drawn([request.name], self.share)[0])
        return (self.thorough if audited else self.usual).after(request) | {"audited": audited}
