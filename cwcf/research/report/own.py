"""The report's section on cwcf's own methods, compared with each other and with the papers'."""

from collections import Counter
from dataclasses import replace
from statistics import fmean

import numpy as np

from cwcf.data.source import sources
from cwcf.evidence.pages.cases import cases_table
from cwcf.evidence.pages.purchase_plots import draw_purchases
from cwcf.evidence.pages.style import Figure, panels
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.learners.methods import methods as registered_methods
from cwcf.research import stats
from cwcf.research.report import parts, poster
from cwcf.research.report.cells import ABSENT, ours
from cwcf.research.report.leads import ABLATION, leads_table
from cwcf.research.report.results import FEWEST_SEEDS, Results, hardware

OWN = ["auto", "panel", "protocol", "running_score", "mixture", "cascade", "lookahead"]


def main_agents(results: Results, dataset: str | None = None) -> list[str]:
    """The agents of the study `costly`, without the ablations of lookahead and of the DQN."""
    methods = results.methods_of("costly", dataset)
    return [method for method in methods if not method.startswith((ABLATION, "dqn_"))]


def titled(results: Results, dataset: str) -> str:
    return results.title(dataset) + " (total cost)" * (results.headline(dataset) == "total_cost")


def choices(results: Results, dataset: str, seeds: list[int]) -> Cell:
    """Counts the learners that the method `auto` chose on these seeds: "protocol 4, panel 1"."""
    runs = results.of("costly", dataset, "auto")
    counts = Counter(run["chosen"] for run in runs if run["seed"] in seeds)
    text = ", ".join(f"{name} {count}" for name, count in counts.most_common())
    return Cell(text) if text else ABSENT


def returns_table(results: Results, methods: list[str]) -> Table:
    """Tabulates each method's mean test return on each dataset, over all the seeds that it ran."""
    datasets = results.datasets_of("costly")

    def cell(dataset: str, method: str) -> Cell:
        found = results.estimate("costly", dataset, method, results.headline(dataset))
        shown = ours(found, "return")
        if found and len(found.values) >= FEWEST_SEEDS:
            return replace(shown, note=f"{shown.note} ({len(found.values)})")
        return shown

    rows: list[list[Cell | str]] = [
        [method, *(cell(name, method) for name in datasets)] for method in methods
    ]
    caption = (
        f"{parts.INTERVALS}, whose number is in parentheses. Means over different seeds meet splits"
        " of different difficulty, so the best here need not be the best on shared seeds. A higher"
        " return is better, and a lower total cost."
    )
    header = ["method", *(titled(results, name) for name in datasets)]
    return Table("agent_returns", "Every agent: test return", caption, header, rows)


def own_table(results: Results) -> Table:
    """Tabulates the test returns of cwcf's own methods, over the seeds that they all ran."""
    rows: list[list[Cell | str]] = []
    for dataset in results.datasets_with("costly", OWN):
        metric = results.headline(dataset)
        scores = [results.scores("costly", dataset, method, metric) for method in OWN]
        seeds = sorted(set.intersection(*(set(by_seed) for by_seed in scores if by_seed)))
        cells = [
            ours(
                stats.bca([by_seed[seed] for seed in seeds]) if by_seed and seeds else None, metric
            )
            for by_seed in scores
        ]
        rows.append([titled(results, dataset), *cells, choices(results, dataset, seeds)])
    caption = (
        f"{parts.INTERVALS}, on the seeds that they share. A higher return is better, and a"
        " lower total cost. The last column counts seeds."
    )
    header = ["dataset", *OWN, "auto chose"]
    return Table("own_returns", "Our own agents: test return", caption, header, rows)


def best_possible_table(results: Results, methods: list[str]) -> Table:
    """Tabulates the test returns on generated datasets, beside the known best possible return."""
    bounds = {
        name: best
        for name in parts.listed(results, "costly")
        if not results.datasets[name]["user_supplied"] and (best := sources()[name].best_return)
    }
    best_cells = (
        Cell(f"{low:g}" if low == high else f"{low:g} to {high:g}", style="clear")
        for low, high in bounds.values()
    )
    rows: list[list[Cell | str]] = [["best possible", *best_cells]]
    for method in methods:
        found = (results.estimate("costly", name, method, "return") for name in bounds)
        rows.append([method, *(ours(estimate, "return") for estimate in found)])
    caption = (
        f"{parts.INTERVALS}. The best return is worked out from the distribution that generates the"
        " rows, exactly or within bounds. A method can pass it only by the luck of its test rows."
    )
    header = ["method", *map(results.title, bounds)]
    title = "Generated data: test return beside the best possible"
    return Table("best_possible", title, caption, header, rows if bounds else [])


