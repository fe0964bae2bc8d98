"""What a fit does with a written protocol before any learning: read it, and point out faults."""

import warnings

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.errors import CwcfWarning
from cwcf.files.pricing.goal import Goal
from cwcf.files.tables.names import fold
from cwcf.fit.training_data import TrainingData
from cwcf.learners.written.planner import note_unused_branches
from cwcf.plans.wording import Wording
from cwcf.plans.written.draft import drafted
from cwcf.plans.written.nodes import Source
from cwcf.plans.written.paths import checked_paths


def _wording(data: TrainingData, goal: Goal) -> Wording:
    return Wording(data.schema, [*data.classes.tolist(), *goal.extra_answers], goal.prices.words)


def features_of(source: Source | None, wording: Wording | None, classes: int) -> list[int]:
    """Returns the features that the written steps order or read."""
    if source is None or wording is None:
        return []
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # `checked` gives them
        return drafted(source, wording, classes).plan.features


def named_categories(source: Source | None, data: TrainingData, goal: Goal) -> dict[int, Array]:
    """Marks the categories that the protocol names, for each feature that it reads.

    These keep their names however rare they are.
    """
    if source is None:
        return {}
    wording, text = _wording(data, goal), fold(source.text)
    features = features_of(source, wording, len(data.classes))
    return {
        feature: np.array(
            [
                fold(level) in text or fold(wording.value(feature, code)) in text
                for code, level in enumerate(levels)
            ]
        )
        for feature in features
        if (levels := data.schema.levels[feature])
    }


def checked(source: Source, data: TrainingData, goal: Goal, terms: Terms) -> Wording:
    """Checks the protocol's names, paths and unused branches. Returns the wording that reads it."""
    draft = drafted(source, wording := _wording(data, goal), len(data.classes))
    checked_paths(draft, wording, terms)
    note_unused_branches(draft, terms, data.rows.x)
    return wording
