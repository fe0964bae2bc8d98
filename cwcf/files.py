"""Writing that leaves a whole file or none."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

RUN_FORMAT = 2  # of the file that each training job leaves


@contextmanager
def atomic(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it is on the disk."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as file:
        file.write(text.encode())


def write_json(path: str | Path, content: Any) -> None:
    write_text(path, json.dumps(content, allow_nan=False) + "\n")
