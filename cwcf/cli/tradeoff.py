"""`cwcf tradeoff`: shows how cost and accuracy change as a model spends more or less."""

import shlex
import textwrap
import warnings
from argparse import Namespace
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from cwcf.cli.final_model import named_classifier
from cwcf.cli.output import check_output, check_table_output, write_table
from cwcf.cli.questions import comparisons_of, judged_rows
from cwcf.cli.reading import open_table
from cwcf.cli.shared import number_or_text, training_rows, under_flags, with_labels
from cwcf.core.rows import Rows
from cwcf.errors import CwcfWarning, InputError
from cwcf.files.atomic import write_text
from cwcf.files.pricing.goal import NUMBERS
from cwcf.files.pricing.listings import amount
from cwcf.runtime.model import Model
from cwcf.runtime.new_terms import NEEDS_ROWS, check_training_size
from cwcf.runtime.tradeoff import Step, steps

TERMS = ("prices", "error_cost", "error_scale", *NUMBERS)


def run(options: Namespace) -> None:
    check_table_output(options.output, options)
    check_output(options.report, options)
    if options.output and Path(options.output).resolve() == Path(options.report or "").resolve():
        raise InputError("--report and --output name the same file. Give each its own.")
    saved = Model.load(options.model, named_classifier(options))
    training = training_rows(options, saved)
    model = under_flags(saved, options, lambda: training)
    comparisons = comparisons_of(options, model.schema)
    table, labels = with_labels(options, model, open_table(options, model))
    if saved.frozen and training is None:
        raise InputError(NEEDS_ROWS)
    if model.planner is None and not model.frozen:
        raise InputError(f"A {model.method} model takes no other terms. Use the default method.")

    # These slow imports come late, so that a fault in the files is reported at once.
    from tqdm.auto import tqdm

    from cwcf.cli.records import records_of
    from cwcf.evidence import curve
    from cwcf.evidence.gathering import reading_blanks
    from cwcf.evidence.text import WIDTH, aligned
    from cwcf.fit.training_data import encoded_training, labelled_rows

    model, records = reading_blanks(model, options.blanks), records_of(options, model, table)

    def rows_of(reader: Model) -> Rows:
        return records.applied_to(
            labelled_rows(reader, table, labels), model.classes, learning=False
        )

    def remade() -> Iterator[tuple[str, Model, Rows]]:
        """Yields each point of the curve: its flags, its model, and the rows encoded for it."""
        for step in tqdm(steps(model), "Remaking the model", disable=None, leave=False):
            flags = _flags(options, step)
            with warnings.catch_warnings(
                action="ignore", category=CwcfWarning
            ):  # these models are only compared
                other = under_flags(saved, flags, lambda: training)
                rows = rows_of(other)  # a refit knows the categories that a frozen file withholds
            yield _typed(flags), other, rows

    train = None if training is None else encoded_training(model, training)
    if saved.frozen and train is not None:
        check_training_size(saved, len(train))
    rows, questions = judged_rows(options, model, (table, labels, records), comparisons)
    points = curve.curve(model, rows, remade(), questions, train)
    if options.output:
        frame = curve.as_frame(points)
        frame = frame.astype(object).where(frame.notna(), None)
        write_table(options.output, [(name, frame[name].tolist()) for name in frame])
    if options.report:
        write_text(options.report, curve.as_page(points, model))
    shown = curve.as_table(points, model)
    print(aligned([shown.header, *(list(map(_with_interval, row)) for row in shown.rows)]))
    print(f"\n{textwrap.fill(shown.caption, WIDTH, break_on_hyphens=False)}")


def _flags(options: Namespace, step: Step) -> Namespace:
    """Returns the command's flags, with the error cost or budget of one point of the curve."""
    [(name, value)] = step.terms.items()
    changes = {name: value, "error_scale": None} if name == "error_cost" else {name: value}
    if isinstance(value, dict):  # a table cannot be typed, but its factor can
        typed = number_or_text(options.error_scale or "1", "--error-scale", options.decimal)
        changes = {"error_scale": amount(typed, "--error-scale") * (step.error_scale or 1)}
    texts = {name: _as_text(value, options.decimal) for name, value in changes.items()}
    return Namespace(**vars(options) | texts)


def _as_text(value: float | str | None, decimal: str | None) -> str | None:
    """Formats a flag's value so that it reads back the same.

    If the decimal mark is a comma, 0.125 is written as 125e-3, since 0,125 might be taken for two
    numbers.
    """
    if not isinstance(value, float):
        return value
    if "." not in (text := f"{value:.12g}") or decimal != ",":
        return text
    _, digits, exponent = Decimal(text).as_tuple()
    return f"{''.join(map(str, digits))}e{exponent}"


def _typed(flags: Namespace) -> str:
    """Returns all the flags that set terms as a shell string, including the user's own."""
    given = {name: vars(flags)[name] for name in TERMS if vars(flags)[name] is not None}
    return shlex.join(
        word for name in given for word in (f"--{name.replace('_', '-')}", given[name])
    )


def _with_interval(cell: object) -> str:
    note = getattr(cell, "note", "")
    return f"{getattr(cell, 'text', cell)}{note and f' [{note}]'}"
