"""The rule that whatever a model stores about some rows must rest on at least five people.

`persons` is always an array with one number for each row. Rows that share it are one person's.
"""

import bisect

import numpy as np

from cwcf.core.arrays import Array
from cwcf.core.rounding import FEW_ROWS, round_range


def are_enough(persons: Array) -> bool:
    """Whether these rows belong to at least five people."""
    # The first few rows nearly always settle it, which spares a sort of all of them.
    return len(set(persons[:32].tolist())) >= FEW_ROWS or len(np.unique(persons)) >= FEW_ROWS


def lowest_of_each(values: Array, persons: Array) -> Array:
    """Each person's lowest value, in rising order."""
    order = np.argsort(values, stable=True)
    return values[order][np.sort(np.unique(persons[order], return_index=True)[1])]


def range_of_people(values: Array, persons: Array) -> tuple[float, float]:
    """Returns a rounded range of the values whose ends reveal no one person's value.

    Each person counts once at each end, however many rows they have. `persons` says whose each
    value is.
    """
    lowest, highest = lowest_of_each(values, persons), -lowest_of_each(-values, persons)[::-1]
    return round_range(lowest)[0], round_range(highest)[1]


def spaced_by_people(
    edges: Array, values: Array, persons: Array, favoured: Array | bool = False
) -> Array:
    """Returns a mask of the sorted `edges` to keep, so that every bin holds at least five people.

    A value equal to an edge falls in the bin below it. Of two edges that are too close, we keep a
    `favoured` one, or else the rounder one.
    """
    order = np.argsort(values, stable=True)
    places, persons = values[order].searchsorted(edges, "right").tolist(), persons[order]
    kept, ends = np.zeros(len(edges), bool), [0, len(values)]
    for edge in np.lexsort((_digits(edges), ~(favoured | kept))).tolist():
        place = places[edge]
        at = bisect.bisect_left(ends, place, lo=1)
        if are_enough(persons[ends[at - 1] : place]) and are_enough(persons[place : ends[at]]):
            ends.insert(at, place)
            kept[edge] = True
    return kept


def _digits(numbers: Array) -> Array:
    """Ranks numbers by roundness: the decimal place of the last digit, so lower is rounder.

    A last digit of 5 counts as half a place.
    """
    places = np.full(len(numbers), -np.inf)
    for at in np.flatnonzero(numbers).tolist():
        digits, exponent = f"{abs(numbers[at]):.11e}".split("e")
        digits = digits.replace(".", "").rstrip("0")
        places[at] = len(digits) - int(exponent) - digits.endswith("5") / 2
    return places
