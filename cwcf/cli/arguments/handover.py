"""The flags of the commands that hand a model over: `export` and `serve`."""

import argparse


def _add_hints(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--no-hints",
        dest="hints",
        action="store_false",
        help="make the page a questionnaire, with no reasons and no answer before the end",
    )


def add_export(export: argparse.ArgumentParser) -> None:
    export.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help=".svg or .pdf (a flowchart), .html (one offline page that walks a case), .json,"
        " .yaml (a protocol to edit) or .sql",
    )
    export.add_argument("--title", metavar="TEXT", help="(default: the model file's name)")
    _add_hints(export)
    export.add_argument(
        "--font",
        action="append",
        default=[],
        metavar="FILE",
        help="a .ttf, .otf or .ttc file, for letters in a PDF that no installed font has",
    )
    sql = export.add_argument_group("for a query (.sql)")
    sql.add_argument(
        "--dialect", metavar="NAME", help="duckdb, postgres, spark, bigquery or snowflake"
    )
    sql.add_argument("--table", dest="sql_table", metavar="NAME", help="to read (default: cases)")
    sql.add_argument(
        "--next", action="store_true", help="say what to order next; NULL is not measured yet"
    )
    sql.add_argument(
        "--id", metavar="COLUMN", help="a column to copy (default: the one given to fit)"
    )


def add_serve(serve: argparse.ArgumentParser) -> None:
    serve.add_argument(
        "--host", default="127.0.0.1", help="(default 127.0.0.1; others need --token-file)"
    )
    serve.add_argument(
        "--port", type=int, default=8000, metavar="N", help="(default 8000; 0 takes a free one)"
    )
    serve.add_argument("--title", metavar="TEXT", help="of the page")
    _add_hints(serve)
    serve.add_argument(
        "--audit",
        default="0",
        metavar="SHARE",
        help="this share of cases, drawn by name, gets every test",
    )
    serve.add_argument(
        "--token-file", metavar="FILE", help="holds the token that callers must send"
    )
