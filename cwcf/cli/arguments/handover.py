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
        " or .yaml (a protocol to edit)",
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
