"""What `compare=` and `--compare` name: a panel of features, other models, written protocols."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.evaluator import Outcome
from cwcf.core.policy import Answer
from cwcf.errors import InputError
from cwcf.files.tables.schema import Schema
from cwcf.plans.written.nodes import Source
from cwcf.plans.written.source import is_protocol, read_protocol
from cwcf.runtime.model import Model
from cwcf.runtime.saving import storage

COMPARED, OTHER_MODEL, PROTOCOL = "your panel", "the other model", "your protocol"


@dataclass(frozen=True)
class Comparisons:
    """What the user wants a model compared with: a set of features, other models, or protocols."""

    names: list[str] = field(default_factory=list)  # as given; the first is today's practice
    panel: Array | None = None  # (F,) bool
    models: dict[str, Model] = field(default_factory=dict)
    protocols: dict[str, Source] = field(default_factory=dict)


def read_comparisons(
    given: Any, schema: Schema, classifier: Any = None, argument: str = "compare"
) -> Comparisons:
    """Reads what the user gave to compare with: one feature, model or protocol, or a list of them.

    All the named features make one panel. `classifier` is the user's own final model, in case a
    saved model needs it.
    """
    names: list[str] = []
    models: dict[str, Model] = {}
    protocols: dict[str, Source] = {}
    panel = np.zeros(len(schema.features), bool)
    for item in _items(given, schema):
        other = getattr(item, "model_", item)
        if isinstance(other, Model):
            names.append(_unused(OTHER_MODEL, names))
            models[names[-1]] = other
        elif hasattr(item, "fit"):
            raise InputError(
                f"{argument} takes a model of cwcf's after its fit, and this {type(item).__name__}"
                " is not one. To compare with a classifier of your own, give it as final_model."
            )
        elif _is_written_out(item, schema) or (is_protocol(item) and _is_file(item, schema)):
            name = PROTOCOL if _is_written_out(item, schema) else Path(item).name
            names.append(_unused(name, names))
            protocols[names[-1]] = read_protocol(item)
        elif _is_file(item, schema):
            names.append(_unused(Path(item).name, names))
            models[names[-1]] = _load(item, classifier)
        else:
            panel[schema.names.place(item, f"{argument}: the model has no feature")] = True
            names += [COMPARED] * (COMPARED not in names)
    return Comparisons(names, panel if panel.any() else None, models, protocols)


def _items(given: Any, schema: Schema) -> Iterator[Any]:
    """Yields each feature, model, protocol or path that the user gave to compare with.

    `given` is None, one of these, or a list. A text such as "age, bmi" is split at its commas,
    unless the whole text is a feature's name, an existing file or a written protocol.
    """
    is_list = np.iterable(given) and not isinstance(given, str | Mapping)
    for item in given if is_list else [given] * (given is not None):
        if (
            isinstance(item, str)
            and "," in item
            and schema.names.find(item) is None
            and not _exists(item)
            and not _is_written_out(item, schema)
        ):
            yield from filter(None, map(str.strip, item.split(",")))
        else:
            yield item


def _is_written_out(item: Any, schema: Schema) -> bool:
    """Whether it is a protocol itself, as a mapping or as a text of several lines."""
    is_text = isinstance(item, str) and "\n" in item and schema.names.find(item) is None
    return is_text or isinstance(item, Mapping)


def _exists(text: str) -> bool:
    return os.path.isfile(text)  # noqa: PTH113, as `Path` raises on a long list of features


def _is_file(item: Any, schema: Schema) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    looks_like_one = _exists(item) or is_protocol(item) or item.lower().endswith(".cwcf")
    return looks_like_one and schema.names.find(item) is None


def _unused(name: str, taken: list[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(own for own in (name, *numbered) if own not in taken)


def _load(path: Any, classifier: Any) -> Model:
    with storage.reading(path):
        needs_it = storage.read(path).get("final_model") is not None
    return Model.load(path, classifier if needs_it else None)


def on_the_models_terms(
    outcome: Outcome, other: Model, name: str, model: Model, x: Array
) -> tuple[Outcome, list[str]]:
    """Restates an `other` model's `outcome` in the features, answers and prices of `model`.

    `x` are the same rows as `model` encodes them. Also returns notes on what had to be changed.
    """
    theirs: Any = other.target  # of the same kind as the model's
    label, proba = model.target.converted(Answer(outcome.label, outcome.proba), theirs, name)
    places = [model.schema.names.find(feature) for feature in other.features]
    shared = np.array([place is not None for place in places])
    ours = [place for place in places if place is not None]
    step, asked_at = np.full((2, *x.shape), -1, outcome.step.dtype)
    step[:, ours], asked_at[:, ours] = outcome.step[:, shared], outcome.asked_at[:, shared]

    paid = other.terms.paid(outcome.bought, outcome.asked_at >= 0)
    spent = model.terms.bill(model.terms.paid(step >= 0, asked_at >= 0))
    spent = spent + other.terms.bill(paid) - other.terms.bill(paid & shared)
    delayed = other.terms.is_delayed.copy()
    delayed[shared] = model.terms.is_delayed[ours]
    rounds = np.sort(np.where(delayed, outcome.step, -1), axis=1)
    waits = (np.diff(rounds, axis=1, prepend=-1) > 0).sum(1)

    notes = []
    if not np.allclose(spent, outcome.spent):
        notes.append(f"The tests of {name} are billed at this model's prices, not at its own.")
    if len(extra := np.flatnonzero(~shared & outcome.bought.any(0))):
        notes.append(
            f"This model has no feature {other.wording.names(extra)}. There {name} pays its own"
            " price, and a blank counts as a test that could not be had."
        )
    changes = {"label": label, "proba": proba, "spent": spent, "waits": waits}
    changes |= {"step": step, "asked_at": asked_at, "stakes": model.terms.stakes(x)}
    return replace(outcome, **changes), notes
