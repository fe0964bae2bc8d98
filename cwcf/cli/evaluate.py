"""cwcf evaluate"""

import json
from argparse import Namespace
from typing import Any

from cwcf.cli.output import check_output
from cwcf.cli.reading import known_labels, open_table
from cwcf.cli.shared import open_model
from cwcf.errors import InputError
from cwcf.tables.schema import Schema
from cwcf.tables.table import Table


def target_of(options: Namespace, model: Any, table: Table) -> Any:
    others = [name for name in table.columns if model.schema.names.find(name) is None]
    if target := options.target or model.target_column or (others[0] if len(others) == 1 else None):
        return target
    raise InputError("Say which column holds the class with --target.")


def compared_features(options: Namespace, schema: Schema) -> list[Any]:
    if options.compare and options.no_rivals:
        raise InputError("--compare names a rival, so it cannot go with --no-rivals.")
    return schema.names.listed(options.compare, "--compare: the model has no feature")


def run(options: Namespace) -> None:
    check_output(options.report, options)
    model = open_model(options)
    compare, table = compared_features(options, model.schema), open_table(options, model)
    target, classes = target_of(options, model, table), model.classes.tolist()
    labels, training = known_labels(table, target, classes), None
    if options.training:
        past = open_table(Namespace(**vars(options) | {"table": options.training}), model)
        training = past, known_labels(past, target, classes)

    # Imported only now, so that a fault in the files is told at once.
    from cwcf.evidence.gathering import evaluate

    evidence = evaluate(model, table, labels, compare, training, not options.no_rivals)
    if options.report:
        evidence.save_page(options.report, options.table)
    print(json.dumps(evidence.to_dict(), indent=1) if options.json else evidence)
