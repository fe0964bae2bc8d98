"""cwcf fit"""

import json
import shlex
import sys
import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cwcf.arrays import Array
from cwcf.candidates import CANDIDATES
from cwcf.cli.evaluate import compared_features
from cwcf.cli.output import check_output
from cwcf.cli.promises import promised
from cwcf.cli.reading import labelled_cases, reading_of
from cwcf.cli.shared import stated_terms
from cwcf.errors import CwcfWarning, InputError, note
from cwcf.model.model import Model, Training
from cwcf.problem.capabilities import Describes
from cwcf.problem.goal import Goal
from cwcf.tables.labels import number_classes, read_labels
from cwcf.tables.layout import Expected
from cwcf.tables.past_cases import named_columns, read_past_cases, with_boxes
from cwcf.tables.reading import read_table
from cwcf.tables.schema import Schema
from cwcf.tables.table import Table

if TYPE_CHECKING:
    from cwcf.evidence.result import Evidence

MOST_LINES = 60  # of a protocol or a panel that is printed


def check_flags(options: Namespace) -> None:
    if options.prices and all(
        each is None for each in (options.error_cost, options.budget, options.mean_budget)
    ):
        raise InputError(
            "--prices needs --error-cost, --budget or --mean-budget: say what a right answer is"
            " worth to you."
        )
    if options.folds is not None and (options.folds < 0 or options.folds == 1):
        raise InputError(f"--folds is {options.folds}. Give 2 or more, or 0 for none.")
    if options.folds == 0 and not options.validation and (options.compare or options.report):
        raise InputError("--compare and --report need rows to judge on. Leave out --folds 0.")
    if options.report and Path(options.report).resolve() == Path(options.output).resolve():
        raise InputError("--report and --output name the same file. Give each its own.")
    check_output(options.output, options)
    check_output(options.report, options)


def run(options: Namespace) -> None:
    check_flags(options)
    reading = reading_of(options)
    named = {
        key: name for key in ("id", "split_by", "time", "weights") if (name := vars(options)[key])
    }
    unused = [*named.values(), *options.ignore]
    table = read_past_cases(options.table, options.target, unused, options.categorical, reading)
    target, named = (
        table.name(options.target),
        {key: table.name(name) for key, name in named.items()},
    )
    if target in named.values():
        raise InputError(
            f"{target!r} is the target, so it cannot also group, order or weigh the rows."
        )
    left_out = [target, *named_columns(table, unused)]
    features = [name for name in table.columns if name not in left_out]
    labels = read_labels(table, target)
    classes, y = number_classes(labels, f"{options.table}, column {target!r},", warn=False)
    categorical = [name for name in named_columns(table, options.categorical) if name in features]
    schema = Schema.infer(cases := table.select(features), features, categorical)
    terms = stated_terms(options, schema, classes.tolist(), left_out)
    goal = Goal.stated(schema, classes, **{"prices": 1} | terms)
    promises, compare = promised(options, classes.tolist()), compared_features(options, schema)
    validation = None
    if options.validation:
        other = with_boxes(read_table(options.validation, Expected([target]), reading))
        validation = labelled_cases(other, target, classes.tolist())

    # Imported only now, so that a fault in the files is told at once.
    from cwcf.cli.records import check_apart, note_ignored_ids
    from cwcf.fit.fit_model import fit_model
    from cwcf.fit.options import FitOptions
    from cwcf.fit.training_data import TrainingData
    from cwcf.records.grouping import RecordColumns

    how = FitOptions.checked(
        options.method,
        options.effort,
        options.seed,
        max_leaves=options.max_leaves,
        n_jobs=options.jobs,
        verbose=options.verbose,
    )
    how = replace(how, blanks=options.blanks or how.blanks)
    print(
        f"Read {len(y):,} rows, {len(features)} features and {len(classes)} classes.",
        file=sys.stderr,
    )
    records = RecordColumns(**named).read(table)
    data = TrainingData.encoded(cases, schema, labels, records)
    if not records.groups:
        note_ignored_ids(table, named_columns(table, options.ignore))
    if validation:
        check_apart(table, validation[0], [named.get("id"), named.get("split_by")])
        data = data.with_validation(*validation)
    model = fit_model(data, goal, how, promises)
    id_column, fitted_with = named.pop("id", None), model.fitted_with | {"columns": named}
    model = replace(model, id_column=id_column, target_column=target, fitted_with=fitted_with)
    model.save(options.output, options.frozen)
    print(f"Saved {options.output}.", file=sys.stderr)
    if not options.json:
        print(*about(model), sep="\n\n", end="\n\n", flush=True)
    report(options, model, judged(options, model, (cases, labels, records), validation, compare))


