"""Freezing: a copy of a model without its training rows. docs/api.md says what it reveals."""

from dataclasses import replace

import numpy as np

from cwcf.core import rules
from cwcf.core.capabilities import Freezes
from cwcf.core.policy import Policy
from cwcf.runtime.fitted import Fitted, SomeFitted
from cwcf.runtime.pooling import Pooling


def frozen_copy(model: SomeFitted) -> SomeFitted:
    """Returns a copy of the model that holds no training row, and so can be shared.

    It drops the planner, the sample of rows, and the category names of features that are never
    asked for.
    """
    terms, policy = model.acting_terms, model.policy
    rows, more = model.sample, model.planner.example_rows if model.planner else None
    if rows is not None and more is not None:
        rows = np.vstack([rows, more])
    if isinstance(policy, Freezes):
        policy = policy.frozen(terms, rows, model.monitor.ranges.rows)
    unasked = never_asked(model, policy)
    nothing = {feature: np.zeros(model.schema.categories[feature], bool) for feature in unasked}
    pooling = Pooling.keeping(nothing, model.schema, model.goal)
    monitor = replace(
        model.monitor,
        histograms=model.monitor.histograms.without(unasked),
        answer_counts=model.usual_answers,
    )
    return replace(
        model,
        policy=policy,
        planner=None,
        schema=pooling.schema,
        goal=pooling.goal,
        sample=None,
        monitor=monitor,
    )


def never_asked(model: Fitted, policy: Policy) -> list[int]:
    """Returns the categorical features that `policy` never buys under the model's terms.

    A saved file can leave out their category names. The list is empty if the policy does not
    declare what it asks for.
    """
    if not isinstance(policy, Freezes):
        return []
    terms = model.acting_terms
    asked = rules.with_prerequisites(policy.asks_for, terms) | rules.owed_at_first(terms)
    return np.flatnonzero(~terms.with_bundles(asked) & (model.schema.categories > 0)).tolist()
