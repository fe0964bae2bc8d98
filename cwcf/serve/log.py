"""The service's log, which never holds a value of a case."""

import io
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from cwcf.errors import CwcfWarning


@contextmanager
def kept_out_of_the_log() -> Iterator[list[str]]:
    """Drops all that is printed or warned within the block, since it may quote a case's value.

    It yields a list, which holds the texts of cwcf's own warnings once the block has ended. This
    changes the whole process, so nothing inside the block may await.
    """
    notes: list[str] = []
    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        yield notes
    notes += [str(own.message) for own in caught if own.category is CwcfWarning]


def log_failure(error: BaseException) -> None:
    """Logs an error's type and where it was raised. Its message may quote a value."""
    where = "".join(traceback.format_tb(error.__traceback__))
    print(f"{where}{type(error).__name__}", file=sys.stderr)
