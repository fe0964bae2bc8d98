"""Our own agents, against each other and against all the others."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cwcf import stats
from cwcf.report import parts, plots, poster
from cwcf.report.cases import cases_table
from cwcf.report.claims import Claim, Comparison, judge
from cwcf.report.results import Results, hardware
from cwcf.report.style import Figure, panels
from cwcf.report.tables import ABSENT, DOES_NOT_APPLY, Cell, Table, ours

OWN = ["auto", "panel", "protocol", "lookahead"]
ABLATION = "lookahead_"  # how their names begin
OTHER_REVISION = Cell("another revision", style="absent")


def datasets_with(results: Results, study: str, methods: list[str]) -> list[str]:
    return [
        dataset
        for dataset in results.datasets_of(study)
        if {*methods} & {*results.methods_of(study, dataset)}
    ]


def choices(results: Results, dataset: str) -> Cell:
    """Which candidates auto took, as in "protocol 4, panel 1"."""
    counts = Counter(run["chosen"] for run in results.of("costly", dataset, "auto"))
    text = ", ".join(f"{name} {count}" for name, count in counts.most_common())
    return Cell(text) if text else ABSENT


def own_table(results: Results) -> Table:
    """Each dataset's means are over the seeds that its methods share, so that they compare."""
    rows: list[list[Cell | str]] = []
    for dataset in datasets_with(results, "costly", OWN):
        metric = results.headline(dataset)
        scores = [results.scores("costly", dataset, method, metric) for method in OWN]
        seeds = sorted(set.intersection(*(set(each) for each in scores if each)))
        cells = [
            ours(stats.bca([each[seed] for seed in seeds]) if each and seeds else None, metric)
            for each in scores
        ]
        title = results.title(dataset) + " (total cost)" * (metric == "total_cost")
        rows.append([title, *cells, choices(results, dataset)])
    caption = (
        f"{parts.INTERVALS}, on the seeds that they share. A higher return is better, and a"
        " lower total cost. The last column counts seeds."
    )
    header = ["dataset", *OWN, "auto chose"]
    return Table("own_returns", "Our four agents: test return", caption, header, rows)


def are_other_revisions(results: Results, study: str, dataset: str, pair: list[str]) -> bool:
    runs = [run for method in pair for run in results.of(study, dataset, method)]
    return len({run["revision"] for run in runs}) > 1


def leads(results: Results, study: str, dataset: str, method: str, rivals: list[str]) -> list[Cell]:
    """A cell for each rival, above 0 where `method` is better, for a cost as for a return."""
    metric = "area" if study == "tradeoff" else results.headline(dataset)
    pairs = [(rival, method) if metric == "total_cost" else (method, rival) for rival in rivals]
    claim = Claim("", "", study, metric, [Comparison(dataset, *pair, "open") for pair in pairs])
    cells = []
    for rival, finding in zip(rivals, judge(results, claim), strict=True):
        cell = ours(finding.difference, metric, signed=True)
        if results.does_not_apply(study, dataset, rival):
            cell = DOES_NOT_APPLY
        elif rival.startswith(ABLATION) and are_other_revisions(
            results, study, dataset, [method, rival]
        ):
            cell = OTHER_REVISION  # they would differ in more than the one part
        elif finding.verdict in ("ahead", "behind"):
            cell = Cell(cell.text, f"{cell.note} {finding.verdict}", "clear")
        cells.append(cell)
    return cells


def leads_table(
    results: Results, name: str, title: str, study: str, method: str, rivals: list[str]
) -> Table:
    rivals = [rival for rival in rivals if rival != method]
    datasets = [
        dataset
        for dataset in datasets_with(results, study, rivals)
        if results.of(study, dataset, method)
    ]
    columns = [leads(results, study, dataset, method, rivals) for dataset in datasets]
    rows: list[list[Cell | str]] = [list(row) for row in zip(rivals, *columns, strict=True)]
    caption = (
        f"Paired on shared splits; above 0, {method} is better. 95% BCa intervals from resampling"
        " the shared seeds; under 5 seeds, their number. Ahead and behind mark what is clear after"
        " Holm's correction within a dataset, and are withheld from runs too small to judge."
    )
    header = [f"{method} against", *map(results.title, datasets)]
    return Table(name, title, caption, header, rows if datasets else [])


