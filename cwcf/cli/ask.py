"""cwcf ask"""

import sys
from argparse import Namespace

from cwcf.cli.shared import open_model
from cwcf.errors import InputError


def run(options: Namespace) -> None:
    model = open_model(options)
    case, levels = (
        model.new_case(),
        dict(zip(model._schema.features, model._schema.levels, strict=True)),
    )
    print("Type each value, or nothing if it cannot be had.", file=sys.stderr)
    while (name := case.ask()) is not None:
        choices = f" ({' / '.join(levels[name][:20])})" if levels[name] else ""
        print(f"\n{case.reason(2)}\n{name}{choices}? ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise InputError(
                f"The input ended before {name!r} was told. Give a line for each question."
            )
        try:
            case.tell(name, line.strip())
        except InputError as error:
            print(error, file=sys.stderr)
    print(f"\n{case.reason(2)}\n", file=sys.stderr)
    print(f"Answer: {case.label}\nSpent: {case.spent:.10g}")
