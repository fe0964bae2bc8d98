"""cwcf predict"""

from argparse import Namespace

from cwcf.cli import shared
from cwcf.cli.output import check_table_output, write_table
from cwcf.cli.reading import open_table, row_names


def run(options: Namespace) -> None:
    check_table_output(options.output, options)
    model = shared.open_model(options)
    table = open_table(options, model)
    names = row_names(options, model, table)
    out = model.acquire(table, shared.known_features(options, model))
    columns = [
        names,
        ("label", out.label.tolist()),
        ("spent", shared.money(out.spent)),
        ("bought", [";".join(map(str, order)) for order in out.order]),
    ]
    write_table(options.output, columns + shared.closing_columns(model, out.waits, out.proba))
