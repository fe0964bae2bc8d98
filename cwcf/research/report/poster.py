"""The report's section on the poster of Janisch et al.: curves of accuracy against spending."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cwcf.evidence.pages.purchase_plots import draw_histogram
from cwcf.evidence.pages.style import Figure, add_legend, panels
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research import stats
from cwcf.research.report import parts, plots
from cwcf.research.report.cells import ABSENT, DOES_NOT_APPLY, ours
from cwcf.research.report.fidelity import POSTER_AGENT
from cwcf.research.report.looks import look
from cwcf.research.report.results import Results

PUBLISHED = {  # features, classes; training / validation / test rows; prices
    "mnist": "784, 10; 50k / 10k / 10k; uniform",
    "cifar": "400, 10; 40k / 10k / 10k; uniform",
    "cifar2": "400, 2; 40k / 10k / 10k; uniform",
    "forest": "54, 7; 200k / 81k / 300k; uniform",
    "forest2": "54, 2; 200k / 81k / 300k; uniform",
    "miniboone": "50, 2; 45k / 19k / 65k; uniform",
    "wine": "13, 3; 70 / 30 / 78; variable",
    "yeast": "8, 10; 600 / 200 / 684; variable",
}
LARGE = ("mnist", "cifar", "cifar2", "forest", "forest2")
VARIANTS = ["retrace", "retrace_pretrained", "retrace_hpc", "retrace_pretrained_hpc"]
CURVES = (
    "Test points of the lambdas that lie on the validation hull. With several seeds, the mean of"
    " their curves at each spending."
)


def datasets_table(results: Results) -> Table:
    rows: list[list[Cell | str]] = []
    for name in parts.listed(results, "tradeoff"):
        own = ABSENT
        for facts in [run["data"] for run in results.of("tradeoff", name)][:1]:
            prices = "variable" if facts["uneven_prices"] else "uniform"
            own = Cell(
                f"{facts['features']}, {facts['classes']}; {' / '.join(map(str, facts['sizes']))};"
                f" {prices}"
            )
        rows.append([results.title(name), own, Cell(PUBLISHED.get(name, ""), style="published")])
    caption = "Features, classes; training / validation / test rows; prices."
    return Table(
        "poster_table_2",
        "Poster, Table 2: the datasets",
        caption,
        ["dataset", "ours", "published"],
        rows,
    )


def areas_table(results: Results) -> Table:
    datasets = results.datasets_of("tradeoff")
    methods = list(
        dict.fromkeys(run["method"] for run in results.runs if run["study"] == "tradeoff")
    )

    def cell(dataset: str, method: str) -> Cell:
        if results.does_not_apply("tradeoff", dataset, method):
            return DOES_NOT_APPLY
        runs = results.of("tradeoff", dataset, method)
        found = ours(results.estimate("tradeoff", dataset, method, "area"), "area")
        marks = sorted(
            {variant for run in runs for row in run["test"] if (variant := row.get("variant"))}
        )
        return Cell(found.text, " ".join([found.note, *marks]), found.style, found.link)

    caption = (
        "The area between a curve and the majority rate, from no spending to full spending; 1"
        f" would be perfect answers for free. {parts.AREA_ENDS} {parts.INTERVALS}. Adapt-Gbrt"
        " takes only two classes. On large datasets boosted trees stand in for the SVM, as the"
        " HPC too."
    )
    rows: list[list[Cell | str]] = [
        [method, *(cell(name, method) for name in datasets)] for method in methods
    ]
    return Table(
        "poster_areas",
        "Area under each curve",
        caption,
        ["method", *map(results.title, datasets)],
        rows,
    )


def mean_tradeoff(points: pd.DataFrame) -> tuple[list[float], list[stats.Estimate]]:
    """Averages the seeds' trade-off curves, and returns spendings and estimates of accuracy.

    As in `statistics.area`, each seed's curve starts at the majority rate and stays level after its
    last point.
    """
    curves = [seed.sort_values("spent") for _, seed in points.groupby("seed")]
    if len(curves) == 1:
        return curves[0]["spent"].tolist(), [
            stats.bca([accuracy]) for accuracy in curves[0]["accuracy"]
        ]
    first, last = np.mean([curve["spent"].iloc[[0, -1]] for curve in curves], axis=0)
    spent = np.unique(np.linspace(first, last, 8))
    accuracies = [
        np.interp(spent, [0, *curve["spent"]], [curve["majority"].iloc[0], *curve["accuracy"]])
        for curve in curves
    ]
    return spent.tolist(), [stats.bca(by_seed) for by_seed in np.transpose(accuracies)]


def draw_tradeoffs(axes: Axes, results: Results, dataset: str, methods: list[str]) -> None:
    for method in methods:
        points = results.curves(dataset, method)
        if method in ("svm", "all_features") and len(points):
            plots.draw_level(axes, method, points["accuracy"].mean())
        elif len(points):
            several = points["seed"].nunique() > 1
            plots.draw_curve(axes, method, *mean_tradeoff(points), interpolated=several)
    majority = np.mean([run["data"]["majority"] for run in results.of("tradeoff", dataset)])
    axes.set(xlabel="mean spending", ylabel=f"test accuracy (majority {majority:.2f})")
    axes.set_xlim(left=0)


def curves_figure(results: Results, name: str, title: str, methods: dict[str, list[str]]) -> Figure:
    """Draws a panel of trade-off curves for each dataset. `methods` lists those to draw in each."""
    canvas = None
    if methods:
        canvas, axes = panels([results.title(dataset) for dataset in methods], 3.1)
        for dataset, panel in zip(methods, axes, strict=True):
            draw_tradeoffs(panel, results, dataset, methods[dataset])
        add_legend(canvas)
    return Figure(name, title, f"{CURVES} {plots.BANDS} Dashed lines buy everything.", canvas)


def tradeoff_figure(results: Results, name: str, title: str, methods: list[str]) -> Figure:
    """Draws accuracy against spending on each dataset, for `methods` and the poster's agent."""
    by_dataset = {
        dataset: [*methods, results.full_agent(dataset)]
        for dataset in results.datasets_of("tradeoff")
        if {*methods, *VARIANTS} & set(results.methods_of("tradeoff", dataset))
    }
    return curves_figure(results, name, title, by_dataset)


