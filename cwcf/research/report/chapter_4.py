"""The report's section on the thesis's chapter 4: classification with missing values."""

import numpy as np

from cwcf.evidence.pages.style import Figure, add_legend, panels
from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research import stats
from cwcf.research.report import parts, plots
from cwcf.research.report.against_published import MARKS, marked
from cwcf.research.report.cells import ABSENT, ours, theirs
from cwcf.research.report.fidelity import TABLE_4_1
from cwcf.research.report.results import REAL, Results

TRANSFORMERS = [f"transformer_{holes}" for holes in ("full", "static", "epoch", "batch")]
STATIC = ["mice_transformer_static", "mice_mlp_static", "xgboost_static"]
CONTROLS = ["xgboost_masked", "mlp_masked"]
PUBLISHED_SETTINGS = TABLE_4_1 | {"patience": 300}


def all_methods(results: Results) -> list[str]:
    return list(dict.fromkeys([*TRANSFORMERS, *STATIC, *results.methods_of("missing")]))


def settings_table(results: Results) -> Table:
    runs = [run for method in TRANSFORMERS for run in results.of("missing", None, method)]
    rows: list[list[Cell | str]] = [
        [
            key,
            ", ".join(f"{value:g}" for value in sorted({run["settings"][key] for run in runs}))
            or ABSENT,
            Cell(
                f"{PUBLISHED_SETTINGS[key]:g}" if key in PUBLISHED_SETTINGS else "not stated",
                style="published",
            ),
        ]
        for key in [*PUBLISHED_SETTINGS, "steps"]
    ]
    caption = "The rate decays as a cosine in both. Patience is in epochs."
    return Table(
        "table_4_1",
        "Table 4.1: the transformer's settings",
        caption,
        ["setting", "ours", "published"],
        rows,
    )


def accuracy_table(results: Results) -> Table:
    datasets, methods = parts.listed(results, "missing"), all_methods(results)
    pooled = parts.poolable(results, results.datasets_of("missing"), REAL)
    rows: list[list[Cell | str]] = []
    for method in methods:
        row: list[Cell | str] = [method]
        for name in datasets:
            row.append(marked(results, "missing", name, method, "accuracy"))
            row += [theirs(results.published(name, method, "accuracy"), "accuracy")] * (
                name in REAL
            )
        if pooled:
            values = [
                figure["value"]
                for name in pooled
                if (figure := results.published(name, method, "accuracy"))
            ]
            row.append(
                ours(parts.mean_over(results, "missing", pooled, method, "accuracy"), "accuracy")
            )
            row.append(Cell(f"{np.mean(values):.3f}" if values else "", style="published"))
        rows.append(row)
    header = [
        f"{results.title(name)}, {side}"
        for name in datasets
        for side in ("ours", "published")[: 1 + (name in REAL)]
    ]
    header += ["mean, ours", "mean, published"] * bool(pooled)
    caption = (
        f"Each test row loses 0 to F-1 features at random. {parts.INTERVALS};"
        f" {parts.count_of_runs(results, 'missing', methods)}. {MARKS}"
    )
    if pooled:
        caption += f" Both means are over {', '.join(map(results.title, pooled))}."
    return Table(
        "table_4_2", "Table 4.2: test accuracy with holes", caption, ["method", *header], rows
    )


def mechanisms_table(results: Results) -> Table:
    datasets, methods = results.datasets_of("missing"), results.methods_of("missing")
    kinds = {"random": "MCAR", "mar": "MAR", "mnar": "MNAR"}
    rows: list[list[Cell | str]] = [
        [
            method,
            *(
                ours(results.estimate("missing", name, method, "accuracy", kind), "accuracy")
                for name in datasets
                for kind in kinds
            ),
        ]
        for method in methods
    ]
    header = [
        "method",
        *(f"{results.title(name)}, {label}" for name in datasets for label in kinds.values()),
    ]
    caption = (
        "Ours; the thesis tests only MCAR, on which all were trained. Under MAR, the higher one"
        " always-present feature is, the more of the others go. Under MNAR, high values go first."
        f" All three lose as many on average. {parts.INTERVALS};"
        f" {parts.count_of_runs(results, 'missing', methods)}."
    )
    return Table(
        "missing_mechanisms", "Test accuracy when holes are not at random", caption, header, rows
    )


def batch_against_epoch_table(results: Results) -> Table:
    pair = "transformer_batch", "transformer_epoch"

    def lead(dataset: str, metric: str) -> Cell:
        by_seed = list(results.leads("missing", dataset, pair, metric).values())
        return ours(stats.bca(by_seed), metric, signed=True) if by_seed else ABSENT

    rows: list[list[Cell | str]] = [
        [results.title(name), lead(name, "accuracy"), lead(name, "mean_accuracy")]
        for name in results.datasets_of("missing")
    ]
    caption = (
        "The thesis draws its claims from curves over every number of missing features, so they are"
        " judged on the second column. The first is Table 4.2's estimate of the same accuracy, from"
        f" one draw of holes for each row. {parts.INTERVALS}."
    )
    header = ["dataset", "one random count", "mean over all counts"]
    return Table("batch_against_epoch", "Batch's lead over Epoch", caption, header, rows)


