"""Saving and loading a model that ends in the user's own classifier.

The file holds neither the classifier nor any rare category. It holds the classifier's answers to
some made-up rows, as a fingerprint that is checked when the classifier is supplied again.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.policy import Answer
from cwcf.errors import InputError, note
from cwcf.files.tables import labels
from cwcf.files.tables.frames import as_column
from cwcf.files.tables.levels import Levels
from cwcf.files.tables.schema import OTHER
from cwcf.runtime.final.final_inputs import Cells, Column
from cwcf.runtime.final.final_model import FinalModel
from cwcf.runtime.final.final_names import match_columns
from cwcf.runtime.final.handing_over import handed_over
from cwcf.runtime.fitted import Fitted, SomeFitted

PROBES, PROBE_TOLERANCE = 32, 1e-4
CATEGORY_PROBES = 256  # or one for each category, if they are more
HOW_TO_GIVE = "final_model=... (on the command line, --final-model module:name)"


def probed(final: FinalModel, model: Fitted) -> FinalModel:
    """Returns `final`, the user's classifier, with its answers to some made-up rows stored.

    They are a fingerprint by which to recognise it after loading. If it fails on all of those rows,
    no answers are stored.
    """
    answers = _answers(final, model, *_made_up(final, model, PROBES))
    return replace(final, probe_answers=None if np.isnan(answers).all() else answers)


def _made_up(final: FinalModel, model: Fitted, count: int) -> tuple[Array, Cells]:
    """Returns `count` made-up rows, both encoded (count, F) and as the user's cells.

    Never change how they are made: saved files hold answers to them, and would no longer load.
    """
    ranges, schema = model.monitor.ranges, model.schema
    # NumPy keeps this stream fixed.
    luck = np.random.RandomState(0).rand(count, len(schema.features))
    x, cells = np.full(luck.shape, np.nan), {}
    for column in final.columns:
        feature = column.feature
        levels, own = schema.levels[feature], luck[:, feature]
        if named := [level for level in levels or () if level != OTHER]:
            x[:, feature] = np.floor(own * len(named))
        elif levels is None and column.common:
            x[:, feature] = np.take(column.common, (own * len(column.common)).astype(int))
        elif levels is None and ranges.low[feature] <= ranges.high[feature]:
            width = ranges.high[feature] - ranges.low[feature]
            values = ranges.low[feature] + width * own**2
            x[:, feature] = values.round() if width > 10 or feature in schema.flags else values
        shown = (schema.show(feature, value) for value in x[:, feature])
        cells[feature] = as_column(column.spelt(text, text, schema) for text in shown)
    return x, cells


def _answers(final: FinalModel, model: Fitted, x: Array, cells: Cells) -> Array:
    """(n, 1 + C): its class and probabilities for each row, or NaN if it fails on the row."""
    none = Answer(np.full(len(x), np.nan), np.full((len(x), len(model.classes)), np.nan))
    with warnings.catch_warnings(action="ignore"):  # they would be about no real row
        found, _ = handed_over(
            replace(model, final_model=final), none, np.ones(len(x), bool), x, cells
        )
    return np.column_stack([final.comparable(found.label), found.proba])


def _are_alike(found: Array, expected: Array) -> bool:
    """Tells whether two arrays of a model's outputs are equal within `PROBE_TOLERANCE`.

    Rows that are NaN in `expected` are skipped. If that leaves none, the result is False.
    """
    answered = ~np.isnan(expected[:, 0])
    are_close = np.allclose(found[answered], expected[answered], 0, PROBE_TOLERANCE)
    return are_close and bool(answered.any())


def _is_known_again(final: FinalModel, model: Fitted) -> bool:
    """Tells whether the classifier gives the stored answers to the made-up rows."""
    found = _answers(final, model, *_made_up(final, model, PROBES))
    return final.probe_answers is not None and _are_alike(found, final.probe_answers)


def for_a_file(model: SomeFitted, path: object) -> SomeFitted:
    """Returns the model ready to be saved to `path`, without the user's own classifier.

    That classifier's rare categories are left out too, as they could identify a person. It warns if
    loading will be unable to check that the same classifier is supplied.
    """
    if (final := model.final_model) is None:
        return model
    final = replace(final, columns=[_withholding(own, final, model) for own in final.columns])
    if model.hands_over and not _is_known_again(final, model):
        final = replace(final, checked=False)
        note(
            f"{path} cannot tell your {final.kind} from another, as it fails on made-up rows or"
            " does not answer them alike each time. Take care to load it with the same one."
        )
    columns = [own.with_categories(labels.to_json) for own in final.columns]
    return replace(model, final_model=replace(final, classifier=None, columns=columns))


def _withholding(column: Column, final: FinalModel, model: Fitted) -> Column:
    """Returns `column` without the categories that the model's schema does not name.

    Those are rare, and could identify a person in a saved file. If the classifier reads category
    codes, each leaves None in its place, so that the other codes stay the same.
    """
    named = Levels(model.schema.levels[column.feature] or [])
    if column.spellings:
        kept = [cell for cell in column.spellings if named.find(cell) is not None]
        column = replace(column, spellings=kept)
    whole = column.categories or []
    gapped = [None if own is None or named.find(own) is None else own for own in whole]
    if None not in gapped:
        return column
    keeps_places = None in whole or _reads_codes(column, final, model)
    return replace(column, categories=gapped if keeps_places else [])


def _reads_codes(column: Column, final: FinalModel, model: Fitted) -> bool:
    """Tells whether the classifier reads a pandas category's integer codes, and not its names.

    We reorder the list of categories, and see whether any answer changes.
    """
    whole = column.categories or []
    x, cells = _made_up(final, model, max(CATEGORY_PROBES, len(whole)))
    x[:, column.feature] = 0  # in hand
    cells = {**cells, column.feature: np.resize(as_column(whole), len(x))}

    def listing(categories: list[Any]) -> Array:
        changed = replace(column, categories=categories)
        columns = [changed if own.feature == column.feature else own for own in final.columns]
        return _answers(replace(final, columns=columns), model, x, cells)

    usual = listing(whole)
    return not all(
        _are_alike(listing(other), usual)
        for other in (whole[::-1], np.roll(as_column(whole), 1).tolist(), [])
    )


def attached(model: SomeFitted, classifier: Any, path: object) -> SomeFitted:
    """Gives a loaded model its classifier back, after checking that it is the one of the fit."""
    if (saved := model.final_model) is None:
        if classifier is not None:
            raise InputError(f"{path} was fitted with no final model. Leave it out.")
        return model
    if classifier is None:
        raise InputError(
            f"{path} ends in your own {saved.kind}, and holds no code. Give it as {HOW_TO_GIVE}."
        )
    columns = [own.with_categories(labels.from_json) for own in saved.columns]
    final, fault = replace(saved, classifier=classifier, columns=columns), None
    can_tell = saved.checked and saved.probe_answers is not None and model.hands_over
    if type(classifier).__name__ != saved.kind:
        fault = f"it is a {type(classifier).__name__}, and that was a {saved.kind}"
    elif can_tell and not _is_known_again(final, model):
        fault = "it answers some made-up rows differently"
    if fault:
        raise InputError(
            f"final_model is not the one that {path} was fitted with: {fault}. Give that one, or"
            " fit again with this one."
        )
    if not _is_in_its_order(final, model):
        note(
            f"{path} gives final_model its columns by position, and they are not those that it"
            " names. Its answers are probably wrong. Fit it again."
        )
    return replace(model, final_model=final)


def _is_in_its_order(final: FinalModel, model: Fitted) -> bool:
    """Tells whether the saved column order is the one that the classifier's names call for.

    It may not be, since earlier releases could not match the names of some libraries.
    """
    try:
        match = match_columns(final.classifier, model.schema, model.named)
    except InputError:
        return False
    return match.features == [column.feature for column in final.columns]