def extensions_figure(results: Results) -> Figure:
    datasets = [
        dataset
        for dataset in results.datasets_of("tradeoff")
        if len(set(VARIANTS) & set(results.methods_of("tradeoff", dataset))) > 1
    ]
    canvas = None
    if datasets:
        canvas, axes = panels(
            [results.title(dataset) for dataset in datasets for _ in range(2)], most=2
        )
        for dataset, curves, learning in zip(datasets, axes[::2], axes[1::2], strict=True):
            draw_tradeoffs(curves, results, dataset, VARIANTS)
            by_method = {method: results.of("tradeoff", dataset, method) for method in VARIANTS}
            lambdas = sorted({run["lambdas"][0] for runs in by_method.values() for run in runs})
            middle = lambdas[len(lambdas) // 2]
            for method, all_runs in by_method.items():
                if runs := [run for run in all_runs if run["lambdas"] == [middle]]:
                    plots.draw_curve(
                        learning, method, *parts.mean_curve(runs, 0, -1 / runs[0]["mistake"])
                    )
            learning.set(
                xlabel=f"updates after any pre-training, at lambda {middle:g}",
                ylabel="validation reward",
            )
        add_legend(canvas)
    caption = f"Left: {CURVES} Right: learning curves. {plots.BANDS}"
    return Figure(
        "poster_figure_2", "Poster, Figure 2: what pre-training and the HPC bring", caption, canvas
    )


def histogram_figure(results: Results) -> Figure:
    datasets = [
        dataset
        for dataset in results.datasets_of("tradeoff")
        if results.of("tradeoff", dataset, results.full_agent(dataset))
    ]
    canvas, caption = None, ""
    if datasets:
        dataset = (
            "miniboone"
            if "miniboone" in datasets
            else max(datasets, key=lambda name: results.of("tradeoff", name)[0]["data"]["sizes"][2])
        )
        runs = results.of("tradeoff", dataset, method := results.full_agent(dataset))
        histograms = [
            histogram
            for run in runs
            if run["seed"] == runs[0]["seed"]
            for histogram in run["histograms"]
        ]
        canvas, axes = panels([f"lambda {histogram[0]:g}" for histogram in histograms], 2.2)
        for (_, counts), panel in zip(histograms, axes, strict=True):
            draw_histogram(panel, counts, look(method)["color"])
        caption = f"{method} on the test rows of {results.title(dataset)}, seed {runs[0]['seed']}."
    return Figure("poster_histogram", "Poster: how many features a row gets", caption, canvas)


def short_trainings(results: Results) -> list[str]:
    """Returns a warning if, on a large dataset, the agent had less training than its authors'."""
    short = [
        dataset
        for dataset in LARGE
        for run in results.of("tradeoff", dataset, results.full_agent(dataset))[:1]
        if run["settings"]["batch"] < POSTER_AGENT["batch"]
    ]
    titles = "; ".join(map(results.title, short))
    warning = (
        f"The poster's agent had far less training than its authors give it on: {titles}. Its"
        " curves there understate the method."
    )
    if "mnist" in short:
        warning += (
            " On MNIST a short training only makes it buy more, so the checkpoint that is tested is"
            " an early one, and buys about as much at every lambda."
        )
    return [warning] if short else []


def section(results: Results) -> parts.Section:
    paragraphs = [
        "Lambda is what a unit of price weighs against a mistake; each lambda gives one point of a"
        " curve. The poster publishes its results only as curves, which we do not redraw.",
        *short_trainings(results),
    ]
    rivals = ["linear_q", "plain_dqn", "adapt_gbrt", "budget_prune", "svm", "all_features"]
    items: list[Table | Figure] = [
        datasets_table(results),
        tradeoff_figure(
            results, "poster_figure_1", "Poster, Figure 1: accuracy against spending", rivals
        ),
        areas_table(results),
        extensions_figure(results),
        histogram_figure(results),
    ]
    return parts.Section("poster", "The poster: accuracy against cost", paragraphs, items)
