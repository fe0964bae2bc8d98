"""The studies that repeat each method along one axis, such as a hard budget."""

from dataclasses import dataclass

from cwcf.evidence.pages.style import Figure, add_legend, panels
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research.report import parts, plots
from cwcf.research.report.cells import ours
from cwcf.research.report.leads import leads_table
from cwcf.research.report.results import Results, condition_of
from cwcf.research.stats import Estimate


@dataclass(frozen=True)
class Sweep:
    study: str
    name: str  # of its table
    title: str
    axis: str
    column: str  # the format of a column's heading, from its place on the axis

    def points(self, results: Results) -> list[str]:
        runs = results.of(self.study)
        return sorted(
            {condition_of(run, score) for run in runs for score in run["test"]}, key=float
        )

    def metric(self, results: Results, dataset: str) -> str:
        return results.measure(self.study, dataset).removeprefix("mean_")

    def estimates(self, results: Results, dataset: str, method: str) -> list[Estimate | None]:
        metric = self.metric(results, dataset)
        return [
            results.estimate(self.study, dataset, method, metric, at) for at in self.points(results)
        ]

    def table(self, results: Results) -> Table:
        rows: list[list[Cell | str]] = []
        for dataset in results.datasets_of(self.study):
            metric = self.metric(results, dataset)
            title = results.title(dataset) + " (total cost)" * (metric == "total_cost")
            for method in results.methods_of(self.study, dataset):
                found = self.estimates(results, dataset, method)
                rows.append([title, method, *(ours(estimate, metric) for estimate in found)])
        seeds = parts.count_of_runs(results, self.study, results.methods_of(self.study))
        header = [
            "dataset",
            "method",
            *(self.column.format(float(at)) for at in self.points(results)),
        ]
        return Table(self.name, self.title, f"{parts.INTERVALS}; {seeds}.", header, rows)

    def figure(self, results: Results) -> Figure:
        datasets, canvas = results.datasets_of(self.study), None
        ticks = [float(at) for at in self.points(results)]
        if datasets:
            canvas, axes = panels([results.title(dataset) for dataset in datasets])
            for dataset, panel in zip(datasets, axes, strict=True):
                for method in results.methods_of(self.study, dataset):
                    found = self.estimates(results, dataset, method)
                    plots.draw_curve(panel, method, ticks, list(filter(None, found)))
                label = parts.METRICS[self.metric(results, dataset)]
                panel.set(xlabel=self.axis, ylabel=label, xticks=ticks)
            add_legend(canvas)
        return Figure(f"{self.study}_curves", self.title, plots.BANDS, canvas)


BUDGET = Sweep(
    "budget",
    "budget_accuracy",
    "Test accuracy with at most so many features",
    "most features a row",
    "at most {:g}",
)
HOLES = Sweep(
    "holes",
    "holes_returns",
    "Test return after training with holes",
    "share of training values removed",
    "{:.0%} removed",
)
TRANSFER = Sweep(
    "transfer",
    "transfer_accuracy",
    "Test accuracy with holes, from a few rows of a new table",
    "rows of the new table",
    "at most {:g} rows",
)


def budget_section(results: Results) -> parts.Section:
    paragraphs = [
        "Not in the two works, but how recent papers report: every feature counts as one, and no"
        " row may have more than the budget. A method that serves any terms is fitted once, and any"
        " other at each budget. Those that pick one subset buy the same features for every row."
    ]
    title = "Lookahead's lead in accuracy, as a mean over the budgets"
    rivals = results.methods_of("budget")
    items: list[Table | Figure] = [
        BUDGET.table(results),
        BUDGET.figure(results),
        leads_table(results, "budget_differences", title, "budget", "lookahead", rivals),
    ]
    return parts.Section("budget", "Hard budgets: at most so many features", paragraphs, items)


def holes_section(results: Results) -> parts.Section:
    paragraphs = [
        "The thesis's title joins missing and costly features, but its agents learn from complete"
        " rows. Here each value of the training and validation rows is removed at random, with a"
        " growing chance, and the agents are tested on complete rows. All meet the same holes."
    ]
    title = "Auto's lead, as a mean over the shares of holes"
    items: list[Table | Figure] = [
        HOLES.table(results),
        HOLES.figure(results),
        leads_table(
            results, "holes_differences", title, "holes", "auto", results.methods_of("holes")
        ),
    ]
    return parts.Section("holes", "Holes: learning to buy from incomplete rows", paragraphs, items)
