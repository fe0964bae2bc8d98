"""Accuracy under a hard budget of features."""

from cwcf.pages.style import Figure, add_legend, panels
from cwcf.pages.tables import Cell, Table
from cwcf.research.report import parts, plots
from cwcf.research.report.cells import ours
from cwcf.research.report.leads import leads_table
from cwcf.research.report.results import Results


def budgets(results: Results) -> list[int]:
    return sorted({int(row["budget"] or 0) for run in results.of("budget") for row in run["test"]})


def accuracy_table(results: Results) -> Table:
    caps = budgets(results)
    rows: list[list[Cell | str]] = [
        [
            results.title(dataset),
            method,
            *(
                ours(results.estimate("budget", dataset, method, "accuracy", str(cap)), "accuracy")
                for cap in caps
            ),
        ]
        for dataset in results.datasets_of("budget")
        for method in results.methods_of("budget", dataset)
    ]
    seeds = parts.count_of_runs(results, "budget", results.methods_of("budget"))
    caption = f"{parts.INTERVALS}; {seeds}."
    header = ["dataset", "method", *(f"at most {cap}" for cap in caps)]
    return Table(
        "budget_accuracy", "Test accuracy with at most so many features", caption, header, rows
    )


def accuracy_figure(results: Results) -> Figure:
    datasets, caps, canvas = results.datasets_of("budget"), budgets(results), None
    if datasets:
        canvas, axes = panels([results.title(each) for each in datasets])
        for dataset, panel in zip(datasets, axes, strict=True):
            for method in results.methods_of("budget", dataset):
                found = [
                    results.estimate("budget", dataset, method, "accuracy", str(cap))
                    for cap in caps
                ]
                plots.draw_curve(panel, method, caps, [each for each in found if each])
            panel.set(xlabel="most features a row", ylabel="test accuracy", xticks=caps)
        add_legend(canvas)
    return Figure("budget_curves", "Accuracy under a hard budget", plots.BANDS, canvas)


def section(results: Results) -> parts.Section:
    paragraphs = [
        "Not in the two works, but how recent papers report: every feature counts as one, and no"
        " row may have more than the budget. A method that serves any terms is fitted once, and any"
        " other at each budget. Those that pick one subset buy the same features for every row."
    ]
    title = "Lookahead's lead in accuracy, as a mean over the budgets"
    rivals = results.methods_of("budget")
    items: list[Table | Figure] = [
        accuracy_table(results),
        accuracy_figure(results),
        leads_table(results, "budget_differences", title, "budget", "lookahead", rivals),
    ]
    return parts.Section("budget", "Hard budgets: at most so many features", paragraphs, items)
