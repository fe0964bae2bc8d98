"""The `cwcf` command. Each subcommand imports what it needs only when it runs."""

import importlib
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from cwcf.cli.arguments import parser
from cwcf.errors import InputError, about_missing


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["reproduce"] and arguments[1:2] not in (["-h"], ["--help"]):
        from cwcf.cli.reproduce import run

        return run(arguments[1:])  # every other argument is for Snakemake
    for stream in (sys.stdin, sys.stdout):  # escape what the encoding lacks, instead of failing
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "backslashreplace":
            stream.reconfigure(errors="backslashreplace")
            if stream is sys.stdin:
                stream.reconfigure(newline=None)  # answers in a file may end their lines any way
    options = parser().parse_args(arguments)
    try:
        with (
            redirect_stdout(_Unbreakable(sys.stdout)),
            redirect_stderr(_Unbreakable(sys.stderr)),
            warnings.catch_warnings(),
        ):
            warnings.showwarning = lambda message, *_, **__: print(
                f"Note: {message}", file=sys.stderr
            )
            importlib.import_module(f"cwcf.cli.{options.command}").run(options)
            sys.stdout.flush()
    except BrokenPipeError:  # from -o /dev/stdout, which is written last
        pass
    except (InputError, OSError, ModuleNotFoundError) as error:
        cause = about_missing(error) if isinstance(error, ModuleNotFoundError) else error
        print(f"cwcf {options.command}: {cause}", file=_Unbreakable(sys.stderr))
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


class _Unbreakable:
    """Wraps a stream so that the work goes on when its reader, such as `head`, closes the pipe."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._discarding_if_closed():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding_if_closed():
            self._stream.flush()

    @contextmanager
    def _discarding_if_closed(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
