"""A cache of results by row, which lasts while one batch or one request is under way.

A policy keeps no state. So it scores a row once to decide that it stops, and again to answer it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from cwcf.core.arrays import Array

# Maps an owner's id to its results by row, and to the owner itself, so that the id is not reused.
_MEMORY = ContextVar[dict[int, tuple[object, dict[bytes, Array]]] | None]("memory", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """Turns on the cache of `recalled` within the block. No row's value is kept afterwards."""
    outer = _MEMORY.get()  # nested blocks share it: a sweep replays the same rows many times
    token = _MEMORY.set({} if outer is None else outer)
    try:
        yield
    finally:
        _MEMORY.reset(token)


def recalled(owner: object, keys: Array, compute: Callable[[Array], Array]) -> Array:
    """Returns a result for each row of `keys` (n, k), computing only those that are not cached.

    `compute` takes the indices of the rows to compute.

    For one `owner`, a row's result must depend on nothing but its key.
    """
    memory = _MEMORY.get()
    if memory is None or not keys.size:
        return compute(np.arange(len(keys)))
    results = memory.setdefault(id(owner), (owner, {}))[1]
    as_bytes = np.ascontiguousarray(keys).view(f"V{keys.shape[1] * keys.itemsize}").ravel().tolist()
    new = {key: place for place, key in enumerate(as_bytes) if key not in results}
    if new:
        results.update(zip(new, compute(np.fromiter(new.values(), int)), strict=True))
    return np.array([results[key] for key in as_bytes])
