"""cwcf ask"""

import sys
from argparse import Namespace

from cwcf.cli.shared import UNAVAILABLE, open_model
from cwcf.data.names import Names, fold
from cwcf.errors import InputError


def run(options: Namespace) -> None:
    model = open_model(options)
    case, levels = (
        model.new_case(),
        dict(zip(model.schema.features, model.schema.levels, strict=True)),
    )
    print("Type each value, or nothing if it cannot be had.", file=sys.stderr)
    while (name := case.ask()) is not None:
        choices = f" ({' / '.join((levels[name] or [])[:20])})" if levels[name] else ""
        print(f"\n{case.reason(2)}\n{name}{choices}? ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise InputError(
                f"The input ended before {name!r} was told. Give a line for each question."
            )
        absent = fold(line) == UNAVAILABLE and Names(levels[name] or []).find(line) is None
        try:
            case.tell(name, None if absent else line.strip())
        except InputError as error:
            print(error, file=sys.stderr)
    print(f"\n{case.reason(2)}\n", file=sys.stderr)
    print(f"Answer: {case.label}\nSpent: {case.spent:.10g}")
