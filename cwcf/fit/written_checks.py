"""What a fit does with a written protocol before any learning: read it, and point out faults."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.terms import Terms
from cwcf.errors import CwcfWarning, InputError, note
from cwcf.files.pricing.goal import Goal
from cwcf.files.tables.schema import OTHER
from cwcf.fit.training_data import TrainingData
from cwcf.learners.written.planner import note_unused_branches
from cwcf.plans.plan import Plan
from cwcf.plans.steps import Branch
from cwcf.plans.wording import Wording
from cwcf.plans.written.draft import Draft, drafted
from cwcf.plans.written.nodes import Source
from cwcf.plans.written.paths import checked_paths


def _wording(data: TrainingData, goal: Goal) -> Wording:
    return Wording(data.schema, [*data.classes.tolist(), *goal.extra_answers], goal.prices.words)


def features_of(source: Source | None, wording: Wording | None, classes: int) -> list[int]:
    """Returns the features that the written steps order or read."""
    if source is None or wording is None:
        return []
    return _steps(source, wording, classes).features


def _steps(source: Source, wording: Wording, classes: int) -> Plan:
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # `checked` gives them
        return drafted(source, wording, classes).plan


def named_categories(source: Source | None, data: TrainingData, goal: Goal) -> dict[int, Array]:
    """Marks the categories that the protocol names, for each feature that it reads.

    These keep their names however rare they are. A category counts as named if some step treats it
    differently from a category that appears nowhere in the file.
    """
    if source is None:
        return {}
    schema, named = data.schema, dict[int, Array]()
    levels = [
        [*own, OTHER] if own and count and own[-1] != OTHER else own
        for own, count in zip(schema.levels, schema.categories, strict=True)
    ]
    # Read it as it stands first, so that an error message lists the table's own categories.
    _steps(source, wording := _wording(data, goal), len(data.classes))
    with_others = replace(wording, schema=replace(schema, levels=levels))
    for step in _steps(source, with_others, len(data.classes)).steps:
        if isinstance(step, Branch) and (count := schema.categories[step.feature]):
            for values, _ in step.cases:
                holds = values.holds(np.arange(len(levels[step.feature] or ())))
                named[step.feature] = named.get(step.feature, False) | (holds != holds[-1])[:count]
    return named


def checked(source: Source, data: TrainingData, goal: Goal, terms: Terms) -> Wording:
    """Checks a written protocol's names and limits, and warns of branches that no row takes.

    Returns the `Wording` by which its features, categories and answers were looked up.
    """
    draft = drafted(source, wording := _wording(data, goal), len(data.classes))
    checked_paths(draft, wording, terms)
    note_unused_branches(draft, terms, data.rows.x)
    _note_lists_that_look_like_ranges(draft, wording, data.rows.x)
    return wording


def _note_lists_that_look_like_ranges(draft: Draft, wording: Wording, x: Array) -> None:
    """Warns of a condition such as `age in [40, 60]`, which is two exact ages, not a range."""
    found = {}
    for order, where in draft.places.items():
        if isinstance(step := order.then, Branch) and wording.schema.levels[step.feature] is None:
            ends, column = step.cases[0][0].among or (), x[:, step.feature]
            if len(ends) == 2 and ((ends[0] < column) & (column < ends[1])).any():
                found[where] = step.feature, ends
    for where, (feature, ends) in found.items():
        name = wording.schema.features[feature]
        low, high = (wording.schema.show(feature, end) for end in ends)
        note(
            f"{where}: this list holds exactly {low} and {high}, and nothing between them. For the"
            f" range, write `{name} >= {low} and {name} <= {high}`."
        )


@contextmanager
def blaming_the_steps(source: Source | None) -> Iterator[None]:
    """Adds advice to an `InputError` in the block, if the fit follows the written `source`.

    The block tests the promises. If they fail, the likeliest cause is the written steps, which the
    fit may not change.
    """
    try:
        yield
    except InputError as error:
        if source is None:
            raise
        raise InputError(
            f"{error} The written steps of {source.name} stand as they are, so the misses may be"
            " theirs: put `learn` in place of an answer that misses cases."
        ) from None
