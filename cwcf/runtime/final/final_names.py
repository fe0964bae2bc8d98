"""Matching the columns of a user's classifier to the features, by name."""

from typing import Any, NamedTuple

from cwcf.errors import InputError, suggest
from cwcf.files.tables.names import as_text
from cwcf.files.tables.schema import Schema
from cwcf.runtime.final.classifier_parts import are_stand_ins, first_reader, names_of, parts_of


class Match(NamedTuple):
    features: list[int]  # in the classifier's order
    names: list[str | None] | None  # what it calls each, if not as X does; None if it keeps none
    remark: str = ""  # for the user, wherever the order could not be checked


def match_columns(classifier: Any, schema: Schema, named: bool) -> Match:
    """Returns which features the user's classifier reads, in its order and under its names.

    `named` says whether the training table had column names.
    """
    parts, every = parts_of(classifier), list(range(len(schema.features)))
    names = names_of(first_reader(classifier))
    if names is None:
        return _of_a_wrapper(parts, schema, named)
    places = _places(names, schema)
    if are_stand_ins(names) and (None in places or not named):
        _check_count(names, schema)
        return Match(every, None, _by_position(schema) * named)
    if None in places and not named:
        _check_count(names, schema)
        remark = f"X has no column names, so they are taken to be final_model's: {_listed(names)}."
        return Match(every, list(names), remark)
    # A ColumnTransformer can do without the columns that it drops, and names any that it needs.
    selects = any(hasattr(part, "transformers_") for part in parts)
    found = {place: name for place, name in zip(places, names, strict=True) if place is not None}
    if len(found) < len(names) and not (selects and found):
        lacking = next(name for name in names if name not in found.values())
        raise InputError(
            f"final_model was fitted with a column {lacking!r}, which X lacks. Give X the columns"
            f" of that fit, under the same names. {suggest(lacking, schema.features)}"
        )
    if any(hasattr(part, "pandas_categorical") for part in parts):  # it holds a LightGBM Booster
        _check_no_twin(found, schema)
    own = [
        None if name in _spellings(schema.features[place]) else name
        for place, name in found.items()
    ]
    return Match(list(found), own)


def _of_a_wrapper(parts: list[Any], schema: Schema, named: bool) -> Match:
    """Matches the columns for a wrapper that keeps no names, and so is given every column.

    They are put in the order of a model inside it that has the names, if there is one. That order
    matters to LightGBM, which takes columns by position, and does no harm to a wrapper that picks
    them by name.
    """
    every = list(range(len(schema.features)))
    held = [names for names in map(names_of, parts) if names and not are_stand_ins(names)]
    for names in (names for names in held if named and len(names) == len(every)):
        if set(places := _places(names, schema)) == set(every):
            return Match([place for place in places if place is not None], [None] * len(every))
    takes_all = any(getattr(part, "n_features_in_", 0) == len(every) for part in parts)
    takes_all |= any(len(names_of(part) or ()) == len(every) for part in parts)
    return Match(every, None, _by_position(schema) * (named and takes_all))


def _spellings(feature: Any) -> tuple[str, str]:
    """A column's name as X has it, and as LightGBM keeps it."""
    return str(feature), str(feature).replace(" ", "_")


def _places(names: list[str], schema: Schema) -> list[int | None]:
    exact = {
        _spellings(feature)[way]: place
        for way in (1, 0)
        for place, feature in enumerate(schema.features)
    }
    return [exact.get(name, schema.names.find(name)) for name in names]


def _check_no_twin(found: dict[int, str], schema: Schema) -> None:
    """Raises if LightGBM's spelling, with _ for a space, makes two columns' names the same."""
    for place, feature in enumerate(schema.features):
        if place not in found and (kept := _spellings(feature)[1]) in found.values():
            raise InputError(
                f"LightGBM calls two columns of X {kept!r}, and {feature!r} is one of them. Leave"
                " out the one that final_model was not fitted with."
            )


def _check_count(names: list[str], schema: Schema) -> None:
    if len(names) != len(schema.features):
        raise InputError(
            f"final_model was fitted on {len(names)} columns, and X has {len(schema.features)} that"
            " cannot be matched to them by name. Give X just those columns, in that order."
        )


def _by_position(schema: Schema) -> str:
    return (
        "final_model keeps no column names that X has, so it gets them in the order of X:"
        f" {_listed(schema.features)}. Check that it was fitted on that order."
    )


def _listed(names: list[Any]) -> str:
    return ", ".join(map(as_text, names[:8])) + ", ..." * (len(names) > 8)
