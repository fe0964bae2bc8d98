"""Every command's arguments and help."""

import argparse

import cwcf

TABLE = "a CSV, TSV, xlsx or Parquet file"


def _terms() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    terms = shared.add_argument_group(
        "terms (given to a fitted model, they replace its own with no refit)"
    )
    terms.add_argument(
        "--prices", metavar="FILE", help="a table of feature, price and optionally group, group_fee"
    )
    terms.add_argument(
        "--error-cost",
        metavar="NUMBER|FILE",
        help="what a wrong answer costs; in a table, rows are true classes and columns answers",
    )
    terms.add_argument("--budget", metavar="B", help="no row may spend more")
    terms.add_argument("--mean-budget", metavar="B", help="aim at this mean spending")
    shared.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, if a file leaves it open",
    )
    return shared


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(
        "cwcf",
        description=(
            "Classification when features cost something: what to measure next, and when to stop."
        ),
        epilog=(
            "Example: cwcf fit cases.csv --target outcome --prices prices.csv --error-cost 1000 -o"
            " model.cwcf"
        ),
    )
    main.add_argument("--version", action="version", version=f"cwcf {cwcf.__version__}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, more: str, table: str | None) -> argparse.ArgumentParser:
        own = commands.add_parser(
            name, parents=[_terms()], help=purpose, description=f"{purpose.capitalize()}. {more}"
        )
        if name != "fit":
            own.add_argument("model", metavar="MODEL", help="a file written by cwcf fit")
        if table:
            own.add_argument("table", metavar="TABLE", help=f"{TABLE} {table}")
        return own

    fit = command(
        "fit",
        "learn a model from a table",
        "Ends by saying what it achieves on rows that it held out.",
        "of past cases",
    )
    fit.add_argument(
        "--target", required=True, metavar="COLUMN", help="the column that holds the class"
    )
    fit.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    fit.add_argument(
        "--id", metavar="COLUMN", help="a column that names the rows; copied into later outputs"
    )
    for flag, purpose in [
        ("--ignore", "to leave out"),
        ("--categorical", "whose numbers are codes"),
    ]:
        fit.add_argument(
            flag,
            nargs="+",
            action="extend",
            default=[],
            metavar="COLUMNS",
            help=f"columns {purpose}, with commas between",
        )
    fit.add_argument(
        "--validation",
        metavar="TABLE",
        help="rows to stop and report on; then none of TABLE is held out",
    )
    fit.add_argument(
        "--effort",
        type=float,
        default=1.0,
        metavar="X",
        help="scales the training time (default 1)",
    )
    fit.add_argument("--seed", type=int, default=0, metavar="N", help="(default 0)")

    predict = command(
        "predict",
        "replay full records",
        "Writes each row's label, spent, bought and probabilities as CSV.",
        "in which a blank is unavailable",
    )
    next_ = command(
        "next",
        "say what to measure next in open cases",
        "Filled cells count as bought. Writes the next feature, or the label once there is none, as"
        " CSV.",
        "in which a blank is not measured yet, and the word 'unavailable' cannot be had",
    )
    for each in (predict, next_):
        each.add_argument("-o", "--output", metavar="OUT.csv", help="(default: standard output)")
        each.add_argument(
            "--id", metavar="COLUMN", help="a column to copy (default: the one given to fit)"
        )

    evaluate = command(
        "evaluate",
        "score a model on labelled records",
        "Use rows that it was not fitted on.",
        "with the target column",
    )
    evaluate.add_argument("--target", metavar="COLUMN", help="(default: the one given to fit)")
    evaluate.add_argument("--json", action="store_true", help="print JSON")
    evaluate.add_argument(
        "--report", metavar="OUT.html", help="also write a page for a decision maker"
    )

    command(
        "ask",
        "go through one case in the terminal",
        "Type each value, or nothing if it cannot be had.",
        None,
    )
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