def ablations_table(results: Results) -> Table:
    ablations = [each for each in results.methods_of("costly") if each.startswith(ABLATION)]
    title = "What each part of lookahead brings"
    table = leads_table(results, "lookahead_ablation", title, "costly", "lookahead", ablations)
    explained = (
        "Myopic values one purchase at a time; no alternation keeps the predictor on random masks;"
        " no blur adds no noise to the training rows."
    )
    return replace(table, caption=f"{table.caption} {explained}")


def tables_of_leads(results: Results, method: str) -> list[Table]:
    subjects = [
        ("differences", "costly", "return, or in total cost"),
        ("areas", "tradeoff", "the area under the curve"),
    ]
    return [
        leads_table(
            results,
            f"{method}_{ending}",
            f"{method.capitalize()}'s lead in {measure}",
            study,
            method,
            [each for each in results.methods_of(study) if not each.startswith(ABLATION)],
        )
        for ending, study, measure in subjects
    ]


def times_table(results: Results, methods: list[str]) -> Table:
    datasets = results.datasets_of("costly")
    counts = Counter(map(hardware, results.of("costly")))
    marks = {name: "†" * place for place, (name, _) in enumerate(counts.most_common())}

    def cell(dataset: str, method: str) -> Cell:
        runs = results.of("costly", dataset, method)
        if not runs:
            return ABSENT
        # Seconds on different machines share no median.
        machine = max(map(hardware, runs), key=counts.__getitem__)
        seconds = np.median([run["fit_seconds"] for run in runs if hardware(run) == machine])
        return Cell(f"{seconds:.1f}", marks[machine])

    rows: list[list[Cell | str]] = [
        [method, *(cell(name, method) for name in datasets)] for method in methods
    ]
    devices = "; ".join(f"{mark} {name}".strip() for name, mark in marks.items())
    caption = (
        f"CPU seconds of one fit, the median over seeds. Device: {devices or 'none'}."
        " A fit of auto, panel, protocol or lookahead also serves other prices."
    )
    return Table(
        "fit_times", "Time to fit", caption, ["method", *map(results.title, datasets)], rows
    )


def purchases_figure(results: Results, method: str) -> Figure:
    datasets = datasets_with(results, "costly", [method])
    canvas = None
    if datasets:
        canvas, axes = panels([results.title(each) for each in datasets], 3.2, most=2)
        for dataset, panel in zip(datasets, axes, strict=True):
            plots.draw_purchases(panel, results.of("costly", dataset, method)[0]["purchases"])
    caption = "Per cent of the test rows that buy each feature at each step, for the first seed."
    return Figure(f"{method}_purchases", f"What {method} buys, step by step", caption, canvas)


def section(results: Results) -> parts.Section:
    paragraphs = [
        "Nothing from here on is in the two works. Panel buys one fixed set of features. Protocol"
        " is a small decision tree that buys as it goes. Lookahead pairs a predictor, trained on"
        " the masks that it will meet, with a network that learns what each purchase is worth, the"
        " purchases after it included. Auto, the library's default, takes the simplest of the"
        " three whose estimated cost is within noise of the best. It sees no test row."
    ]
    leading = [
        each for each in results.methods_of("costly") if not each.startswith((ABLATION, "dqn_"))
    ]
    rivals = ["protocol", "lookahead", "greedy_subset", "budget_prune", "all_features"]
    compared = datasets_with(results, "tradeoff", ["auto", "panel"])  # the next figure has the rest
    items: list[Table | Figure] = [
        parts.estimates_figure(
            results, "lookahead_returns", "Every agent, side by side", "costly", leading
        ),
        own_table(results),
        *tables_of_leads(results, "auto"),
        *tables_of_leads(results, "lookahead"),
        poster.curves_figure(
            results,
            "own_curves",
            "Our four agents' curves, each from one fit",
            {each: [*OWN, "all_features"] for each in compared},
        ),
        poster.tradeoff_figure(
            results, "lookahead_curves", "Protocol and lookahead beside their rivals", rivals
        ),
        ablations_table(results),
        times_table(results, leading),
        purchases_figure(results, "auto"),
        purchases_figure(results, "lookahead"),
    ]
    for name in results.datasets_of("costly"):
        for run in results.of("costly", name, "lookahead")[:1]:
            title = f"Lookahead's worked cases: {results.title(name)}"
            items.append(cases_table(f"lookahead_cases_{name}", title, run["cases"]))
    return parts.Section(
        "lookahead", "Ours: auto, panel, protocol and lookahead", paragraphs, items
    )
