"""cwcf next"""

from argparse import Namespace
from dataclasses import replace

import numpy as np
import pandas as pd

from cwcf.cli.shared import UNAVAILABLE, check_output, open_model, open_table, row_names, write_csv
from cwcf.data.names import Names, fold
from cwcf.errors import InputError, suggest
from cwcf.problem.ledger import Ledger


def run(options: Namespace) -> None:
    check_output(options.output, options)
    model = open_model(options)
    table, schema, terms = open_table(options, model), model._schema, model._terms
    id_column, ids = row_names(options, model, table)
    # A feature with no column has not been measured in any case, unless its name was mistyped.
    absent = [name for name in schema.features if table.names.find(name) is None]
    expected = Names([*schema.features, id_column, model._target_column])
    if absent and (strays := [name for name in table.columns if expected.find(name) is None]):
        raise InputError(
            f"{options.table} has a column {strays[0]!r} that the model does not know, and lacks"
            f" others. Rename it, remove it or name it with --id. {suggest(strays[0], absent)}"
        )
    columns = {
        name: "" if name in absent else table.columns[table.name(name)] for name in schema.features
    }
    cells = pd.DataFrame(columns, table.rows)
    marked = cells.map(lambda cell: fold(cell) == UNAVAILABLE).to_numpy(bool)
    marked = marked & [Names(levels or []).find(UNAVAILABLE) is None for levels in schema.levels]
    values = schema.encode(
        replace(
            table,
            columns={
                name: each.to_numpy() for name, each in cells.astype(object).mask(marked).items()
            },
        ),
        strict=True,
    )

    ledger = Ledger(terms, np.full_like(values, np.nan))
    ledger.record(np.arange(len(values)), marked | ~np.isnan(values), values)
    state, policy = ledger.state, model._fitted
    choice, answer = (
        ledger.approve(state, policy.choose(state, terms)),
        policy.classify(state, terms),
    )
    prices = terms.bill(state.bought | choice) - state.spent
    rows = []
    for row, id_ in enumerate(ids):
        wanted = ";".join(str(schema.features[each]) for each in np.flatnonzero(choice[row]))
        step = (
            [wanted, float(prices[row]), ""]
            if wanted
            else ["", "", model.classes_[answer.label[row]]]
        )
        rows.append([id_, *step, float(state.spent[row]), *answer.proba[row].round(6).tolist()])
    header = [
        id_column,
        "next",
        "price",
        "label",
        "spent",
        *(f"p_{label}" for label in model.classes_),
    ]
    write_csv(options.output, header, rows)
