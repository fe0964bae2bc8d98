"""Saying which figures come from another revision of a method than the current one."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import TypeVar

from matplotlib.text import Text

from cwcf.pages.style import Figure
from cwcf.pages.tables import Table
from cwcf.research.records import RunRecord
from cwcf.research.report.results import Results

Item = TypeVar("Item", bound=Table | Figure)


def is_older(run: RunRecord) -> bool:
    return run["revision"] != run["current_revision"]


def notes(results: Results, text: str | None = None, study: str | None = None) -> list[str]:
    """Sentences on the methods that are shown at an older revision.

    `text` keeps only the methods that it names, and `study` only that study's runs.
    """
    older = [run for run in results.runs if is_older(run) and study in (None, run["study"])]
    if text is not None:
        words = set(re.findall(r"\w+", text.lower()))
        older = [run for run in older if run["method"].lower() in words]
    by_revisions: dict[str, list[str]] = defaultdict(list)
    for method in dict.fromkeys(run["method"] for run in older):
        runs = [run for run in older if run["method"] == method]
        numbers = " or ".join(sorted({str(run["revision"]) for run in runs}))
        clause = f"revision {numbers}, not of the current revision {runs[0]['current_revision']}"
        everywhere = len(runs) == sum(run["method"] == method for run in results.runs)
        by_revisions[clause].append(
            method if everywhere else f"{method} ({_places(results, runs)})"
        )
    return [
        f"The figures of {', '.join(methods)} are those of {clause}."
        for clause, methods in by_revisions.items()
    ]


def _places(results: Results, runs: list[RunRecord]) -> str:
    """As in "costly: Wine, Heart; tradeoff: Yeast"."""
    titles: dict[str, dict[str, None]] = defaultdict(dict)
    for run in runs:
        titles[run["study"]][results.title(run["dataset"])] = None
    return "; ".join(f"{study}: {', '.join(each)}" for study, each in titles.items())


def labelled(item: Item, results: Results, study: str | None = None) -> Item:
    """A table or figure whose caption ends in the notes of the methods that it shows."""
    if not any(map(is_older, results.runs)):
        return item
    shown = []
    if isinstance(item, Table):
        shown = [*item.header, *(str(cell) for row in item.rows for cell in row)]
    elif isinstance(item, Figure) and item.canvas:
        shown = [each.get_text() for each in item.canvas.findobj(Text)]
    added = notes(results, " ".join([item.name.replace("_", " "), item.title, *shown]), study)
    return replace(item, caption=" ".join([item.caption, *added]).strip())
