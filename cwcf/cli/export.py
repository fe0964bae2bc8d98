"""`cwcf export`: writes a saved model as a flowchart, a web page, JSON, YAML or SQL."""

import sys
from argparse import Namespace
from pathlib import Path
from zipfile import is_zipfile

from cwcf.cli.output import check_output
from cwcf.cli.shared import open_model
from cwcf.errors import InputError
from cwcf.export.formats import ending_of, export, upgrade
from cwcf.files.atomic import atomic


def run(options: Namespace) -> None:
    is_sql = ending_of(options.output) == ".sql"
    if is_sql and not options.dialect:
        raise InputError("Say which engine the query is for, as in --dialect postgres.")
    if not is_sql and (options.dialect or options.sql_table or options.next or options.id):
        raise InputError("--dialect, --table, --next and --id are for a query. Give -o FILE.sql.")
    check_output(options.output, options)
    name = Path(options.model).stem
    if Path(options.model).suffix.lower() == ".json" and not is_zipfile(options.model):
        upgrade(options.model, options.output)
    elif is_sql:
        table = options.sql_table or "cases"
        query = open_model(options).to_sql(options.dialect, table, options.next, options.id)
        with atomic(options.output) as file:
            file.write(query.encode(errors="replace"))
    else:
        model = open_model(options)
        export(model, options.output, options.title or name, options.font, options.hints)
    print(f"Saved {options.output}.", file=sys.stderr)
