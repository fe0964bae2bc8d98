"""What a user's fitted classifier says about itself: the names of its columns, and its categories.

Each library keeps them in another place, and wrappers keep them in the models that they hold.
"""

import inspect
from itertools import islice
from typing import Any

import numpy as np

from cwcf.files.tables.frames import is_frame

# scikit-learn's, CatBoost's, a LightGBM Booster's (a method) and an XGBoost Booster's
NAME_ATTRIBUTES = ("feature_names_in_", "feature_names_", "feature_name", "feature_names")
# What those libraries call the columns of an array
STAND_IN_NAMES = ("{}", "Column_{}", "f{}", "x{}")
MOST_PARTS, MOST_OF_A_LIST = 2000, 50


def parts_of(classifier: Any) -> list[Any]:
    """Returns the models and transformers within a classifier, itself included, outermost first.

    It searches their attributes, and the variables that the classifier's `predict` refers to.
    """
    found = [classifier]
    if inspect.isfunction(getattr(predict := classifier.predict, "__func__", predict)):
        named = inspect.getclosurevars(predict)
        found += [*named.nonlocals.values(), *named.globals.values()]
    found.append(getattr(predict, "__self__", None))
    seen = set(map(id, found))
    for part in islice(found, MOST_PARTS):  # a breadth-first search: `found` grows
        for held in _held_by(part):
            if id(held) not in seen:
                seen.add(id(held))
                found.append(held)
    return [part for part in found if _is_model(part)]


def _held_by(part: Any) -> list[Any]:
    if isinstance(part, dict | list | tuple):
        return list(islice(part.values() if isinstance(part, dict) else part, MOST_OF_A_LIST))
    return list(getattr(part, "__dict__", {}).values()) if _is_model(part) else []


def _is_model(part: Any) -> bool:
    if inspect.ismodule(part) or inspect.isclass(part) or is_frame(part):
        return False
    return any(callable(getattr(part, name, None)) for name in ("predict", "transform"))


def first_reader(classifier: Any) -> Any:
    """Returns the part of the classifier that receives the table and knows its column names.

    It looks inside scikit-learn's pipelines, calibrators and searches, if they keep no names.
    """
    if names_of(classifier) is not None:
        return classifier
    steps = [step for _, step in getattr(classifier, "steps", ()) if _is_model(step)]
    calibrated = [own.estimator for own in getattr(classifier, "calibrated_classifiers_", ())]
    fitted = [getattr(classifier, name, None) for name in ("best_estimator_", "estimator_")]
    inner = next(filter(_is_model, [*steps, *calibrated, *fitted]), None)
    reader = classifier if inner is None else first_reader(inner)
    return classifier if names_of(reader) is None else reader


def names_of(part: Any) -> list[str] | None:
    """The names of the columns that it was fitted on, if it has any."""
    for attribute in NAME_ATTRIBUTES:
        names = getattr(part, attribute, None)
        if attribute == "feature_names" and not hasattr(part, "inplace_predict"):
            continue  # on a user's own class it may name anything
        names = names() if callable(names) else names
        if names is not None and not isinstance(names, str) and len(names):
            return list(map(str, names))
    return None


def are_stand_ins(names: list[str]) -> bool:
    """Tells whether the names were made up by a library for an array, such as x0, x1, ..."""
    return any(names == list(map(form.format, range(len(names)))) for form in STAND_IN_NAMES)


def listed_categories(parts: list[Any], attribute: str, texts: set[str]) -> list[Any]:
    """Returns the categories that a fitted classifier knows for one column.

    Its `parts` keep a list of categories for each column under `attribute`, such as `categories_`.
    We take every list that holds one of the column's `texts`.
    """
    found = (getattr(part, attribute, None) for part in parts)
    lists = (own for each in found if isinstance(each, list) for own in each)
    return [cell for own in lists if np.iterable(own) and texts.intersection(own) for cell in own]