def _better_control(results: Results, dataset: str, seeds: list[int]) -> Cell:
    controls = [results.scores("missing", dataset, method, "accuracy") for method in CONTROLS]
    found = [[own[seed] for seed in seeds] for own in controls if own.keys() >= set(seeds)]
    return ours(stats.bca(max(found, key=sum)) if found else None, "accuracy")


def size_table(results: Results) -> list[Table]:
    """Compares our small transformers with the same at the thesis's larger size.

    Returns a list of one table, or an empty list if the larger ones were not run.
    """
    large = results.side_run("thesis_size")
    rows: list[list[Cell | str]] = []
    for name in large.datasets_of("missing"):
        for method in large.methods_of("missing", name):
            small, full = (
                runs.scores("missing", name, method, "accuracy") for runs in (results, large)
            )
            if seeds := sorted(small.keys() & full.keys()):
                pairs = np.array([(small[seed], full[seed]) for seed in seeds])
                means = [ours(stats.bca(column), "accuracy") for column in pairs.T]
                gain = ours(stats.bca(np.diff(pairs)[:, 0]), "accuracy", signed=True)
                published = theirs(results.published(name, method, "accuracy"), "accuracy")
                control = _better_control(results, name, seeds)
                rows.append([results.title(name), method, *means, gain, published, control])
    header = ["dataset", "method", "our size", "the thesis's size", "gain", "published"]
    header += ["our better control"]
    caption = (
        "Test accuracy with holes, on shared seeds. The controls of claim 4d were not enlarged."
        f" {parts.INTERVALS}."
    )
    return [Table("thesis_size", "What our smaller size changes", caption, header, rows)] * bool(
        rows
    )


def by_count_figure(results: Results, number: str, subject: str, methods: list[str]) -> Figure:
    datasets, canvas = results.datasets_with("missing", methods), None
    if datasets:
        canvas, axes = panels([results.title(name) for name in datasets])
        for name, panel in zip(datasets, axes, strict=True):
            counts = range(results.of("missing", name)[0]["data"]["features"])
            for method in methods:
                found = [
                    results.estimate("missing", name, method, "accuracy", str(count))
                    for count in counts
                ]
                if estimates := [estimate for estimate in found if estimate]:
                    plots.draw_curve(panel, method, counts, estimates)
            panel.set(xlabel="features missing", ylabel="test accuracy")
            panel.locator_params(axis="x", integer=True)
        add_legend(canvas)
    caption = f"{plots.BANDS} Here: {parts.count_of_runs(results, 'missing', methods)}."
    return Figure(
        f"figure_{number.replace('.', '_')}", f"Figure {number}: {subject}", caption, canvas
    )


def masks_or_attention(results: Results) -> list[str]:
    """Returns a paragraph on whether the transformer's gain comes from masking or from attention.

    It compares fixed masks with masks drawn anew for each batch, and then the transformer with an
    MLP and XGBoost that are trained on random masks too. The list is empty if those were not all
    run.
    """
    sentences = []
    for name in results.datasets_of("missing"):
        found = [
            results.estimate("missing", name, method, "mean_accuracy")
            for method in ["transformer_static", "transformer_batch", *CONTROLS]
        ]
        if len(means := [estimate.mean for estimate in found if estimate]) == len(found):
            static, batch, *controls = means
            sentences.append(
                f"On {results.title(name)}, fresh masks change the transformer's accuracy by"
                f" {batch - static:+.3f}; given fresh masks, attention changes it by"
                f" {batch - max(controls):+.3f} against the better control."
            )
    opening = "Masks or attention? Accuracy is here the mean over every number of holes."
    return [" ".join([opening, *sentences, "Claim 4d has the intervals."])] if sentences else []


def section(results: Results) -> parts.Section:
    paragraphs = [
        (
            "Full trains on complete rows, Static on one fixed set of holes, Epoch and Batch on"
            " ever new ones. The thesis gives new holes only to its transformer, so we add two"
            " controls that get them too: mlp_masked and xgboost_masked. Its Algorithm 3 hides 1 to"
            " F features while its test sets hide 0 to F-1; we use the latter throughout."
        ),
        *masks_or_attention(results),
    ]
    items: list[Table | Figure] = [
        settings_table(results),
        accuracy_table(results),
        batch_against_epoch_table(results),
        *size_table(results),
        by_count_figure(results, "4.8", "the transformer's four trainings", TRANSFORMERS),
        by_count_figure(
            results,
            "4.9",
            "the Batch transformer, the baselines and our controls",
            ["transformer_batch", *STATIC, *CONTROLS],
        ),
        mechanisms_table(results),
    ]
    return parts.Section("chapter-4", "Thesis, chapter 4: missing values", paragraphs, items)
