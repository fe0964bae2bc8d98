"""Not working the same thing out twice while one batch, or one request, is under way.

A policy keeps no state. So it scores a row once to decide that it stops, and again to answer it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from cwcf.core.arrays import Array

# By the id of an owner: that owner, which keeps the id in use, and its results by row.
_MEMORY = ContextVar[dict[int, tuple[object, dict[bytes, Array]]] | None]("memory", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """Within it, `recalled` computes each row once. No value of a row is kept afterwards."""
    outer = _MEMORY.get()  # a sweep replays the same rows under many policies
    token = _MEMORY.set({} if outer is None else outer)
    try:
        yield
    finally:
        _MEMORY.reset(token)


def recalled(owner: object, keys: Array, compute: Callable[[Array], Array]) -> Array:
    """`compute(places)` for all the rows of `keys` (n, k), skipping those that it has had before.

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
