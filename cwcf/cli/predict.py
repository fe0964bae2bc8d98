"""`cwcf predict`: runs a model on full records, and writes each row's answer and spending."""

from argparse import Namespace

from cwcf.cli import shared
from cwcf.cli.output import check_table_output, write_table
from cwcf.cli.reading import open_table, row_names
from cwcf.errors import FinalModelError, InputError
from cwcf.runtime.audit import drawn
from cwcf.runtime.batches import from_records


def run(options: Namespace) -> None:
    check_table_output(options.output, options)
    model = shared.open_model(options)
    table = open_table(options, model)
    names = row_names(options, model, table)
    known = model.mask(shared.known_features(options, model))
    audit = drawn(names[1], options.audit) if options.audit else 0.0
    try:
        out = from_records(model, table, known, audit, reasons=options.reasons)
    except FinalModelError as error:
        out = error.acquisition
    answered = [True] * len(out.spent)
    for row, _, _ in out.failures:
        answered[row] = False
    columns = [
        names,
        *shared.answer_columns(model, out, answered),
        ("spent", shared.money(out.spent)),
        ("bought", [";".join(map(str, order)) for order in out.order]),
    ]
    columns += [("audited", out.audited.astype(int).tolist())] * bool(options.audit)
    columns += shared.closing_columns(model, out.waits, out.outcome.proba)
    for place in range(min(options.reasons, len(model.features))):
        cells = [own[place] if place < len(own) else None for own in out.reasons or []]
        columns.append((f"reason_{place + 1}", cells))
    write_table(options.output, columns)
    for row, _, cause in out.failures:
        raise InputError(
            f"{table.source}, row {table.rows[row]}: {cause}\nAll rows were written, with no label"
            f" in the {len(out.failures):,} that it failed on."
        )
