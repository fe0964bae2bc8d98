"""Render the tables, the figures and the page."""

import json
from pathlib import Path

from cwcf.research.report.build import build


def main(summary: str, folder: str) -> None:
    build(json.loads(Path(summary).read_text()), Path(folder))
