"""Every command's arguments and help."""

import argparse
from typing import Any

from cwcf.cli.arguments.handover import add_export, add_serve
from cwcf.cli.arguments.reading import TABLE, add_columns, add_reading
from cwcf.version import __version__


class _Once(argparse.Action):
    """Stores a flag's value, and refuses a different second one instead of silently taking it."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        options: argparse.Namespace,
        value: Any,
        flag: str | None = None,
    ) -> None:
        given = vars(options).setdefault("given", {})
        if given.setdefault(self.dest, value) != value:
            parser.error(f"{flag} is given twice, as {given[self.dest]} and {value}. Give it once.")
        setattr(options, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.register("action", None, _Once)


def _share(typed: str) -> float:
    try:
        share = float(typed.replace(",", ".").removesuffix("%")) / (100 if "%" in typed else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(
            f"{typed} is not a share. Give one from 0 to 1, such as 0.05."
        )
    return share


def _terms() -> _Parser:
    shared = _Parser(add_help=False)
    terms = shared.add_argument_group(
        "terms (given to a fitted model, they replace its own; a frozen one needs --training)"
    )
    terms.add_argument(
        "--prices",
        metavar="FILE",
        help="a table of feature, price and optionally group, group_fee, delayed, requires,"
        " mandatory, direction, billed_if_unavailable",
    )
    terms.add_argument(
        "--error-cost",
        metavar="NUMBER|COLUMN|FILE",
        help="what a wrong answer costs, as in 500, amount or 0.6*amount; in a table, rows are true"
        " classes and columns answers",
    )
    terms.add_argument("--error-scale", metavar="X", help="multiplies every error cost")
    terms.add_argument("--budget", metavar="B", help="no row may spend more")
    terms.add_argument("--mean-budget", metavar="B", help="aim at this mean spending")
    terms.add_argument("--wait-cost", metavar="W", help="what each wait for delayed results costs")
    terms.add_argument("--max-waits", metavar="N", help="no row may wait more often")
    return shared


def _add_records(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("records (a model remembers these)").add_argument
    add(
        "--id",
        metavar="COLUMN",
        help="names the rows. Rows that share an id stay together in every split",
    )
    add("--split-by", metavar="COLUMN", help="a site, batch or family, whose rows stay together")
    add("--weights", metavar="COLUMN", help="row weights, for the fit and for every figure")
    add(
        "--blanks",
        choices=["unmeasured", "unavailable", "extrapolated"],
        help="a blank is a test that nobody ordered (the default), or one that could not be had;"
        " extrapolated is the first, and allows a test for kinds of case that never had it",
    )


def _add_compare(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--compare",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMNS|FILE",
        help="what is done today: the columns of a panel, a protocol (.yaml) or another model"
        " (.cwcf); may be repeated",
    )


def _add_evidence(command: argparse.ArgumentParser) -> None:
    _add_records(command)
    _add_compare(command)
    add_columns(command, "--by", "for each value or band of which to give every figure")
    command.add_argument("--no-rivals", action="store_true", help="judge the model alone: quicker")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.add_argument(
        "--report", metavar="OUT.html", help="also write a page for a decision maker"
    )
    command.add_argument(
        "--real-cases", action="store_true", help="show up to four rows' values on that page"
    )


def parser() -> argparse.ArgumentParser:
    main = _Parser(
        "cwcf",
        description=(
            "Classification when features cost something: what to measure next, and when to stop."
        ),
        epilog="To start, run: cwcf example clinic",
    )
    main.add_argument("--version", action="version", version=f"cwcf {__version__}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, more: str, table: str | None) -> argparse.ArgumentParser:
        own = commands.add_parser(
            name, parents=[_terms()], help=purpose, description=f"{purpose.capitalize()}. {more}"
        )
        if name != "fit":
            own.add_argument("model", metavar="MODEL", help="a file written by cwcf fit")
            own.add_argument(
                "--training",
                metavar="TABLE",
                help="the table of the fit, from which a frozen model takes new terms",
            )
        own.add_argument(
            "--final-model",
            metavar="MODULE:NAME",
            help="your own fitted classifier, as the last step; a saved model needs it again",
        )
        if table:
            own.add_argument("table", metavar="TABLE", help=f"{TABLE} {table}")
        add_reading(own, table is not None)
        return own

    example = commands.add_parser(
        "example",
        help="write the files of a made-up story, to try the commands on",
        description="Write the files of a made-up story, and print the commands to try on them.",
    )
    example.add_argument("name", choices=["clinic", "claims"], help="the story")
    example.add_argument(
        "folder", nargs="?", default=".", metavar="FOLDER", help="(default: this one)"
    )
    fit = command(
        "fit",
        "learn a model from a table",
        "Ends by cross-validating it against a fixed panel and other rivals.",
        "of past cases",
    )
    fit.add_argument(
        "--target",
        metavar="COLUMN",
        help="the column that holds the class (optional with --final-model)",
    )
    fit.add_argument(
        "--score",
        nargs="?",
        const="",
        metavar="COLUMN",
        help="in place of --target: the column that holds a number to estimate. With"
        " --final-model and no column, that model's own number or probability",
    )
    fit.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    fit.add_argument(
        "--time", metavar="COLUMN", help="judge on later rows what was fitted on earlier ones"
    )
    add_columns(fit, "--ignore", "to leave out")
    add_columns(fit, "--categorical", "whose numbers are codes")
    fit.add_argument(
        "--validation",
        metavar="TABLE",
        help="rows to stop and report on, in place of cross-validation",
    )
    fit.add_argument(
        "--effort",
        type=float,
        default=1.0,
        metavar="X",
        help="scales the training time (default 1)",
    )
    fit.add_argument("--jobs", type=int, metavar="N", help="cores to use, -1 for all (default 1)")
    fit.add_argument("--verbose", action="store_true", help="say what is being fitted")
    fit.add_argument("--seed", type=int, default=0, metavar="N", help="(default 0)")
    fit.add_argument(
        "--method",
        default="auto",
        metavar="NAME",
        help="auto (default), panel, protocol, running_score, mixture, cascade or lookahead",
    )
    fit.add_argument(
        "--frozen",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="keep no training row in the model (the default); with --no-frozen it takes"
        " new terms without --training, and is as private as its data",
    )
    fit.add_argument(
        "--protocol",
        metavar="YAML",
        help="a protocol of your own, to follow to the letter; its `learn` branches are grown",
    )
    fit.add_argument("--max-leaves", type=int, metavar="N", help="of a protocol, at most")
    fit.add_argument(
        "--min-recall",
        action="append",
        default=[],
        metavar="CLASS[+CLASS]=SHARE",
        help="promise to miss no more of these classes, as in mild+overt=0.95; may be repeated",
    )
    fit.add_argument(
        "--min-agreement",
        action="append",
        default=[],
        metavar="[CLASS=]SHARE",
        help="promise to give the final model's answer this often; may be repeated by class",
    )
    fit.add_argument(
        "--max-error", metavar="NUMBER", help="promise a score's root mean squared error"
    )
    fit.add_argument("--coverage", metavar="SHARE", help="of a score's intervals (default 0.9)")
    fit.add_argument(
        "--loss",
        metavar="NAME",
        help="brier, which pays for good probabilities too, or the loss of another package",
    )
    fit.add_argument(
        "--confidence", default="0.9", metavar="SHARE", help="that all promises hold (default 0.9)"
    )
    fit.add_argument(
        "--folds",
        type=int,
        metavar="N",
        help="of cross-validation (default 5, or 3 for a cascade or lookahead); 0 skips it",
    )
    _add_evidence(fit)

    predict = command(
        "predict",
        "replay full records",
        "Writes each row's label, spent, bought and probabilities.",
        "in which a blank is unavailable",
    )
    predict.add_argument(
        "--reasons",
        type=int,
        default=0,
        metavar="N",
        help="add the N values that counted most for each row's answer",
    )
    next_ = command(
        "next",
        "say what to measure next in open cases",
        "Filled cells count as bought. Writes the next feature, or the label once there is none.",
        "in which a blank is not measured yet; a cell may say 'unavailable' or 'pending'",
    )
    for batch in (predict, next_):
        batch.add_argument(
            "-o",
            "--output",
            metavar="FILE",
            help=".csv, .tsv, .xlsx or .parquet (default: standard output)",
        )
        batch.add_argument(
            "--audit",
            type=_share,
            default=0.0,
            metavar="SHARE",
            help="this share of cases, drawn by id, gets every test",
        )
        add_columns(batch, "--known", "that are in hand from the start, and free")
        batch.add_argument(
            "--id", metavar="COLUMN", help="a column to copy (default: the one given to fit)"
        )

    evaluate = command(
        "evaluate",
        "score a model on labelled records",
        "Use rows that it was not fitted on. The rivals learn from --training, or else are"
        " cross-validated.",
        "with the target column",
    )
    evaluate.add_argument("--target", metavar="COLUMN", help="(default: the one given to fit)")
    _add_evidence(evaluate)

    tradeoff = command(
        "tradeoff",
        "show what more or less spending would get",
        "Gives total cost, accuracy and recall at eight points, and the flags for each. A frozen"
        " model needs --training.",
        "of labelled rows that it was not fitted on",
    )
    tradeoff.add_argument("--target", metavar="COLUMN", help="(default: the one given to fit)")
    tradeoff.add_argument("-o", "--output", metavar="FILE", help="also write the table")
    tradeoff.add_argument("--report", metavar="OUT.html", help="also write a page")
    _add_compare(tradeoff)
    _add_records(tradeoff)

    command(
        "ask",
        "go through one case in the terminal",
        "Type each value, or nothing if it cannot be had.",
        None,
    )
    export = command(
        "export",
        "write a protocol or a panel as a flowchart, a page, data or SQL",
        "The file gives the model's answers without Python, and holds no training row.",
        None,
    )
    add_export(export)
    serve = command(
        "serve",
        "serve a page that walks a case, and its routes for programs",
        "It keeps no case and logs no value. The routes are described at /openapi.json.",
        None,
    )
    add_serve(serve)
    commands.add_parser(
        "reproduce",
        help="run the pipeline that reproduces the two papers",
        usage="cwcf reproduce [SNAKEMAKE ARGUMENTS]",
        description=(
            "Run the pipeline in this folder, on all cores unless told otherwise. The report is"
            " results/quick/report.html."
        ),
        epilog="Example: cwcf reproduce wine --cores 2 --config preset=smoke",
    )
    return main
