"""`cwcf ask`: works through one case in the terminal, prompting for each test's value."""

import sys
from argparse import Namespace
from dataclasses import replace

from cwcf.cli.shared import open_model
from cwcf.errors import InputError
from cwcf.files.tables.names import Names, fold
from cwcf.plans.wording import Wording
from cwcf.runtime.cases.case import Case
from cwcf.runtime.cases.open_cases import UNAVAILABLE

MOST_CHOICES = 20  # listed in one prompt


def run(options: Namespace) -> None:
    model = open_model(options)
    if options.decimal:
        notation = replace(model.schema.notation, decimal=options.decimal)
        model = replace(model, schema=replace(model.schema, notation=notation))
    case, wording = model.new_case(), model.wording
    print(f"{model.about}\nType each value, or nothing if it cannot be had.", file=sys.stderr)
    while features := [model.features.index(name) for name in case.ask_all()]:
        print(f"\n{case.reason(2)}", file=sys.stderr)
        if len(features) > 1:
            print(f"Order together: {wording.names(features)}.", file=sys.stderr)
        for feature in features:
            take_value(case, wording, feature)
        for warning in case.unsettled:
            print(warning, file=sys.stderr)
    print(f"\n{case.reason(2)}\n{case.why_it_stops}\n", file=sys.stderr)
    said = model.target.in_words({name: getattr(case, name) for name in model.target.FIELDS})
    for name, text in (said | {"Spent": f"{case.spent:.10g}"}).items():
        print(f"{name}: {text}")
    if model.terms.delayed:
        print(f"Waits: {case.waits}")


def take_value(case: Case, wording: Wording, feature: int) -> None:
    """Prompts for one feature until the reply can be read, and records the value in `case`.

    The reply may be the value itself, or the user's word for it, such as "female" for 0.
    """
    name, words = wording.schema.features[feature], wording.words(feature)
    values = wording.schema.levels[feature] or list(words.levels)
    labels = Names([words.levels.get(value, value) for value in values])
    hint = " / ".join(labels.names[:MOST_CHOICES]) or words.unit
    hint = hint and f" ({hint})"
    prompt = f"{words.question}{hint} " if words.question else f"{wording.name(feature)}{hint}? "
    while True:
        print(prompt, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise InputError(
                f"The input ended before {name!r} was told. Give a line for each question."
            )
        typed = line.replace("\ufeff", "").strip()
        try:
            if (place := labels.find(typed)) is not None:
                return case.tell(name, values[place])
            return case.tell(name, None if fold(typed) == UNAVAILABLE else typed)
        except InputError as error:
            print(error, file=sys.stderr)
