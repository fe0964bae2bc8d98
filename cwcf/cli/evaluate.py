"""cwcf evaluate"""

import json
from argparse import Namespace
from typing import Any

from cwcf.cli.output import check_output
from cwcf.cli.reading import open_table
from cwcf.cli.shared import open_model, training_rows, with_labels
from cwcf.errors import InputError
from cwcf.files.tables.schema import Schema


def compared_features(options: Namespace, schema: Schema) -> list[Any]:
    if options.compare and options.no_rivals:
        raise InputError("--compare names a rival, so it cannot go with --no-rivals.")
    return schema.names.listed(options.compare, "--compare: the model has no feature")


def run(options: Namespace) -> None:
    check_output(options.report, options)
    model = open_model(options)
    compare, table = compared_features(options, model.schema), open_table(options, model)
    table, labels = with_labels(options, model, table)
    training = training_rows(options, model)

    # Imported only now, so that a fault in the files is told at once.
    from cwcf.cli.records import records_of
    from cwcf.evidence.gathering import on_new_rows, reading_blanks
    from cwcf.fit.training_data import encoded_training, labelled_rows, with_withheld_categories

    model = with_withheld_categories(model, training[0] if training else table)
    model, records = reading_blanks(model, options.blanks), records_of(options, model, table)
    rows = records.applied_to(labelled_rows(model, table, labels), model.classes, learning=False)
    train = None if training is None else encoded_training(model, training)
    compared = model.mask(compare) if compare else None
    evidence = on_new_rows(model, rows, compared, train, not options.no_rivals)
    if options.report:
        evidence.save_page(options.report, options.table, options.real_cases)
    print(json.dumps(evidence.to_dict(), indent=1) if options.json else evidence)
