"""Our own agent against all the others."""

from collections import Counter

import numpy as np

from cwcf.report import parts, plots, poster
from cwcf.report.cases import cases_table
from cwcf.report.claims import Claim, Comparison, judge
from cwcf.report.results import Results, hardware
from cwcf.report.style import Figure, panels
from cwcf.report.tables import ABSENT, DOES_NOT_APPLY, Cell, Table, ours

PARTS = "lookahead_"


def differences_table(
    results: Results, name: str, title: str, study: str, rivals: list[str], note: str = ""
) -> Table:
    datasets = [
        each
        for each in results.datasets_of(study)
        if {*rivals} & {*results.methods_of(study, each)}
    ]
    rows: list[list[Cell | str]] = [[rival] for rival in rivals]
    for dataset in datasets:
        metric = "area" if study == "tradeoff" else results.headline(dataset)
        # Put so that a positive difference favours lookahead, for a cost as for a return.
        pairs = [
            (rival, "lookahead") if metric == "total_cost" else ("lookahead", rival)
            for rival in rivals
        ]
        claim = Claim("", "", study, metric, [Comparison(dataset, *pair, "open") for pair in pairs])
        for rival, row, finding in zip(rivals, rows, judge(results, claim), strict=True):
            cell = ours(finding.difference, metric, signed=True)
            if results.does_not_apply(study, dataset, rival):
                cell = DOES_NOT_APPLY
            clear = finding.verdict in ("ahead", "behind")
            row.append(
                Cell(cell.text, f"{cell.note} {finding.verdict}", "clear") if clear else cell
            )
    caption = (
        "Paired on shared splits; above 0, lookahead is better. 95% BCa intervals from resampling"
        f" the seeds; {parts.count_of_runs(results, study, rivals)}. Ahead and behind mark"
        " what is clear after Holm's correction within a dataset, and are withheld from runs too"
        f" small to judge. {note}"
    )
    return Table(
        name, title, caption.strip(), ["lookahead against", *map(results.title, datasets)], rows
    )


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
        " Only lookahead's fit also serves other prices."
    )
    return Table(
        "fit_times", "Time to fit", caption, ["method", *map(results.title, datasets)], rows
    )


def purchases_figure(results: Results) -> Figure:
    runs = [
        found[0]
        for name in results.datasets_of("costly")
        if (found := results.of("costly", name, "lookahead"))
    ]
    canvas = None
    if runs:
        canvas, axes = panels([results.title(run["dataset"]) for run in runs], 3.2, most=2)
        for run, panel in zip(runs, axes, strict=True):
            plots.draw_purchases(panel, run["purchases"])
    caption = "Per cent of the test rows that buy each feature at each step, for the first seed."
    return Figure("lookahead_purchases", "What lookahead buys, step by step", caption, canvas)


def section(results: Results) -> parts.Section:
    paragraphs = [
        "Nothing from here on is in the two works. Lookahead pairs a predictor, trained on the"
        " masks that it will meet, with a planner that learns what each purchase is worth, the"
        " purchases after it included. One fit also serves other prices."
    ]
    costly, tradeoff = (
        [each for each in results.methods_of(study) if each != "lookahead"]
        for study in ("costly", "tradeoff")
    )
    ablations = [each for each in costly if each.startswith(PARTS)]
    rivals = [each for each in costly if each not in ablations]
    leading = [
        each for each in results.methods_of("costly") if not each.startswith((PARTS, "dqn_"))
    ]
    explained = (
        "Myopic values one purchase at a time; no alternation keeps the predictor on random masks;"
        " no blur trains on the real rows alone."
    )
    items: list[Table | Figure] = [
        parts.estimates_figure(
            results, "lookahead_returns", "Every agent, side by side", "costly", leading
        ),
        differences_table(
            results,
            "lookahead_differences",
            "Lookahead's lead in return, or in total cost",
            "costly",
            rivals,
        ),
        differences_table(
            results,
            "lookahead_areas",
            "Lookahead's lead in the area under the curve",
            "tradeoff",
            tradeoff,
        ),
        poster.tradeoff_figure(
            results,
            "lookahead_curves",
            "Lookahead's curve, from one fit",
            ["lookahead", "greedy_subset", "budget_prune", "all_features"],
        ),
        differences_table(
            results,
            "lookahead_ablation",
            "What each of its parts brings",
            "costly",
            ablations,
            explained,
        ),
        times_table(results, leading),
        purchases_figure(results),
    ]
    for name in results.datasets_of("costly"):
        for run in results.of("costly", name, "lookahead")[:1]:
            items.append(
                cases_table(
                    f"lookahead_cases_{name}", f"Worked cases: {results.title(name)}", run["cases"]
                )
            )
    return parts.Section("lookahead", "Ours: lookahead", paragraphs, items)
