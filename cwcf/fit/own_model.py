"""Reading a user's own classifier at a fit: which columns it takes, and of which types."""

from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS
from cwcf.core.rows import Rows
from cwcf.errors import FinalModelError, InputError, note
from cwcf.files.tables.frames import as_table, has_names
from cwcf.files.tables.labels import MANY_NUMBERS
from cwcf.files.tables.levels import read_levels
from cwcf.files.tables.names import as_text
from cwcf.files.tables.notation import is_null
from cwcf.files.tables.numbers import is_missing, to_number
from cwcf.files.tables.schema import OTHER, Schema
from cwcf.files.tables.table import Table
from cwcf.runtime.final.classifier_parts import listed_categories, names_of, parts_of
from cwcf.runtime.final.final_file import PROBES
from cwcf.runtime.final.final_inputs import Column
from cwcf.runtime.final.final_model import FinalModel
from cwcf.runtime.final.final_names import match_columns


def read_final_model(classifier: Any, X: Any, schema: Schema, imitated: bool) -> FinalModel:
    """Wraps the user's classifier as a `FinalModel`.

    It will get the columns that it names, or else all, with the types that they have in `X`.
    """
    if not callable(getattr(classifier, "predict", None)) or isinstance(classifier, type):
        raise InputError(
            f"final_model is a {type(classifier).__name__}. Give a fitted classifier, with predict."
        )
    table = as_table(X)
    named = has_names(table)
    match = match_columns(classifier, schema, named)
    if match.remark:
        note(match.remark)
    parts, columns = parts_of(classifier), []
    for feature, name in zip(
        match.features, match.names or [None] * len(match.features), strict=True
    ):
        column = replace(_typed(feature, X, table, schema, parts), name=name)
        columns.append(_with_its_cells(column, table, schema, parts, isinstance(X, Table)))
    # A model that was fitted on an array warns if it gets a frame with named columns. A frame with
    # numbered columns does no harm.
    is_positional = hasattr(classifier, "n_features_in_") or names_of(classifier) is not None
    takes_frame = match.names is not None or (not is_positional if named else hasattr(X, "iloc"))
    return FinalModel(classifier, type(classifier).__name__, columns, takes_frame, imitated)


def _typed(feature: int, X: Any, table: Table, schema: Schema, parts: list[Any]) -> Column:
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return Column(feature, str(X.dtype))
    if hasattr(X, "iloc"):
        dtype = X.dtypes.iloc[feature]
        if (categories := getattr(dtype, "categories", None)) is None:
            return Column(feature, str(dtype))
        return Column(feature, str(categories.dtype), categories.tolist(), bool(dtype.ordered))
    # Any other table gets the types that pandas would read from a CSV file.
    levels, name = schema.levels[feature] or [], schema.features[feature]
    if levels and {level.casefold() for level in levels} <= {"true", "false"}:
        return Column(feature, "bool")
    are_codes = levels and all(to_number(level, ".") is not None for level in levels)
    if not are_codes and schema.kind(feature) != "number":
        # LightGBM takes text only as a pandas category, and matches those by name.
        is_listed = listed_categories(parts, "pandas_categorical", set(levels))
        return Column(feature, "object", [] if is_listed else None)
    cells = table.distinct(name)[1]
    are_whole = all(str(cell).strip().lstrip("+-").isdigit() for cell in cells)
    return Column(feature, "int64" if are_whole else "float64")


def _with_its_cells(
    column: Column, table: Table, schema: Schema, parts: list[Any], is_file: bool
) -> Column:
    """Returns `column` with the spellings that the user's classifier expects for its values.

    That includes any category that looks like a blank, such as NA. Files write real blanks that way
    too. So if the table `is_file`, such a word is a category only if one of the classifier's fitted
    `parts` lists it.
    """
    if column.is_numeric:
        return column
    codes, cells = table.distinct(schema.features[column.feature])
    texts = {cell for cell in cells if isinstance(cell, str)}
    known = [*(column.categories or []), *([] if is_file else texts)]
    for attribute in ("categories_", "pandas_categorical"):  # of an encoder, and of LightGBM
        known += listed_categories(parts, attribute, texts)
    among_numbers = schema.levels[column.feature] is None
    words = sorted({str(cell) for cell in known if is_missing(cell, among_numbers)})
    counts = np.bincount(codes)
    common = [cells[at] for at in np.argsort(-counts, stable=True) if counts[at] >= FEW_ROWS]
    spellings = [own for own in common if isinstance(own, str | int | float) and not is_null(own)]
    blank_is_none = column.dtype == "object" and column.categories is None and None in cells
    return replace(
        column, words=words, spellings=spellings, blank_is_none=blank_is_none and not is_file
    )


