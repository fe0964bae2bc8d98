"""cwcf evaluate"""

import json
from argparse import Namespace
from typing import Any

import pandas as pd

from cwcf.api.judging import against_extremes, by_class, confusion
from cwcf.cli.output import check_output
from cwcf.cli.shared import known_labels, open_model, open_table
from cwcf.data.labels import class_numbers
from cwcf.data.rows import Rows
from cwcf.data.tables.table import Table
from cwcf.errors import InputError
from cwcf.files import write_text
from cwcf.studies import behaviour


def target_of(options: Namespace, model: Any, table: Table) -> Any:
    others = [name for name in table.columns if model.schema.names.find(name) is None]
    if target := options.target or model.target_column or (others[0] if len(others) == 1 else None):
        return target
    raise InputError("Say which column holds the class with --target.")


def run(options: Namespace) -> None:
    check_output(options.report, options)
    model = open_model(options)
    table = open_table(options, model)
    target, schema, classes = (
        target_of(options, model, table),
        model.schema,
        model.classes.tolist(),
    )
    labels = known_labels(table, target, classes)
    rows = Rows(model.encode(table), class_numbers(labels, model.classes))
    outcome = model.replay(rows.x)
    metrics, counts = (
        outcome.metrics(rows.y, model.terms),
        confusion(rows.y, outcome.label, len(classes)),
    )
    per_class = by_class(counts, classes)
    if options.report:
        from cwcf.report.model_page import render_page

        page = render_page(
            source=options.table,
            terms=model.terms,
            extremes=against_extremes(model, rows),
            tradeoff=pd.DataFrame(model.tradeoff(table, labels)),
            confusion=pd.DataFrame(counts, classes, classes),
            per_class=per_class,
            purchases=behaviour.purchases(outcome, schema.features),
            histogram=behaviour.histogram(outcome),
            cases=behaviour.worked_cases(
                outcome, rows.x, rows.y, schema.features, schema.levels, classes
            ),
        )
        write_text(options.report, page)
    if options.json:
        print(json.dumps({"rows": len(rows), **metrics, "classes": per_class}, indent=1))
    else:
        print(
            f"{'rows':12}{len(rows)}",
            *(f"{name:12}{value:.4f}" for name, value in metrics.items()),
            sep="\n",
        )
        shown = pd.DataFrame(per_class, dtype=float).T.astype({"rows": int})
        print(f"\n{shown.to_string(float_format='{:.3f}'.format, na_rep='-')}")
