"""cwcf predict"""

from argparse import Namespace

from cwcf.cli import shared
from cwcf.cli.output import check_table_output, write_table
from cwcf.cli.reading import open_table, row_names
from cwcf.model.audit import drawn
from cwcf.model.batches import from_records


def run(options: Namespace) -> None:
    check_table_output(options.output, options)
    model = shared.open_model(options)
    table = open_table(options, model)
    names = row_names(options, model, table)
    known = model.mask(shared.known_features(options, model))
    out = from_records(
        model, model.encode(table), known, drawn(names[1], options.audit) if options.audit else 0.0
    )
    columns = [
        names,
        ("label", out.label.tolist()),
        ("spent", shared.money(out.spent)),
        ("bought", [";".join(map(str, order)) for order in out.order]),
    ]
    columns += [("audited", out.audited.astype(int).tolist())] * bool(options.audit)
    write_table(options.output, columns + shared.closing_columns(model, out.waits, out.proba))
