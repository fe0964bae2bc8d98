"""Fitting the candidates that need no teacher on spare cores, while the others are searched for."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from cwcf.core.policy import Policy
from cwcf.learners.auto.settings import AutoSettings
from cwcf.learners.candidates import CANDIDATES
from cwcf.learners.training.task import Run, Task


@contextmanager
def in_background(
    names: list[str], task: Task, settings: AutoSettings, run: Run
) -> Iterator[Callable[[str], Policy]]:
    """Yields a function that waits for a candidate's policy. On one core, it fits it then."""
    fits = {name: CANDIDATES[name].module("fitting").fit for name in names}
    if run.threads == 1:
        yield lambda name: fits[name](task, settings, run)
        return
    spare = replace(run, threads=run.threads - 1, on_progress=lambda share: None)
    # Libraries change the warning filters and restore them, which two threads may get wrong.
    with warnings.catch_warnings(), ThreadPoolExecutor(1) as pool:
        futures = {name: pool.submit(fit, task, settings, spare) for name, fit in fits.items()}

        def fitted(name: str) -> Policy:
            spare.threads, spare.on_progress = run.threads, run.on_progress
            return futures[name].result()

        try:
            yield fitted
        finally:  # after an error or an interrupt, a fit ends at its next report
            spare.on_progress = _cancel


def _cancel(share: float) -> None:
    raise CancelledError
