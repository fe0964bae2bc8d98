"""Conditions as people type them, such as `age > 55 and site in [north, east]`.

They stand in a price table's `requires` and in a written protocol. A name or a category may hold
spaces, signs, or the words "and" and "or", so the text is not cut at fixed places: the features
and categories of the schema say where its parts end. Nothing in it is ever run as code.
"""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from cwcf.core.conditions import ANY, Bound, Values
from cwcf.errors import InputError, suggest
from cwcf.files.pricing.own_words import OwnWords
from cwcf.files.tables.dates import EPOCH
from cwcf.files.tables.names import Names, as_text
from cwcf.files.tables.schema import Schema

Comparison = tuple[int, Values]
SIGN = re.compile(r"<=|>=|==|!=|<>|[<>=≤≥≠]|\s(?:not\s+)?in\s*(?=\[)", re.IGNORECASE)
JOINT = re.compile(r"\s+(and|or)\s+", re.IGNORECASE)
QUOTED = re.compile(r'"(?:[^"]|"")*"')  # as in a CSV file, a quote within is doubled
SAME_SIGN = {"≤": "<=", "≥": ">=", "==": "=", "≠": "!=", "<>": "!="}
OTHER_QUOTES = re.compile(r"['‘“](.*)['’”]")  # as programmers and word processors write them
HOW = (
    "Write a feature, one of <, <=, >, >=, =, != and a value; or `name in [a, b]`. A range takes"
    " two comparisons, as in `age >= 40 and age < 60`."
)
MOST_PARTS = 60  # signs and joining words in one condition


class _NoFeature(InputError):
    """The text before a comparison's operator names no feature.

    The cause may be that the condition was split at an "and" or an "or" inside a feature's name.
    """


def find_feature(name: str, schema: Schema, words: Sequence[OwnWords]) -> int | None:
    """Returns the index of the feature with this name, or else with this label, or else None."""
    place = schema.names.find(name)
    return (
        Names([own.label for own in words]).find(name) if place is None and name.strip() else place
    )


def read_condition(
    text: str, schema: Schema, words: Sequence[OwnWords] = ()
) -> list[list[Comparison]]:
    """Parses a condition into a list of alternatives (`or`), each a list of comparisons (`and`).

    A comparison is a feature's index and the values that satisfy it. `words` holds the user's own
    wording for each feature, from the price table. If it is given, the text may call a feature by
    its label, use a word for a coded value ("female" for 0), or put the unit after a number.
    """
    joints = list(_outside_quotes(JOINT, text))
    if len(joints) + len(list(_outside_quotes(SIGN, text))) > MOST_PARTS:
        raise InputError(
            f"A condition may have {MOST_PARTS // 2} comparisons. Split it into steps."
        )
    if joints:
        with suppress(InputError):  # the word may be part of a value: `colour = black and white`
            return [[read_comparison(text, schema, words)]]
    alternatives: list[list[Comparison]] = [[]]
    start, problems = 0, list[InputError]()
    for end, after, word in [*joints, (len(text), 0, "")]:
        try:
            alternatives[-1].append(read_comparison(text[start:end], schema, words))
        except InputError as error:  # the and/or may be part of a name, so try a longer piece
            problems.append(error)
            continue
        alternatives += [[]] if word.strip().lower() == "or" else []
        start, problems = after, []
    if problems:
        raise min(problems, key=lambda error: isinstance(error, _NoFeature))
    return alternatives


def read_comparison(text: str, schema: Schema, words: Sequence[OwnWords] = ()) -> Comparison:
    """Parses one comparison into a feature's index and the values that satisfy it.

    A feature's name may itself contain a symbol such as `>` or `=`, so each such symbol in the text
    is tried as the operator.
    """
    signs = list(_outside_quotes(SIGN, text))
    problem = None
    for start, end, sign in signs:
        feature = find_feature(_unquoted(text[:start], schema.names), schema, words)
        if feature is not None:
            try:
                own = words[feature] if words else OwnWords()
                return feature, _values(feature, sign, text[end:].strip(), schema, own)
            except InputError as error:
                problem = problem or error
    if problem:
        raise problem
    name = text[: signs[0][0]].strip() if signs else text.strip()
    if schema.names.find(name) is not None:
        raise InputError(f"{text.strip()!r} compares nothing. {HOW}")
    hint = "Brackets are not read: nest the steps instead." if name.startswith("(") else HOW
    raise _NoFeature(f"{name!r} is not a feature. {suggest(name, schema.features)} {hint}")


def _outside_quotes(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int, str]]:
    """Yields the start, end and text of each match that is not inside double quotes."""
    masked = QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)
    return ((*found.span(), found[0]) for found in pattern.finditer(masked))


def _unquoted(text: str, names: Names) -> str:
    text = text.strip()
    if text in names.exact:
        return text
    if QUOTED.fullmatch(text):
        return text[1:-1].replace('""', '"')
    return text[1:-1] if OTHER_QUOTES.fullmatch(text) else text


