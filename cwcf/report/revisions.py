"""Saying which figures come from another revision of a method than the current one."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any, TypeVar

from matplotlib.text import Text

from cwcf.report.results import Results
from cwcf.report.style import Figure
from cwcf.report.tables import Table

Item = TypeVar("Item", bound=Table | Figure)


def is_older(run: dict[str, Any]) -> bool:
    return run["revision"] != run["current_revision"]


def notes(results: Results) -> dict[str, str]:
    """A sentence for each method that is shown at an older revision, with the places."""
    sentences = {}
    for method in dict.fromkeys(run["method"] for run in results.runs if is_older(run)):
        runs = [run for run in results.runs if run["method"] == method]
        older = [run for run in runs if is_older(run)]
        places: dict[str, dict[str, None]] = defaultdict(dict)
        for run in older:
            places[run["study"]][results.title(run["dataset"])] = None
        listed = "; ".join(f"{study}: {', '.join(titles)}" for study, titles in places.items())
        numbers = " or ".join(sorted({str(run["revision"]) for run in older}))
        sentences[method] = (
            f"The figures of {method}{f' ({listed})' * (len(older) < len(runs))} are those of its"
            f" revision {numbers}, not of the current revision {runs[0]['current_revision']}."
        )
    return sentences


def about(text: str, notes: dict[str, str]) -> list[str]:
    """The notes of the methods that `text` names."""
    words = set(re.findall(r"\w+", text.lower()))
    return [note for method, note in notes.items() if method.lower() in words]


def labelled(item: Item, notes: dict[str, str]) -> Item:
    """A table or figure whose caption ends in the notes of the methods that it shows."""
    if not notes:
        return item
    shown = []
    if isinstance(item, Table):
        shown = [*item.header, *(str(cell) for row in item.rows for cell in row)]
    elif isinstance(item, Figure) and item.canvas:
        shown = [each.get_text() for each in item.canvas.findobj(Text)]
    added = about(" ".join([item.name.replace("_", " "), item.title, *shown]), notes)
    return replace(item, caption=" ".join([item.caption, *added]).strip())
