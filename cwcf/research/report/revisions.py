"""Saying which figures come from an earlier revision of a method, or from earlier settings."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import TypeVar

from matplotlib.text import Text

from cwcf.evidence.pages.style import Figure
from cwcf.evidence.pages.tables import Table
from cwcf.research.records import RunRecord
from cwcf.research.report.results import Results

Item = TypeVar("Item", bound=Table | Figure)


def is_older(run: RunRecord) -> bool:
    return run["revision"] != run["current_revision"]


def is_outdated(run: RunRecord) -> bool:
    return is_older(run) or bool(run.get("changed_settings"))


def _difference(run: RunRecord) -> str:
    if is_older(run):
        return f"revision {run['revision']}, not of the current one"
    return "earlier settings: " + ", ".join(
        f"{name} {run['settings'][name]} where now it is {value}"
        for name, value in run["changed_settings"].items()
    )


def _named_in(text: str, titles: set[str]) -> set[str]:
    """Returns the titles that occur in `text`. "Forest, 2 classes" does not count as "Forest"."""
    longest_first = sorted(titles, key=len, reverse=True)
    return set(re.findall("|".join(map(re.escape, longest_first)), text))


def notes(results: Results, text: str | None = None, study: str | None = None) -> list[str]:
    """Sentences on the methods that are shown at an earlier revision or with earlier settings.

    `text` keeps only the methods that it names and, if it names any, those datasets. `study` keeps
    only that study's runs.
    """
    shown = [run for run in results.runs if study in (None, run["study"])]
    older = [run for run in shown if is_outdated(run)]
    if text is not None:
        words = set(re.findall(r"\w+", text.lower()))
        named = _named_in(text, {results.title(run["dataset"]) for run in shown})
        older = [run for run in older if run["method"].lower() in words]
        older = [run for run in older if results.title(run["dataset"]) in named or not named]
    runs_by_kind: dict[tuple[str, str], list[RunRecord]] = defaultdict(list)
    for run in older:
        runs_by_kind[_difference(run), run["method"]].append(run)
    methods_by_clause: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (clause, method), runs in runs_by_kind.items():
        everywhere = len(runs) == sum(run["method"] == method for run in shown)
        methods_by_clause[clause, "" if everywhere else f" ({_places(results, runs)})"].append(
            method
        )
    return [
        f"The figures of {', '.join(methods)}{places} are those of {clause}."
        for (clause, places), methods in methods_by_clause.items()
    ]


def _places(results: Results, runs: list[RunRecord]) -> str:
    """Lists the studies and datasets of `runs`, as in "costly: Wine, Heart; tradeoff: Yeast"."""
    titles: dict[str, dict[str, None]] = defaultdict(dict)
    for run in runs:
        titles[run["study"]][results.title(run["dataset"])] = None
    return "; ".join(f"{study}: {', '.join(names)}" for study, names in titles.items())


def labelled(item: Item, results: Results, study: str | None = None) -> Item:
    """Returns the table or figure with notes on any outdated methods added to its caption."""
    if not any(map(is_outdated, results.runs)):
        return item
    shown = []
    if isinstance(item, Table):
        shown = [*item.header, *(str(cell) for row in item.rows for cell in row)]
    elif isinstance(item, Figure) and item.canvas:
        shown = [text.get_text() for text in item.canvas.findobj(Text)]
    added = notes(results, " ".join([item.name.replace("_", " "), item.title, *shown]), study)
    return replace(item, caption=" ".join([item.caption, *added]).strip())
