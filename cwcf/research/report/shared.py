"""The report's section that scores all agents' purchases with one and the same classifier."""

from cwcf.evidence.pages.style import Figure
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research import stats
from cwcf.research.report import parts
from cwcf.research.report.cells import ours
from cwcf.research.report.leads import leads_table
from cwcf.research.report.own import titled
from cwcf.research.report.results import Results


def table(results: Results) -> Table:
    rows: list[list[Cell | str]] = []
    for dataset in results.datasets_of("shared"):
        metric = results.headline(dataset)
        title = titled(results, dataset)
        sign = -1 if metric == "total_cost" else 1
        for method in results.methods_of("shared", dataset):
            own, shared, features = (
                results.scores("shared", dataset, method, name)
                for name in (metric, f"shared_{metric}", "features")
            )
            gaps = [sign * (own[seed] - shared[seed]) for seed in own]
            means = (stats.bca(list(by_seed.values())) for by_seed in (features, own, shared))
            cells = [ours(mean, metric) for mean in means]
            rows.append([title, method, *cells, ours(stats.bca(gaps), metric, signed=True)])
    seeds = parts.count_of_runs(results, "shared", results.methods_of("shared"))
    caption = (
        f"{parts.INTERVALS}; {seeds}. A higher return is better, and a lower total cost. A lead"
        " above 0 means that the agent's own answers are better."
        " The agents are trained anew for this study, and RFE chooses its size for each seed, so"
        " their own figures can differ from those of other tables."
    )
    header = [
        "dataset",
        "method",
        "features",
        "own answers",
        "shared predictor",
        "own answers' lead",
    ]
    return Table("shared_returns", "Test return with one predictor for all", caption, header, rows)


def section(results: Results) -> parts.Section:
    paragraphs = [
        "An agent can be ahead because it buys better features, or because it classifies better"
        " from them. Here each agent buys and stops as it would, and then one and the same network"
        " answers for all. That network has learnt from random subsets of the features, so it"
        " cannot learn from the fact that an agent stopped. It can be weaker than a model that was"
        " fitted to one subset. It suits aaco, which chooses by a network that is trained likewise."
    ]
    title = "Auto's lead with one predictor for all"
    rivals = results.methods_of("shared")
    leads = leads_table(results, "shared_differences", title, "shared", "auto", rivals)
    items: list[Table | Figure] = [table(results), leads]
    return parts.Section("shared", "Shared predictor: who buys best", paragraphs, items)
