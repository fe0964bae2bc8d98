"""Where the numbers come from, and which are absent or stale."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence

from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research.records import RunRecord, Training
from cwcf.research.report import libraries, revisions
from cwcf.research.report.departures import departures_table
from cwcf.research.report.parts import Section
from cwcf.research.report.results import Results, hardware


def _by_method(runs: Sequence[Training]) -> str:
    counts = Counter(run["method"] for run in runs)
    return ", ".join(f"{method} ({count})" for method, count in counts.items())


def gaps(results: Results) -> list[str]:
    """A sentence for each kind of result that is absent, stale or of an older revision."""
    notes = revisions.notes(results)
    if not_run := results.summary["not_run"]:
        notes.insert(0, f"{len(not_run):,} runs are absent.")
    if stale := [run for run in results.runs if run["stale"] and not revisions.is_older(run)]:
        notes.append(
            f"{len(stale)} runs are stale: made with other data or settings than today's."
            " They are shown all the same; run the pipeline to make them again:"
            f" {_by_method(stale)}."
        )
    for name, about in results.datasets.items():
        if about["published_shape"] and not results.is_original(name):
            notes.append(
                f"The table given as {name} lacks the original's shape, so no published figure"
                " stands beside it."
            )
    return notes


def section(results: Results) -> Section:
    made: dict[tuple[str, ...], list[RunRecord]] = defaultdict(list)
    for run in results.runs:
        settings = ", ".join(f"{key} {json.dumps(value)}" for key, value in run["settings"].items())
        made[
            run["study"],
            run["method"],
            f"{run['revision']}{' (stale)' * run['stale']}",
            run["commit"] or "unknown",
            hardware(run),
            settings,
        ].append(run)
    methods: list[list[Cell | str]] = [
        [
            f"{method} ({study})",
            ", ".join(dict.fromkeys(run["dataset"] for run in runs)),
            revision,
            commit,
            device,
            Cell(settings, style="prose"),
        ]
        for (study, method, revision, commit, device, settings), runs in made.items()
    ]
    data: list[list[Cell | str]] = []
    for name, about in results.datasets.items():
        if runs := [run for run in results.runs if run["dataset"] == name]:
            hashes, seeds = (
                ", ".join(map(str, sorted({run[key] for run in runs})))
                for key in ("data_hash", "seed")
            )
            data.append(
                [
                    results.title(name),
                    hashes,
                    Cell(seeds, style="prose"),
                    Cell(about["credit"], style="prose"),
                ]
            )
    paragraphs = [
        (
            "The works: Gabriel Baruque, Classification with Missing and Costly Features, doctoral"
            " thesis, PUC-Rio, 2024; and Jaromír Janisch, Tomáš Pevný and Viliam Lisý,"
            " Classification with Costly Features using Deep Reinforcement Learning, poster, 2019."
            " Figures marked as published are theirs."
        ),
        "runs.csv, beside this page, has each run's test accuracy, spending and cost.",
        *libraries.sentences(results),
    ]
    tables = [
        departures_table(results),
        Table(
            "provenance_data",
            "Data and credit",
            "",
            ["dataset", "data hash", "seeds", "credit"],
            data,
        ),
        Table(
            "provenance_methods",
            "Code, device and settings",
            "",
            ["method", "datasets", "revision", "commit", "device", "settings"],
            methods,
            "folded",
        ),
    ]
    return Section("provenance", "Provenance and departures", paragraphs, tables)