def ablations_table(results: Results) -> Table:
    ablations = [method for method in results.methods_of("costly") if method.startswith(ABLATION)]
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
            [rival for rival in results.methods_of(study) if not rival.startswith(ABLATION)],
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
        # Times from different machines do not compare, so take the median on the commonest one.
        machine = max(map(hardware, runs), key=counts.__getitem__)
        seconds = np.median([run["fit_seconds"] for run in runs if hardware(run) == machine])
        return Cell(f"{seconds:.1f}", marks[machine])

    rows: list[list[Cell | str]] = [
        [method, *(cell(name, method) for name in datasets)] for method in methods
    ]
    devices = "; ".join(f"{mark} {name}".strip() for name, mark in marks.items())
    caption = f"CPU seconds of one fit, the median over seeds. Device: {devices or 'none'}."
    reusable = {name for name, method in registered_methods().items() if method.any_terms}
    if shown := [method for method in methods if method in reusable]:
        caption += f" With these, one fit also serves other prices: {', '.join(shown)}."
    return Table(
        "fit_times", "Time to fit", caption, ["method", *map(results.title, datasets)], rows
    )


def purchases_figure(results: Results, method: str) -> Figure:
    datasets = results.datasets_with("costly", [method])
    canvas = None
    if datasets:
        canvas, axes = panels([results.title(dataset) for dataset in datasets], 3.2, most=2)
        for dataset, panel in zip(datasets, axes, strict=True):
            draw_purchases(panel, results.of("costly", dataset, method)[0]["purchases"])
    caption = "Per cent of the test rows that buy each feature at each step, for the first seed."
    return Figure(f"{method}_purchases", f"What {method} buys, step by step", caption, canvas)


def leaders(results: Results, datasets: list[str]) -> list[str]:
    """A sentence that names the best agent on each of `datasets`, or none if none has a rival."""
    clauses = []
    for dataset in datasets:
        metric = results.headline(dataset)
        found = {
            method: results.scores("costly", dataset, method, metric)
            for method in main_agents(results, dataset)
        }
        # A method with more seeds than the others must not win by the luck of its splits.
        if len(found) > 1 and (seeds := set.intersection(*map(set, found.values()))):
            means = {
                name: fmean(by_seed[seed] for seed in seeds) for name, by_seed in found.items()
            }
            best = (min if metric == "total_cost" else max)(means, key=means.__getitem__)
            score = f"{metric.replace('_', ' ')} {means[best]:.2f}"
            if len(seeds) < FEWEST_SEEDS:
                score += f", on {len(seeds)} of the {FEWEST_SEEDS} seeds that it takes to judge"
            clauses.append(f"{best} on {results.title(dataset)} ({score})")
    opening = "The best mean over the seeds that all agents share is that of"
    return [f"{opening} {'; '.join(clauses)}."] if clauses else []


def section(results: Results) -> parts.Section:
    paragraphs = [
        "Nothing from here on is in the two works. Panel buys one fixed set of features. Protocol"
        " is a small decision tree that buys as it goes. A running score adds up points until the"
        " total is decisive. Mixture models each class as a few Gaussian clusters. A cascade is a"
        " row of boosted models on ever larger panels. Lookahead is a network that learns what each"
        " purchase is worth, the purchases after it included. Auto, the library's default, takes"
        " the simplest of these whose estimated cost is within noise of the best. It sees no test"
        " row. Dime, gdfs and aaco are recent rivals. Dime (Gadgil, Covert and Lee, 2024) buys the"
        " most information for the money. Gdfs (Covert and others, 2023) trains a network to pick"
        " the next feature. Aaco (Valancius, Lennon and Oliva, 2024) tries sets of features on the"
        " nearest training rows.",
        *leaders(results, results.datasets_of("costly")),
    ]
    leading = main_agents(results)
    rivals = ["protocol", "lookahead", "dime", "greedy_subset", "budget_prune", "all_features"]
    compared = results.datasets_with("tradeoff", ["auto", "panel"])  # the next figure has the rest
    items: list[Table | Figure] = [
        parts.estimates_figure(
            results, "lookahead_returns", "Every agent, side by side", "costly", leading
        ),
        returns_table(results, leading),
        best_possible_table(results, leading),
        own_table(results),
        *tables_of_leads(results, "auto"),
        *tables_of_leads(results, "lookahead"),
        poster.curves_figure(
            results,
            "own_curves",
            "Our own agents' curves, each from one fit",
            {dataset: [*OWN, "all_features"] for dataset in compared},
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
        for run in [run for run in results.of("costly", name, "lookahead") if "cases" in run][:1]:
            title = f"Lookahead's worked cases: {results.title(name)}"
            items.append(cases_table(f"lookahead_cases_{name}", title, run["cases"]))
    return parts.Section("lookahead", "Ours: auto and its candidates", paragraphs, items)
