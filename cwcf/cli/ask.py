"""cwcf ask"""

import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

from cwcf.cli.shared import open_model
from cwcf.errors import InputError
from cwcf.model.case import Case
from cwcf.model.open_cases import UNAVAILABLE
from cwcf.tables.names import Names, fold
from cwcf.tables.schema import Schema


def run(options: Namespace) -> None:
    model = open_model(options)
    if options.decimal:
        notation = replace(model.schema.notation, decimal=options.decimal)
        model = replace(model, schema=replace(model.schema, notation=notation))
    case = model.new_case()
    print("Type each value, or nothing if it cannot be had.", file=sys.stderr)
    while names := case.ask_all():
        print(f"\n{case.reason(2)}", file=sys.stderr)
        if len(names) > 1:
            print(f"Order together: {', '.join(map(str, names))}.", file=sys.stderr)
        for name in names:
            take_value(case, model.schema, name)
    print(f"\n{case.reason(2)}\n", file=sys.stderr)
    print(f"Answer: {case.label}\nSpent: {case.spent:.10g}")
    if model.terms.delayed:
        print(f"Waits: {case.waits}")


def take_value(case: Case, schema: Schema, name: Any) -> None:
    """Asks again until the answer can be read."""
    levels = schema.levels[schema.features.index(name)] or []
    choices = f" ({' / '.join(levels[:20])})" if levels else ""
    while True:
        print(f"{name}{choices}? ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise InputError(
                f"The input ended before {name!r} was told. Give a line for each question."
            )
        typed = line.replace("\ufeff", "").strip()
        absent = fold(typed) == UNAVAILABLE and Names(levels).find(typed) is None
        try:
            return case.tell(name, None if absent else typed)
        except InputError as error:
            print(error, file=sys.stderr)
