"""A cache of what a search has computed about sets of rows."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cwcf.core.arrays import Array

MOST_ROWS = 6_000_000  # in all the cached sets together, which is about 50 MB
ENTRY_ROWS = 100  # an entry's own overhead, counted as rows

Result = TypeVar("Result")


class RowCache:
    """Results by question, for each array of row numbers.

    A tree search comes to the same node again and again, along the same splits. If the splits are
    cached, it comes there with the very same array, so arrays are told apart by identity and are
    never compared. Neither they nor the results may be changed in place.
    """

    def __init__(self) -> None:
        self._results: dict[tuple[int, Hashable], tuple[Array, Any]] = {}
        self._rows_held = 0

    def get(
        self, rows: Array, question: Hashable, compute: Callable[[], Result], also_held: int = 0
    ) -> Result:
        """Returns the cached answer to `question` about `rows`, or else calls `compute` for it.

        `also_held` is the size of a large answer, in numbers of 8 bytes.
        """
        found = self._results.get(key := (id(rows), question))
        if found is not None and found[0] is rows:
            return found[1]
        if self._rows_held > MOST_ROWS:
            self._results, self._rows_held = {}, 0
        self._results[key] = rows, (result := compute())
        self._rows_held += len(rows) + also_held + ENTRY_ROWS
        return result
