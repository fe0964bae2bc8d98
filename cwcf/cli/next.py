"""cwcf next"""

from argparse import Namespace

from cwcf.cli.shared import check_output, open_model, open_table, row_names, write_csv
from cwcf.data.names import Names
from cwcf.errors import InputError, suggest


def run(options: Namespace) -> None:
    check_output(options.output, options)
    model = open_model(options)
    table, schema = open_table(options, model), model.schema
    id_column, ids = row_names(options, model, table)
    # A feature with no column has not been measured in any case, unless its name was mistyped.
    absent = [name for name in schema.features if table.names.find(name) is None]
    expected = Names([*schema.features, id_column, model.target_column])
    if absent and (strays := [name for name in table.columns if expected.find(name) is None]):
        raise InputError(
            f"{options.table} has a column {strays[0]!r} that the model does not know, and lacks"
            f" others. Rename it, remove it or name it with --id. {suggest(strays[0], absent)}"
        )
    steps, rows = model.next_steps(table), []
    for row, id_ in enumerate(ids):
        wanted = ";".join(map(str, steps.next[row]))
        price = float(steps.price[row]) if wanted else ""
        label = steps.label[row] if steps.done[row] else ""
        proba = steps.proba[row].round(6).tolist()
        rows.append([id_, wanted, price, label, float(steps.spent[row]), *proba])
    header = [
        id_column,
        "next",
        "price",
        "label",
        "spent",
        *(f"p_{label}" for label in model.classes),
    ]
    write_csv(options.output, header, rows)
