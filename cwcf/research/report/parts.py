"""Tables and figures that more than one chapter has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cwcf.evidence.pages.style import Figure, add_legend, panels
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research import stats
from cwcf.research.records import RunRecord
from cwcf.research.report import plots
from cwcf.research.report.against_published import MARKS, marked
from cwcf.research.report.cells import ours, theirs
from cwcf.research.report.comparisons import Comparison, mean_differences
from cwcf.research.report.results import STAND_INS, THESIS, Results, thesis_figures

METRICS = {
    "return": "test return",
    "total_cost": "test total cost (lower is better)",
    "accuracy": "test accuracy",
    "mean_accuracy": "test accuracy, the mean over all budgets or sizes",
    "mean_return": "test return, the mean over all shares of holes",
    "mean_total_cost": "test total cost, the mean over all shares of holes",
    "shared_return": "test return under the shared predictor",
    "shared_total_cost": "test total cost under the shared predictor",
    "area": "area under the curve",
}
INTERVALS = "Means over seeds, with 95% BCa intervals from resampling the seeds"

AREA_ENDS = (
    "For its area, a curve runs straight from the majority rate to its first point, and stays"
    " level after its last. The figures draw neither stretch. So a method with no cheap point"
    " loses area, even where it is the more accurate."
)


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    paragraphs: list[str]
    items: Sequence[Table | Figure]


def count_of_runs(results: Results, study: str, methods: Sequence[str]) -> str:
    counts = {
        len({run["seed"] for run in runs})
        for dataset in results.datasets_of(study)
        for method in methods
        if (runs := results.of(study, dataset, method))
    }
    if not counts:
        return "no run yet"
    return (
        f"{min(counts)} to {max(counts)} seeds"
        if len(counts) > 1
        else f"{min(counts)} seed{'s' * (min(counts) != 1)}"
    )


def listed(results: Results, study: str) -> list[str]:
    """Returns the names of the study's datasets, including those that were not run."""
    return [name for name, about in results.datasets.items() if study in about["studies"]]


def thesis_table(results: Results, number: str, methods: list[str], metric: str) -> Table:
    """Builds the thesis's table `number`: each method's `metric` beside its published figure.

    It has a row for each dataset.
    """
    published = {method for _, method, _ in thesis_figures()}
    columns: dict[str, bool] = {}  # by method: whether a published column follows it
    for method in methods:
        name = method if results.of("costly", None, method) else STAND_INS.get(method, method)
        is_our_variant = method in STAND_INS.values()
        columns.setdefault(name, STAND_INS.get(method, method) in published and not is_our_variant)
    rows: list[list[Cell | str]] = []
    for dataset in listed(results, "costly"):
        if dataset not in THESIS and not results.of("costly", dataset):
            continue
        own = results.headline(dataset) if metric == "return" else metric
        row: list[Cell | str] = [results.title(dataset) + " (total cost)" * (own != metric)]
        for method, is_published in columns.items():
            figure = results.published(dataset, method, own) if is_published else None
            if figure is None:
                row.append(ours(results.estimate("costly", dataset, method, own), own))
            else:
                row.append(marked(results, "costly", dataset, method, own))
            row += [theirs(figure, own)] * is_published
        rows.append(row)
    header = [
        f"{method}, {side}"
        for method, is_published in columns.items()
        for side in ("ours", "published")[: 1 + is_published]
    ]
    caption = f"{INTERVALS}; {count_of_runs(results, 'costly', list(columns))}. {MARKS}"
    caption += "".join(
        f" On {results.title(dataset)}, {run} stands in for {method}."
        for method in columns
        for dataset in THESIS
        if (run := results.available("costly", dataset, method)) != method
    )
    if metric == "return":
        caption += (
            " Return is 200 x accuracy - 100 - 3 x features. With real prices the total cost stands"
            " here, and lower is better."
        )
    name, title = f"table_{number.replace('.', '_')}", f"Table {number}: {METRICS[metric]}"
    return Table(name, title, caption, ["dataset", *header], rows)


