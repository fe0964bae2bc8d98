"""`cwcf fit`: learns a model from a table, saves it, and reports how well it does."""

import json
import shlex
import sys
import textwrap
import warnings
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cwcf.cli.final_model import named_classifier
from cwcf.cli.output import check_output
from cwcf.cli.promises import coverage_of, promised
from cwcf.cli.questions import by_columns, comparisons_of, judged_rows
from cwcf.cli.reading import reading_of
from cwcf.cli.shared import stated_terms
from cwcf.core.arrays import Array
from cwcf.errors import CwcfWarning, InputError, note
from cwcf.evidence.comparisons import Comparisons
from cwcf.files.pricing.goal import Goal
from cwcf.files.pricing.losses import read_loss
from cwcf.files.pricing.price_list import read_rules
from cwcf.files.tables.labels import number_classes, read_labels
from cwcf.files.tables.layout import Expected
from cwcf.files.tables.past_cases import named_columns, read_past_cases, with_boxes
from cwcf.files.tables.reading import read_table
from cwcf.files.tables.schema import Schema
from cwcf.files.tables.table import Table
from cwcf.files.targets import read_scores
from cwcf.learners.methods import methods
from cwcf.plans.written.source import read_protocol
from cwcf.runtime.model import Model
from cwcf.runtime.totals import about_totals, error_cost_source

if TYPE_CHECKING:
    from cwcf.evidence.result import Evidence
    from cwcf.fit.records.grouping import Records

MOST_LINES = 60  # of a protocol or a panel that is printed


def check_flags(options: Namespace) -> None:
    if options.target is None and not options.score and options.final_model is None:
        raise InputError(
            "Give --target COLUMN, the column that holds the class, or --score COLUMN for a number."
        )
    aims = options.error_cost, options.budget, options.mean_budget, *options.min_agreement
    if options.prices and all(aim is None for aim in (*aims, options.max_error)):
        raise InputError(
            "--prices needs --error-cost, --budget or --mean-budget: say what a right answer is"
            " worth to you."
        )
    if options.folds is not None and (options.folds < 0 or options.folds == 1):
        raise InputError(f"--folds is {options.folds}. Give 2 or more, or 0 for none.")
    if (
        options.folds == 0
        and not options.validation
        and (options.compare or options.by or options.report)
    ):
        raise InputError("--by, --compare and --report need rows to judge on. Leave out --folds 0.")
    if options.report and Path(options.report).resolve() == Path(options.output).resolve():
        raise InputError("--report and --output name the same file. Give each its own.")
    check_output(options.output, options)
    check_output(options.report, options)


def run(options: Namespace) -> None:
    check_flags(options)
    coverage, classifier = coverage_of(options), named_classifier(options)
    protocol = options.protocol and read_protocol(options.protocol)
    table, target, labels, named, schema = read_training_table(options)
    left_out = [name for name in table.columns if name not in schema.features]
    rules = read_rules(options.prices, schema, reading_of(options).for_terms(), left_out)

    # These slow imports come late, so that a fault in the table or the prices is reported at once.
    from cwcf.cli.records import check_apart, note_ignored_ids
    from cwcf.fit.fit_model import fit_model
    from cwcf.fit.options import FitOptions
    from cwcf.fit.records.blanks import UNMEASURED
    from cwcf.fit.records.grouping import RecordColumns
    from cwcf.fit.training_data import TrainingData

    how = FitOptions.checked(
        options.method,
        options.effort,
        options.seed,
        max_leaves=options.max_leaves,
        n_jobs=options.jobs,
        verbose=options.verbose,
        blanks=options.blanks or UNMEASURED,
        protocol=protocol,
    )
    cases, records = table.select(schema.features), RecordColumns(**named).read(table)
    agrees = bool(options.min_agreement)
    data = TrainingData.encoded(
        cases, schema, labels, records, classifier, agrees, rules, how.blanks, coverage
    )
    classes = data.classes.tolist()
    loss = data.loss or read_loss(options.loss, len(classes))
    terms = stated_terms(options, schema, None if loss else classes, left_out)
    goal = Goal.stated(schema, data.classes, terms.pop("prices", 1), loss, **terms)
    promises, compare = promised(options, classes), comparisons_of(options, schema)
    validation: tuple[Table, Array | None] | None = None
    if options.validation:
        expected = Expected([target or schema.features[0]])
        other = with_boxes(read_table(options.validation, expected, reading_of(options)))
        validation = (other, None) if target is None else data.target.read(other, target)
        check_apart(table, validation[0], [named.get("id"), named.get("split_by")])
        data = data.with_validation(*validation)
    by_columns(options, validation[0] if validation else table)
    predicted = "a score" if coverage else f"{len(classes)} classes"
    features = len(schema.features)
    print(f"Read {len(table):,} rows, {features} features and {predicted}.", file=sys.stderr)
    if not records.groups:
        note_ignored_ids(table, named_columns(table, options.ignore))

    model = fit_model(data, goal, how, promises)
    id_column, fitted_with = named.pop("id", None), model.fitted_with | {"columns": named}
    model = replace(model, id_column=id_column, target_column=target, fitted_with=fitted_with)
    model.save(options.output, options.frozen)
    print(f"Saved {options.output}.", file=sys.stderr)
    if not options.json:
        print(*about(model), sep="\n\n", end="\n\n", flush=True)
    report(options, model, judged(options, model, (table, labels, records), validation, compare))


