"""A model as the contents of its file, in format 4, and back.

`model.json` holds the policy and the planner as trees. A part is {"part": its name, field: value,
...}, with the names of `parts.py`, and an array is {"array": its name in the zip}. The parts' field
names are therefore the format: give any new one a default, and rename one only with a new format
and a migration, like `format_3.py`.
"""

import dataclasses
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.error_matrix import ErrorMatrix
from cwcf.errors import InputError
from cwcf.files.pricing.goal import Goal
from cwcf.files.tables.labels import labels_from_json, labels_to_json
from cwcf.files.tables.schema import Schema
from cwcf.runtime.saving import archive, format_1, format_2, format_3, parts

APART = ("schema", "classes", "goal")  # the model's fields that have a JSON form of their own
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError),
    *(RuntimeError, AttributeError),
)


class _CannotBeStored(Exception):
    """Its message is the name of a type that no file may hold."""


def write(path: str | os.PathLike[str], model: Any) -> None:
    arrays: dict[str, Array] = {}
    about = {
        "schema": model.schema.to_json(),
        "classes": labels_to_json(model.classes),
        "goal": model.goal.to_json(),
    }
    for name in (field.name for field in dataclasses.fields(model) if field.name not in APART):
        try:
            about[name] = _packed(getattr(model, name), name, arrays)
        except _CannotBeStored as kind:
            raise InputError(
                f"The method {model.method!r} cannot be saved in cwcf's format, only pickled: its"
                f" model holds a {kind}. Use the default method. If this one is your own, see"
                " `parts` in help(cwcf.extend.Method)."
            ) from None
    archive.write(path, about, arrays)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of the `Model` in a file of any format."""
    about, arrays = archive.read(path)
    if (version := about.pop("format")) == 1:
        return format_1.model_fields(about, arrays)
    if version == 2:
        about = format_2.migrated(about)
    if version <= 3:
        about = format_3.migrated(about)
    fields = {name: _unpacked(node, arrays) for name, node in about.items() if name not in APART}
    kind = None if isinstance(loss := fields["acting_loss"], ErrorMatrix) else loss
    return fields | {
        "schema": Schema.from_json(about["schema"]),
        "classes": labels_from_json(about["classes"]),
        "goal": dataclasses.replace(Goal.from_json(about["goal"]), loss=kind),
    }


def check_parts(model: Any) -> None:
    """Runs a loaded model on two dummy rows, so that a damaged file fails now and not in use."""
    rows = np.array([[np.nan], [0]]).repeat(len(model.features), 1)
    outcome = model.replay(rows)
    if (
        outcome.proba.shape[1] != len(model.classes)
        or np.isnan(outcome.proba).any()
        or model.acting_costs.shape != model.goal.terms(len(model.classes)).loss.amounts.shape
        or model.acting_loss.classes != len(model.classes)
        or (model.sample is not None and model.sample.shape[1:] != rows.shape[1:])
        or {len(model.monitor.ranges.low), len(model.monitor.histograms.edges)} != {rows.shape[1]}
    ):
        raise ValueError("its parts do not fit together")


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turns any error from reading a model's file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror or error}. Check the path."
        ) from None
    except DAMAGE as error:
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise InputError(
            f"{path} is damaged, or is not a cwcf model ({cause}). Copy or save it again."
        ) from None


def _packed(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """Converts a value to JSON data, and moves its arrays into `arrays` under path-like names."""
    if part := parts.name_of(type(value)):
        names = getattr(value, "_fields", None) or [own.name for own in dataclasses.fields(value)]
        return {"part": part} | _packed({own: getattr(value, own) for own in names}, name, arrays)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        # An array that the policy and the planner share is written once.
        name = next((known for known, array in arrays.items() if array is value), name)
        arrays[name] = value
        return {"array": name}
    if isinstance(value, list | tuple):
        return [_packed(item, f"{name}/{place}", arrays) for place, item in enumerate(value)]
    if isinstance(value, dict):
        return {key: _packed(item, f"{name}/{key}", arrays) for key, item in value.items()}
    value = value.item() if isinstance(value, np.generic) else value
    if value is not None and not isinstance(value, str | int | float):
        raise _CannotBeStored(type(value).__name__)
    return value


def _unpacked(node: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(node, list):
        return [_unpacked(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    fields = {key: _unpacked(item, arrays) for key, item in node.items()}
    if "part" not in fields:
        return fields
    return parts.part_named(fields.pop("part"))(**fields)
