"""cwcf predict"""

from argparse import Namespace

from cwcf.cli.shared import check_output, open_model, open_table, row_names, write_csv


def run(options: Namespace) -> None:
    check_output(options.output, options)
    model = open_model(options)
    table = open_table(options, model)
    id_column, ids = row_names(options, model, table)
    out = model.acquire(table)
    rows = zip(
        ids, out.label, out.spent.tolist(), out.order, out.proba.round(6).tolist(), strict=True
    )
    write_csv(
        options.output,
        [id_column, "label", "spent", "bought", *(f"p_{label}" for label in model.classes)],
        (
            [id_, label, spent, ";".join(map(str, order)), *proba]
            for id_, label, spent, order, proba in rows
        ),
    )
