"""cwcf fit"""

import sys
import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from cwcf.cli.output import check_output
from cwcf.cli.shared import known_labels, reading_of, stated_terms
from cwcf.data.labels import class_numbers, number_classes, read_labels
from cwcf.data.partition import stratified
from cwcf.data.rows import Rows
from cwcf.data.schema import Schema
from cwcf.data.tables.layout import Expected
from cwcf.data.tables.reading import read_table
from cwcf.data.tables.table import Table
from cwcf.data.user_dataset import named_columns, read_past_cases
from cwcf.errors import InputError
from cwcf.model.model import Model

HELD_OUT_SHARE, MOST_HELD_OUT = 0.15, 10_000


def labelled(model: Model, table: Table, labels: Any) -> Rows:
    return Rows(model.encode(table), class_numbers(labels, model.classes))


def run(options: Namespace) -> None:
    if options.prices and all(
        each is None for each in (options.error_cost, options.budget, options.mean_budget)
    ):
        raise InputError(
            "--prices needs --error-cost, --budget or --mean-budget: say what a right answer is"
            " worth to you."
        )
    check_output(options.output, options)
    reading, unused = reading_of(options), [*filter(None, [options.id]), *options.ignore]
    table = read_past_cases(options.table, options.target, unused, options.categorical, reading)
    target, id_column = table.name(options.target), table.name(options.id) if options.id else None
    left_out = [target, *named_columns(table, unused)]
    features = [name for name in table.columns if name not in left_out]
    labels = read_labels(table, target)
    classes, y = number_classes(labels, f"{options.table}, column {target!r},", warn=False)
    records = table.select(features)
    categorical = [name for name in named_columns(table, options.categorical) if name in features]
    with warnings.catch_warnings(action="ignore"):  # the fit gives the same notes
        schema = Schema.infer(records, features, categorical)
    terms = stated_terms(options, schema, classes.tolist(), left_out)

    # Imported only now, so that a fault in the files is told at once.
    from cwcf.api.cost_aware import CostAwareClassifier
    from cwcf.api.judging import against_extremes

    model: Any = CostAwareClassifier(
        **terms, categorical=categorical, effort=options.effort, random_state=options.seed
    )
    model.method = options.method or model.method
    print(
        f"Read {len(y):,} rows, {len(features)} features and {len(classes)} classes.",
        file=sys.stderr,
    )
    if options.validation:
        other = read_table(options.validation, Expected([target]), reading)
        held_out = other, known_labels(other, target, classes.tolist())
        model.fit(records, labels, validation=held_out)
        judged, which = (
            labelled(model.model_, *held_out),
            "validation rows, which also chose when to stop",
        )
    else:
        share, weights = min(HELD_OUT_SHARE, MOST_HELD_OUT / len(y)), np.ones(len(y))
        _, rows = stratified(y, (1 - share, share), np.random.default_rng(abs(options.seed)))
        weights[rows] = (
            0  # their cells are checked with all the others, but nothing is learned from them
        )
        model.fit(records, labels, sample_weight=weights)
        judged, which = labelled(model.model_, records, labels)[rows], "held-out rows"
    fitted = replace(model.model_, id_column=id_column, target_column=target)
    fitted.save(options.output, options.frozen)
    print(f"Saved {options.output}.", file=sys.stderr)
    if len(judged):
        print(
            f"On {len(judged):,}"
            f" {which}:\n{against_extremes(fitted, judged).to_string(float_format='{:.3f}'.format)}"
        )
