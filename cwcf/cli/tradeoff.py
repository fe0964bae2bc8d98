"""cwcf tradeoff"""

import textwrap
from argparse import Namespace
from pathlib import Path

from cwcf.cli.output import check_output, check_table_output, write_table
from cwcf.cli.reading import open_table
from cwcf.cli.shared import open_model, training_rows, with_labels
from cwcf.errors import InputError
from cwcf.files import write_text
from cwcf.model.new_terms import with_rows
from cwcf.problem.capabilities import TakesNewTerms


def run(options: Namespace) -> None:
    check_table_output(options.output, options)
    check_output(options.report, options)
    if options.output and Path(options.output).resolve() == Path(options.report or "").resolve():
        raise InputError("--report and --output name the same file. Give each its own.")
    model = open_model(options)
    compare = model.schema.names.listed(options.compare, "--compare: the model has no feature")
    table, labels = with_labels(options, model, open_table(options, model))
    training = training_rows(options, model)
    flexible = with_rows(model, training)
    if not isinstance(flexible.policy, TakesNewTerms):
        raise InputError(f"A {model.method} model takes no other terms. Use the default method.")

    # Imported only now, so that a fault in the files is told at once.
    from cwcf.cli.records import records_of
    from cwcf.evidence import curve
    from cwcf.evidence.gathering import reading_blanks
    from cwcf.evidence.text import WIDTH, aligned
    from cwcf.fit.training_data import encoded_training, labelled_rows

    model, records = reading_blanks(model, options.blanks), records_of(options, model, table)
    # A frozen file withholds categories that its refit knows, so each reads the table itself.
    rows, flexible_rows = (
        records.applied_to(labelled_rows(reader, table, labels), model.classes, learning=False)
        for reader in (model, flexible)
    )
    train = None if training is None else encoded_training(model, training)
    compared = model.mask(compare) if compare else None
    points = curve.curve(model, rows, flexible, flexible_rows, compared, train)
    if options.output:
        frame = curve.as_frame(points)
        frame = frame.astype(object).where(frame.notna(), None)
        write_table(options.output, [(name, frame[name].tolist()) for name in frame])
    if options.report:
        write_text(options.report, curve.as_page(points, model))
    shown = curve.as_table(points)
    print(aligned([shown.header, *(list(map(_with_interval, row)) for row in shown.rows)]))
    print(f"\n{textwrap.fill(shown.caption, WIDTH, break_on_hyphens=False)}")


def _with_interval(cell: object) -> str:
    note = getattr(cell, "note", "")
    return f"{getattr(cell, 'text', cell)}{note and f' [{note}]'}"
