"""The page of `compare`: a researcher's methods beside the runs that cwcf publishes."""

from pathlib import Path

from cwcf.evidence.pages.style import Figure, styled
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.evidence.pages.templating import render
from cwcf.files.atomic import write_text
from cwcf.research.records import Summary
from cwcf.research.report import parts, poster, revisions
from cwcf.research.report.build import write_items
from cwcf.research.report.cells import ours
from cwcf.research.report.leads import leads_table
from cwcf.research.report.results import Results

STUDIES = {
    "costly": ("Costly features", "test return, or in total cost where prices are real"),
    "missing": ("Missing values", "test accuracy with holes"),
    "tradeoff": ("Accuracy against cost", "the area under the curve"),
    "budget": ("Hard budgets", "test accuracy, as a mean over the budgets"),
    "holes": ("Training with holes", "test return, as a mean over the shares of holes"),
    "shared": ("One predictor for all", "test return under the shared predictor"),
    "transfer": ("A few rows of a new table", "test accuracy, as a mean over the numbers of rows"),
}
CURVES = ["lookahead", "dime", "budget_prune", "all_features"]  # more would hide the newcomer's


def means_table(results: Results, study: str, methods: list[str]) -> Table:
    measures = {name: results.measure(study, name) for name in results.datasets_of(study)}
    rows: list[list[Cell | str]] = [
        [
            method,
            *(
                ours(results.estimate(study, dataset, method, metric), metric)
                for dataset, metric in measures.items()
            ),
        ]
        for method in methods
    ]
    header = [
        f"{results.title(name)}: {parts.METRICS[metric]}" for name, metric in measures.items()
    ]
    return Table(f"{study}_means", "Each method", f"{parts.INTERVALS}.", ["method", *header], rows)


def section(results: Results, study: str, newcomers: list[str]) -> parts.Section:
    (title, measure), methods = STUDIES[study], results.methods_of(study)
    items: list[Table | Figure] = [
        leads_table(
            results,
            f"{study}_{name}_leads",
            f"The lead of {name} in {measure}",
            study,
            name,
            methods,
        )
        for name in newcomers
        if name in methods
    ]
    items.append(means_table(results, study, methods))
    items.append(parts.estimates_figure(results, f"{study}_means", "Side by side", study, methods))
    if study == "tradeoff":
        items.append(poster.tradeoff_figure(results, "curves", "The curves", [*newcomers, *CURVES]))
    items = [revisions.labelled(item, results, study) for item in items]
    return parts.Section(study, title, [], items)


def build(summary: Summary, newcomers: list[str], left_out: list[str], folder: Path) -> list[Table]:
    """Writes report.html, runs.csv, tables/ and figures/. Returns the tables of paired leads."""
    results = Results(summary)
    with styled():
        sections = [section(results, study, newcomers) for study in STUDIES if results.of(study)]
        items = [item for part in sections for item in part.items]
        write_items(items, folder)
    write_text(folder / "runs.csv", results.runs_table().to_csv(index=False, lineterminator="\n"))
    page = render(
        "cwcf.research.report",
        "compare.html",
        summary=summary,
        newcomers=newcomers,
        left_out=left_out,
        sections=sections,
    )
    write_text(folder / "report.html", page)
    return [item for item in items if isinstance(item, Table) and item.name.endswith("_leads")]
