"""Gather the selected runs into the one file that a report is made from."""

from pathlib import Path

from cwcf.files.atomic import write_json
from planning.plan import Plan
from planning.summary import gather


def main(config: str, target: str | None, absent: dict[str, str], output: str) -> None:
    summary = gather(Plan.load(config), target, absent)
    # Delete older summaries, so that returning to their selection rebuilds the report.
    for older in Path(output).parent.glob("*.json"):
        older.unlink()
    write_json(output, summary)
