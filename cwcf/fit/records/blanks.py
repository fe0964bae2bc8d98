"""What a blank in past records means: a test that nobody ordered, or one that could not be had."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.core.rules import ruled_out
from cwcf.core.terms import Terms
from cwcf.errors import InputError, suggest
from cwcf.files.pricing.price_list import BLANKS
from cwcf.files.tables.schema import Schema
from cwcf.learners.missing.filling import filled
from cwcf.learners.teacher.encoding import Encoding
from cwcf.learners.teacher.real_rows import columns_in_fixed_order, in_fixed_order, scarce_features

# Extrapolated means unmeasured, but also allows a test for kinds of case that never had it.
UNMEASURED, UNAVAILABLE, EXTRAPOLATED = READINGS = BLANKS


def read_blanks(given: Any, schema: Schema, listed: Sequence[str | None] = ()) -> Array:
    """Returns the (F,) mask of the features whose blanks are tests that nobody ordered.

    In the others, a blank is a result that could not be had. `given` is the user's `blanks`
    argument, and `listed` each feature's cell in the price table's `blanks` column, which overrides
    it.
    """
    return readings_of(given, schema, listed) != UNAVAILABLE


def readings_of(given: Any, schema: Schema, listed: Sequence[str | None] = ()) -> Array:
    """Returns (F,) what a blank means in each feature: unmeasured, unavailable or extrapolated.

    `given` is one of those words, a list with one for each feature, or a mapping by feature.
    `listed` holds each feature's cell in a price table's `blanks` column, and overrides `given`
    where it is filled.
    """
    count = len(schema.features)
    if hasattr(given, "items"):
        by_place = {
            schema.names.place(name, "blanks names no feature"): reading
            for name, reading in given.items()
        }
        given = [by_place.get(place, UNMEASURED) for place in range(count)]
    readings = (
        list(given) if isinstance(given, list | tuple) and len(given) == count else [given] * count
    )
    for reading in readings:
        if not isinstance(reading, str) or reading not in READINGS:
            raise InputError(f"blanks cannot be {reading!r}. {suggest(reading, READINGS)}")
    first = listed or [None] * count
    return np.array([own or reading for own, reading in zip(first, readings, strict=True)])


def at_its_shortest(readings: Array) -> str | list[str]:
    """Returns the `readings` (F,) as one word if they all agree, and otherwise as a list.

    `readings_of` accepts either form.
    """
    return str(readings[0]) if len(set(readings)) == 1 else readings.tolist()


def completed(rows: Rows, unmeasured: Array | bool, terms: Terms, categories: Array) -> Rows:
    """Returns the rows with an imputed value for each test that nobody ordered.

    `unmeasured` (F,) marks the features whose blanks are such tests, and `categories` (F,) gives
    each feature's number of levels. A blank stays where a prerequisite rules the test out, or where
    too few rows have a value.
    """
    blank = np.isnan(rows.x) & unmeasured & ~scarce_features(rows)
    if not blank.any():
        return rows
    order, columns = in_fixed_order(rows), columns_in_fixed_order(rows)
    ordered = replace(rows, x=rows.x[:, columns])[order]
    encoding = Encoding.fit(ordered, categories[columns])
    z = filled(encoding.scaler(ordered.x), ordered, categories[columns], np.random.default_rng(0))
    x = np.where(blank, encoding.snapped(z)[0][np.ix_(order.argsort(), columns.argsort())], rows.x)
    return replace(rows, x=np.where(blank & ruled_out(x, terms), np.nan, x))
