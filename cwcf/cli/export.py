"""cwcf export"""

import sys
from argparse import Namespace
from pathlib import Path
from zipfile import is_zipfile

from cwcf.cli.output import check_output
from cwcf.cli.shared import open_model
from cwcf.export.formats import ending_of, export, upgrade


def run(options: Namespace) -> None:
    ending_of(options.output)
    check_output(options.output, options)
    name = Path(options.model).stem
    if Path(options.model).suffix.lower() == ".json" and not is_zipfile(options.model):
        upgrade(options.model, options.output)
    else:
        model = open_model(options)
        export(model, options.output, options.title or name, options.font, options.hints)
    print(f"Saved {options.output}.", file=sys.stderr)
