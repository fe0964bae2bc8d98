"""Writing that leaves a whole file or none."""

import contextlib
import errno
import json
import os
import signal
import stat
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from cwcf.errors import InputError

RUN_FORMAT = 2  # of the file that each training job leaves


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@contextlib.contextmanager
def atomic(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it is on the disk.

    It keeps the permissions of the file that it replaces, and a symbolic link stays a link.
    """
    try:
        # A stream, such as /dev/stdout, must not be replaced.
        with Path(path).open("wb") if _is_stream(Path(path)) else _replacing(path) as file:
            yield file
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        cause = f"{path} cannot be written: {os.strerror(error.errno)}"
        raise OSError(error.errno, f"{cause}. Make room, or name a file on another disk.") from None


@contextlib.contextmanager
def _replacing(path: str | Path) -> Iterator[BinaryIO]:
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with _cleaning_up_on_sigterm():
        try:
            with partial.open("wb") as file:
                _inherit(partial, path)  # before any content, which may be private
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python with no `finally` run. A program's own handler is kept."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _inherit(new: Path, old: Path) -> None:
    with contextlib.suppress(FileNotFoundError, PermissionError):  # some disks keep no permissions
        before = old.stat()
        new.chmod(stat.S_IMODE(before.st_mode))
        if hasattr(os, "chown"):
            os.chown(new, before.st_uid if os.geteuid() == 0 else -1, before.st_gid)


def check_writable(path: str | Path) -> None:
    """Tries the folder now, so that no long work is lost to it later."""
    if _is_stream(Path(path)):
        return
    target = Path(os.path.realpath(path))
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Name a file in another folder."
        ) from None


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as file:
        file.write(text.encode())


def write_json(path: str | Path, content: Any) -> None:
    write_text(path, json.dumps(content, allow_nan=False) + "\n")
