"""Fits the candidates that learn from real rows on spare cores, while the main thread goes on."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from cwcf.core.planner import Planner
from cwcf.learners.training.task import Run


@contextmanager
def in_background(
    fits: dict[str, Callable[[Run], Planner]], run: Run
) -> Iterator[Callable[[str], Planner]]:
    """Starts the `fits` on spare cores, and yields a function that waits for one's planner.

    If no core has started that fit yet, the function does it itself, so no core stands idle. The
    last of the `fits` is taken to be the slowest, and starts first.
    """
    if run.threads == 1:
        yield lambda name: fits[name](run)
        return
    spare = replace(run, threads=run.threads - 1, on_progress=lambda share: None)
    # Libraries change the warning filters and restore them, which two threads may get wrong.
    with warnings.catch_warnings(), ThreadPoolExecutor(run.threads - 1) as pool:
        futures = {name: pool.submit(fit, spare) for name, fit in reversed(fits.items())}

        def fitted(name: str) -> Planner:
            if futures[name].cancel():
                return fits[name](run)
            spare.threads, spare.on_progress = run.threads, run.on_progress
            return futures[name].result()

        try:
            yield fitted
        finally:  # after an error or an interrupt, a fit stops at its next progress report
            spare.on_progress = _cancel


def _cancel(share: float) -> None:
    raise CancelledError
