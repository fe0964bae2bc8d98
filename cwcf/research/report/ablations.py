"""The DQN's ablations: on each dataset, and on the thesis's own measure, a mean over datasets."""

from dataclasses import replace

from cwcf.evidence.pages.tables import Cell, Table
from cwcf.research.report import fidelity, parts
from cwcf.research.report.cells import ABSENT, ours, theirs
from cwcf.research.report.claims import ABLATIONS
from cwcf.research.report.results import THESIS, Results, thesis_figures

ROWS = ["dqn", "dqn_ra", "dqn_aa", "dqn_su_aa", "dqn_su_ra_aa"]  # in Table 3.3's order
VARIATIONS = ["dqn_supervised", "dqn_softmax"]


def returns_table(results: Results) -> Table:
    """Builds the thesis's Table 3.3: the test return of each ablation of the DQN.

    It has a column for each dataset, one for our mean over the thesis's datasets, and the published
    mean.
    """
    datasets = results.datasets_with("costly", list(ABLATIONS))
    pooled = parts.poolable(results, datasets, THESIS)
    rows: list[list[Cell | str]] = []
    has_star = False
    for method in ROWS + [name for name in VARIATIONS if results.of("costly", None, name)]:
        own = []
        for name in datasets:
            runs = results.of("costly", name, method)
            found = results.estimate("costly", name, method, results.headline(name))
            cell, is_short = ours(found, "return"), fidelity.is_shorter(runs)
            own.append(replace(cell, note=f"{cell.note} *") if is_short else cell)
            has_star |= is_short
        if pooled:
            own.append(ours(parts.mean_over(results, "costly", pooled, method, "return"), "return"))
        published = theirs(thesis_figures().get(("all", method, "return")), "return")
        rows.append([method, *(own or [ABSENT]), published])
    is_whole = len(pooled) == len(THESIS)
    header = [f"{results.title(name)}, ours" for name in datasets] or ["ours"]
    header += [f"mean of {'all six' if is_whole else len(pooled)}, ours"] * bool(pooled)
    caption = (
        f"{parts.INTERVALS}; {parts.count_of_runs(results, 'costly', ROWS)}. RA allows"
        " repeated purchases, AA answers while exploring, and SU updates only the action taken."
        " Supervised updates the action taken and all answers; softmax explores by the Q-values."
    )
    if has_star:
        caption += (
            " * marks fewer episodes than the thesis's, which widens the gap to a slow learner."
        )
    if not is_whole:
        caption += (
            " The published figure is a mean over six datasets and ours are not: compare only the"
            " order of the rows."
        )
    title = "Table 3.3: test return of the ablations"
    return Table(
        "table_3_3", title, caption, ["method", *header, "mean of all six, published"], rows
    )
