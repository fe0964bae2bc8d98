"""Stops a cluster from resubmitting a training that makes no progress.

A long training is submitted many times over, each time resuming from its checkpoint. One that gets
nowhere must not use up all those attempts.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cwcf.errors import InputError
from cwcf.files.atomic import write_json

MOST_WITHOUT_PROGRESS = 3
KILLED = "it was killed; if at its time limit, raise max_job_hours"


@contextmanager
def counted_attempt(scratch: Path, attempt: int) -> Iterator[None]:
    """Fails at once if this run's last three attempts left no new checkpoint in `scratch`."""
    path = scratch / "attempts.json"
    saved_at = max((file.stat().st_mtime_ns for file in scratch.glob("*.npz")), default=None)
    before: dict[str, Any] = json.loads(path.read_text()) if attempt > 1 and path.exists() else {}
    fruitless = before["count"] if before and before["saved_at"] == saved_at else 0
    if fruitless >= MOST_WITHOUT_PROGRESS:
        raise InputError(f"{fruitless} attempts made no progress. The last one: {before['end']}")
    note = {"saved_at": saved_at, "count": fruitless + 1}
    write_json(path, note | {"end": KILLED})
    try:
        yield
    except Exception as error:
        write_json(path, note | {"end": f"{type(error).__name__}: {error}"})
        raise
