"""Reading the body of POST /api/next, with errors that name the field and the cure."""

import json
import math
from typing import Any, NamedTuple

import numpy as np

from cwcf.errors import InputError, suggest
from cwcf.files.pricing.stake_column import check_stakes
from cwcf.files.tables.schema import Schema
from cwcf.runtime.cases.case_file import ABOUT, KEYS, NAMES_ONLY, WITH_VALUES, check_model
from cwcf.runtime.model import Model
from cwcf.serve.log import kept_out_of_the_log

EXAMPLE = '{"known": {}, "bought": {"name": 1.5}, "unavailable": [], "pending": []}'
LONGEST_TEXT = 2000


class Refusal(Exception):
    """A request that gets an error. `field` is the part at fault, such as bought.age."""

    def __init__(self, status: int, field: str, message: str) -> None:
        super().__init__(message)
        self.status, self.field = status, field


class Entry(NamedTuple):
    status: str  # the key that it stood under
    feature: int
    given: Any
    number: float  # as a policy reads it; NaN if there is none


class CaseRequest(NamedTuple):
    entries: list[Entry]
    rounds: tuple[tuple[int, ...], ...] | None  # None if the caller does not keep them
    waited: frozenset[int]
    name: str | None
    notes: list[str]  # on how its values were read
    explained: bool = True  # the caller wants a reason


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        seen = set()
        for name, _ in pairs:
            if name in seen:
                raise Refusal(422, name[:100], f"{name[:100]!r} is given twice. Give it once.")
            seen.add(name)
    return mapping


DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def read_request(body: bytes, model: Model) -> CaseRequest:
    try:
        request = DECODER.decode(body.decode("utf-8-sig") or "{}")
    except (ValueError, RecursionError) as error:
        message = f"The body is not JSON in UTF-8 ({error}). Send an object such as {EXAMPLE}."
        raise Refusal(400, "body", message) from None
    if not isinstance(request, dict):
        raise Refusal(422, "body", f"The body is not a JSON object. Send one such as {EXAMPLE}.")
    about = {key: request.pop(key, None) for key in ABOUT}
    for key in (key for key, text in about.items() if not isinstance(text, str | None)):
        raise Refusal(422, key, f"{key} is not text. Give it in quotes.")
    try:
        check_model(about["model"], model.fingerprint)
    except InputError as error:
        raise Refusal(409, "model", str(error)) from None
    rounds = _rounds(request.pop("rounds", None), model.schema)
    waited = _features("waited", request.pop("waited", None) or [], model.schema)
    if not isinstance(explained := request.pop("explain", True), bool):
        raise Refusal(422, "explain", "explain is neither true nor false. Give one of them.")
    request.pop("drafts", None)  # a page's saved case may be sent as it is
    with kept_out_of_the_log() as notes:
        entries, stake = _entries(request, model.schema), model.terms.stake
    for entry in (own for own in entries if stake and own.feature == stake.feature):
        _check_stake(entry, model.features[entry.feature])
    return CaseRequest(entries, rounds, frozenset(waited), about["name"], notes, explained)


def _check_stake(entry: Entry, name: Any) -> None:
    try:
        check_stakes(np.array([0 if entry.status == "pending" else entry.number]), name)
    except InputError as error:
        raise Refusal(422, f"{entry.status}.{name}", str(error)) from None


def _rounds(part: object, schema: Schema) -> tuple[tuple[int, ...], ...] | None:
    if part is None:
        return None
    if not isinstance(part, list) or not all(isinstance(names, list) for names in part):
        raise Refusal(422, "rounds", 'rounds is not a list of lists. Give it as [["name"]].')
    rounds = tuple(_features("rounds", names, schema) for names in part if names)
    if sum(map(len, rounds)) > len({feature for own in rounds for feature in own}):
        raise Refusal(422, "rounds", "A feature stands in the rounds twice. Give it once.")
    return rounds


def _features(key: str, names: object, schema: Schema) -> tuple[int, ...]:
    return tuple(_entry(key, name, None, schema).feature for name in _names(key, names))


def _entries(request: dict[str, Any], schema: Schema) -> list[Entry]:
    entries: dict[int, Entry] = {}
    for status, part in request.items():
        for name, given in _pairs(status[:100], part):
            entry = _entry(status, name, given, schema)
            if entry.feature in entries:
                message = f"{name!r} is under {entries[entry.feature].status} too. Give it once."
                raise Refusal(422, f"{status}.{name}", message)
            if status != "known" or not math.isnan(entry.number):  # else it is just not known
                entries[entry.feature] = entry
    return list(entries.values())


def _pairs(status: str, part: Any) -> Any:
    if status not in WITH_VALUES + NAMES_ONLY:
        message = f"There is no key {status!r}. {suggest(status, KEYS)}"
        raise Refusal(422, status, message)
    if part is None:
        return []
    if status in WITH_VALUES:
        if isinstance(part, dict):
            return part.items()
        raise Refusal(422, status, f'{status} is no object. Give it as {{"name": value}}.')
    return [(name, None) for name in _names(status, part)]


def _names(status: str, part: object) -> list[str]:
    if isinstance(part, list) and all(type(name) in (str, int) for name in part):
        return list(map(str, part))
    raise Refusal(422, status, f'{status} is not a list of names. Give it as ["name"].')


def _entry(status: str, name: str, given: Any, schema: Schema) -> Entry:
    try:
        if isinstance(given, dict | list):
            raise InputError(f"{name[:100]!r} takes one value. Give a number, a text or null.")
        if len(name) > LONGEST_TEXT or (isinstance(given, str) and len(given) > LONGEST_TEXT):
            raise InputError(f"Names and values have at most {LONGEST_TEXT} characters.")
        feature = schema.names.place(name, "The model has no feature")
        if type(given) is int and abs(given) < 2**53:
            given = float(given) if schema.kind(feature) == "number" else given  # reads faster
        number = math.nan if given is None else schema.encode_value(feature, given)
    except InputError as error:
        raise Refusal(422, f"{status}.{name[:100]}", str(error)) from None
    return Entry(status, feature, given, number)
