"""The flags that add to an evaluation: comparisons (--compare), subgroups (--by) and sites."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from cwcf.cli.final_model import named_classifier
from cwcf.core.arrays import Array
from cwcf.core.rows import Rows
from cwcf.errors import InputError
from cwcf.evidence.comparisons import Comparisons, read_comparisons
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table
from cwcf.runtime.model import Model

if TYPE_CHECKING:
    from cwcf.evidence.questions import Questions
    from cwcf.fit.records.grouping import Records


def comparisons_of(options: Namespace, schema: Schema) -> Comparisons:
    comparisons = read_comparisons(options.compare, schema, named_classifier(options), "--compare")
    if comparisons.panel is not None and vars(options).get("no_rivals"):
        raise InputError("--compare names a rival, so it cannot go with --no-rivals.")
    return comparisons


def by_columns(options: Namespace, table: Table) -> list[Any]:
    return table.names.listed(vars(options).get("by", ()), f"--by: {table.source} has no column")


def judged_rows(
    options: Namespace,
    model: Model,
    cases: tuple[Table, Array | None, "Records"],
    comparisons: Comparisons,
    learning: bool = False,
) -> tuple[Rows, "Questions"]:
    """Returns the encoded rows to judge on, and the flags' comparisons and subgroups.

    `cases` is the table, its labels, and its groups, times and weights. Pass `learning` if the rows
    are also to be fitted to, as in cross-validation.
    """
    from cwcf.evidence.questions import questions_about
    from cwcf.fit.records.grouping import Records
    from cwcf.fit.training_data import labelled_rows

    table, labels, records = cases

    def column(flag: str, remembered: Any) -> Any:
        place = table.names.find(name) if (name := vars(options)[flag] or remembered) else None
        return None if place is None else table.names.names[place]

    site = column("split_by", model.fitted_with.get("columns", {}).get("split_by"))
    person = column("id", model.id_column)
    rows = labelled_rows(model, table, labels)
    questions = questions_about(
        model,
        table,
        rows,
        comparisons,
        table.select(by_columns(options, table)),
        None if site is None else table.select([site]),
        None if person is None else Records.stated(len(table), table.text(person)),
    )
    questions = questions.among_weighted(records.weights_of(rows))
    return records.applied_to(rows, model.classes, learning), questions