def schema_for(final: FinalModel, table: Table, schema: Schema) -> Schema:
    """Returns the schema, extended by the categories that the user's own model may need.

    Those are its categories that look like blanks, such as N/A, and a catch-all level for any that
    the training rows lack.
    """
    levels, flags = list(schema.levels), set(schema.flags)
    for column in final.columns:
        feature, name = column.feature, schema.features[column.feature]
        if not (words := {word.strip() for word in column.words} - {""}):
            continue
        if schema.kind(feature) == "number" and len(table.distinct(name)[1]) <= MANY_NUMBERS:
            levels[feature], flags = read_levels(table, name), flags - {feature}  # they are codes
        if (own := levels[feature]) is not None:
            levels[feature] = [*own, *sorted(words - set(own))]
    return open_to_new_categories(replace(schema, levels=levels, flags=tuple(sorted(flags))))


def open_to_new_categories(schema: Schema) -> Schema:
    """Adds a catch-all level to each unordered category.

    A final model may know categories that these rows lack, so those must not be read as
    unavailable.
    """
    pairs = zip(schema.levels, schema.categories, strict=True)  # an ordered scale has no others
    return replace(schema, levels=[[*own, OTHER] if own and count else own for own, count in pairs])


def with_common_values(final: FinalModel, rows: Rows, schema: Schema) -> FinalModel:
    """Returns `final` with the common values of each numeric column that looks like codes.

    A few made-up rows are later shown to the user's model, to recognise it after loading. They use
    these values, so that it gets valid codes. Each is shared by several people, and so identifies
    no one.
    """
    columns = []
    for column in final.columns:
        own = rows.once_a_group(column.feature)
        values, counts = np.unique(own[~np.isnan(own)], return_counts=True)
        shared = np.argsort(-counts, stable=True)[: (counts >= FEW_ROWS).sum()]
        are_codes = len(shared) > 1 and counts[shared].sum() > counts.sum() / 2
        is_used = are_codes and schema.levels[column.feature] is None  # a category has its names
        columns.append(
            replace(column, common=sorted(values[shared[:PROBES]].tolist()) if is_used else [])
        )
    return replace(final, columns=columns)


def as_it_answers(final: FinalModel, said: Array, classes: Array | None) -> FinalModel:
    """Returns `final`, marked with `gives_proba` if its `predict` gives probabilities.

    A Booster's does. `said` is what `predict` gave for the training rows, and `classes` are those
    of the labels, if there are any. It raises if `said` is neither classes nor probabilities.
    """
    if said.dtype.kind != "f" or (said.ndim == 1 and not (said % 1).any()):
        return final
    is_booster = type(final.classifier).__name__ == "Booster"
    if said.ndim == 1 and not is_booster:
        are_few = len(np.unique(said)) <= MANY_NUMBERS // 2
        if are_few if classes is None else set(said.tolist()) <= set(classes.tolist()):
            return final  # classes such as 0.5 and 1.5
    cure = (
        "Wrap it in a class whose predict gives the class of each row, such as"
        " np.where(model.predict(X) > 0.5, 'yes', 'no')."
    )
    is_normalised = said.ndim == 1 or np.allclose(said.sum(1), 1, atol=1e-3)
    if not (is_normalised and 0 <= said.min() <= said.max() <= 1):
        raise FinalModelError(f"final_model's predict gave scores, and not classes. {cure}")
    final = replace(final, gives_proba=True)
    own = final.own_classes(2 if said.ndim == 1 else said.shape[1])
    if classes is not None and set(map(as_text, classes.tolist())) - set(
        map(as_text, own.tolist())
    ):
        raise FinalModelError(
            f"final_model's predict gave probabilities, and does not say of which classes. {cure}"
        )
    note(
        f"final_model's predict gives probabilities, so its answer is the likeliest of the classes"
        f" {own.tolist()}. If you cut them elsewhere: {cure}"
    )
    return final
