"""Finding out why a call to a vendor failed: a few bad rows, or a vendor that is down."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cwcf.core.arrays import Array

# After this many failed calls in a row, single rows are tried to see if the vendor answers at all.
FAILURES_BEFORE_PROBING = 8
# It counts as down if this many of those fail too. Were half of all rows bad, that would happen by
# chance once in a thousand times.
PROBES = 10
FAILURES_IF_DOWN = FAILURES_BEFORE_PROBING + PROBES


class Leftovers(NamedTuple):
    """The rows that got no value."""

    failed: list[tuple[int, Exception]]  # each of these failed when it was sent alone
    abandoned: list[int]  # these were given up, because the vendor had stopped answering
    last_error: Exception | None
    ever_answered: bool
    in_a_row: int  # how many calls had failed in a row at the end

    @property
    def rows(self) -> Array:
        return np.sort([*(row for row, _ in self.failed), *self.abandoned])


def by_halving(call: Callable[[Array], None], rows: Array, in_a_row: int = 0) -> Leftovers:
    """Passes all `rows` to `call`, splitting any part for which it raises into two halves.

    A bad row among n costs about 2 log2(n) more calls. No row is sent again once it has succeeded.

    `in_a_row` counts the calls that failed just before. However many they were, one row is tried:
    the vendor may be back, or the earlier rows may all have been bad ones.
    """
    waiting, failed = [rows], list[tuple[int, Exception]]()
    in_a_row, last_error, ever_answered = min(in_a_row, FAILURES_IF_DOWN - 1), None, False
    random = np.random.default_rng(0)
    while waiting and in_a_row < FAILURES_IF_DOWN:
        part = waiting.pop() if in_a_row < FAILURES_BEFORE_PROBING else _take_one(waiting, random)
        try:
            call(part)
        except Exception as error:
            in_a_row, last_error = in_a_row + 1, error
            if len(part) == 1:
                failed.append((int(part[0]), error))
            else:
                waiting += reversed(np.array_split(part, 2))
        else:
            in_a_row, ever_answered = 0, True
    abandoned = sorted(row for part in waiting for row in part.tolist())
    return Leftovers(failed, abandoned, last_error, ever_answered, in_a_row)


def _take_one(waiting: list[Array], random: np.random.Generator) -> Array:
    """Removes one row from the `waiting` parts. It is drawn at random, as bad rows come in runs."""
    sizes = np.array([len(part) for part in waiting])
    at = int(random.choice(len(waiting), p=sizes / sizes.sum()))
    part, place = waiting[at], int(random.integers(sizes[at]))
    waiting[at : at + 1] = [np.delete(part, place)] if len(part) > 1 else []
    return part[place : place + 1]