def estimates_figure(
    results: Results,
    name: str,
    title: str,
    study: str,
    methods: list[str],
) -> Figure:
    """Draws each method's estimate, with a panel for each dataset and a row for each method."""
    datasets, canvas = results.datasets_with(study, methods), None
    if datasets:
        canvas, axes = panels(
            [results.title(dataset) for dataset in datasets], 0.9 + 0.22 * len(methods), most=2
        )
        for dataset, panel in zip(datasets, axes, strict=True):
            own = results.measure(study, dataset)
            found = {method: results.estimate(study, dataset, method, own) for method in methods}
            plots.draw_estimates(
                panel,
                {method: estimate for method, estimate in found.items() if estimate},
                METRICS[own],
            )
    caption = (
        f"{plots.BARS} Here: {count_of_runs(results, study, methods)}. Splits differ in"
        " difficulty, so rank close methods by their paired differences."
    )
    return Figure(name, title, caption, canvas)


def mean_curve(
    runs: list[RunRecord], offset: float, factor: float
) -> tuple[list[float], list[stats.Estimate]]:
    """Returns the mean learning curve: update counts, and estimates of offset + factor * cost.

    The cost is that on validation rows, and the curve ends where the shortest run did.
    """
    points = list(zip(*(run["curve"] for run in runs), strict=False))
    return [by_seed[0][0] for by_seed in points], [
        stats.bca([offset + factor * point[1] for point in by_seed]) for by_seed in points
    ]


def learning_curves(results: Results, number: str, agents: list[str]) -> Figure:
    datasets = [
        dataset
        for dataset in results.datasets_of("costly")
        if results.of("costly", dataset, agents[-1])
    ]
    canvas = None
    if datasets:
        canvas, axes = panels([results.title(dataset) for dataset in datasets])
        for dataset, panel in zip(datasets, axes, strict=True):
            offset, factor = (100, -1) if results.headline(dataset) == "return" else (0, 1)
            settled = []
            for method in agents:
                if runs := results.of("costly", dataset, method):
                    x, estimates = mean_curve(runs, offset, factor)
                    plots.draw_curve(panel, method, x, estimates)
                    settled += [estimate.mean for estimate in estimates[len(x) // 4 :]]
            for method in ("rfe_mlp", "all_features"):
                rows = [
                    row
                    for run in results.of("costly", dataset, method)
                    for row in run["validation"]
                ]
                if costs := [row["value"] for row in rows if row["metric"] == "total_cost"]:
                    settled.append(offset + factor * float(np.mean(costs)))
                    plots.draw_level(panel, method, settled[-1])
            margin = 0.15 * np.ptp(settled) + 0.1
            label = "validation return" if offset else "validation total cost"
            panel.set(
                xlabel="updates", ylabel=label, ylim=(min(settled) - margin, max(settled) + margin)
            )
            panel.locator_params(axis="x", nbins=5)
        add_legend(canvas)
    caption = (
        f"{plots.BANDS} Here: {count_of_runs(results, 'costly', agents)}. The axis leaves out the"
        " poor start. The dashed baselines were chosen on these same rows, which flatters them."
    )
    return Figure(
        f"figure_{number.replace('.', '_')}", f"Figure {number}: learning curves", caption, canvas
    )


def poolable(results: Results, datasets: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Returns the `datasets` to average over, for a comparison with a mean in the thesis.

    A dataset counts if it is among `wanted`, those in the thesis's mean, and has not been replaced
    by a user's table of another shape. The list is empty if fewer than two count.
    """
    found = [name for name in datasets if name in wanted and results.is_original(name)]
    return found if len(found) > 1 else []


def mean_over(
    results: Results, study: str, datasets: Sequence[str], method: str, metric: str
) -> stats.Estimate | None:
    """Estimates a method's mean score over the datasets, from the seeds that ran on all of them.

    It returns None if there is no such seed.
    """
    against_zero = [Comparison(dataset, method, 0) for dataset in datasets]
    means = mean_differences(results, study, metric, against_zero)
    return stats.bca(list(means.values())) if means else None
