"""A case as JSON: the file that the pages and Python save, and the body of POST /api/next."""

import json
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cwcf.core.conditions import NO_HIGH, NO_LOW, Bound
from cwcf.errors import InputError, note
from cwcf.files.tables.names import as_text
from cwcf.files.tables.numbers import BEYOND, BOUND
from cwcf.files.tables.schema import Schema
from cwcf.plans.wording import Wording, exact
from cwcf.runtime.cases.what_if import Stretch

WITH_VALUES, NAMES_ONLY = ("known", "bought"), ("unavailable", "pending")
ABOUT = ("name", "model", "saved")  # texts
# Earlier releases wrote only some of these. "drafts" is what was typed on a page and not entered.
KEYS = (*ABOUT, *WITH_VALUES, *NAMES_ONLY, "rounds", "waited", "drafts")


def read_case(source: str | os.PathLike[str] | Mapping[str, Any], model: str) -> dict[str, Any]:
    """Reads a saved case, from a file or a mapping, as the arguments of `new_case`.

    `model` is the fingerprint of the model that is opening it. A case that was saved with another
    model is refused.
    """
    content: object = source
    where = "It"
    if isinstance(source, str | os.PathLike):
        where = str(source)
        try:
            content = json.loads(Path(source).read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(
                f"{source} cannot be read: {error.strerror}. Check the path."
            ) from None
        except (ValueError, RecursionError):
            content = None
    if not isinstance(content, Mapping) or not set(content) <= set(KEYS):
        raise InputError(f'{where} is no saved case. Give a file that "Save this case" wrote.')
    check_model(content.get("model"), model)
    if isinstance(drafts := content.get("drafts"), Mapping) and drafts:
        note(
            f"The case holds text that was typed on a page but not entered, for"
            f" {', '.join(map(repr, drafts))}. It is not used, and is not saved again from here."
        )
    return {key: part for key, part in content.items() if key not in ("model", "saved", "drafts")}


def check_model(named: object, fingerprint: str) -> None:
    if named is not None and named != fingerprint:
        raise InputError(
            f"This case belongs to model {str(named)[:40]}, and this is model {fingerprint}. Take"
            " it up with its own model, or enter its results in a new case."
        )


def censored(given: object, number: float) -> tuple[str, Stretch] | None:
    """Parses a result that was given as a bound, such as "<0.5".

    Returns that text in a standard form, and the range of numbers that it allows. `given` is the
    value as typed, and `number` is its encoding. For any other value it returns None.
    """
    if not isinstance(given, str) or not (found := BOUND.fullmatch(given)) or math.isnan(number):
        return None
    sign, is_upper = found[1], found[1][0] in "<≤"
    # `number` was read as lying just past the limit, by a share of it.
    outwards = is_upper == (number < 0)
    limit = number / (1 + BEYOND if outwards else 1 - BEYOND)
    limit = 0.0 if math.isclose(abs(number), BEYOND**2) else float(f"{limit:.13g}")
    end = Bound(limit, after=is_upper != (sign in "<>"))
    # Add a digit, so that 1.234 is not read as a thousand where the decimal mark is a comma.
    text = sign + re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", exact(limit))
    return text, Stretch(NO_LOW, end) if is_upper else Stretch(end, NO_HIGH)


def json_value(schema: Schema, feature: int, given: object, number: float) -> float | str:
    """Returns a value for a saved case's JSON: a number, or text in a standard form.

    `given` is the value as the user typed it, and `number` is its encoding. Categories, dates,
    times and bounds such as "<0.5" become text.
    """
    if (kind := schema.kind(feature)) == "number":
        bounded = censored(given, number)
        return bounded[0] if bounded else number
    if kind == "category":
        is_unlisted = number == schema.other_level(feature)
        return as_text(given) if is_unlisted else schema.show(feature, number)
    moment = round(number * 86_400_000) / 86_400_000
    return Wording(schema, []).amount(feature, moment).removesuffix(" 00:00")