def report(options: Namespace, model: Model, evidence: "Evidence | None") -> None:
    if evidence:  # saved again, for the charts
        with warnings.catch_warnings(action="ignore", category=CwcfWarning):
            replace(model, unseen_recall=evidence.found_by_class).save(
                options.output, options.frozen
            )
    if evidence and options.report:
        evidence.save_page(options.report, options.validation or options.table, options.real_cases)
    if options.json:
        figures = evidence.to_dict() if evidence else {"method": model.method}
        print(json.dumps(figures | {"candidates": model.candidates}, indent=1))
    else:
        print(*filter(None, [evidence]), next_steps(model, options.output), sep="\n\n")


def judged(
    options: Namespace,
    model: Model,
    training: Training,
    validation: tuple[Table, Array] | None,
    compare: list[Any],
) -> "Evidence | None":
    """On the validation rows, or else by cross-validation, unless there is to be none."""
    from cwcf.cli.records import records_of
    from cwcf.evidence.folds import FEWEST_ROWS
    from cwcf.evidence.gathering import by_refitting, on_new_rows
    from cwcf.fit.options import workers
    from cwcf.fit.training_data import encoded_training, labelled_rows

    train, compared = encoded_training(model, training), model.mask(compare) if compare else None
    if validation:
        records = records_of(Namespace(), model, validation[0])
        rows = records.applied_to(labelled_rows(model, *validation), model.classes, learning=False)
        evidence = on_new_rows(model, rows, compared, train, not options.no_rivals)
        caution = "The fit was free to use these validation rows to stop and to choose."
        return replace(evidence, notes=[caution, *evidence.notes])
    if options.folds == 0:
        return None
    if len(train) < FEWEST_ROWS:
        note(f"With under {FEWEST_ROWS} rows the model cannot be judged, so it was not.")
        return None
    return by_refitting(
        model, train, compared, options.folds, not options.no_rivals, workers(options.jobs)
    )


def about(model: Model) -> list[str]:
    """Paragraphs on the candidates, the one that was chosen, and its promises."""
    from cwcf.evidence.text import aligned
    from cwcf.fit.promises import CHOOSING_FACTOR

    paragraphs = []
    if len(model.candidates) > 1:
        rows = [["candidate", "total_cost", "spent", "size", ""]]
        for each in model.candidates:
            figures = (
                "-" if each[key] is None else f"{each[key]:.2f}" for key in ("total_cost", "spent")
            )
            remark = "; ".join(filter(None, ["chosen" * each["chosen"], each["note"]]))
            size = (
                f"{CANDIDATES[each['method']].size_unit}: {each['size']:,}" if each["size"] else "-"
            )
            rows.append([each["method"], *figures, size, remark])
        dearer = f", with promised misses {CHOOSING_FACTOR} times as dear" * bool(model.promises)
        paragraphs.append(f"The estimates behind the choice{dearer}:\n{aligned(rows, (0, 3, 4))}")
    text = model.describe(brief=True) if isinstance(model.acting_policy, Describes) else None
    if text is None:
        paragraphs.append(
            f"A {model.method} model has no written form. For a flowchart, give --method protocol."
        )
    elif (lines := len(text.splitlines())) > MOST_LINES:
        paragraphs.append(f"The {model.method} has {lines} lines, too many to print here.")
    else:
        rest = " (the chart adds what to do without a test)" * (text != model.describe())
        paragraphs.append(f"The {model.method}{rest}:\n{text}")
    return paragraphs + [each.describe(model.classes.tolist()) for each in model.promises]


def next_steps(model: Model, path: str) -> str:
    file = shlex.quote(path)
    steps = {"Judge it on other rows:": f"cwcf evaluate {file} NEW.csv --report report.html"}
    if model.method in CANDIDATES and CANDIDATES[model.method].readable:
        steps["Print a flowchart:"] = f"cwcf export {file} -o chart.pdf"
        steps["Make an offline page:"] = f"cwcf export {file} -o page.html"
    steps["Serve a page and an API:"] = f"cwcf serve {file}"
    return "\n".join(["Next steps:", *(f"  {aim:<26}{step}" for aim, step in steps.items())])
