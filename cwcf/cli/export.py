"""cwcf export"""

import sys
from argparse import Namespace
from pathlib import Path

from cwcf.cli.output import check_output
from cwcf.cli.shared import open_model
from cwcf.export.formats import ending_of, export


def run(options: Namespace) -> None:
    ending_of(options.output)
    check_output(options.output, options)
    name = Path(options.model).stem
    export(open_model(options), options.output, options.title or name, options.font, options.hints)
    print(f"Saved {options.output}.", file=sys.stderr)