def _values(feature: int, sign: str, typed: str, schema: Schema, words: OwnWords) -> Values:
    name, levels = schema.features[feature], schema.levels[feature]
    sign = " ".join(SAME_SIGN.get(sign, sign).lower().split())
    if sign.endswith("in"):
        if not typed.endswith("]"):
            raise InputError(f"The list {typed!r} has no closing bracket. Add it.")
        commas = [start for start, _, _ in _outside_quotes(re.compile(","), typed)]
        parts = (typed[a + 1 : b] for a, b in zip([0, *commas], [*commas, -1], strict=True))
        values = Values.of(_value(feature, _raw(part, levels, words), schema) for part in parts)
        if _means_a_whole_day(feature, typed, schema):
            raise InputError(f"{name!r} has times of day. Join days with `or`, or give a range.")
    elif sign != "!=" and _means_a_whole_day(feature, typed, schema):
        return _by_whole_day(sign, _value(feature, typed, schema))
    elif sign in ("=", "!="):
        values = Values.of([_value(feature, _raw(typed, levels, words), schema)])
    elif levels is not None and feature not in schema.ordered:
        raise InputError(f"The categories of {name!r} have no order. Use = or `in [a, b]`.")
    else:
        typed = _raw(typed, levels, words)
        bound = Bound(
            _value(feature, typed, _without_missing_codes(schema)), after=sign in ("<=", ">")
        )
        values = Values(high=bound) if sign[0] == "<" else Values(low=bound)
    count = 2 if feature in schema.flags else len(levels or ())
    if sign in ("!=", "not in"):
        if not count:
            raise InputError(f"{name!r} is a number, so `{sign}` is not read. Use <, > and `or`.")
        return Values.of(code for code in range(count) if not values.holds(code))
    return values & Values.of(range(count)) if levels else values


def _means_a_whole_day(feature: int, typed: str, schema: Schema) -> bool:
    """Whether a date with no time is compared with a column that has times."""
    has_times = feature in schema.dates and feature not in schema.whole_days
    return has_times and not re.search(r":|\d ?[ap]\.?m\b", typed, re.IGNORECASE)


def _by_whole_day(sign: str, day: float) -> Values:
    """Returns the moments that satisfy a comparison with a date, taking the date as a whole day.

    So `seen <= 2024-03-31` includes the afternoon of that day. `day` counts days since 1970.
    """
    start, end = Bound(day, after=False), Bound(day + 1, after=False)
    return {
        "<": Values(high=start),
        "<=": Values(high=end),
        "=": Values(start, end),
        ">=": Values(low=start),
        ">": Values(low=end),
    }[sign]


def _raw(typed: str, levels: list[str] | None, words: OwnWords) -> str:
    """Converts a value as a person typed it to the text that the table holds.

    The user's own word for a value is looked up in `words`, so "female" may give "0". A number
    loses its unit, so "5 mg" gives "5". `levels` are the feature's categories, or None for a
    number.
    """
    typed, place = typed.strip(), Names(list(words.levels.values())).find(typed)
    if place is not None and typed not in (levels or ()):
        return list(words.levels)[place]
    return typed.removesuffix(words.unit).strip() if levels is None else typed


def _without_missing_codes(schema: Schema) -> Schema:
    """Returns the schema without its missing-value codes, since such a code can be a threshold."""
    if not schema.notation.missing:
        return schema
    return replace(schema, notation=replace(schema.notation, missing=()))


def _value(feature: int, typed: str, schema: Schema) -> float:
    levels, name = schema.levels[feature], schema.features[feature]
    typed = _unquoted(typed, Names(levels or []) if typed[:1] in "\"'‘“" else Names([]))
    if levels is None and typed.startswith(
        tuple("<>≤≥=")
    ):  # in a table's cell, <5 would be a value
        raise InputError(f"{name!r} is compared with {typed!r}. Give one sign and one value.")
    with warnings.catch_warnings(action="ignore"):
        value = replace(schema, whole_days=()).encode_value(feature, typed)  # keeps the time of day
    if levels and value == schema.other_level(feature) and typed != levels[-1]:
        raise InputError(
            f"{name!r} has no listed category {typed!r}. {suggest(typed, levels[:-1])} A model does"
            " not list the categories of very few people. If this is one, give the file that names"
            " it to a fit of its own, and use that model."
        )
    if math.isnan(value):
        raise InputError(f"{typed!r} gives no value that {name!r} can have. Give one.")
    return value


def write_comparisons(feature: int, values: Values, schema: Schema, space: str = " ") -> list[str]:
    """Writes a feature's set of `values` as comparisons, such as ["age >= 40", "age < 60"].

    A value is in the set exactly if all of them hold, and `read_comparison` can parse each. `space`
    is put on both sides of the sign.
    """
    name = _quoted(as_text(schema.features[feature]))
    if (levels := schema.levels[feature]) and values != ANY:
        values &= Values.of(range(len(levels)))
    if values.among is not None:
        shown = [_shown(feature, own, schema) for own in values.among]
        if len(shown) == 1:
            return [space.join([name, "=", *shown])]
        return [f"{name} in [{', '.join(shown)}]"]
    ends = ((">=", ">"), values.low), (("<", "<="), values.high)
    return [
        space.join([name, signs[end.after], _shown(feature, end.value, schema)])
        for signs, end in ends
        if math.isfinite(end.value)
    ]


def _quoted(text: str) -> str:
    is_plain = not (SIGN.search(text) or JOINT.search(f" {text} ") or re.search(r'[",\[\]]', text))
    return text if is_plain and text else '"' + text.replace('"', '""') + '"'


def _shown(feature: int, number: float, schema: Schema) -> str:
    """Returns the simplest text for a value in a condition that parses back to exactly that value.

    `number` is the value as it is encoded for the feature with index `feature`. The `schema` says
    whether to write it as a category's name, a date, a time or a plain number.
    """
    if levels := schema.levels[feature]:
        return _quoted(levels[int(number)])
    ways = [schema.show(feature, number), repr(number), f"{number:.17e}"]
    if feature in schema.dates:
        ways[0] += " 00:00" * _means_a_whole_day(feature, ways[0], schema)
        ways.append((EPOCH + timedelta(days=number)).isoformat(" "))
    for text in ways:
        with suppress(InputError):
            if _value(feature, text, _without_missing_codes(schema)) == number:
                return text
    return ways[-1] if feature in schema.dates else ways[0] if feature in schema.times else ways[1]
