"""The report's section on the thesis's chapter 3: the datasets, and the DQN and its baselines."""

from cwcf.evidence.pages.style import Figure
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research.report import ablations, parts, synthetic
from cwcf.research.report.cells import ABSENT
from cwcf.research.report.results import RFE, THESIS, Results

METHODS = ["all_features", RFE, "dqn", "rfe_mlp", "greedy_subset"]


def datasets_table(results: Results) -> Table:
    rows: list[list[Cell | str]] = []
    for name in dict.fromkeys(parts.listed(results, "costly") + parts.listed(results, "missing")):
        facts, shape = results.facts(name), results.datasets[name]["published_shape"]
        found = [
            Cell(f"{facts[key]}") if facts else ABSENT for key in ("features", "classes", "rows")
        ]
        published = f"{shape[0]}" if shape and name in THESIS else ""
        published = "130065" if name == "miniboone" else published  # with the events that we drop
        used: list[int] = next(
            (
                run["data"]["sizes"]
                for run in results.of("costly", name) + results.of("missing", name)
            ),
            [],
        )
        rows.append(
            [
                results.title(name),
                *found,
                Cell(published, style="published"),
                " / ".join(map(str, used)),
            ]
        )
    header = [
        "dataset",
        "features",
        "classes",
        "rows",
        "rows, published",
        "training / validation / test",
    ]
    caption = "Splits are stratified, drawn anew for each seed, and shared by all methods."
    if any(entry["user_supplied"] for entry in results.datasets.values()):
        caption += " A user's table is split by its groups or its times, if it names any."
    for name, entry in results.datasets.items():
        if limits := [f"{key} {value:g}" for key, value in entry.get("limits", {}).items()]:
            caption += (
                f" On {results.title(name)} every agent keeps to {' and '.join(limits)} in each"
                " row, even one that would otherwise buy everything."
            )
    return Table("table_2_1", "Table 2.1: the datasets", caption, header, rows)


def section(results: Results) -> parts.Section:
    paragraphs = [
        (
            "A dueling double DQN buys one feature at a time, at 3 each, and earns 100 for a right"
            " answer and -100 for a wrong one. The baselines buy the same features for every row."
            " greedy_subset is a control that the thesis lacks. As in the thesis, rfe_mlp has one"
            " number of features for all seeds, the best on validation rows. It ranks z-scores,"
            " blind to prices; rfe_mlp_unit ranks features on the thesis's scale of 0 to 1."
        ),
        (
            "The thesis disagrees with itself twice here. Its return for all features on Pen"
            " Digits, 48.31, does not fit its accuracy of 0.967, which gives 45.4. And its text"
            " calls the DQN more accurate than the baseline on Pen Digits, while its Table 3.2 has"
            " 0.922 against 0.940. Its Synthetic data are not published; ours follow its"
            " description."
        ),
    ]
    items: list[Table | Figure] = [
        datasets_table(results),
        parts.thesis_table(results, "3.1", METHODS, "return"),
        parts.thesis_table(results, "3.2", METHODS, "accuracy"),
        ablations.returns_table(results),
        synthetic.points_figure(results),
        *synthetic.policy_figures(results, "dqn", ("3.6", "3.7")),
        parts.learning_curves(results, "3.8", ["dqn"]),
    ]
    return parts.Section(
        "chapter-3", "Thesis, chapter 3: a DQN that buys features", paragraphs, items
    )
