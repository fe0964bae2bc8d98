"""A short name for one fitted model, so that a saved case is never opened with another."""

import hashlib
import json
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.capabilities import Explains
from cwcf.core.conditions import Values
from cwcf.core.evaluator import replay
from cwcf.files.pricing.comparisons import write_comparisons
from cwcf.learners.bands.policy import Bands
from cwcf.learners.cascade.policy import Cascade
from cwcf.learners.cascade.rung import Rung
from cwcf.plans.describing import is_written_out
from cwcf.runtime.fitted import Fitted

PROBES = 64


def fingerprint(model: Fitted) -> str:
    """Returns a 12-character hash of the model's fit, prices, limits and behaviour.

    It stays the same when the model is saved or stripped of its training rows. It ignores the
    user's labels and units for display, and the day of the fit.
    """
    terms, ranges, policy = model.acting_terms, model.monitor.ranges, model.acting_policy
    numbers = [terms.prices, terms.members, terms.fees, terms.loss.amounts]
    numbers += [ranges.low, ranges.high]
    numbers += [np.array(own) for own in (terms.delayed, terms.mandatory, ranges.rows)]
    numbers.append(np.array([terms.budget, terms.max_waits, terms.wait_cost]))
    if terms.billed_if_unavailable:  # left out otherwise, so that saved cases keep their model
        numbers.append(np.array(terms.billed_if_unavailable))
    if is_written_out(policy) and isinstance(policy, Explains) and not isinstance(policy, Bands):
        ordered = model.schema.ordered
        cuts = [
            policy.cut_points(feature) if levels is None or feature in ordered else np.zeros(0)
            for feature, levels in enumerate(model.schema.levels)
        ]
        outcome = replay(_as_released(policy), terms, _probes(model, cuts))
        numbers += [*cuts, outcome.label, outcome.bought]
    if model.final_model and model.final_model.probe_answers is not None:
        numbers.append(model.final_model.probe_answers)
    if isinstance(policy, Bands):
        numbers += [policy.edges, np.array(policy.stakes)]
    content = {
        "names": [model.method, *map(str, model.features), *map(str, model.answers.tolist())],
        "fit": [str(model.fitted_with.get(key)) for key in ("random_state", "effort")],
        "requires": [
            [own, needed, value is None or _required(model, needed, value)]
            for own, needed, value in terms.requires
        ],
        "numbers": [[f"{x:.6g}" for x in np.ravel(own).astype(float).tolist()] for own in numbers],
    }
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


class _FormatThreeRung(Rung):
    def proba(self, x: Array, rows: Any, least_influence: float) -> Array:
        return self.model.from_mean_scores(x)


def _as_released(policy: Any) -> Any:
    """Returns the policy as it behaved in the release that saved it, for its cases to still open.

    Only a cascade of format 3, which has no `prior`, has changed. It averaged its scores over a
    missing value, and now averages its probabilities. A probe lacks a value if a prerequisite
    rules the test out.
    """
    if not isinstance(policy, Cascade) or policy.prior is not None:
        return policy
    steps = [_FormatThreeRung(own.panel, own.model, is_final=own.is_final) for own in policy.steps]
    return replace(policy, steps=list[Rung](steps))


def _required(model: Fitted, needed: int, value: float | Values) -> Any:
    if isinstance(value, Values):
        return write_comparisons(needed, value, model.schema)
    return model.schema.show(needed, value)


def _probes(model: Fitted, cuts: list[Array]) -> Array:
    """Returns (PROBES, F) made-up rows, on which the model's behaviour is hashed.

    They are the same every time, and draw on every category and on both sides of each feature's
    thresholds `cuts`.
    """
    columns = []
    for feature, own in enumerate(cuts):
        count = model.schema.categories[feature]
        values = np.arange(count) if count else np.append(own, np.finfo(np.float32).max)
        scattered = np.frombuffer(hashlib.shake_128(b"%d" % feature).digest(2 * PROBES), "<u2")
        columns.append(values[scattered % len(values)])
    return np.column_stack(columns).astype(float)
