"""The `cwcf` command. Each subcommand imports what it needs only when it runs."""

import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence

from cwcf.cli.arguments import parser
from cwcf.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["reproduce"] and arguments[1:2] not in (["-h"], ["--help"]):
        from cwcf.cli.reproduce import run

        return run(arguments[1:])  # they are all Snakemake's
    for stream in (sys.stdin, sys.stdout):  # a name that their encoding lacks must not end the work
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "backslashreplace":
            stream.reconfigure(errors="backslashreplace")
            if stream is sys.stdin:
                stream.reconfigure(newline=None)  # answers in a file may end their lines any way
    options = parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(
                f"Note: {message}", file=sys.stderr
            )
            importlib.import_module(f"cwcf.cli.{options.command}").run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"cwcf {options.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
