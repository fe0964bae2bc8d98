"""Tables of one method's paired lead over each of its rivals."""

from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research.report.cells import DOES_NOT_APPLY, ours
from cwcf.research.report.comparisons import Comparison, corrected, finding_of
from cwcf.research.report.results import Results

ABLATION = "lookahead_"  # how the names of its ablations begin
OTHER_REVISION = Cell("another revision", style="absent")


def are_other_revisions(results: Results, study: str, dataset: str, pair: list[str]) -> bool:
    runs = [run for method in pair for run in results.of(study, dataset, method)]
    return len({run["revision"] for run in runs}) > 1


def leads(results: Results, study: str, dataset: str, method: str, rivals: list[str]) -> list[Cell]:
    """Returns a table cell for each rival, with the mean paired difference between it and `method`.

    A positive difference always means that `method` is better. A significant one is marked.
    """
    metric = results.measure(study, dataset)
    pairs = [(rival, method) if metric.endswith("cost") else (method, rival) for rival in rivals]
    comparisons = [Comparison(dataset, *pair) for pair in pairs]
    findings = corrected([finding_of(results, study, metric, pair, [pair]) for pair in comparisons])
    cells = []
    for rival, finding in zip(rivals, findings, strict=True):
        cell = ours(finding.difference, metric, signed=True)
        is_ablation = rival.startswith(ABLATION) and method == "lookahead"
        if results.does_not_apply(study, dataset, rival):
            cell = DOES_NOT_APPLY
        elif is_ablation and are_other_revisions(results, study, dataset, [method, rival]):
            cell = OTHER_REVISION  # they would differ in more than the one part
        elif finding.sign and not finding.too_small:
            word = "ahead" if finding.sign > 0 else "behind"
            cell = Cell(cell.text, f"{cell.note} {word}", "clear")
        cells.append(cell)
    return cells


def leads_table(
    results: Results, name: str, title: str, study: str, method: str, rivals: list[str]
) -> Table:
    rivals = [rival for rival in rivals if rival != method]
    datasets = [
        dataset
        for dataset in results.datasets_with(study, rivals)
        if results.of(study, dataset, method)
    ]
    columns = [leads(results, study, dataset, method, rivals) for dataset in datasets]
    rows: list[list[Cell | str]] = [list(row) for row in zip(rivals, *columns, strict=True)]
    caption = (
        f"Paired on shared splits; above 0, {method} is better. 95% BCa intervals from resampling"
        " the shared seeds; under 5 seeds, their number. Ahead and behind mark what is clear after"
        " Holm's correction within a dataset, given 5 seeds and half the standard preset's"
        " training."
    )
    header = [f"{method} against", *map(results.title, datasets)]
    return Table(name, title, caption, header, rows if datasets else [])
