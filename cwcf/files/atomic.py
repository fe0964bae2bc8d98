"""Atomic writing: a file is either written completely or left as it was."""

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

RUN_FORMAT = 2  # format version of the file that each training job writes


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@contextlib.contextmanager
def atomic(path: str | Path) -> Iterator[BinaryIO]:
    """Yields a temporary file that replaces `path` only once it is completely on the disk.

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
                # Set permissions before writing, since the content may be private.
                _inherit(partial, path)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """Turns SIGTERM into `SystemExit`, so that `finally` blocks run.

    By default the signal ends Python without running them. If the program has installed its own
    handler, or this is not the main thread, nothing is changed.
    """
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
    """Gives the file `new` the permissions and, where allowed, the owner and group of `old`."""
    with contextlib.suppress(FileNotFoundError, PermissionError):  # some disks keep no permissions
        before = old.stat()
        new.chmod(stat.S_IMODE(before.st_mode))
        if hasattr(os, "chown"):
            os.chown(new, before.st_uid if os.geteuid() == 0 else -1, before.st_gid)


def check_writable(path: str | Path) -> None:
    """Raises `InputError` if `path` cannot be written.

    Call it before long work, so that the result is not lost for want of a place to save it.
    """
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