def read_training_table(
    options: Namespace,
) -> tuple[Table, Any, Array | None, dict[str, Any], Schema]:
    """Returns the table, its target column and labels, its special columns, and its features.

    The target and labels are None if a final model's answers take their place. The special columns
    are those of --id, --split-by, --time and --weights, keyed as `RecordColumns` takes them.
    """
    named = {
        key: name for key in ("id", "split_by", "time", "weights") if (name := vars(options)[key])
    }
    unused, reading = [*named.values(), *options.ignore], reading_of(options)
    target = labels = None
    if options.score:
        table = with_boxes(read_table(options.table, Expected([options.score]), reading))
        (table, labels), target = read_scores(table, options.score), table.name(options.score)
    elif options.target is None:
        table = with_boxes(read_table(options.table, Expected([]), reading))
    else:
        table = read_past_cases(options.table, options.target, unused, options.categorical, reading)
        target = table.name(options.target)
    named = {key: table.name(name) for key, name in named.items()}
    if target in named.values():
        raise InputError(
            f"{target!r} is the target, so it cannot also group, order or weigh the rows."
        )
    left_out = [target, *named_columns(table, unused)]
    features = [name for name in table.columns if name not in left_out]
    if options.target is not None:
        labels = read_labels(table, target)
        # The fit checks the classes too, but its message could not name the file and the column.
        number_classes(labels, f"{options.table}, column {target!r},", warn=False)
    categorical = [name for name in named_columns(table, options.categorical) if name in features]
    return table, target, labels, named, Schema.infer(table.select(features), features, categorical)


def report(options: Namespace, model: Model, evidence: "Evidence | None") -> None:
    if evidence:  # save again, with the recalls that charts show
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
        print(
            *filter(None, [evidence]),
            next_steps(model, options.output, options.final_model),
            sep="\n\n",
        )


def judged(
    options: Namespace,
    model: Model,
    training: tuple[Table, Array | None, "Records"],
    validation: tuple[Table, Array | None] | None,
    comparisons: Comparisons,
) -> "Evidence | None":
    """Evaluates the model on the validation rows, or else by cross-validation on `training`.

    `comparisons` are the alternatives that --compare names. Without validation rows, it returns
    None if --folds is 0 or there are too few rows.
    """
    from cwcf.cli.records import records_of
    from cwcf.evidence.cross_validation import by_refitting
    from cwcf.evidence.folds import FEWEST_ROWS
    from cwcf.evidence.gathering import on_new_rows
    from cwcf.fit.options import workers
    from cwcf.fit.training_data import encoded_training

    if validation:
        records = records_of(Namespace(), model, validation[0])
        rows, questions = judged_rows(options, model, (*validation, records), comparisons)
        train = encoded_training(model, training)
        evidence = on_new_rows(model, rows, questions, train, not options.no_rivals)
        caution = "The fit was free to use these validation rows to stop and to choose."
        return replace(evidence, notes=[caution, *evidence.notes])
    if options.folds == 0:
        return None
    with warnings.catch_warnings(action="ignore", category=CwcfWarning):  # the fit showed them
        train, questions = judged_rows(options, model, training, comparisons, learning=True)
    if len(train) < FEWEST_ROWS:
        note(f"With under {FEWEST_ROWS} rows the model cannot be judged, so it was not.")
        return None
    return by_refitting(
        model, train, questions, options.folds, not options.no_rivals, workers(options.jobs)
    )


def about(model: Model) -> list[str]:
    """Returns paragraphs on the learners that were compared, the model, and its guarantees."""
    from cwcf.evidence.text import WIDTH, aligned
    from cwcf.fit.constraints import CHOOSING_FACTOR

    paragraphs = []
    if len(model.candidates) > 1:
        has_total = any(own["total_cost"] is not None for own in model.candidates)
        errors = model.acting_loss.ERROR
        shown = {"total_cost": 2, "spent": 2} if has_total else {errors: 3, "spent": 2}
        rows = [["candidate", *shown, "size", ""]]
        for candidate in model.candidates:
            figures = (
                "-" if candidate.get(key) is None else f"{candidate[key]:.{digits}f}"
                for key, digits in shown.items()
            )
            remark = "; ".join(filter(None, ["chosen" * candidate["chosen"], candidate["note"]]))
            size = (
                f"{methods()[candidate['method']].size_unit}: {candidate['size']:,}"
                if candidate["size"]
                else "-"
            )
            rows.append([candidate["method"], *figures, size, remark])
        dearer = f", with promised misses {CHOOSING_FACTOR} times as dear" * any(
            not own.sets_the_loss for own in model.promises
        )
        paragraphs.append(f"The estimates behind the choice{dearer}:\n{aligned(rows, (0, 3, 4))}")
    if error_cost_source(model) == "default":
        paragraphs += [textwrap.fill(text, WIDTH) for text in about_totals(model)]
    text = None
    with suppress(InputError):
        text = model.describe(brief=True)
    if text is None:
        paragraphs.append(
            f"A {model.method} model has no written form. For a flowchart, give --method protocol."
        )
    elif (lines := len(text.splitlines())) > MOST_LINES:
        paragraphs.append(f"The {model.method} has {lines} lines, too many to print here.")
    else:
        rest = " (the chart adds what to do without a test)" * (text != model.describe())
        paragraphs.append(f"The {model.method}{rest}:\n{text}")
    return paragraphs + [promise.describe(model.classes.tolist()) for promise in model.promises]


def next_steps(model: Model, path: str, final_model: str | None = None) -> str:
    file = shlex.join([path, *(["--final-model", final_model] if final_model else [])])
    steps = {"Judge it on other rows:": f"cwcf evaluate {file} NEW.csv --report report.html"}
    if methods()[model.method].readable:
        steps["Print a flowchart:"] = f"cwcf export {file} -o chart.pdf"
        steps["Make an offline page:"] = f"cwcf export {file} -o page.html"
    steps["Serve a page and an API:"] = f"cwcf serve {file}"
    return "\n".join(["Next steps:", *(f"  {aim:<26}{step}" for aim, step in steps.items())])
