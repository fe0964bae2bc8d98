"""`cwcf evaluate`: measures a saved model's cost and accuracy on a table of labelled rows."""

import json
from argparse import Namespace

from cwcf.cli.output import check_output
from cwcf.cli.questions import by_columns, comparisons_of, judged_rows
from cwcf.cli.reading import open_table
from cwcf.cli.shared import open_model, training_rows, with_labels


def run(options: Namespace) -> None:
    check_output(options.report, options)
    model = open_model(options)
    comparisons, table = comparisons_of(options, model.schema), open_table(options, model)
    by_columns(options, table)
    table, labels = with_labels(options, model, table)
    training = training_rows(options, model)

    # These slow imports come late, so that a fault in the files is reported at once.
    from cwcf.cli.records import records_of
    from cwcf.evidence.gathering import on_new_rows, reading_blanks
    from cwcf.fit.training_data import encoded_training, with_withheld_categories

    model = with_withheld_categories(model, training[0] if training else table)
    model, records = reading_blanks(model, options.blanks), records_of(options, model, table)
    rows, questions = judged_rows(options, model, (table, labels, records), comparisons)
    train = None if training is None else encoded_training(model, training)
    evidence = on_new_rows(model, rows, questions, train, not options.no_rivals)
    if options.report:
        evidence.save_page(options.report, options.table, options.real_cases)
    print(json.dumps(evidence.to_dict(), indent=1) if options.json else evidence)
